"""Print the advice for real teams, and set the predicted cost against their own changes of model.

    python -m tools.check_advice TEAMS

TEAMS holds a folder of logs for each team. The changes were not randomised. docs/evidence.md gives the results.
"""

import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import routerlib
from routerlib.catalogue.names import model_id
from routerlib.choosing.family import Family
from routerlib.choosing.pricing import FamilyPrices

LEAST_CONVERSATIONS = 5  # on each side of a change


def advice_of(recommendation: routerlib.Recommendation) -> dict[str, Any]:
    """For the dearest family."""
    advice = recommendation.advice[0]
    return {
        "today": model_id(advice.today.model or ""),
        "allowed": advice.today_allowed,
        "action": advice.action,
        "advised": model_id(advice.option.model or advice.option.option),
        "level": advice.option.thinking,
        "saving": advice.saving and advice.saving.value,
        "least": advice.saving and advice.saving.low,
    }


def conversations_of(family: Family) -> pd.DataFrame:
    """Each conversation's cost, its end, and the run that it spent most on, as an index of `Work.runs`."""
    spending = family.logged.spending
    rows = pd.DataFrame({"conversation": spending.conversation, "run": family.logged.ran, "cost": spending.cost})
    on_runs = rows[family.own].pivot_table("cost", "conversation", "run", "sum")
    table = pd.DataFrame({"run": on_runs.idxmax(axis=1)})
    table["cost"] = rows.groupby("conversation")["cost"].sum()
    table["end"] = family.history.records.endings[table.index]
    return table


def changes_of(whole: FamilyPrices) -> Iterator[dict[str, Any]]:
    """Each move from one model and level to the next, as predicted from the earlier conversations alone."""
    family, runs = whole.family, whole.family.logged.runs
    groups = [group for _, group in conversations_of(family).groupby("run") if len(group) >= LEAST_CONVERSATIONS]
    for before, after in pairwise(sorted(groups, key=lambda group: group["end"].median())):
        old, new = runs[before["run"].iloc[0]], runs[after["run"].iloc[0]]
        prices = FamilyPrices(family, np.isin(range(len(family.sessions)), before.index), whole.runs, None)
        saving = next(priced.saving for priced in prices.fixed if priced.runs == [new])
        value, high, low = (1 - share for share in saving)
        yield {
            "from": f"{old.model} {old.level} ({len(before)})",
            "to": f"{new.model} {new.level} ({len(after)})",
            "predicted": value,
            "low": low,
            "high": high,
            "seen": after["cost"].mean() / before["cost"].mean(),
        }


def main(teams: Path) -> None:
    found = {team.name: routerlib.recommend(routerlib.load(team), {}) for team in sorted(teams.iterdir())}
    advice = pd.DataFrame([advice_of(each) for each in found.values()], list(found))
    print(advice.round(2).to_string(), advice.value_counts(["action", "advised"]), sep="\n\n")
    print(advice["saving"].describe().round(2).to_string(), end="\n\n")

    rows = [{"team": name} | row for name, each in found.items() for row in changes_of(each.families[0])]
    changes = pd.DataFrame(rows)
    print(changes.round(2).to_string(index=False))
    misses = {"the prediction": changes["seen"] / changes["predicted"], "no change": changes["seen"]}
    for name, ratios in misses.items():
        print(f"Median miss of {name}: {np.exp(np.log(ratios).abs().median()):.2f} times")
    print(f"In range: {changes['seen'].between(changes['low'], changes['high']).sum()} of {len(changes)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
