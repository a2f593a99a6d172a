"""The published estimate of a change of model or level, corrected by a team's own runs.

A change goes in three legs: from the old setting to the nearest one that was run, from there to the nearest run of
the new model, and on to the new level. The team's tasks correct the middle leg, and the others stay as published.
Where several ways are equally near, their mean is taken. docs/evidence.md gives the accuracy.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd

from routerlib.catalogue.measured import STEPS, UNKNOWN, Estimate, ModelAtLevel, measured, run_of
from routerlib.catalogue.names import canonical
from routerlib.choosing.moves import Change
from routerlib.choosing.runs.models import named
from routerlib.choosing.runs.paired import NOT_READ, RANGE_IN_SPREADS, Paired, Reading, pair
from routerlib.router.models import Level, Model

LEAST_TASKS = 10  # a team's own runs count as a source from this many tasks on
_TAILS = 3  # the degrees of freedom of the published error: the fewer, the sooner it gives way to runs that disagree


def _by_precision(published: Reading, own: Reading) -> Reading:
    """Their weighted mean. The further they lie apart, the less the published figure is taken to hold for this work."""
    if math.isnan(own.value):
        return published
    if math.isnan(published.value):
        return own
    gap = own.value - published.value
    surprise = gap**2 / (published.variance + own.variance)
    variance = published.variance * (_TAILS + max(surprise, 1)) / (_TAILS + 1)
    weight = variance / (variance + own.variance)
    return Reading(published.value + weight * gap, weight * own.variance)


def _reading(value: float, low: float, high: float) -> Reading:
    return Reading(value, (max(high - value, value - low) / RANGE_IN_SPREADS) ** 2)


def _corrected(published: Change, old: ModelAtLevel, new: ModelAtLevel, own: Mapping[Paired, Reading]) -> Estimate:
    """A change by way of each of the `own` comparisons. Going round by them never widens the published range."""
    if not own:
        return published(old, new)
    ways = []
    for paired, reading in own.items():
        between = _by_precision(_reading(*published(paired.old, paired.new)), reading)
        ways.append([_reading(*published(old, paired.old)), between, _reading(*published(paired.new, new))])
    value, variance = np.sum(ways, axis=1).mean(axis=0).tolist()
    doubt = Reading(value, np.fmin(variance, _reading(*published(old, new)).variance)).doubt
    return Estimate(value, value - doubt, value + doubt)


class Combined:
    """Answers as `measured()` does, with the team's runs taken in. With no runs, its figures are the published ones.

    `models` hold all that were run, and `level_of` gives the level of a run that states none. Runs give dollars,
    while use is a factor on the cost at equal tokens, so `prices` gives the USD of the team's logged work at
    equal tokens on each model. Any amount may stand in for a model with no price, as only its runs then count.
    """

    def __init__(
        self,
        runs: pd.DataFrame,
        models: Sequence[Model],
        prices: Mapping[str, float],
        level_of: Callable[[Model], Level],
    ) -> None:
        @cache
        def setting(name: str, level: Level | None) -> ModelAtLevel:
            model = named(name, models)[0]
            return run_of(model, level or level_of(model))

        settings = pd.Series(map(setting, runs["model"], runs["thinking"]), runs.index, object)
        free = {canonical(model.id) for model in models if model.tiers and not prices[canonical(model.id)]}
        runs = runs.assign(cost=runs["cost"].mask(np.array([run.model in free for run in settings], bool), 0))
        self.by_task = {
            run: runs[settings.isin([run])].groupby("task")[["solved", "cost"]].mean() for run in sorted(set(settings))
        }
        """For each setting that was run, the mean `solved` and `cost` of each task."""
        pairs = (pair(old, new, self.by_task[old], self.by_task[new]) for old, new in permutations(self.by_task, 2))
        self._pairs = [paired for paired in pairs if paired.tasks]
        self._compared = {paired.new for paired in self._pairs}
        self.models = {run.model for run in self._compared}
        """Those that ran a task that another setting ran too."""
        self.runs = runs
        self._prices = prices
        self._unpriced = {canonical(model.id) for model in models if not model.tiers}

    def was_run(self, run: ModelAtLevel) -> bool:
        """Whether this very setting ran a task that another one ran too."""
        return run in self._compared

    def has_quality(self, model: str) -> bool:
        return measured().has_quality(model) or model in self.models

    def cost_per_solved(self, run: ModelAtLevel) -> float:
        """USD on the team's tasks, failures included. It is NaN for a setting that was not run, or solved nothing."""
        solved, cost = self.by_task[run].dropna().sum() if run in self.by_task else (0, 0)
        return float(cost / solved) if solved else math.nan

    def _nearest(self, old: ModelAtLevel, new: ModelAtLevel) -> list[Paired]:
        """The ways to the new model, if any has tasks. One from a setting to itself leaves the change as published.

        A model that was not run, and borrows the figures of one that was, borrows the correction too.
        """
        if not self._pairs:
            return []
        start, end = (
            run.model if run.model in self.models else measured().borrowed_from(run.model) for run in (old, new)
        )

        def distance(way: Paired) -> tuple[float, ...]:
            """It best starts on the old model, and else on a published one."""
            is_other = way.old.model != start
            steps = abs(STEPS[old.level] - STEPS[way.old.level]) + abs(STEPS[new.level] - STEPS[way.new.level])
            return is_other, is_other and not measured().has_quality(way.old.model), steps

        every = *self._pairs, *(Paired(run, run) for run in sorted(self._compared))
        ways = [way for way in every if way.new.model == end and old != new]
        least = min(map(distance, ways), default=None)
        nearest = [way for way in ways if distance(way) == least]
        return nearest if any(way.tasks for way in nearest) else []

    def paired(self, old: ModelAtLevel, new: ModelAtLevel) -> Paired:
        """The largest comparison that speaks of this change, and in which the new model itself ran. It may be empty."""
        ways = self._nearest(old, new) if new.model in self.models else []
        return max(ways, key=lambda way: way.tasks, default=Paired(old, new))

    def _published_use(self, old: ModelAtLevel, new: ModelAtLevel) -> Estimate:
        """It tells nothing of dollars between two models unless both have a price."""
        is_unpriced = old.model != new.model and self._unpriced & {old.model, new.model}
        return UNKNOWN if is_unpriced else measured().log_use(old, new)

    def _own_use(self, paired: Paired) -> Reading:
        """The runs' ratio of dollars, with the ratio of prices divided out. A free model's use does not matter."""
        before, after = self._prices[paired.old.model], self._prices[paired.new.model]
        if not (before and after):
            return NOT_READ
        return Reading(paired.cost.value - math.log(after / before), paired.cost.variance)

    def log_use(self, old: ModelAtLevel, new: ModelAtLevel) -> Estimate:
        """The logarithm of the factor on the cost at equal tokens when work moves from one setting to another."""
        return _corrected(self._published_use, old, new, {way: self._own_use(way) for way in self._nearest(old, new)})

    def quality(self, old: ModelAtLevel, new: ModelAtLevel) -> Estimate:
        """The change in the share of tasks solved."""
        change = _corrected(measured().quality, old, new, {way: way.quality for way in self._nearest(old, new)})
        return Estimate(*(min(max(each, -1), 1) for each in change))
