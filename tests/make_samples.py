"""Write the sample logs, labels, outcomes, trial and experiment in fixtures/.

All usage and outcomes are made up. Run as `python -m tests.make_samples`.
"""

import json
import math
import random
from itertools import groupby

import routerlib
from routerlib.history.labels import Label, save_labels
from routerlib.router.models import PROFILES
from tests.logs import ClaudeLog, CodexLog, PiLog, trial_log

FIXTURES = routerlib.sample().parent
# For each outcome column: its usual cost, and its chance on tasks that need each profile.
MODELS = {
    "gpt-5.6-luna": (0.02, (0.9, 0.45, 0.1)),
    "gpt-5.6-terra": (0.2, (0.93, 0.82, 0.35)),
    "gpt-5.6-sol": (0.4, (0.95, 0.88, 0.7)),
}
SOL_IN_AUTUMN = (4, 20, 0.4, 5)  # its prices for input, output, cache reads and cache writes on the days of the logs
MADE_UP_PROMPTS = ["Add a filter to the orders page", "Write tests for the parser", "Why is the import so slow?"]
MADE_UP_PROMPTS += ["Rename the helper", "Split the billing module in two", "Update the changelog"]


def write_turn(log, row, context, rng):
    """Harder work takes more requests and edits more lines. Returns the new size of the context."""
    idle, need = (
        rng.choice([15, 30, 45, 60, 90, 120, 200, 900]),
        sum(PROFILES.index(row[f"{end}_profile"]) for end in ("min", "max")),
    )
    log.wait(idle).prompt(row["prompt"])
    cached = context * (idle < 300 and len(log.records) > 3)
    steps = rng.randint(1, 2 + 3 * need)
    everyday = {"model": "openai-codex/gpt-5.6-sol", "rates": SOL_IN_AUTUMN} if isinstance(log, PiLog) else {}
    for step in range(1, steps + 1):
        context += rng.randrange(200, 2500)
        did = (
            {"text": "Done."}
            if step == steps
            else {"edit": rng.choice([0, 2, 6, 12]) * need, "fails": rng.random() < 0.05}
        )
        log.wait(8).reply(read=cached, write=context - cached, output=rng.randrange(80, 900), **did, **everyday)
        cached = context
    return context


def write_logs(rows, rng):
    plain = [list(turns) for _, turns in groupby(rows, lambda row: row["session"])]
    plain = [turns for turns in plain if not any(row.keys() & {"override", "models"} for row in turns)][:15]
    for number, turns in enumerate(plain):
        kind, name = (PiLog, PiLog, PiLog, CodexLog, ClaudeLog)[number % 5], turns[0]["session"]
        log, context = (
            kind(name, day=6 * number - 60, project=("apps", "backend", "tools")[number % 3]),
            rng.randrange(9_000, 30_000),
        )
        for row in turns:
            context = write_turn(log, row, context, rng)
        log.save(FIXTURES / "logs" / f"{number + 1:02}-{name}.jsonl")
    keys = routerlib.load(FIXTURES / "logs").records.keys
    labels = (Label(row["min_profile"], row["max_profile"], "random") for rows in plain for row in rows)
    (FIXTURES / "labels.json").unlink(missing_ok=True)
    save_labels(FIXTURES / "labels.json", {key[0]: label for key, label in zip(keys, labels, strict=True)})


def write_trial(rng):
    for number in range(12):
        trial_log(rng, number, 10, {"fast": 0.1, "control": 0.1}).save(FIXTURES / "trial" / f"{number + 1:02}.jsonl")


def drawn(log, arm, experiment="made-up", arms=("now", "new")):
    """Add the entry with which Pi puts a conversation into an arm."""
    data = {"version": 1, "experiment": experiment, "arm": arm, "arms": list(arms)}
    return log.entry("custom", customType="routerlib.experiment", data=data)


def write_experiment(rng):
    """Sol against Terra. Terra lists at less, but takes more turns and more requests, which uses up part of that."""
    arms = {"now": ("openai-codex/gpt-5.6-sol", 1.0), "new": ("openai-codex/gpt-5.6-terra", 1.25)}
    for number in range(60):
        arm = rng.choice(list(arms))
        model, work = arms[arm]
        log = PiLog(f"made-up-{number + 1:02}", day=30 + number / 6, project=rng.choice(["apps", "backend"]))
        drawn(log, arm)
        context, cached = rng.randrange(15_000, 40_000), 0
        for turn in range(math.ceil(work * rng.lognormvariate(0.3, 0.5))):
            is_complaint = turn > 0 and rng.random() < 0.15
            log.wait(60).prompt("That didn't work" if is_complaint else rng.choice(MADE_UP_PROMPTS))
            for _ in range(math.ceil(work * rng.uniform(0.2, 1.6))):
                context += rng.randrange(2_000, 20_000)
                log.wait(rng.randrange(15, 90))
                log.reply(read=cached, write=context - cached, output=rng.randrange(300, 4_000), model=model)
                cached = context
        log.save(FIXTURES / "experiment" / f"{number + 1:02}.jsonl")


def write_long_sessions(rng):
    """Claude Code on Opus, with contexts that grow past 200,000 tokens, and with sub-agents."""
    opus = "claude-opus-4-6"
    for number in range(10):
        log = ClaudeLog(f"made-up-long-{number + 1:02}", day=2 * number, project=("apps", "backend")[number % 2])
        context, cached = rng.randrange(20_000, 60_000), 0
        for turn in range(rng.randint(3, 7)):
            log.wait(60).prompt(rng.choice(MADE_UP_PROMPTS))
            for _ in range(rng.randint(2, 5)):
                context += rng.randrange(5_000, 35_000)
                log.wait(20).reply(read=cached, write=context - cached, output=rng.randrange(200, 1_500), model=opus)
                cached = context
            if rng.random() < 0.3:
                child = {"isSidechain": True, "agentId": f"child-{number}-{turn}", "model": opus}
                for step in range(3):
                    log.wait(10).reply(read=40_000 * step, write=40_000, output=rng.randrange(200, 1_500), **child)
        log.save(FIXTURES / "long-sessions" / f"{number + 1:02}.jsonl")


def write_outcomes(rows, rng):
    with (FIXTURES / "outcomes.jsonl").open("w", encoding="utf-8") as file:
        for row in rows:
            if row["kind"] not in ("chat", "follow-up"):
                need, luck = PROFILES.index(row["min_profile"]), rng.random()
                outcomes = {
                    name: {"solved": luck < chances[need], "cost": round(usd * (1 + need) * rng.uniform(0.5, 1.5), 3)}
                    for name, (usd, chances) in MODELS.items()
                }
                print(json.dumps({"prompt": row["prompt"], "outcomes": outcomes, "origin": "simulated"}), file=file)


if __name__ == "__main__":
    rows = [json.loads(line) for line in (FIXTURES / "prompts.jsonl").read_text("utf-8").splitlines()]
    write_logs(rows, random.Random(1))
    write_outcomes(rows, random.Random(2))
    write_trial(random.Random(3))
    write_experiment(random.Random(4))
    write_long_sessions(random.Random(5))
