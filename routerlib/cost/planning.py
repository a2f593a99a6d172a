"""How many conversations a comparison needs, and how long a team takes to have them."""

import math
from typing import NamedTuple

import numpy as np

from routerlib.cost.conversations import sessions_of
from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.intervals import MIN_CONVERSATIONS
from routerlib.router.families import family_of

REAL_DIFFERENCE = 1.25  # a ratio of costs nearer to 1 than this, either way, is no real difference
ALIKE = ("project", "agent")  # conversations are compared within these
_LARGEST_EFFECT = 2.0  # a larger ratio is more likely luck or hope than fact, so no plan counts on one
_STANDARD_ERRORS = 3  # a ratio this far from 1 is found eight times in ten; for evener costs, 2.8 would do
_TYPICAL_SPREAD = 1.8  # of the real conversations that docs/checking.md describes
_TYPICAL_WEIGHT = 30  # conversations
_RECENT_DAYS = 30
DAY = 86_400  # seconds


class PlannedTest(NamedTuple):
    """An experiment that a team could run."""

    conversations: int  # in both groups together
    days: int | None  # at the team's recent pace; None if the logs give no times
    saving: float  # the share of the cost that this many would show to be saved, eight times in ten
    agent: str | None  # that ran most of the recent conversations
    logs_levels: bool  # whether their logs all name a thinking level


def spread_of(*groups: Array) -> float:
    """How much the cost of a conversation varies: its standard deviation over its own group's mean.

    A few dozen conversations seldom include a very long one, so they look more even than the next ones will be.
    The typical spread therefore counts too, as if some more conversations had shown it.
    """
    squares = _TYPICAL_WEIGHT * _TYPICAL_SPREAD**2
    weight = _TYPICAL_WEIGHT
    for costs in groups:
        if costs.any():
            squares += ((costs / costs.mean() - 1) ** 2).sum()
            weight += len(costs) - 1
    return math.sqrt(squares / weight)


def _worth_seeking(ratio: float) -> float:
    """The factor between two costs that a comparison should be large enough to show, if this ratio is expected."""
    factor = max(ratio, 1 / ratio) if ratio > 0 else math.inf
    return min(max(factor, REAL_DIFFERENCE), _LARGEST_EFFECT)


def needed_in_each(ratio: float, spread: float) -> int:
    """How many conversations each of two equal groups needs to show this ratio of costs, eight times in ten."""
    effect = math.log(_worth_seeking(ratio))
    return max(math.ceil(2 * (_STANDARD_ERRORS * spread / effect) ** 2), MIN_CONVERSATIONS)


def needed_beside(fixed: int, in_each: int) -> float:
    """How many conversations make a group of `fixed` size as telling as two of `in_each`; infinity if none do."""
    room = 2 / in_each - 1 / fixed
    if fixed < MIN_CONVERSATIONS or room <= 0:
        return math.inf
    return max(math.ceil(1 / room), MIN_CONVERSATIONS)


def days_for(conversations: int, starts: Array) -> int | None:
    """How many days this many conversations take at the recent pace. `starts` are the times of those so far."""
    starts = starts[~np.isnan(starts)]
    if not len(starts):
        return None
    days_ago = (starts.max() - starts) / DAY
    days = min(max(days_ago.max(), 1), _RECENT_DAYS)
    return math.ceil(conversations * float(days) / np.count_nonzero(days_ago <= days))


def plan(history: History, family: str, saving: float) -> PlannedTest:
    """The size of an experiment on the work of one family of models, where this share is expected to be saved."""
    sessions = sessions_of(history)
    is_in_family = [isinstance(model, str) and family_of(model) == family for model in sessions["model"]]
    own = sessions[is_in_family] if any(is_in_family) else sessions
    conversations = 2 * needed_in_each(1 - saving, spread_of(own["cost"].to_numpy()))
    recent = own.sort_values("start", na_position="first").tail(MIN_CONVERSATIONS)
    return PlannedTest(
        conversations=conversations,
        days=days_for(conversations, own["start"].to_numpy(float)),
        saving=1 - 1 / _worth_seeking(1 - saving),
        agent=next(iter(recent["agent"].mode()), None),
        logs_levels=bool(recent["level"].notna().all()),
    )
