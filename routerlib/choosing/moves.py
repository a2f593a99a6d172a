"""What it is expected to cost, and to do to quality, when work moves from the runs it ran on to others.

An option is described by its *moves*: an amount for each pair of an old run and a new one. Work that stays as it ran
is a move from a run to itself. The ranges of the moves add up in full, since they rest on the same few sources.
"""

import math
from collections.abc import Callable, Mapping
from functools import cache
from itertools import pairwise

import numpy as np

from routerlib.catalogue.measured import MEASURED_LEVELS, UNKNOWN, Estimate, ModelAtLevel

Moves = Mapping[tuple[ModelAtLevel, ModelAtLevel], float]
Change = Callable[[ModelAtLevel, ModelAtLevel], Estimate]  # of one figure, from an old run to a new one
LEAST_MEASURED = 0.8  # with less of the work on measured models, its quality is unknown


def with_doubt_of_level(change: Change, assumed: Mapping[ModelAtLevel, float]) -> Change:
    """A level that was assumed may be a step off either way, which is a second, independent error.

    `assumed` is the share of each run's work that this holds for.
    """
    known = cache(change)

    def in_doubt(old: ModelAtLevel, new: ModelAtLevel) -> Estimate:
        if old not in assumed:
            return known(old, new)
        value, low, high = known(old, new)
        levels = {level for step in pairwise(MEASURED_LEVELS) if old.level in step for level in step}
        shifts = [0, *(assumed[old] * (known(ModelAtLevel(old.model, each), new).value - value) for each in levels)]
        below, above = math.hypot(value - low, min(shifts)), math.hypot(high - value, max(shifts))
        return Estimate(value, value - below, value + above)

    return in_doubt


def expected_cost(dollars: Moves, log_use: Change, staying: float) -> Estimate:
    """USD at measured use, from the USD of each move at equal tokens. What is `staying` costs the same for sure."""
    moved = (usd * np.exp(log_use(old, new)) for (old, new), usd in dollars.items())
    return Estimate(*sum(moved, np.full(3, staying)).tolist())


def expected_quality(turns: Moves, quality: Change) -> Estimate:
    """The mean change in the share of hard tasks solved, from the number of turns in each move.

    A few turns on a model that nobody measured are left out.
    """
    changes = [(count, quality(old, new)) for (old, new), count in turns.items()]
    known = [(count, change) for count, change in changes if not math.isnan(change.value)]
    total = sum(count for count, _ in known)
    if total < LEAST_MEASURED * sum(turns.values()):
        return UNKNOWN
    parts = (np.multiply(count / total, change) for count, change in known)
    return Estimate(*sum(parts, np.zeros(3)).tolist())
