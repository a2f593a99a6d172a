"""When should we compact?"""

from functools import cached_property

from routerlib.catalogue.agents import AGENTS
from routerlib.context import pictures, words
from routerlib.context.advice import LIVES
from routerlib.context.replay import ContextReplay
from routerlib.context.result import THRESHOLDS, ContextCost, context_cost
from routerlib.plumbing.canvas import Plot
from routerlib.views.widgets.panel import Panel, View
from routerlib.views.widgets.reporting import Reporter


def _with_life(cost: ContextCost, life: str) -> tuple[ContextReplay, Plot]:
    """The work with this life in every agent that can be given it, and its cost against the threshold."""
    replay = cost.as_run
    for agent in AGENTS:
        if life in LIVES and agent.to_cache_for(LIVES[life]):
            replay = replay.with_life(agent.name, LIVES[life])
    return replay, pictures.cost_by_threshold(replay.curve(THRESHOLDS), cost.bill)


class Compactor(Reporter):
    """Data with no usage is refused by `context_cost`, and each panel shows its message."""

    _sample = "long contexts"

    def _add_controls(self) -> None:
        super()._add_controls()
        self.threshold = self._page.slider("compact at", 200_000, THRESHOLDS[0], THRESHOLDS[-1], 5000)
        self.life = self._page.dropdown("cache life", ["as logged", *LIVES])

    def context_cost(self) -> ContextCost:
        return context_cost(self._state.history)

    @cached_property
    def spend(self) -> Panel:
        def view() -> View:
            cost, threshold = self.context_cost(), self.threshold.value
            plot = pictures.marked(pictures.spend_by_context(cost.threads), threshold, cost)
            return View(words.spent_above(cost, threshold), plot, words.causes(cost))

        return self._page.panel(view, [self.threshold])

    @cached_property
    def cost(self) -> Panel:
        def view() -> View:
            cost, threshold, life = self.context_cost(), self.threshold.value, self.life.value
            replay, plot = cost.history.remembered(("cache life", life), lambda: _with_life(cost, life))
            caption = words.at_threshold(replay.compacting_at(threshold), cost.bill)
            return View(caption, pictures.marked(plot, threshold, replay))

        return self._page.panel(view, [self.threshold, self.life])

    @cached_property
    def advice(self) -> Panel:
        return self._page.panel(lambda: View.of(words.advice(self.context_cost())))
