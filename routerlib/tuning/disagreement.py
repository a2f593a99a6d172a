"""The turns whose labels would say the most about which settings to run."""

from itertools import product

import numpy as np

from routerlib.config import POLICIES
from routerlib.models import PROFILES
from routerlib.tuning import Array
from routerlib.tuning.plan import Plan
from routerlib.tuning.space import plans_of
from routerlib.tuning.sweep import sweep

_CANDIDATES = np.array(list(product((20, 35, 50), (55, 70, 85), (1, 12, 25), [POLICIES.index("stable")])), float)


def votes(plan: Plan) -> Array:
    """For each turn, the share of candidate settings, over both classifiers, that pick each profile."""
    picks = np.hstack([each.route_profile[sweep(each, _CANDIDATES)[0]] for each in plans_of(plan)])
    return np.column_stack([(picks == profile).mean(axis=1) for profile in range(len(PROFILES))])


def most_disputed(plan: Plan, shares: Array) -> Array:
    """Every turn, most disputed first. Intervals count conversations, so later picks from one are marked down."""
    dispute = 1 - np.square(shares).sum(axis=1) - (shares.sum(axis=1) == 0)
    session = np.repeat(np.arange(len(plan.starts) - 1), np.diff(plan.starts))
    rank = np.argsort(np.lexsort((-dispute, session))) - plan.starts[session]
    return np.argsort(-dispute / (1 + rank / 20), kind="stable")
