"""What published runs say of a change of model or level: how much more it uses, and how much more it solves.

The figures are in measured.json, which tools/fit_use.py fits. docs/evidence.md gives the method and its accuracy.
"""

# ruff: noqa: B019 - there is one table in a process, so its cached methods keep nothing else alive

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from routerlib.catalogue.ladder import predecessor
from routerlib.catalogue.names import canonical
from routerlib.router.models import Level, Model

MEASURED_LEVELS: tuple[Level, ...] = ("low", "medium", "high", "xhigh", "max")
STEPS: dict[Level, float] = {"off": -1, "minimal": -0.5, "low": 0, "medium": 1, "high": 2, "xhigh": 3, "max": 4}
"""How far above `low` each level stands. No published run lies below it, so those two places are guesses."""
FRESH, OUTPUT = 0.05, 0.012  # typical of the runs that list tokens: the uncached input and the output, per input token


class ModelAtLevel(NamedTuple):
    """What work runs on, or a *run* for short: a model, by its canonical id, at a thinking level."""

    model: str
    level: Level


class Estimate(NamedTuple):
    """An expected value with its 80% range."""

    value: float
    low: float
    high: float


UNKNOWN = Estimate(math.nan, math.nan, math.nan)


class Measure(msgspec.Struct, frozen=True, rename="camel"):
    """One model's figures. They mean something only beside another model's."""

    use: float  # at `low`, as a factor on the cost at equal tokens
    step: float  # the factor on its use for each step of level
    sources: int  # that measured its use
    levels: tuple[Level, ...]  # at which it ran in any of them
    solved: tuple[float, ...] = ()  # the share of hard tasks, at each of MEASURED_LEVELS; empty if never measured
    solved_sources: float = 0  # that measured it; one with few tasks counts as a part of a source

    def use_at(self, level: Level) -> float:
        return self.use * math.pow(self.step, STEPS[level])

    def solved_at(self, level: Level) -> float:
        if level in MEASURED_LEVELS:
            return self.solved[MEASURED_LEVELS.index(level)]
        low, medium = self.solved[:2]
        return max(low + STEPS[level] * (medium - low), 0)


class Doubt(msgspec.Struct, frozen=True, rename="camel"):
    """How far the truth lay from the estimate, four times in five, in sources that the fit had not seen."""

    level: float  # for one step of level
    model: float  # for a change between two models that many sources measured
    borrowed_level: float = 1  # the factor on a range between two levels of a model that borrows its figures
    borrowed_model: float = 1  # and on one between two models, for each of them that borrows

    def of_level(self, old: Level, new: Level) -> float:
        """It grows a little less than in step. A level below `low` is one more step away, as nobody measured it."""
        guessed = old != new and min(STEPS[old], STEPS[new]) < 0
        return self.level * math.pow(abs(STEPS[new] - STEPS[old]) + guessed, 0.75)

    def of_model(self, old_sources: float, new_sources: float) -> float:
        """It is wider the fewer sources measured each model, and widest if none did."""
        thinness = sum(1 / sources if sources else 4 for sources in (old_sources, new_sources))
        return self.model * math.sqrt(1 + thinness / 2)


class Measured(msgspec.Struct, frozen=True, rename="camel", eq=False):
    """The contents of measured.json. A model that nobody measured borrows the figures of its predecessor."""

    credit: str
    usual: Measure  # what a level does on a model that has no figures, not even borrowed ones
    use_doubt: Doubt  # in the logarithm of a ratio
    solved_doubt: Doubt  # in a share of tasks
    models: dict[str, Measure]

    @cache
    def borrowed_from(self, model: str) -> str | None:
        """The measured model whose figures stand in for this one's. None if it has its own, or no predecessor."""
        return None if model in self.models else predecessor(model, self.models)

    def borrowers(self, *models: str) -> int:
        return sum(self.borrowed_from(model) is not None for model in set(models))

    def figures(self, model: str) -> Measure:
        """Its own, or else the borrowed ones, or else the usual ones, which have no source."""
        return self.models.get(self.borrowed_from(model) or model, self.usual)

    def sources(self, model: str) -> int:
        """How many measured this very model."""
        return self.models[model].sources if model in self.models else 0

    def has_quality(self, model: str) -> bool:
        """Whether it can be set against another model."""
        figures = self.figures(model)
        return bool(figures.sources and figures.solved)

    def _doubt(self, doubt: Doubt, old: ModelAtLevel, new: ModelAtLevel, *sources: float) -> float:
        """Half the width of a change's range. `sources` stand behind the figures of the old and the new model."""
        width, widening = doubt.of_level(old.level, new.level), doubt.borrowed_level
        if old.model != new.model:
            width, widening = max(width, doubt.of_model(*sources)), doubt.borrowed_model
        return width * widening ** self.borrowers(old.model, new.model)

    @cache
    def log_use(self, old: ModelAtLevel, new: ModelAtLevel) -> Estimate:
        """The logarithm of the factor on the cost at equal tokens when work moves from one run to another.

        If one of the models has no figures, the two are taken to use equal tokens at equal levels.
        """
        before, after = self.figures(old.model), self.figures(new.model)
        doubt = self._doubt(self.use_doubt, old, new, before.sources, after.sources)
        if not (before.sources and after.sources):
            before = after = self.usual
        change = math.log(after.use_at(new.level) / before.use_at(old.level))
        return Estimate(change, change - doubt, change + doubt)

    def use(self, old: ModelAtLevel, new: ModelAtLevel) -> Estimate:
        """That factor itself."""
        return Estimate(*map(math.exp, self.log_use(old, new)))

    @cache
    def quality(self, old: ModelAtLevel, new: ModelAtLevel) -> Estimate:
        """The change in the share of hard tasks solved. Between two models it is UNKNOWN unless both have a quality."""
        if old == new:
            return Estimate(0, 0, 0)
        before, after = self.figures(old.model), self.figures(new.model)
        if not (self.has_quality(old.model) and self.has_quality(new.model)):
            if old.model != new.model:
                return UNKNOWN
            before = after = self.usual
        change = after.solved_at(new.level) - before.solved_at(old.level)
        doubt = self._doubt(self.solved_doubt, old, new, before.solved_sources, after.solved_sources)
        return Estimate(change, max(change - doubt, -1), min(change + doubt, 1))


@cache
def measured() -> Measured:
    return msgspec.json.decode(Path(__file__).with_name("measured.json").read_bytes(), type=Measured)


def run_of(model: Model, level: Level) -> ModelAtLevel:
    """A model that has no `minimal` of its own sends `low` in its place, so the two are one run."""
    sent = (model.thinking_level_map or {}).get(level)
    return ModelAtLevel(canonical(model.id), "low" if level == "minimal" and sent == "low" else level)


def typical_price(fresh: float, cached: float, output: float) -> float:
    """From a model's three prices, what a token of input costs in a typical run, with its share of the output."""
    return FRESH * fresh + (1 - FRESH) * cached + OUTPUT * output
