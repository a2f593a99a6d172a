"""Delegation: one child's walk, then every role from every parent."""

from functools import cached_property
from pathlib import Path

import ipywidgets as w
import pandas as pd

from routerlib.catalogue.models_file import read_models
from routerlib.errors import InputError
from routerlib.plumbing.blocks import Note, Table
from routerlib.router.delegation.child import Delegation, delegate
from routerlib.router.delegation.effort import ladder_of
from routerlib.router.delegation.targets import ROLES
from routerlib.router.delegation.walk import place
from routerlib.router.models import LEVELS, Model, catalogue
from routerlib.views.widgets.inputs import LABELLED, checkbox, dropdown, field, row
from routerlib.views.widgets.ladders import ladders, matrix
from routerlib.views.widgets.notebook import Config, Explorer, Notebook, notebook_without_data
from routerlib.views.widgets.panel import Panel, View
from routerlib.views.widgets.source import typed_path
from routerlib.views.widgets.survey import price_ratio, unplaced

_FIRST_PARENT = "openai/gpt-5.4"


class Delegator(Explorer):
    """`models` is a file of available models; without it, the bundled catalogue is available."""

    def __init__(self, models: str | Path = "", *, notebook: Notebook | None = None, config: Config = None) -> None:
        super().__init__(notebook_without_data(notebook, config))
        self.models_file = field("models file", str(models), "optional", self._read_models)
        self.provider, self.parent = dropdown("parent's provider", []), dropdown("parent", [])
        efforts = [("none", ""), *((level, level) for level in LEVELS)]
        self.parent_effort = dropdown("parent's effort", efforts, "high")
        self.role = w.Combobox(placeholder="worker", options=ROLES, description="role", **LABELLED)
        self.pins = {
            by: {"model": field(f"{by} model", placeholder="provider/id"), "effort": dropdown(f"{by} effort", efforts)}
            for by in ("request", "definition")
        }
        self._ticks = row()
        self._models: dict[str, Model] = {}
        self._problem = ""  # why the models file could not be read
        self.available: dict[str, w.Checkbox] = {}
        self._read_models()
        self.provider.observe(lambda _: self._offer_parents(), "value")
        pins = [control for pin in self.pins.values() for control in pin.values()]
        self._page.watch(self.parent, self.parent_effort, self.role, *pins)

    def _read_models(self) -> None:
        with self._page.together():
            try:
                named = self.models_file.value.strip()
                models = read_models(typed_path(named)) if named else catalogue()
                if not models:
                    raise InputError(f"{named}: lists no model")
            except InputError as error:
                self._problem = str(error)
                return
            self._problem = ""
            self._models = {model.identity: model for model in models}
            self.available = {identity: checkbox(identity) for identity in self._models}
            self._page.watch(*self.available.values())
            first = self._models.get(_FIRST_PARENT, models[0])
            self.provider.options = list(dict.fromkeys(model.provider for model in models))
            self.provider.value = first.provider
            self._offer_parents()
            self.parent.value = first.identity

    def _offer_parents(self) -> None:
        with self._page.together():
            offered = [(m.id, m.identity) for m in self._models.values() if m.provider == self.provider.value]
            self.parent.options = offered
            self.parent.index = 0 if offered else None

    def _ticked(self) -> list[Model]:
        if self._problem:
            raise InputError(self._problem)
        return [model for identity, model in self._models.items() if self.available[identity].value]

    def _release(self, model: Model) -> object:
        spot = place(model.id, self._state.settings.family_profiles)
        return model.identity if isinstance(spot, str) else (spot.family, spot.version)

    def _pin(self, by: str) -> dict[str, str | None]:
        return {key: box.value.strip() or None for key, box in self.pins[by].items()}

    def decision(self) -> Delegation:
        """The child's model and effort under the controls."""
        models = self._ticked()
        return delegate(
            self._models[self.parent.value],
            self.role.value,
            parent_effort=self.parent_effort.value or None,
            models=models,
            request=self._pin("request"),
            definition=self._pin("definition"),
            config=self._state.settings,
        )

    @cached_property
    def walk(self) -> Panel:
        def view() -> View:
            decision = self.decision()
            release = self._release(self._models[self.parent.value])
            self._ticks.children = [self.available[i] for i, m in self._models.items() if self._release(m) == release]
            levels = ladder_of(self._models[decision.model or self.parent.value])
            reasons = [Note(f"Model: {decision.model_reason}."), Note(f"Effort: {decision.effort_reason}.")]
            plot = ladders(decision, levels, self.parent_effort.value or None)
            return View(f"{decision.headline()}.", plot, reasons + [Note(each, True) for each in decision.warnings])

        parent = [self.provider, self.parent, self.parent_effort, self.role]
        pins = (list(pin.values()) for pin in self.pins.values())
        return self._page.panel(view, [self.models_file], parent, *pins, [self._ticks], shows_data=False)

    @cached_property
    def matrix(self) -> Panel:
        def view() -> View:
            models = self._ticked()
            missing = unplaced(models, self._state.settings)
            parents = [m for m in models if m.provider == self.provider.value and m.identity not in missing]
            if not parents:
                return View("No profile places a model of this provider, so every child keeps its parent.")
            children = pd.DataFrame(index=[parent.id for parent in parents], columns=ROLES)
            prices = children.copy()
            for parent in parents:
                for role in ROLES:
                    child = self._models[delegate(parent, role, models=models, config=self._state.settings).model or ""]
                    children.loc[parent.id, role] = "same" if child is parent else child.id
                    prices.loc[parent.id, role] = 1 if child is parent else price_ratio(child, parent)
            dearer = int((prices.to_numpy(float) > 1).sum())
            return View(f"{dearer} of {prices.size} children cost more than their parent.", matrix(children, prices))

        return self._page.panel(view, [self.provider], shows_data=False)

    @cached_property
    def unplaced(self) -> Panel:
        def view() -> View:
            models = self._ticked()
            causes = unplaced(models, self._state.settings)
            rows = [
                {"cause": c, "models": ", ".join(m for m in causes if causes[m] == c)}
                for c in sorted({*causes.values()})
            ]
            return View(
                f"No profile places {len(causes)} of the {len(models)} available models.", blocks=[Table("", rows)]
            )

        return self._page.panel(view, shows_data=False)
