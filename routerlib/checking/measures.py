"""What is measured of each conversation, and those measures of one group against the other's."""

from typing import Any

import numpy as np
import pandas as pd

from routerlib.cost.conversations import sessions_of
from routerlib.cost.planning import ALIKE
from routerlib.history.history import History
from routerlib.history.signs import SIGNS, troubles
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.sequences import are_enough, difference_of_rates, matched, ratio_of_means

_AMOUNTS = ["cost", "turns", "requests", "minutes"]
_LONGEST_STEP = 600  # seconds; a longer gap within a turn is the agent waiting for its user


def _minutes_at_work(history: History) -> Any:
    """For each turn, the time from its prompt to the last request made for it."""
    prompts = pd.Series([turn.time for turn in history.records.turns])
    requests = pd.Series(history.records.requests["time"], history.records.requests["turn"])
    steps = pd.concat([prompts, requests]).sort_values().groupby(level=0).diff()
    return steps.clip(upper=_LONGEST_STEP).groupby(level=0).sum() / 60


def measured(history: History) -> pd.DataFrame:
    """`sessions_of`, with the `minutes` at work and the number of turns that showed each of SIGNS."""
    of_turns = troubles(history).assign(minutes=_minutes_at_work(history))
    return sessions_of(history).join(of_turns.groupby(history.records.session).sum())


def strata_of(both: pd.DataFrame, is_second: Array) -> tuple[Array, tuple[str, ...]]:
    """A number that like conversations share, and the traits that make them alike.

    A trait is passed over if too few conversations would then have a like one in the other group. Those that are the
    only one of their kind, as when each has a folder of its own, count as alike.
    """
    strata = np.zeros(len(both), int)
    within = []
    for trait in ALIKE:
        kinds = both[trait].where(both[trait].duplicated(keep=False), "")
        finer = kinds.groupby([strata, kinds]).ngroup().to_numpy()
        if finer.max() > strata.max() and are_enough(is_second[matched(is_second, finer)]):
            strata = finer
            within.append(trait)
    return strata, tuple(within)


def amounts_of(both: pd.DataFrame, is_second: Array, strata: Array) -> pd.DataFrame:
    amounts = both[_AMOUNTS]
    table = pd.DataFrame({"first": amounts[~is_second].mean(), "second": amounts[is_second].mean()})
    table[["ratio", "low", "high"]] = [ratio_of_means(amounts[name].to_numpy(), is_second, strata) for name in _AMOUNTS]
    return table


def signs_of(both: pd.DataFrame, is_second: Array, strata: Array) -> pd.DataFrame:
    counts, turns = both[list(SIGNS)], both["turns"].to_numpy()
    groups = {"first": ~is_second, "second": is_second}
    table = pd.DataFrame({name: counts[rows].sum() / turns[rows].sum() for name, rows in groups.items()})
    found = [difference_of_rates(counts[sign].to_numpy(), turns, is_second, strata) for sign in SIGNS]
    table[["difference", "low", "high"]] = found
    return table
