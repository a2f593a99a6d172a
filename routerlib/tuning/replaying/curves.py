"""How the two kinds of error change as each threshold moves alone."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.router.settings import KEYS, Settings
from routerlib.tuning._arrays import Plan, grid_of, judged, sweep

THRESHOLDS = ("fastThreshold", "advancedThreshold")
_MOST_TURNS = 4000  # the curves are redrawn whenever a slider moves, so a long history lends its first conversations


class ErrorCurve(NamedTuple):
    """The share of labelled turns with each kind of error, at each of some values of one threshold."""

    values: Array
    false_escalation: Array
    missed_escalation: Array
    conversations: int  # the shares are taken over this many conversations, from the start of the history


def error_curves(history: History, plan: Plan, settings: Settings) -> dict[str, ErrorCurve]:
    """A curve for each of THRESHOLDS, with every other setting left as it is. Empty without labels."""
    starts, labelled = history.records.starts, history.expected.labelled
    if not labelled.any():
        return {}
    last_turn = labelled.argmax() + _MOST_TURNS
    conversations = min(int(np.searchsorted(starts, last_turn)), len(starts) - 1)

    values = np.unique([1, *range(5, 101, 5), settings.fast_threshold, settings.advanced_threshold])
    moved = [replace(settings, **{KEYS[name]: value}) for name in THRESHOLDS for value in values]
    swept = sweep(plan, grid_of(moved), np.arange(conversations))
    is_labelled = labelled[swept.turns]
    counts = judged(history, swept.turns[is_labelled, None], plan.table.profile[swept.route[is_labelled]])
    false, missed = (counts[kind].mean(axis=0).reshape(2, -1) for kind in ("false_escalation", "missed_escalation"))
    return {name: ErrorCurve(values, false[row], missed[row], conversations) for row, name in enumerate(THRESHOLDS)}
