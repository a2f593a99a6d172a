"""Write fixtures/long-contexts: conversations that grow in small steps, as real ones do, and never compact.

All usage is made up. Run as `python -m tests.make_long_contexts`.
"""

import random

import routerlib
from tests.logs import ClaudeLog

PROMPTS = ["Add a filter to the orders page", "Write tests for the parser", "Why is the import so slow?", "Go on"]
TURNS = [2, 16, 3, 1, 9, 4, 20, 5]  # of each conversation
BREAKS = [20, 40, 60, 90, 150, 200, 600, 1200, 1500, 5000]  # seconds before a prompt
CACHE_LIFE = 300


def conversation(number, turns, rng):
    log, context, cached = ClaudeLog(f"long-{number}", day=2 * number, project="shop"), 25_000, 0
    for _ in range(turns):
        idle = rng.choice(BREAKS)
        log.wait(idle).prompt(rng.choice(PROMPTS))
        cached *= idle < CACHE_LIFE
        for _ in range(rng.randint(4, 20)):
            context += rng.randrange(300, 3500)
            log.wait(rng.randint(4, 25)).reply(read=cached, write=context - cached, output=rng.randrange(100, 900))
            cached = context
    return log


if __name__ == "__main__":
    rng = random.Random(1)
    for number, turns in enumerate(TURNS, 1):
        conversation(number, turns, rng).save(routerlib.sample("long-contexts") / f"{number:02}.jsonl")
