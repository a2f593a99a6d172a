"""Large inputs: reading logs, the grid of settings, `evaluate` and `report`, and slider frames.

Name some of logs, grid, commands and sliders to run only those. The data is made in a temporary folder.
"""

import json
import os
import random
import statistics
import sys
import tempfile
import time
from itertools import cycle, product
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from routerlib.config import DEFAULTS
from routerlib.history.sources import load
from routerlib.models import PROFILES
from routerlib.tuning.metrics import totals
from routerlib.tuning.plan import Plan
from routerlib.tuning.replay import classified
from routerlib.turn.router import decide
from routerlib.views import widgets
from tests.benchmarks.common import child, seconds
from tests.logs import ClaudeLog, CodexLog, PiLog

SAMPLE = [turn for turn in load().turns if turn.expected]
COMMAND = "from routerlib.cli import main; main()"


def table(folder, turns):
    rng, path = random.Random(0), folder / f"table-{turns}.jsonl"
    with path.open("w") as file:
        for number, turn in enumerate(rng.choices(SAMPLE, k=turns)):
            ends = {f"{end}_profile": PROFILES[index] for end, index in zip(("min", "max"), turn.expected, strict=True)}
            print(json.dumps({"prompt": f"{turn.prompt} {number}", "session": number // 20, **ends}), file=file)
    return path


def log_folder(folder, turns, tool_output=""):
    """Conversations of 20 turns and 3 requests a turn, in the three formats."""
    rng, root = random.Random(0), folder / f"logs-{turns}-{len(tool_output)}"
    for number, kind in zip(range(0 if root.exists() else turns // 20), cycle((PiLog, CodexLog, ClaudeLog))):
        log, context = kind(f"s{number}", day=number), 10_000
        for turn in rng.choices(SAMPLE, k=20):
            log.wait(rng.choice([20, 60, 600])).prompt(turn.prompt)
            for _ in range(3):
                log.wait(5).reply(read=context, write=2000, output=rng.randrange(100, 900))
                context += 2000
                if tool_output:
                    log.tool_result(tool_output)
        log.save(root / f"{number:05}.jsonl")
    return root


def logs(folder):
    root = log_folder(folder, 72_000, Path(__file__).read_text()[:3800])
    size = sum(path.stat().st_size for path in root.iterdir())
    bare = seconds(lambda: [all(map(json.loads, path.open("rb"))) for path in root.iterdir()], 2)
    ours = seconds(lambda: load(root), 2)
    reading = child("import sys; from routerlib.history.sources import load; load(sys.argv[1])", root)[1]
    print(
        f"{size / 1e9:.2f} GB of logs: read in {ours:.1f} s, {bare / ours:.1f}× the speed of json.loads; "
        f"{reading:.0f} MB to read, {child(COMMAND, 'evaluate', root)[1]:.0f} MB to evaluate"
    )


def grid(folder):
    plan = Plan(load(table(folder, 10_000)), DEFAULTS)
    knobs = np.array([(35, cut, band, 0) for cut, band in product(range(1, 101), repeat=2)], float)
    together = seconds(lambda: totals(plan, knobs))
    readings = list(classified(plan.history.turns, DEFAULTS, plan.known))

    def alone():
        held, settings = None, replace(DEFAULTS, hysteresis=20)
        for _, reading, _, situation in readings:
            held = decide(reading, settings, situation, held if situation.earlier_turns else None).state.held

    print(
        f"100 × 100 settings over 10,000 turns: {together:.2f} s, {seconds(alone) * len(knobs) / together:,.0f}× "
        "faster than deciding each setting alone on prompts that are already classified"
    )


def commands(folder):
    for make, command in product((table, log_folder), (["evaluate"], ["report", "-o", folder / "report.html"])):
        (small, _), (large, memory) = (child(COMMAND, *command, make(folder, turns)) for turns in (10_000, 100_000))
        print(
            f"{command[0]}, {make.__name__}: 10,000 turns {small:.1f} s; 100,000 turns {large:.1f} s, {memory:.0f} MB"
        )


def frame(explorer, *panels):
    """The median CPU time in ms from a slider's move to all the new pictures."""
    for name in panels:
        getattr(explorer, name)
    times = []
    for value in range(55, 76):
        start = time.process_time()
        explorer.advanced_threshold.value = value
        times.append(time.process_time() - start)
    return f"{1000 * statistics.median(times):.0f} ms"


def sliders(folder):
    every = "data", "scores", "shares", "escalations", "misrouted"
    print("one prompt:", frame(widgets.OnePrompt(), "score", "fallback"))
    print("a conversation:", frame(widgets.Conversation(), "data", "timeline", "reasons"))
    for turns in (2000, 100_000):
        print(f"a set of {turns:,} prompts:", frame(widgets.PromptSet(table(folder, turns)), *every))
        print(f"logs of {turns:,} turns:", frame(widgets.Logs(log_folder(folder, turns)), "data", "cost", "labeller"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PI_CODING_AGENT_DIR"] = scratch
        for benchmark in (logs, grid, commands, sliders):
            if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
                benchmark(Path(scratch))
