"""What the tasks that ran on two settings say of the change from one to the other."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from routerlib.catalogue.measured import ModelAtLevel
from routerlib.plumbing.arrays import Array

RANGE_IN_SPREADS = NormalDist().inv_cdf(0.9)  # from the middle of an 80% range to its end, in standard deviations

# A few tasks often agree by luck, so their variance is pooled with that of some typical tasks.
_TYPICAL_TASKS = 5
_TYPICAL_COST_VARIANCE = 1.5  # of the difference between a task's two costs, each as a share of its setting's mean
_TYPICAL_SOLVED_VARIANCE = 0.2  # one task in five is solved by only one of two settings


class Reading(NamedTuple):
    """A figure and the variance of its error."""

    value: float
    variance: float

    @property
    def doubt(self) -> float:
        """Half the width of its 80% range."""
        return RANGE_IN_SPREADS * math.sqrt(self.variance)


NOT_READ = Reading(math.nan, math.inf)


class Paired(NamedTuple):
    old: ModelAtLevel
    new: ModelAtLevel
    tasks: int = 0
    cost: Reading = NOT_READ  # the logarithm of the new setting's dollars over the old one's
    quality: Reading = NOT_READ  # the change in the share solved


def _mean(differences: Array, typical: float) -> Reading:
    tasks = len(differences)
    pooled = (tasks * differences.var() + _TYPICAL_TASKS * typical) / (tasks - 1 + _TYPICAL_TASKS)
    return Reading(float(differences.mean()), float(pooled / tasks))


def _cost(old: Array, new: Array) -> Reading:
    """A ratio of sums, as a bill is. The mean of the tasks' own ratios would give the dear tasks too little weight.

    Its error is the jackknife's: how far it moves when each task in turn is left out.
    """
    both = old * new > 0  # neither is unknown, nor free
    if not both.any():
        return NOT_READ
    old, new = old[both], new[both]
    others = len(old) - 1
    without_each = np.log((new.sum() - new) / (old.sum() - old)) if others else np.zeros(1)
    error = _mean(others * without_each, _TYPICAL_COST_VARIANCE)
    return Reading(math.log(new.mean() / old.mean()), error.variance)


def pair(old: ModelAtLevel, new: ModelAtLevel, before: pd.DataFrame, after: pd.DataFrame) -> Paired:
    """Compare the tasks that both settings ran. Each frame has a task's mean `solved` and `cost`."""
    (old_solved, old_cost), (new_solved, new_cost) = (each.to_numpy().T for each in before.align(after, "inner"))
    gains = new_solved - old_solved
    gains = gains[np.isfinite(gains)]
    quality = _mean(gains, _TYPICAL_SOLVED_VARIANCE) if len(gains) else NOT_READ
    return Paired(old, new, len(old_cost), _cost(old_cost, new_cost), quality)
