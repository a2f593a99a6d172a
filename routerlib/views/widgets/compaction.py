"""When should we compact?"""

from routerlib.catalogue.agents import AGENTS
from routerlib.context import pictures, words
from routerlib.context.advice import LIVES
from routerlib.context.replay import ContextReplay
from routerlib.context.result import THRESHOLDS, ContextCost, kept_context_cost
from routerlib.plumbing.canvas import Plot
from routerlib.views.widgets.explorer import panel
from routerlib.views.widgets.panel import NO_USAGE, View
from routerlib.views.widgets.reporting import Reporter


def _with_life(cost: ContextCost, life: str) -> tuple[ContextReplay, Plot]:
    """The work with this life in every agent that can be given it, and its cost against the threshold."""
    replay = cost.as_run
    for agent in AGENTS:
        if life in LIVES and agent.to_cache_for(LIVES[life]):
            replay = replay.with_life(agent.name, LIVES[life])
    return replay, pictures.cost_by_threshold(replay.curve(THRESHOLDS), cost.bill)


class Compactor(Reporter):
    _sample = "long contexts"

    def _add_controls(self) -> None:
        super()._add_controls()
        self.threshold = self._page.slider("compact at", 200_000, THRESHOLDS[0], THRESHOLDS[-1], 5000)
        self.life = self._page.dropdown("cache life", ["as logged", *LIVES])

    def _context_cost(self) -> ContextCost | None:
        history = self.notebook.history
        return kept_context_cost(history) if history.has_usage else None

    @panel(lambda self: [[self.threshold]])
    def spend(self) -> View:
        if not (cost := self._context_cost()):
            return NO_USAGE
        plot = pictures.marked(pictures.spend_by_context(cost.threads), self.threshold.value, cost)
        return View(words.spent_above(cost, self.threshold.value), plot, words.causes(cost))

    @panel(lambda self: [[self.threshold, self.life]])
    def cost(self) -> View:
        if not (cost := self._context_cost()):
            return NO_USAGE
        threshold, life = self.threshold.value, self.life.value
        replay, plot = cost.history.remembered(("cache life", life), lambda: _with_life(cost, life))
        caption = words.at_threshold(replay.compacting_at(threshold), cost.bill)
        return View(caption, pictures.marked(plot, threshold, replay))

    @panel()
    def advice(self) -> View:
        cost = self._context_cost()
        return View.of(words.advice(cost)) if cost else NO_USAGE
