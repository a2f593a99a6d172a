"""How many conversations a comparison needs, and how long a team takes to have them."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from routerlib.cost.conversations import sessions_of, whole
from routerlib.history.history import History
from routerlib.plumbing.intervals import MIN_CONVERSATIONS
from routerlib.plumbing.sequences import rows_needed
from routerlib.router.families import family_of

REAL_DIFFERENCE = 1.25  # a ratio of costs nearer to 1 than this, either way, is no real difference
ALIKE = ("project", "source", "agent")  # conversations are compared within these
_LARGEST_EFFECT = 2.0  # a larger ratio is more likely luck or hope than fact, so no plan counts on one
_TYPICAL_SPREAD = 1.3  # within the projects of the teams that docs/evidence.md describes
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


def spread_of(conversations: pd.DataFrame, *groups: str) -> float:
    """How much a conversation's cost varies: its standard deviation over the mean of those alike and in its groups.

    A few dozen conversations seldom include a very long one, so they look more even than the next ones will be.
    The typical spread therefore counts too, as if some more conversations had shown it.
    """
    alike = conversations.groupby([*ALIKE, *groups])["cost"]
    squares = ((conversations["cost"] / alike.transform("mean") - 1) ** 2).sum()
    freedom = len(conversations) - alike.ngroups
    return math.sqrt((squares + _TYPICAL_WEIGHT * _TYPICAL_SPREAD**2) / (freedom + _TYPICAL_WEIGHT))


def _worth_seeking(ratio: float) -> float:
    """The factor between two costs that a comparison should be large enough to show, if this ratio is expected."""
    factor = max(ratio, 1 / ratio) if ratio > 0 else math.inf
    return min(max(factor, REAL_DIFFERENCE), _LARGEST_EFFECT)


def needed(ratio: float, spread: float) -> int:
    """How many conversations two equal groups need together to show this ratio of costs, eight times in ten."""
    return rows_needed(math.log(_worth_seeking(ratio)) / (2 * spread))


def days_for(count: int, conversations: pd.DataFrame) -> int | None:
    """How many days this many conversations take, at the recent pace of those so far."""
    began = conversations["began"].dropna()
    if began.empty:
        return None
    days_ago = (began.max() - began) / DAY
    days = min(max(days_ago.max(), 1), _RECENT_DAYS)
    return math.ceil(count * float(days) / np.count_nonzero(days_ago <= days))


def plan(history: History, family: str, saving: float) -> PlannedTest:
    """The size of an experiment on the work of one family of models, where this share is expected to be saved."""
    conversations = whole(sessions_of(history))
    is_in_family = [isinstance(model, str) and family_of(model) == family for model in conversations["model"]]
    own = conversations[is_in_family] if any(is_in_family) else conversations
    count = needed(1 - saving, spread_of(own))
    recent = own.tail(MIN_CONVERSATIONS)
    return PlannedTest(
        conversations=count,
        days=days_for(count, own),
        saving=1 - 1 / _worth_seeking(1 - saving),
        agent=next(iter(recent["agent"].mode()), None),
        logs_levels=bool(recent["level"].notna().all()),
    )
