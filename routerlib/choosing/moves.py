"""What it is expected to cost, and to do to quality, when work moves from the runs it ran on to others.

An option is described by its *moves*: an amount for each pair of an old run and a new one. Work that stays as it ran
is a move from a run to itself. The ranges of the moves add up in full, since they rest on the same few sources.
"""

import math
from collections.abc import Mapping

from routerlib.catalogue.measured import UNKNOWN, Estimate, ModelAtLevel, measured

Moves = Mapping[tuple[ModelAtLevel, ModelAtLevel], float]
Mix = Mapping[ModelAtLevel, float]  # shares that add up to 1
LEAST_MEASURED = 0.8  # with less of the work on measured models, its quality is unknown


def _weighted_sum(parts: list[tuple[float, Estimate]]) -> Estimate:
    return Estimate(
        sum(weight * part.value for weight, part in parts),
        sum(weight * part.low for weight, part in parts),
        sum(weight * part.high for weight, part in parts),
    )


def expected_cost(dollars: Moves) -> Estimate:
    """USD at measured use, from the USD of each move at equal tokens."""
    return _weighted_sum([(usd, measured().use(old, new)) for (old, new), usd in dollars.items()])


def expected_quality(turns: Moves) -> Estimate:
    """The mean change in the share of hard tasks solved, from the number of turns in each move.

    A few turns on a model that nobody measured are left out.
    """
    changes = [(count, measured().quality(old, new)) for (old, new), count in turns.items()]
    known = [(count, change) for count, change in changes if not math.isnan(change.value)]
    total = sum(count for count, _ in known)
    if not total or total < LEAST_MEASURED * sum(turns.values()):
        return UNKNOWN
    return _weighted_sum([(count / total, change) for count, change in known])


def destinations(moves: Moves) -> Mix:
    """The share of the work that ends on each run."""
    total = sum(moves.values())
    shares: dict[ModelAtLevel, float] = {}
    for (_, new), amount in moves.items():
        shares[new] = shares.get(new, 0) + amount / total
    return shares


def between(old: Mix, new: Mix) -> Moves:
    """The moves from one mix of runs to another, where nothing says which work goes where."""
    return {(before, after): old[before] * new[after] for before in old for after in new}
