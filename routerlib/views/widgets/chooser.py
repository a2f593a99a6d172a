"""Which models and levels? One recommendation, among the models that are ticked."""

from functools import cached_property
from typing import Any

import routerlib
from routerlib.catalogue.names import canonical, family_name, model_id
from routerlib.catalogue.prices import full_catalogue
from routerlib.choosing import shown
from routerlib.choosing.picture import cost_against_quality
from routerlib.plumbing.amounts import listed
from routerlib.plumbing.blocks import Block, Heading, Lead, Note
from routerlib.plumbing.canvas import Plot
from routerlib.router.models import LEVELS
from routerlib.views.lab.memory import ALLOWED, LEVEL, TRADE
from routerlib.views.widgets.inputs import row, show
from routerlib.views.widgets.panel import NO_USAGE, Panel, View
from routerlib.views.widgets.reporting import Reporter

_MOST_TRADED = 50  # per cent


def _bare(name: str) -> str:
    """One name for a model, whichever provider offers it."""
    return canonical(name.partition("/")[2] or name)


class Chooser(Reporter):
    def _add_controls(self) -> None:
        super()._add_controls()
        page = self._page
        self.family = page.dropdown(
            "family of models", lambda: [(family_name(family), family) for family in self._offered()], part="of_data"
        )
        self.trade = page.slider(TRADE, 0, 0, _MOST_TRADED, part="aims")
        levels = [("the agent's default", ""), *((level, level) for level in LEVELS)]
        self.thinking = page.dropdown(LEVEL, levels, part="aims")
        self._ticks = row()
        page.report_options["models"] = self._keywords

    def _recommend(self, **keywords: Any) -> routerlib.Recommendation:
        history = self._state.history
        key = "recommendation", self.settings, keywords
        return history.remembered(key, lambda: routerlib.recommend(history, self.settings, **keywords))

    def _offered(self) -> dict[str, list[str]]:
        """The models that could be advised on this data, by family."""
        offered: dict[str, dict[str, None]] = {}
        for option in self._recommend().rows:
            if option.available and option.model:
                offered.setdefault(option.family, {})[option.model] = None
        return {family: list(models) for family, models in offered.items()}

    def _allowed(self) -> list[str] | None:
        """All known models but the unticked ones, if there are any."""
        aims = self._state.chosen.aims
        names = [name for models in self._offered().values() for name in models]
        gone = {_bare(name) for name in names if not aims.get(ALLOWED.format(name), True)}
        if not gone:
            return None
        names += [model.identity for model in (*full_catalogue(), *self._state.history.models)]
        return [name for name in dict.fromkeys(names) if _bare(name) not in gone]

    def _keywords(self) -> dict[str, Any]:
        return {"available": self._allowed(), "trade": self.trade.value / 100, "thinking": self.thinking.value or None}

    def recommendation(self) -> routerlib.Recommendation:
        """The advice under the controls."""
        return self._recommend(**self._keywords())

    def _blocks(self, *drawn: Plot) -> tuple[list[Block], list[Block]]:
        """The chosen family's advice in two parts: what to run, and then how to act and to check."""
        blocks = shown.blocks(self.recommendation(), *drawn, family=self.family.value)
        steps_at = next((n for n, block in enumerate(blocks) if isinstance(block, Heading)), len(blocks))
        return blocks[:steps_at], blocks[steps_at:]

    def _remarks(self) -> list[Block]:
        remarks: list[Block] = []
        if others := [family_name(family) for family in self._offered() if family != self.family.value]:
            remarks.append(Note(f"These logs also hold {listed(others)} work. Choose that family above to see it."))
        if self._state.unavailable:
            remarks.append(Note("The router is priced here with all three of its models, though you took one away."))
        return remarks

    @cached_property
    def picture(self) -> Panel:
        def view() -> View:
            offered = self._offered()
            show(self.family, len(offered) > 1)
            self._ticks.children = [
                self._page.checkbox(ALLOWED.format(name), label=model_id(name), part="aims")
                for name in offered.get(self.family.value, [])
            ]
            if not self.recommendation().advice:
                return NO_USAGE
            plot = cost_against_quality(self.recommendation(), self.family.value)
            advice, _ = self._blocks(plot)
            return View.of([*advice, *self._remarks()], plot)

        return self._page.panel(view, [self.family, self.trade, self.thinking], [self._ticks])

    @cached_property
    def steps(self) -> Panel:
        def view() -> View:
            if not self.recommendation().advice:
                return NO_USAGE
            (lead, *_), steps = self._blocks()
            assert isinstance(lead, Lead)
            return View(lead.verdict, blocks=steps)

        return self._page.panel(view)

    @cached_property
    def table(self) -> Panel:
        def view() -> View:
            recommendation = self.recommendation()
            for advice in recommendation.advice:
                if advice.family == self.family.value:
                    every = shown.all_options(recommendation, advice)._replace(most=10)
                    caption = "Expected cost allows for each model's own use of tokens. Cost at equal tokens does not."
                    return View(caption, blocks=[every])
            return NO_USAGE

        return self._page.panel(view)
