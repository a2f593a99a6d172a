"""What a search looks for, and which point of the grid that makes best."""

from dataclasses import dataclass

import numpy as np
import scipy  # loads its submodules on first use

from routerlib.errors import InputError
from routerlib.plumbing.arrays import Array
from routerlib.tuning.searching.space import AXES, Point, Searched, moved

MISS_WEIGHT = 2.0  # how many false escalations a missed one is worth
HEAVY_LIMIT = 0.15  # the share of heavy turns that may run on fast, where there are no labels
_MARGIN = 1.64  # standard errors to keep under that limit, so that it is likely to hold on new work too
_COST_NOISE = 0.002  # settings whose costs differ by a smaller share are as good as each other
_ADVANCED = AXES.index("advancedThreshold")


@dataclass(frozen=True)
class Objective:
    """The fewest errors, a missed escalation counting `miss_weight` times; or, `by_cost`, the least cost."""

    by_cost: bool
    miss_weight: float
    budget: float | None  # USD in all
    heavy_limit: float | None  # the most of the heavy turns that may run on fast

    def errors(self, counts: dict[str, Array], labelled: Array | float) -> Array:
        """The weighted errors, from a replay's `counts` or a search's totals, and the labelled turns among them."""
        errors: Array = labelled - counts["in_range"] + (self.miss_weight - 1) * counts["missed_escalation"]
        return errors


def default_miss_weight(budget: float | None) -> float:
    """A budget already holds false escalations down."""
    return MISS_WEIGHT if budget is None else 1


def objective_of(
    by_cost: bool, miss_weight: float | None, budget: float | None, heavy_limit: float | None
) -> Objective:
    """The objective that a user's options describe, with a default for each one that is None."""
    if miss_weight is not None and not 0 < miss_weight <= 1000:
        raise InputError("the weight of a missed escalation must be above 0 and at most 1000")
    if budget is not None and not 0 < budget < np.inf:
        raise InputError("the budget must be an amount above 0")
    if heavy_limit is not None and not 0 <= heavy_limit <= 1:
        raise InputError("the limit on heavy turns on fast must be a share from 0 to 1")
    if by_cost and heavy_limit is None:
        heavy_limit = HEAVY_LIMIT
    return Objective(by_cost, miss_weight or default_miss_weight(budget), budget, heavy_limit)


def _best_mode(good: Array, current: Point) -> Point:
    """A classifier and a policy that have good points: the current ones if possible, and else those with the most."""

    def drawbacks(mode: Point) -> tuple[bool, bool, int]:
        classifier, policy = mode
        return classifier != current[0], policy != current[1], -good[mode].sum()

    return min((mode for mode in np.ndindex(good.shape[:2]) if good[mode].any()), key=drawbacks)


def middle_of(good: Array, current: Point) -> Point:
    """The middle of the widest plateau of good points, changing no setting that need not change."""
    if good[current]:
        return current
    mode = _best_mode(good, current)
    plateaus, _ = scipy.ndimage.label(good[mode])  # numbered from 1
    widest = 1 + np.bincount(plateaus.ravel())[1:].argmax()
    cells = np.argwhere(plateaus == widest)
    distances = np.square(cells - cells.mean(axis=0)).sum(axis=1)
    point: Point = (*mode, *cells[distances.argmin()].tolist())
    for axis in reversed(range(len(point))):
        unchanged = moved(point, axis, current[axis])
        if good[unchanged]:
            point = unchanged
    return point


def _at_most(values: Array, limit: float, allowed: Array) -> Array:
    """The allowed points within the limit, or else those that come nearest."""
    within: Array = allowed & (values <= max(limit, values[allowed].min()))
    return within


def _within_limits(searched: Searched, objective: Objective, current: Point, folds: Array) -> Array:
    """The points that may be chosen, judging by these folds alone."""
    allowed = searched.included.copy()
    allowed[current] = True
    if objective.by_cost:  # the logs do not show what needs the advanced model, so its threshold stays
        allowed &= np.indices(allowed.shape, sparse=True)[_ADVANCED] == current[_ADVANCED]

    limit = objective.heavy_limit
    if limit is not None:
        heavy = float(searched.total("heavy", folds))
        margin = _MARGIN * np.sqrt(heavy * limit * (1 - limit))
        allowed = _at_most(searched.total("heavy_on_fast", folds), limit * heavy - margin, allowed)

    if objective.budget is not None and not objective.by_cost:
        whole_cost = searched.totals["cost"]
        cost = whole_cost if folds.all() else searched.total("cost", folds)
        share_of_budget = 1 if folds.all() else cost[current] / whole_cost[current]
        allowed = _at_most(cost, objective.budget * share_of_budget, allowed)
    return allowed


def best(searched: Searched, objective: Objective, current: Point, folds: Array) -> Point:
    """The point to run, judging by the folds that are marked. Points within noise of the best are all as good."""
    allowed = _within_limits(searched, objective, current, folds)
    if objective.by_cost:
        loss = searched.total("cost", folds)
        least = loss[allowed].min()
        noise = least * _COST_NOISE
    else:
        counts = {name: searched.total(name, folds) for name in ("in_range", "missed_escalation")}
        loss = objective.errors(counts, searched.total("labelled", folds))
        least = loss[allowed].min()
        noise = np.sqrt(max(least, 0)) / 2 + 1e-9  # half the standard error of a count of this size
    return middle_of(_at_most(loss, least + noise, allowed), current)
