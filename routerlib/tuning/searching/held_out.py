"""Scoring each conversation under the settings that were chosen without it."""

from typing import NamedTuple

import numpy as np

from routerlib.plumbing.arrays import Array
from routerlib.plumbing.intervals import Interval, ratio
from routerlib.tuning.searching.objective import Objective
from routerlib.tuning.searching.space import Space, Values


class HeldOut(NamedTuple):
    """How the chosen settings compare with others, on conversations that had no part in the choice."""

    gain: Interval | None = None  # weighted errors saved for each labelled turn
    saving: Interval | None = None  # the share of the cost saved
    heavy_on_fast: Interval | None = None  # the share of the heavy turns
    saving_over_balanced: Interval | None = None  # the share of always-balanced's cost saved


class _Scored(NamedTuple):
    """Arrays with a row for each conversation."""

    errors: Array
    cost: Array  # zero if costs cannot be compared
    heavy_on_fast: Array


def _scored(space: Space, objective: Objective, by_fold: list[Values]) -> _Scored:
    """Each conversation's figures under the settings that are given for its fold."""
    history = space.history
    labelled = history.expected.labelled.astype(float)
    scored = _Scored(*np.zeros((len(_Scored._fields), len(space.fold))))
    for fold, values in enumerate(by_fold):
        if values in by_fold[:fold]:
            continue  # it was scored with the first fold that has these settings
        own = np.array([each == values for each in by_fold])[space.fold]
        replay = space.replay(values)
        scored.errors[own] = history.by_conversation(objective.errors(replay.counts, labelled))[own]
        scored.heavy_on_fast[own] = history.by_conversation(replay.counts["heavy_on_fast"])[own]
        if replay.is_priced:
            scored.cost[own] = replay.cost_by_conversation()[own]
    return scored


def evidence_for(space: Space, objective: Objective, picks: list[Values], others: list[Values]) -> HeldOut:
    """How `picks` compare with `others`. Both give settings for each fold."""
    history = space.history
    new = _scored(space, objective, picks)
    old = _scored(space, objective, others)
    reference = space.replay(others[0])
    balanced = reference.cost_by_conversation("always balanced") if reference.is_priced else old.cost
    return HeldOut(
        gain=ratio(old.errors - new.errors, history.by_conversation(history.expected.labelled)),
        saving=ratio(old.cost - new.cost, old.cost),
        heavy_on_fast=ratio(new.heavy_on_fast, history.by_conversation(history.heavy == 1)),
        saving_over_balanced=ratio(balanced - new.cost, balanced),
    )
