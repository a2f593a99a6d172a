"""Searching the settings, and saying how sure the result is."""

from functools import cached_property
from pathlib import Path
from typing import Literal

import ipywidgets as w
from msgspec.structs import replace

from routerlib.config import Settings
from routerlib.files import bundled
from routerlib.models import PROFILES
from routerlib.tuning.outcomes import Outcomes, outcomes, single_models
from routerlib.tuning.refit import refit
from routerlib.tuning.search import MISS_WEIGHT, Tuning, objective_of, tune
from routerlib.tuning.space import Space
from routerlib.views import summary
from routerlib.views.plots import figures, search
from routerlib.views.widgets.data import SAMPLE_LOGS, WithData
from routerlib.views.widgets.panel import LABELLED, Panel, View, button, dropdown, notes, table
from routerlib.views.widgets.prompt_set import NO_LABELS

_FROM_SETTINGS = ("(from the settings)", "")


class Tuner(WithData):
    """The controls hold the current settings, which a recommendation has to beat."""

    _sample_labels = bundled("fixtures") / "labels.json"

    def __init__(
        self, *data: str | Path, labels: str | Path | None = None, sample: Literal["logs", "outcomes"] = "logs"
    ) -> None:
        self._sample = SAMPLE_LOGS if sample == "logs" else bundled("fixtures") / "outcomes.jsonl"
        self.columns = {name: dropdown(name, [_FROM_SETTINGS]) for name in (*PROFILES, "weak", "strong")}
        self._tuned: Tuning | None = None
        super().__init__(*data, labels=labels)
        self.miss_weight = w.FloatSlider(
            MISS_WEIGHT, min=0.5, max=10, step=0.5, readout_format=".1f", description="a miss counts as", **LABELLED
        )
        self.budget = w.BoundedFloatText(0, max=1e9, description="budget (0 for none)", **LABELLED)
        for control in (*self._sliders, self.miss_weight):
            control.continuous_update = False  # each move is a new search
        self._watch(self.miss_weight, self.budget, *self.columns.values())

    def _changed(self) -> None:
        super()._changed()
        self._tuned = None
        for control in self.columns.values():
            control.options = [_FROM_SETTINGS, *((name, name) for name in single_models(self._history).index)]
            control.index = 0

    def _tuning(self) -> Tuning:
        objective, last = objective_of(self.miss_weight.value, self.budget.value or None), self._tuned
        if last is None or last.space.settings != self._settings():
            self._tuned = last = tune(Space(self._plan(), self._settings()), objective)
        elif last.objective != objective:
            self._tuned = last = tune(last.space, objective)
        return last

    def _outcomes(self) -> Outcomes | None:
        columns = [self.columns[profile].value or name for profile, name in self._settings().models.items()]
        return outcomes(self._evaluation(), columns, self.columns["weak"].value, self.columns["strong"].value)

    def _exported(self) -> Settings:
        return self._tuning().settings

    @cached_property
    def recommendation(self) -> Panel:
        def view() -> View:
            tuning = self._tuning()
            html = "".join(table(errors, title) for title, errors in summary.repeated_errors(tuning).items())
            html += table(summary.alternatives(tuning), "Each classifier and switch policy at the current thresholds")
            return View("\n".join(summary.recommendation(tuning)), None, html + notes(tuning.notes()))

        return self._panel(view, self._controls, [self.miss_weight, self.budget])

    @cached_property
    def maps(self) -> Panel:
        def view() -> View:
            tuning = self._tuning()
            return View(
                f"The maps show {search.mapped(tuning)[0]}; yellow is lower.", search.maps(tuning, tuning.point)
            )

        return self._panel(view)

    @cached_property
    def frontier(self) -> Panel:
        def view() -> View:
            tuning = self._tuning()
            if not tuning.space.labelled.any():
                return NO_LABELS
            return View(f"{tuning.space.sensible.sum():,} settings were searched.", search.frontier(tuning))

        return self._panel(view)

    @cached_property
    def refit(self) -> Panel:
        def run() -> None:
            panel.say("Fitting…")
            result = refit(self._plan())
            self._adopt(replace(self._settings(), classifier="contextual", weights=result.weights))
            panel.say(f"{result} They are now part of the current settings; write the settings to keep them.")

        self.fit = button("Refit on my labels")
        panel = Panel(
            lambda: View("A refit changes the points of the classifier's own cues and stores none of your words."),
            [self.fit],
        )
        panel.on_click(self.fit, run)
        return panel

    @cached_property
    def outcomes(self) -> Panel:
        def view() -> View:
            observed = self._outcomes()
            if observed is None or (finding := summary.on_outcomes(observed)) is None:
                return View("This data has no outcomes for these models.")
            return View("\n".join(finding), figures.solved_against_cost(observed))

        return self._panel(view, [*self.columns.values(), self.classifier])
