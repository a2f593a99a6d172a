"""What the tasks that ran on two settings say of the change from one to the other."""

import math
from statistics import NormalDist
from typing import NamedTuple

import pandas as pd

from routerlib.catalogue.measured import ModelAtLevel

RANGE_IN_SPREADS = NormalDist().inv_cdf(0.9)  # from the middle of an 80% range to its end, in standard deviations
SETTLED_WITHIN = 0.05  # quality is settled once its 80% range reaches no further than this either way

# A few tasks often agree by luck, so their variance is pooled with that of some typical tasks.
_TYPICAL_TASKS = 5
_TYPICAL_COST_VARIANCE = 1.1  # of the difference between a task's two costs, each as a share of its setting's mean
_TYPICAL_SOLVED_VARIANCE = 0.2  # one task in five is solved by only one of two settings


class Reading(NamedTuple):
    """A figure and the variance of its error."""

    value: float
    variance: float


NOT_READ = Reading(math.nan, math.inf)


class Paired(NamedTuple):
    old: ModelAtLevel
    new: ModelAtLevel
    tasks: int
    cost: Reading  # the logarithm of the new setting's dollars over the old one's
    quality: Reading  # the change in the share solved

    @property
    def more_tasks(self) -> float:
        """How many more tasks would settle the quality. It is infinite if none was scored."""
        needed = self.tasks * self.quality.variance * (RANGE_IN_SPREADS / SETTLED_WITHIN) ** 2
        return max(needed - self.tasks, 0)


def _variance_of_mean(differences: "pd.Series[float]", typical: float) -> float:
    tasks = len(differences)
    squares = float(((differences - differences.mean()) ** 2).sum())
    return (squares + _TYPICAL_TASKS * typical) / (tasks - 1 + _TYPICAL_TASKS) / tasks


def _cost(old: "pd.Series[float]", new: "pd.Series[float]") -> Reading:
    """A ratio of sums, as a bill is. The mean of the tasks' own ratios would give the dear tasks too little weight."""
    both = (old + new).dropna().index
    if both.empty:
        return NOT_READ
    old, new = old[both], new[both]
    differences = new / new.mean() - old / old.mean()
    return Reading(math.log(new.mean() / old.mean()), _variance_of_mean(differences, _TYPICAL_COST_VARIANCE))


def _quality(old: "pd.Series[float]", new: "pd.Series[float]") -> Reading:
    differences = (new - old).dropna()
    if differences.empty:
        return NOT_READ
    return Reading(float(differences.mean()), _variance_of_mean(differences, _TYPICAL_SOLVED_VARIANCE))


def pair(old: ModelAtLevel, new: ModelAtLevel, before: pd.DataFrame, after: pd.DataFrame) -> Paired | None:
    """Compare the tasks that both settings ran, if there are any. Each frame has a task's mean `solved` and `cost`."""
    tasks = len(before.index.intersection(after.index))
    if not tasks:
        return None
    return Paired(old, new, tasks, _cost(before["cost"], after["cost"]), _quality(before["solved"], after["solved"]))
