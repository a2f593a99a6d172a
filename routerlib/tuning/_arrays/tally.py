"""What each turn adds to each figure, given its route. Every figure of a replay or a search is a sum of these."""

import numpy as np

from routerlib.history.history import History
from routerlib.plumbing.arrays import Array, latest
from routerlib.router.models import ADVANCED, FAST
from routerlib.tuning._arrays.plan import Plan


def judged(history: History, turns: Array, profile: Array) -> dict[str, Array]:
    """Whether each of these turns is in its labelled range on this profile, above it, or below it."""
    low = history.expected.low[turns]
    high = history.expected.high[turns]
    is_labelled = low >= 0
    is_routed = profile >= 0
    return {
        "in_range": is_labelled & (profile >= low) & (profile <= high),
        "false_escalation": is_labelled & (profile > high),
        "missed_escalation": is_routed & (profile < low),
    }


def changes(values: Array, opens: Array) -> Array:
    """Whether each routed turn has another value than the routed turn before it in its conversation."""
    is_routed = values >= 0
    before = np.roll(latest(is_routed | opens), 1)
    changed: Array = is_routed & ~opens & is_routed[before] & (values != values[before])
    return changed


def tally(history: History, plan: Plan, turns: Array, routes: Array) -> dict[str, Array]:
    """By figure, an array with a row for each of these turns. They must be whole conversations, which may repeat."""
    profile = plan.table.profile[routes]
    counts = judged(history, turns, profile)
    counts["fast"] = profile == FAST
    counts["advanced"] = profile == ADVANCED
    counts["unrouted"] = profile < 0
    counts["heavy_on_fast"] = counts["fast"] & (history.heavy[turns] == 1)
    counts["switches"] = changes(plan.table.model[routes], history.records.opens[turns])
    return counts
