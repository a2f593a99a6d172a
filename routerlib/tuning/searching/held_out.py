"""Scoring each conversation under the settings that were chosen without it."""

from typing import NamedTuple

import numpy as np

from routerlib.plumbing.arrays import Array
from routerlib.plumbing.intervals import Interval, ratio
from routerlib.tuning.replaying.replay import Replay
from routerlib.tuning.searching.objective import Objective


class HeldOut(NamedTuple):
    """How the chosen settings compare with others, on conversations that had no part in the choice."""

    gain: Interval | None = None  # weighted errors saved for each labelled turn
    saving: Interval | None = None  # the share of the cost saved
    heavy_on_fast: Interval | None = None  # the share of the heavy turns
    saving_over_balanced: Interval | None = None  # the share of always-balanced's cost saved


def _by_conversation(by_fold: list[Replay], fold: Array) -> dict[str, Array]:
    """Each conversation's figures in the replay of its fold."""
    sums = [each.router.by_conversation for each in by_fold]
    return {name: np.choose(fold, [each[name] for each in sums]) for name in sums[0]}


def evidence_for(picks: list[Replay], others: list[Replay], fold: Array, objective: Objective) -> HeldOut:
    """How `picks` compare with `others`. Both have a replay for each fold, and `fold` is each conversation's."""
    new, old = _by_conversation(picks, fold), _by_conversation(others, fold)
    balanced = others[0].routing("always balanced").by_conversation["cost"]
    labelled = new["labelled"]
    return HeldOut(
        gain=ratio(objective.errors(old, labelled) - objective.errors(new, labelled), labelled),
        saving=ratio(old["cost"] - new["cost"], old["cost"]),
        heavy_on_fast=ratio(new["heavy_on_fast"], new["heavy"]),
        saving_over_balanced=ratio(balanced - new["cost"], balanced),
    )
