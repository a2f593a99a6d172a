"""Searching the settings, and saying how sure the result is."""

from functools import cached_property
from typing import Any, Literal

import ipywidgets as w
import msgspec

import routerlib
from routerlib.errors import InputError
from routerlib.history.history import PathLike
from routerlib.plumbing.blocks import Lead, Note
from routerlib.router.models import PROFILES
from routerlib.tuning.learning import words
from routerlib.tuning.outcomes import pictures
from routerlib.tuning.outcomes import words as outcomes_words
from routerlib.tuning.outcomes.outcomes import Outcomes, single_models
from routerlib.tuning.replaying import words as replaying_words
from routerlib.tuning.searching import HEAVY_LIMIT, MISS_WEIGHT, default_miss_weight
from routerlib.tuning.searching import pictures as searching_pictures
from routerlib.views.widgets.inputs import LABELLED, Button, checkbox, dropdown, share_slider
from routerlib.views.widgets.notebook import Config, Explorer, Notebook, notebook_for
from routerlib.views.widgets.panel import Panel, View
from routerlib.views.widgets.prompt_set import NO_LABELS
from routerlib.views.widgets.sharing import Exporter
from routerlib.views.widgets.source import Data

_FROM_SETTINGS = ("(from the settings)", "")


class Tuner(Explorer):
    """The controls hold the current settings, which advice has to beat.

    `data` is a notebook, a History, or anything that `routerlib.load` takes. `sample="outcomes"` opens that sample.
    """

    def __init__(
        self,
        *data: Notebook | Data,
        labels: PathLike | None = None,
        sample: Literal["logs", "outcomes"] = "logs",
        config: Config = None,
    ) -> None:
        if sample == "logs":
            notebook = notebook_for(data, labels, config, sample="labelled logs")
        else:
            notebook = notebook_for(data, labels, config, sample=sample, from_lab=False)
        exporter = Exporter(notebook.page, self._advised, self._report_options)
        super().__init__(notebook, *notebook.parts, exporter)
        self._tuned: tuple[object, routerlib.Tuning] | None = None

        self.miss_weight = w.FloatSlider(
            MISS_WEIGHT, min=0.5, max=10, step=0.5, readout_format=".1f", description="a miss counts as", **LABELLED
        )
        self.budget = w.BoundedFloatText(0, max=1e9, description="budget (0 for none)", **LABELLED)
        self.max_heavy_on_fast = share_slider("heavy turns on fast", HEAVY_LIMIT)
        self._aims = [self.miss_weight, self.budget, self.max_heavy_on_fast]
        self._moved: set[w.Widget] = set()  # until then, a slider follows the default of `routerlib tune`
        for control in self._aims:
            control.observe(self._aim_moved, "value")

        self.fit = Button("Refit on my data", self._page.action(lambda: self.refit, self._refit))
        self.force = checkbox("take the weights even if they are no better", False)
        self.columns = {name: dropdown(name, [_FROM_SETTINGS]) for name in (*PROFILES, "weak", "strong")}
        self._page.follow_data(self._list_models)
        self._page.watch(*self.columns.values())

    def _list_models(self) -> None:
        names = single_models(self._state.history).index
        for control in self.columns.values():
            control.options = [_FROM_SETTINGS, *((name, name) for name in names)]
            control.index = 0

    def _aim_moved(self, change: Any) -> None:
        if self._page.is_updating:
            return
        self._moved.add(change.owner)
        with self._page.together():
            if self.miss_weight not in self._moved:
                self.miss_weight.value = default_miss_weight(self.budget.value or None)

    def _aim(self) -> dict[str, Any]:
        limit = self.max_heavy_on_fast.value if self.max_heavy_on_fast in self._moved else None
        return {"miss_weight": self.miss_weight.value, "budget": self.budget.value or None, "max_heavy_on_fast": limit}

    def tuning(self) -> routerlib.Tuning:
        """The advice under the controls."""
        state = self._state
        asked = state.replay(), self._aim()
        if not self._tuned or self._tuned[0] != asked:
            tuning = routerlib.tune(state.history, state.settings, unavailable=state.unavailable, **self._aim())
            self._tuned = asked, tuning
        return self._tuned[1]

    def _advised(self) -> dict[str, Any]:
        return {key: new for key, (_, new) in self.tuning().changes.items()}

    def _outcomes(self) -> Outcomes | None:
        columns = [self.columns[profile].value or name for profile, name in self._state.settings.models.items()]
        return self._state.replay().outcomes(columns, self.columns["weak"].value, self.columns["strong"].value)

    def _report_options(self) -> dict[str, Any]:
        return self._aim() | {"outcomes": self._outcomes()}

    def _refit(self) -> None:
        state = self._state
        if callable(state.settings.classifier):
            raise InputError("Only the contextual classifier can be refitted. Choose it in place of your function.")
        self.refit.say("The classifier is being refitted, which can take a few seconds.")
        result = routerlib.fit(state.history, state.settings)
        refitted = {"classifier": "contextual", "weights": msgspec.to_builtins(result.weights)}
        if not (result.better or self.force.value):
            outcome = "Your weights and classifier stay as they are."
        elif state.history.is_sample:
            state.try_on_sample(refitted)
            outcome = "The new weights are in use for the sample, and are never stored."
        else:
            state.edit(refitted)
            outcome = "The new weights are now part of the current settings. Write the settings to keep them."
        self.refit.say(words.on_fit(result), outcome)

    @cached_property
    def recommendation(self) -> Panel:
        def view() -> View:
            lead, *evidence = self.tuning().blocks()
            assert isinstance(lead, Lead)
            return View(lead, None, evidence)

        return self._page.panel(view, self._controls.routing, self._aims, self._controls.boxes)

    @cached_property
    def maps(self) -> Panel:
        def view() -> View:
            tuning = self.tuning()
            caption = f"The maps show {searching_pictures.mapped(tuning).name}. Yellow is lower."
            return View(caption, searching_pictures.maps(tuning, tuning.point))

        return self._page.panel(view)

    @cached_property
    def trade_off(self) -> Panel:
        def view() -> View:
            tuning = self.tuning()
            if not tuning.before.is_priced:
                return View("This needs agent logs with usage, and a price for each model.")
            caption = "The saving is against always using the balanced model, at equal tokens."
            return View(caption, searching_pictures.trade_off(tuning), [Note(replaying_words.ladder(tuning.before))])

        return self._page.panel(view)

    @cached_property
    def frontier(self) -> Panel:
        def view() -> View:
            tuning = self.tuning()
            if not tuning.searched.labelled:
                return NO_LABELS
            return View(
                f"{tuning.searched.included.sum():,} settings were searched.", searching_pictures.frontier(tuning)
            )

        return self._page.panel(view)

    @cached_property
    def refit(self) -> Panel:
        def view() -> View:
            return View("A refit changes the points of the classifier's own cues, and stores none of your words.")

        return self._page.panel(view, [self.fit, self.force])

    @cached_property
    def outcomes(self) -> Panel:
        def view() -> View:
            outcomes = self._outcomes()
            if outcomes is None:
                return View("This data has no outcomes for these models.")
            return View(outcomes_words.on_outcomes(outcomes), pictures.gap_recovered(outcomes))

        return self._page.panel(view, [*self.columns.values(), self._controls.classifier])
