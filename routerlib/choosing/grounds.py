"""What the figures of a change rest on: published runs, a team's own, and the level that its logs are taken to have."""

import math
from collections.abc import Mapping
from functools import cache
from itertools import pairwise

from routerlib.catalogue.measured import MEASURED_LEVELS, Estimate, ModelAtLevel, measured
from routerlib.choosing.moves import Change
from routerlib.choosing.runs.combined import Combined

LEAST_TASKS = 10  # a team's own runs count as a source from this many tasks on


class Grounds:
    """`unnamed` is the share of each run's work whose level was only assumed."""

    def __init__(self, evidence: Combined, unnamed: Mapping[ModelAtLevel, float]) -> None:
        self.evidence, self._unnamed = evidence, unnamed
        self._log_use = cache(lambda old, new: Estimate(*map(math.log, evidence.use(old, new))))
        self._quality = cache(evidence.quality)

    def _with_doubt_of_level(self, change: Change, old: ModelAtLevel, new: ModelAtLevel) -> Estimate:
        """An assumed level may be a step off either way, which is a second, independent error.

        A team that ran its own tasks at that very level is taken to have run them as it works.
        """
        share = self._unnamed.get(old, 0)
        if not share or self.evidence.was_run(old):
            return change(old, new)
        value, low, high = change(old, new)
        steps = [step for step in pairwise(MEASURED_LEVELS) if old.level in step]
        others = [old._replace(level=level) for step in steps for level in step]
        shifts = [0, *(share * (change(other, new).value - value) for other in others)]
        below, above = math.hypot(value - low, min(shifts)), math.hypot(high - value, max(shifts))
        return Estimate(value, value - below, value + above)

    def use(self, old: ModelAtLevel, new: ModelAtLevel) -> Estimate:
        """The factor on the cost at equal tokens when work that ran on one run is set to another."""
        return Estimate(*map(math.exp, self._with_doubt_of_level(self._log_use, old, new)))

    def quality(self, old: ModelAtLevel, new: ModelAtLevel) -> Estimate:
        """The change in the share of tasks solved."""
        return self._with_doubt_of_level(self._quality, old, new)

    def own_tasks(self, old: ModelAtLevel, new: ModelAtLevel) -> int:
        """How many of the team's own tasks speak of this change."""
        paired = self.evidence.paired(old, new)
        return paired.tasks if paired else 0

    def independent_sources(self, old: ModelAtLevel, new: ModelAtLevel) -> tuple[int, str]:
        """How many sources stand behind the use and the quality of both models, and the model that has the fewest.

        Borrowed figures have none.
        """

        def published(model: str) -> int:
            figures = measured().models.get(model)
            return min(figures.sources, math.ceil(figures.solved_sources)) if figures else 0

        thinnest = min(new.model, old.model, key=published)
        return published(thinnest) + (self.own_tasks(old, new) >= LEAST_TASKS), thinnest
