"""Write the sample logs, their labels and the sample outcomes in fixtures/, from fixtures/prompts.jsonl.

Usage and outcomes are simulated. Run as `python -m tests.make_samples`.
"""

import json
import random
from itertools import groupby

from routerlib.files import bundled
from routerlib.history.labels import Label, save_label
from routerlib.history.sources import load
from routerlib.models import PROFILES
from tests.logs import ClaudeLog, CodexLog, PiLog

FIXTURES = bundled("fixtures")
# For each outcome column: its usual cost, and its chance on tasks that need each profile.
MODELS = {
    "gpt-5.6-luna": (0.02, (0.9, 0.45, 0.1)),
    "gpt-5.6-terra": (0.2, (0.93, 0.82, 0.35)),
    "gpt-5.6-sol": (0.4, (0.95, 0.88, 0.7)),
}


def write_logs(rows, rng):
    plain = [list(turns) for _, turns in groupby(rows, lambda row: row["session"])]
    plain = [turns for turns in plain if not any(row.keys() & {"override", "models"} for row in turns)][:15]
    for number, turns in enumerate(plain):
        log = (PiLog, PiLog, PiLog, CodexLog, ClaudeLog)[number % 5](turns[0]["session"], day=number + 1)
        context, cached = rng.randrange(9_000, 30_000), 0
        for row in turns:
            idle = rng.choice([15, 30, 45, 60, 90, 120, 200, 900])
            log.wait(idle).prompt(row["prompt"])
            cached *= idle < 300
            for _ in range(rng.randint(1, 2 + 2 * PROFILES.index(row["max_profile"]))):
                context += rng.randrange(200, 5000)
                log.wait(8).reply(read=cached, write=context - cached, output=rng.randrange(80, 900))
                cached = context
        log.save(FIXTURES / "logs" / f"{number + 1:02}-{turns[0]['session']}.jsonl")
    labels = FIXTURES / "labels.json"
    labels.unlink(missing_ok=True)
    turns = load(FIXTURES / "logs", labels=labels).turns
    for turn, row in zip(turns, (row for rows in plain for row in rows), strict=True):
        save_label(labels, turn, Label(row["min_profile"], row["max_profile"], "random"))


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
