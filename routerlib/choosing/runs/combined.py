"""The published estimate of a change of model or level, corrected by a team's own runs.

A change goes in three legs: from the old setting to the nearest one that was run, from there to the nearest run of
the new model, and on to the new level. The team's tasks correct the middle leg, and the others stay as published.
docs/evidence.md gives the accuracy.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise

import pandas as pd

from routerlib.catalogue.measured import STEPS, UNKNOWN, Estimate, ModelAtLevel, measured, run_of
from routerlib.catalogue.names import canonical
from routerlib.choosing.runs.models import named
from routerlib.choosing.runs.paired import NOT_READ, RANGE_IN_SPREADS, Paired, Reading, pair
from routerlib.router.models import Level, Model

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


def _in_all(*legs: Reading) -> Estimate:
    value = sum(leg.value for leg in legs)
    doubt = RANGE_IN_SPREADS * math.sqrt(sum(leg.variance for leg in legs))
    return Estimate(value, value - doubt, value + doubt)


def _reading(value: float, low: float, high: float) -> Reading:
    return Reading(value, (max(high - value, value - low) / RANGE_IN_SPREADS) ** 2)


def _legs(old: ModelAtLevel, paired: Paired, new: ModelAtLevel) -> Iterator[tuple[ModelAtLevel, ModelAtLevel]]:
    return pairwise((old, paired.old, paired.new, new))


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
        self.by_task = {
            run: runs[settings.isin([run])].groupby("task")[["solved", "cost"]].mean() for run in sorted(set(settings))
        }
        """For each setting that was run, the mean `solved` and `cost` of each task."""
        self.runs = runs
        self._prices = prices
        self._unpriced = {canonical(model.id) for model in models if not model.tiers}
        self.paired = cache(self._paired)
        self._pair = cache(lambda old, new: pair(old, new, self.by_task[old], self.by_task[new]))

    def was_run(self, run: ModelAtLevel) -> bool:
        """Whether this very setting ran a task that another one ran too."""
        return run in self.by_task and any(self._pair(other, run) for other in self.by_task if other != run)

    def _ran(self, model: str) -> bool:
        return any(self.was_run(run) for run in self.by_task if run.model == model)

    def sources(self, model: str) -> int:
        return measured().sources(model) + self._ran(model)

    def has_quality(self, model: str) -> bool:
        return measured().has_quality(model) or self._ran(model)

    def cost_per_solved(self, run: ModelAtLevel) -> float:
        """USD on the team's tasks, failures included. It is NaN for a setting that was not run, or solved nothing."""
        if run not in self.by_task:
            return math.nan
        solved, cost = self.by_task[run].dropna().sum()
        return float(cost / solved) if solved else math.nan

    def _distance(self, run: ModelAtLevel, other: ModelAtLevel) -> tuple[float, ...]:
        """The same model is nearest, then a published one of like price. The nearer level breaks ties."""
        is_other = run.model != other.model
        is_unknown = is_other and not measured().has_quality(other.model)
        price = abs(self._prices.get(run.model, 0) - self._prices[other.model])
        return is_other, is_unknown, price, abs(STEPS[run.level] - STEPS[other.level])

    def _paired(self, old: ModelAtLevel, new: ModelAtLevel) -> Paired | None:
        """The comparison that speaks of this change, or None if only published runs do."""
        ends = sorted((run for run in self.by_task if run.model == new.model), key=lambda run: self._distance(new, run))
        for start in sorted(filter(self.was_run, self.by_task), key=lambda run: self._distance(old, run)):
            for end in ends:
                if start == end:
                    return None
                if paired := self._pair(start, end):
                    return paired
        return None

    def _listed_use(self, old: ModelAtLevel, new: ModelAtLevel) -> Estimate:
        """The published use, which tells nothing of dollars between two models unless both have a price."""
        is_unpriced = old.model != new.model and self._unpriced & {old.model, new.model}
        return UNKNOWN if is_unpriced else measured().use(old, new)

    def _own_use(self, paired: Paired) -> Reading:
        """The runs' ratio of dollars, with the ratio of prices divided out. A free model's use does not matter."""
        before, after = self._prices[paired.old.model], self._prices[paired.new.model]
        if not (before and after):
            return NOT_READ
        return paired.cost._replace(value=paired.cost.value - math.log(after / before))

    def use(self, old: ModelAtLevel, new: ModelAtLevel) -> Estimate:
        """The factor on the cost at equal tokens when work moves from one setting to another."""
        paired = self.paired(old, new)
        if paired is None:
            return self._listed_use(old, new)
        before, between, after = (_reading(*map(math.log, self._listed_use(*leg))) for leg in _legs(old, paired, new))
        use = _in_all(before, _by_precision(between, self._own_use(paired)), after)
        return Estimate(*map(math.exp, use))

    def quality(self, old: ModelAtLevel, new: ModelAtLevel) -> Estimate:
        """The change in the share of tasks solved."""
        paired = self.paired(old, new)
        if paired is None:
            return measured().quality(old, new)
        before, between, after = (_reading(*measured().quality(*leg)) for leg in _legs(old, paired, new))
        change = _in_all(before, _by_precision(between, paired.quality), after)
        return Estimate(*(min(max(each, -1), 1) for each in change))
