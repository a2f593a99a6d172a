"""Write the sample logs, labels, outcomes and trial in fixtures/, from fixtures/prompts.jsonl.

Usage and outcomes are simulated. Run as `python -m tests.make_samples`.
"""

import json
import random
from itertools import groupby

import routerlib
from routerlib.history.labels import Label, save_labels
from routerlib.models import PROFILES
from tests.logs import ClaudeLog, CodexLog, PiLog, trial_log

FIXTURES = routerlib.sample().parent
# For each outcome column: its usual cost, and its chance on tasks that need each profile.
MODELS = {
    "gpt-5.6-luna": (0.02, (0.9, 0.45, 0.1)),
    "gpt-5.6-terra": (0.2, (0.93, 0.82, 0.35)),
    "gpt-5.6-sol": (0.4, (0.95, 0.88, 0.7)),
}


def write_turn(log, row, context, rng):
    """Harder work takes more requests and edits more lines. Returns the new size of the context."""
    idle, need = (
        rng.choice([15, 30, 45, 60, 90, 120, 200, 900]),
        sum(PROFILES.index(row[f"{end}_profile"]) for end in ("min", "max")),
    )
    log.wait(idle).prompt(row["prompt"])
    cached = context * (idle < 300 and len(log.records) > 3)
    steps = rng.randint(1, 2 + 3 * need)
    everyday = {"model": "openai-codex/gpt-5.6-sol"} if isinstance(log, PiLog) else {}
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
