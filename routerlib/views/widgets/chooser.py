"""Which models and levels? One recommendation, among the models that are ticked."""

from functools import cached_property
from typing import Any

import ipywidgets as w

import routerlib
from routerlib.catalogue.names import family_name, model_id
from routerlib.choosing import shown
from routerlib.choosing.picture import cost_against_quality
from routerlib.history.history import PathLike
from routerlib.plumbing.blocks import Block, Heading, Lead, Note
from routerlib.plumbing.canvas import Plot
from routerlib.router.models import LEVELS
from routerlib.views.widgets.choice import Preferences
from routerlib.views.widgets.inputs import checkbox, dropdown, row, share_slider
from routerlib.views.widgets.notebook import Config, Explorer, Notebook, notebook_for
from routerlib.views.widgets.panel import NO_USAGE, Panel, View
from routerlib.views.widgets.reporting import Reporter
from routerlib.views.widgets.source import Data
from routerlib.views.widgets.wording import listed

_MOST_TRADED = 0.5


class Chooser(Explorer):
    """`data` is a notebook, a History, or anything that `routerlib.load` takes."""

    def __init__(self, *data: Notebook | Data, labels: PathLike | None = None, config: Config = None) -> None:
        notebook = notebook_for(data, labels, config, sample="logs")
        super().__init__(notebook, *notebook.parts, Reporter(notebook.page))
        self._recommended: tuple[object, routerlib.Recommendation] | None = None
        self.family = dropdown("family of models", [])
        self.trade = share_slider("quality to give up", 0, _MOST_TRADED)
        levels = [("the agent's default", ""), *((level, level) for level in LEVELS)]
        self.thinking = dropdown("level, if not logged", levels)
        self.models: dict[str, w.Checkbox] = {}  # by provider/id
        self._offered: dict[str, list[str]] = {}  # the models that have a box, by family
        self._boxes = row()
        self._listed_for: object = None
        self.trade.observe(self._moved, "value")
        self.thinking.observe(self._moved, "value")
        self._page.follow(self._show_state)
        self._page.watch(self.family)

    def _list_models(self) -> None:
        """A box for each model that could be advised on this data."""
        now = self._state.replay()
        options = routerlib.options(now.history, now.settings)
        self._offered = {}
        for family in options["family"].unique():
            current = options.loc[(options["family"] == family) & options["available"], "model"].dropna()
            self._offered[family] = list(current.unique())
        self.models = {name: checkbox(model_id(name)) for names in self._offered.values() for name in names}
        for box in self.models.values():
            box.observe(self._moved, "value")
        self.family.options = [(family_name(family), family) for family in self._offered]
        self.family.index = 0 if self._offered else None
        self.family.layout.display = None if len(self._offered) > 1 else "none"

    def _show_state(self) -> None:
        state = self._state
        if state.loaded and self._listed_for != (state.loads, state.history.prices):
            self._listed_for = state.loads, state.history.prices
            self._list_models()
        self.trade.value = state.choice.trade
        self.thinking.value = state.choice.thinking or ""
        for name, box in self.models.items():
            box.value = name not in state.choice.ruled_out

    def _moved(self, _: Any) -> None:
        if self._page.is_updating:
            return
        before = self._state.choice
        elsewhere = [name for name in before.ruled_out if name not in self.models]  # ruled out on other data
        unticked = [name for name, box in self.models.items() if not box.value]
        trade = round(self.trade.value, 2)
        self._state.choose(Preferences((*elsewhere, *unticked), trade, self.thinking.value or None))

    def recommendation(self) -> routerlib.Recommendation:
        """The advice under the controls."""
        now = self._state.replay()
        asked = now, self._state.choice
        if not self._recommended or self._recommended[0] != asked:
            keywords = self._state.choice.keywords(now)
            self._recommended = asked, routerlib.recommend(now.history, self._state.settings, **keywords)
        return self._recommended[1]

    def _blocks(self) -> tuple[list[Block], list[Block]]:
        """The chosen family's advice in two parts: what to run, and then how to act and to check."""
        recommendation = self.recommendation()
        plot = cost_against_quality(recommendation, self.family.value)
        blocks = shown.blocks(recommendation, plot, family=self.family.value)
        steps_at = next((n for n, block in enumerate(blocks) if isinstance(block, Heading)), len(blocks))
        return blocks[:steps_at], blocks[steps_at:]

    def _remarks(self) -> list[Block]:
        remarks: list[Block] = []
        if others := [family_name(family) for family in self._offered if family != self.family.value]:
            remarks.append(Note(f"These logs also hold {listed(others)} work. Choose that family above to see it."))
        if self._state.unavailable:
            remarks.append(Note("The router is priced here with all three of its models, though you took one away."))
        return remarks

    @cached_property
    def picture(self) -> Panel:
        def view() -> View:
            self._boxes.children = [self.models[name] for name in self._offered.get(self.family.value, [])]
            if not self.recommendation().advice:
                return NO_USAGE
            (lead, plot, *rest), _ = self._blocks()
            assert isinstance(lead, Lead) and isinstance(plot, Plot)
            return View(lead, plot, [*rest, *self._remarks()])

        return self._page.panel(view, [self.family, self.trade, self.thinking], [self._boxes])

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
                    return View(caption, blocks=[shown.main_options(recommendation, advice), every])
            return NO_USAGE

        return self._page.panel(view)
