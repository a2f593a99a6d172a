"""What it is expected to cost, and to do to quality, when work moves from the runs it ran on to others.

An option is described by its *moves*: an amount for each pair of an old run and a new one. Work that stays as it ran
is a move from a run to itself. The ranges of the moves add up in full, since they rest on the same few sources.
"""

import math
from collections.abc import Callable, Mapping

from routerlib.catalogue.measured import UNKNOWN, Estimate, ModelAtLevel

Moves = Mapping[tuple[ModelAtLevel, ModelAtLevel], float]
Change = Callable[[ModelAtLevel, ModelAtLevel], Estimate]  # of one figure, from an old run to a new one
LEAST_MEASURED = 0.8  # with less of the work on measured models, its quality is unknown


def _weighted_sum(parts: list[tuple[float, Estimate]]) -> Estimate:
    return Estimate(
        sum(weight * part.value for weight, part in parts),
        sum(weight * part.low for weight, part in parts),
        sum(weight * part.high for weight, part in parts),
    )


def expected_cost(dollars: Moves, use: Change, staying: float) -> Estimate:
    """USD at measured use, from the USD of each move at equal tokens. What is `staying` costs the same for sure."""
    moved = [(usd, use(old, new)) for (old, new), usd in dollars.items()]
    return _weighted_sum([*moved, (staying, Estimate(1, 1, 1))])


def expected_quality(turns: Moves, quality: Change) -> Estimate:
    """The mean change in the share of hard tasks solved, from the number of turns in each move.

    A few turns on a model that nobody measured are left out.
    """
    changes = [(count, quality(old, new)) for (old, new), count in turns.items()]
    known = [(count, change) for count, change in changes if not math.isnan(change.value)]
    total = sum(count for count, _ in known)
    if total < LEAST_MEASURED * sum(turns.values()):
        return UNKNOWN
    return _weighted_sum([(count / total, change) for count, change in known])
