"""The turns whose labels would say the most about which settings to run."""

import numpy as np
from msgspec.structs import replace

from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.router.models import PROFILES
from routerlib.router.settings import CLASSIFIERS
from routerlib.tuning._arrays import grid_over, plan_for, sweep
from routerlib.tuning.replaying.replay import Replay

_VOTERS = grid_over(["stable"], fast=(20, 35, 50), advanced=(55, 70, 85), hysteresis=(1, 12, 25))
_HALVED_AFTER = 20  # picks from one conversation


def votes(now: Replay) -> Array:
    """(turns, PROFILES): the share of some plausible settings, over all classifiers, that pick each profile."""
    conversations = np.arange(now.history.conversation_count)
    picks = []
    own = [now.settings.classifier] if callable(now.settings.classifier) else []
    for classifier in (*CLASSIFIERS, *own):
        plan = plan_for(now.history, replace(now.settings, classifier=classifier))
        picks.append(plan.table.profile[sweep(plan, _VOTERS, conversations).route])
    profiles = np.hstack(picks)
    return np.column_stack([(profiles == profile).mean(axis=1) for profile in range(len(PROFILES))])


def most_disputed(history: History, shares: Array) -> Array:
    """The position of every turn, the most disputed first, given the `votes`.

    Intervals count conversations, so each further pick from one conversation is worth less.
    """
    records = history.records
    is_routed = shares.sum(axis=1) > 0
    dispute = np.where(is_routed, 1 - np.square(shares).sum(axis=1), 0)  # the chance that two voters differ
    by_conversation = np.lexsort((-dispute, records.session))
    rank_in_conversation = np.argsort(by_conversation) - records.starts[records.session]
    worth = dispute / (1 + rank_in_conversation / _HALVED_AFTER)
    return np.argsort(-worth, kind="stable")
