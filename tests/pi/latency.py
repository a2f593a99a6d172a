"""What routing adds to a prompt in Pi: `python tests/pi/latency.py`, after `.ci/install-agents`."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pi_driver import Home, write

SESSIONS, TURNS = 7, 30
PROMPTS = ("Redesign the architecture", "Rename the counter", "Add a dark theme")
# Pi runs handlers in the order of loading, so these two extensions bracket ours.
BEFORE = 'export default (pi) => pi.on("before_agent_start", () => { globalThis.began = performance.now(); });'
AFTER = """export default (pi) => pi.on("before_agent_start", (_, ctx) => {
    ctx.ui.setStatus("elapsed", String(performance.now() - globalThis.began));
});"""


def session() -> list[float]:
    """Milliseconds in our handler for each turn of a new conversation. Every turn switches the model."""
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        ours = home.agent / "extensions" / "routerlib" / "index.ts"
        extensions = (write(home.root / "before.ts", BEFORE), ours, write(home.root / "after.ts", AFTER))
        pi = home.start("-ne", *(word for path in extensions for word in ("-e", str(path))))
        for turn in range(TURNS):
            pi.prompt(PROMPTS[turn % len(PROMPTS)])
        assert len(pi.routes()) == TURNS, pi.notices("warning")
        home.close()
    return [float(event["statusText"]) for event in pi.events if event.get("statusKey") == "elapsed"]


def python_start() -> float:
    """Milliseconds for the service to start and end with no request."""
    began = time.perf_counter()
    subprocess.run([sys.executable, "-P", "-m", "routerlib", "serve"], stdin=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - began) * 1000


def main() -> None:
    sessions = [session() for _ in range(SESSIONS)]
    samples = {
        "first decision": [turns[0] for turns in sessions],
        "later decisions": [turn for turns in sessions for turn in turns[1:]],
        "Python's start and exit alone": [python_start() for _ in range(SESSIONS)],
    }
    for name, values in samples.items():
        slow = statistics.quantiles(values, n=20, method="inclusive")[-1]
        print(f"{name}: median {statistics.median(values):.1f} ms, 95th percentile {slow:.1f} ms, n = {len(values)}")


if __name__ == "__main__":
    main()
