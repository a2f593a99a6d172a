"""Large inputs: reading logs, the commands, and slider frames. The data is made in a temporary folder."""

import argparse
import json
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from itertools import cycle, product
from pathlib import Path

import routerlib
from routerlib.views import widgets
from tests.benchmarks.common import child, seconds
from tests.logs import ClaudeLog, CodexLog, PiLog

SAMPLE = routerlib.load().turns[["prompt", "min_profile", "max_profile"]].dropna().to_dict("records")
COMMAND = "from routerlib.cli import main; raise SystemExit(main())"
ROUNDS = 3


def table(folder, turns, each=20):
    rng, path = random.Random(0), folder / f"table-{turns}-{each}.jsonl"
    with path.open("w") as file:
        for number, row in enumerate(rng.choices(SAMPLE, k=turns)):
            print(json.dumps(row | {"prompt": f"{row['prompt']} {number}", "session": number // each}), file=file)
    return path


def log_folder(folder, turns, each=20, tool_output=""):
    """Conversations in the three formats, with 3 requests a turn. One turn in three is heavy."""
    rng, root = random.Random(0), folder / f"logs-{turns}-{each}-{len(tool_output)}"
    for number, kind in zip(range(0 if root.exists() else turns // each), cycle((PiLog, CodexLog, ClaudeLog))):
        log, context = kind(f"s{number}", day=number), 10_000
        for row in rng.choices(SAMPLE, k=each):
            log.wait(rng.choice([20, 60, 600])).prompt(row["prompt"])
            for step in ({}, {"edit": rng.choice([0, 0, 30])}, {"text": "It is done. Shall I commit it?"}):
                log.wait(5).reply(read=context, write=2000, output=rng.randrange(100, 900), **step)
                context = context + 2000 if context < 200_000 else 10_000
                if tool_output:
                    log.tool_result(tool_output)
        log.save(root / f"{number:05}.jsonl")
    return root


def logs(folder, pythons):
    if shared := os.environ.get("ROUTERLIB_SHARED"):
        shutil.unpack_archive(Path(shared, "data/teams.tar.xz"), folder / "teams")
        read(folder / "teams")
        for command in (["evaluate"], ["report", "-o", "report.html"]):
            print(f"{command[0]}, the teams:", beside(pythons, *command, folder / "teams"))
    read(log_folder(folder, 72_000, tool_output=Path(__file__).read_text()[:3800]))


def read(root):
    files = list(root.rglob("*.jsonl"))
    size = sum(path.stat().st_size for path in files)
    bare = seconds(lambda: [all(map(json.loads, path.open("rb"))) for path in files])
    ours = seconds(lambda: routerlib.load(root))
    reading = child("import sys, routerlib; routerlib.load(sys.argv[1])", root)[1]
    print(
        f"{size / 1e9:.2f} GB of logs: read in {ours:.1f} s, {bare / ours:.1f}× the speed of json.loads; "
        f"{reading:.0f} MB to read, {child(COMMAND, 'evaluate', root)[1]:.0f} MB to evaluate"
    )


def beside(pythons, *arguments):
    """The best of a few rounds, in each of which every version runs once, in an empty folder."""
    rounds = [[child(COMMAND, *arguments, python=python) for python in pythons] for _ in range(ROUNDS)]
    (ours, memory), *others = map(min, zip(*rounds, strict=True))
    return f"{ours:.1f} s, {memory:.0f} MB" + "".join(
        f" (other: {s / ours:.1f}× as long, {mb:.0f} MB)" for s, mb in others
    )


def commands(folder, pythons):
    for make, command in product((table, log_folder), (["evaluate"], ["report", "-o", "report.html"])):
        small, large = (
            beside(pythons[:1], *command, make(folder, 10_000)),
            beside(pythons, *command, make(folder, 100_000)),
        )
        print(f"{command[0]}, {make.__name__}: 10,000 turns {small}; 100,000 turns {large}")


def conversation(folder, pythons):
    for make in (table, log_folder):
        print(
            f"tune, {make.__name__}, one conversation of 20,000 turns:",
            beside(pythons, "tune", make(folder, 20_000, 20_000)),
        )


def frame(explorer, *panels):
    """The CPU time from a slider's move to all the new pictures."""
    for name in panels:
        getattr(explorer.notebook if name == "data" else explorer, name)
    times = []
    for slider, value in [(explorer.advanced_threshold, v) for v in range(55, 76)] + [
        (explorer.fast_threshold, v) for v in range(25, 46)
    ]:
        start = time.process_time()
        slider.value = value
        times.append(time.process_time() - start)
    return f"median {1000 * statistics.median(times):.0f} ms, at most {1000 * max(times):.0f} ms"


def sliders(folder, _):
    print("one prompt:", frame(widgets.OnePrompt(), "score", "fallback"))
    print("a conversation:", frame(widgets.Conversation(), "data", "timeline", "reasons"))
    tuner = "data", "recommendation", "maps", "trade_off", "frontier"
    for turns in (10_000, 100_000):
        prompts, logged = table(folder, turns), log_folder(folder, turns)
        print(
            f"a set of {turns:,}:",
            frame(widgets.PromptSet(prompts), "data", "scores", "shares", "escalations", "misrouted"),
        )
        print(f"logs of {turns:,}:", frame(widgets.Logs(logged), "data", "cost", "labeller"))
        print(f"tuning a set of {turns:,}:", frame(widgets.Tuner(prompts), *tuner))
        print(f"tuning logs of {turns:,}:", frame(widgets.Tuner(logged), *tuner))


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (logs, commands, conversation, sliders)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(benchmarks)}")
    parser.add_argument("--against", action="append", default=[], help="a Python that has another version installed")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the data")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PI_CODING_AGENT_DIR"] = scratch
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for name in arguments.names or benchmarks:
            benchmarks[name](folder, [sys.executable, *arguments.against])
