"""Leave-one-author-out figures for the contextual classifier, beside the baselines.

The table is JSON Lines with `source` (owner/repository), `session`, `prompt`, `min_profile` and `max_profile`.
"""

import argparse
import json
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

import routerlib
from routerlib.config import POLICIES, Settings, Weights
from routerlib.files import write_json
from routerlib.history import sources
from routerlib.history.turns import fingerprint
from routerlib.models import ADVANCED, PROFILES
from routerlib.tuning.evaluation import Evaluation
from routerlib.tuning.fit import Example, fit
from routerlib.tuning.plan import Plan
from routerlib.turn import contextual
from tests.benchmarks.common import litellm_router

Conversation = tuple[str, list[Example]]  # with its author
Routes = list[list[int]]  # a profile index for each turn of each conversation
MEASURES = ("in range", "missed escalations", "advanced-only to advanced")


def load(path: Path) -> list[Conversation]:
    rows = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    return [
        (
            author,
            [Example(r["prompt"], *(PROFILES.index(r[end]) for end in ("min_profile", "max_profile"))) for r in turns],
        )
        for (author, _), turns in groupby(rows, key=lambda row: (row["source"].split("/")[0], row["session"]))
    ]


def fitted_on_all(data: list[Conversation]) -> Weights:
    prompts = (turn.prompt for _, turns in data for turn in turns)
    return fit([turns for _, turns in data], fingerprint(prompts), from_scratch=True)


def held_out_settings(data: list[Conversation]) -> dict[str, Settings]:
    """For each author, settings whose weights were fitted on the others."""
    return {
        author: Settings(
            classifier="contextual", weights=fit([turns for other, turns in data if other != author], from_scratch=True)
        )
        for author in sorted({author for author, _ in data})
    }


def replay(turns: list[Example], settings: Settings) -> list[int]:
    profiles, state = [], None
    for turn in turns:
        route = routerlib.route(turn.prompt, config=settings, state=state, task_boundary=True)
        assert route.profile
        profiles.append(PROFILES.index(route.profile))
        state = route.state
    return profiles


def print_costs(logs: Path, settings: dict[str, Settings]) -> None:
    """Each policy's cost against always-balanced. Whose the logs are is unknown, so every author's fold is tried."""
    history = sources.load(logs)
    print(f"\n{history!r}\n\n| classifier | {' | '.join(POLICIES)} |\n| --- | ---: | ---: | ---: |")
    for name, each in {"rules": Settings(), **{f"contextual without {a}": s for a, s in settings.items()}}.items():
        plan = Plan(history, each)
        costs = (Evaluation(plan, replace(each, switch_policy=policy)).costs["cost"] for policy in POLICIES)
        print(f"| {name} | {' | '.join(f'''{c['router'] / c['always balanced'] - 1:+.1%}''' for c in costs)} |")


def litellm_routes(data: list[Conversation]) -> Routes:
    router, tiers = litellm_router(), {"SIMPLE": 0, "MEDIUM": 1}
    return [[tiers.get(router.classify(turn.prompt)[0].name, ADVANCED) for turn in turns] for _, turns in data]


def counts(data: list[Conversation], routes: Routes) -> NDArray[np.int64]:
    """By conversation and measure: the turns that count towards it, and the turns that could."""
    table = []
    for (_, turns), profiles in zip(data, routes, strict=True):
        low, high, got = (
            np.array([turn.low for turn in turns]),
            np.array([turn.high for turn in turns]),
            np.array(profiles),
        )
        hits = (low <= got) & (got <= high), got < low, got[low == ADVANCED] == ADVANCED
        table.append([(hit.sum(), hit.size) for hit in hits])
    return np.array(table)


def line(name: str, table: NDArray[np.int64]) -> str:
    """A Markdown row of shares, with 95% bootstrap intervals by conversation."""
    samples = table[np.random.default_rng(0).integers(len(table), size=(2000, len(table)))].sum(axis=1)
    cells = []
    for measure, (hits, total) in enumerate(table.sum(axis=0)):
        if not total:
            cells.append("no such prompt")
            continue
        drawn = samples[samples[:, measure, 1] > 0, measure]
        low, high = np.percentile(100 * drawn[:, 0] / drawn[:, 1], [2.5, 97.5])
        cells.append(f"{hits / total:.1%} ({low:.0f}-{high:.0f})")
    return f"| {name} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", type=Path)
    parser.add_argument("--write", action="store_true", help="refit the shipped weights on the whole table")
    parser.add_argument("--logs", type=Path, help="also price these agent logs with the held-out weights")
    arguments = parser.parse_args()
    data = load(arguments.prompts)
    settings = held_out_settings(data)
    ours = counts(data, [replay(turns, settings[author]) for author, turns in data])
    others = {f"always {name}": [[index] * len(turns) for _, turns in data] for index, name in enumerate(PROFILES)}
    others["rules"] = [replay(turns, Settings()) for _, turns in data]
    if find_spec("litellm"):
        others["LiteLLM"] = litellm_routes(data)

    print(f"{ours[:, 0, 1].sum()} prompts, {ours[:, 2, 1].sum()} of them advanced-only, in {len(data)} conversations\n")
    print(f"| router | {' | '.join(MEASURES)} |\n| --- | ---: | ---: | ---: |")
    print(line("contextual", ours))
    for name, routes in others.items():
        print(line(name, counts(data, routes)))
    for author in settings:
        print(line(f"contextual on {author}", ours[[other == author for other, _ in data]]))
    if arguments.logs:
        print_costs(arguments.logs, settings)
    if arguments.write:
        write_json(Path(contextual.__file__).with_name("weights.json"), msgspec.to_builtins(fitted_on_all(data)))


if __name__ == "__main__":
    main()
