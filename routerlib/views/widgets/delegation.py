"""Delegation: one child's walk, then every role from every parent."""

from pathlib import Path

import ipywidgets as w
import pandas as pd

from routerlib.catalogue.bundled import common_models
from routerlib.catalogue.models_file import read_models
from routerlib.errors import InputError
from routerlib.plumbing.blocks import Note, Table
from routerlib.router.delegation.child import Delegation, delegate
from routerlib.router.delegation.effort import ladder_of
from routerlib.router.delegation.targets import ROLES
from routerlib.router.delegation.walk import place
from routerlib.router.models import LEVELS, Model
from routerlib.views.widgets.explorer import Explorer, panel
from routerlib.views.widgets.inputs import LABELLED, row
from routerlib.views.widgets.ladders import ladders, matrix
from routerlib.views.widgets.notebook import Notebook
from routerlib.views.widgets.panel import View
from routerlib.views.widgets.source import typed_path
from routerlib.views.widgets.state import Config
from routerlib.views.widgets.survey import price_ratio, unplaced

_FIRST_PARENT = "openai/gpt-5.4"
_TICK = "{} may be a child"


def _models_in(file: str) -> dict[str, Model]:
    models = read_models(typed_path(file)) if file else common_models()
    if not models:
        raise InputError(f"{file}: lists no model")
    return {model.identity: model for model in models}


class Delegator(Explorer):
    """`models` is a file of available models; without it, the bundled catalogue is available."""

    _sample = ""

    def __init__(self, models: str | Path = "", *, notebook: Notebook | None = None, config: Config = None) -> None:
        self._file = str(models)
        _models_in(self._file)  # so that a mistyped one is an error in this cell
        super().__init__(*filter(None, [notebook]), config=config)

    def _add_controls(self) -> None:
        page = self._page
        efforts = [("none", ""), *((level, level) for level in LEVELS)]
        self.models_file = page.field("models file", self._file, "optional")
        self.provider = page.dropdown(
            "parent's provider", lambda: dict.fromkeys(m.provider for m in self._models.values()), "openai"
        )
        self.parent = page.dropdown(
            "parent",
            lambda: [(m.id, m.identity) for m in self._models.values() if m.provider == self.provider.value],
            _FIRST_PARENT,
        )
        self.parent_effort = page.dropdown("parent's effort", efforts, "high")
        self.role = page.control(
            "role", lambda: w.Combobox(placeholder="worker", options=ROLES, description="role", **LABELLED)
        )
        self.pins = {
            by: {
                "model": page.field(f"{by} model", hint="provider/id"),
                "effort": page.dropdown(f"{by} effort", efforts),
            }
            for by in ("request", "definition")
        }
        self._ticks = row()
        parent = [self.provider, self.parent, self.parent_effort, self.role]
        self._rows = [self.models_file], parent, *(list(pin.values()) for pin in self.pins.values()), [self._ticks]

    @property
    def _models(self) -> dict[str, Model]:
        return _models_in(self.models_file.value.strip())

    def _ticked(self) -> list[Model]:
        aims = self.notebook.chosen.aims
        return [model for identity, model in self._models.items() if aims.get(_TICK.format(identity), True)]

    def _release(self, model: Model) -> object:
        spot = place(model.id, self.settings.family_profiles)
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
            config=self.settings,
        )

    @panel(lambda self: self._rows, shows_data=False)
    def walk(self) -> View:
        release = self._release(self._models[self.parent.value])
        self._ticks.children = [
            self._page.checkbox(_TICK.format(identity), label=identity, part="aims")
            for identity, model in self._models.items()
            if self._release(model) == release
        ]
        decision = self.decision()
        levels = ladder_of(self._models[decision.model or self.parent.value])
        reasons = [Note(f"Model: {decision.model_reason}."), Note(f"Effort: {decision.effort_reason}.")]
        plot = ladders(decision, levels, self.parent_effort.value or None)
        return View(f"{decision.headline()}.", plot, reasons + [Note(each, True) for each in decision.warnings])

    @panel(lambda self: [[self.provider]], shows_data=False)
    def matrix(self) -> View:
        models = self._ticked()
        missing = unplaced(models, self.settings)
        parents = [m for m in models if m.provider == self.provider.value and m.identity not in missing]
        if not parents:
            return View("No profile places a model of this provider, so every child keeps its parent.")
        by_identity = self._models
        children = pd.DataFrame(index=[parent.id for parent in parents], columns=ROLES)
        prices = children.copy()
        for parent in parents:
            for role in ROLES:
                child = by_identity[delegate(parent, role, models=models, config=self.settings).model or ""]
                children.loc[parent.id, role] = "same" if child is parent else child.id
                prices.loc[parent.id, role] = 1 if child is parent else price_ratio(child, parent)
        dearer = int((prices.to_numpy(float) > 1).sum())
        return View(f"{dearer} of {prices.size} children cost more than their parent.", matrix(children, prices))

    @panel(shows_data=False)
    def unplaced(self) -> View:
        models = self._ticked()
        causes = unplaced(models, self.settings)
        rows = [
            {"cause": c, "models": ", ".join(m for m in causes if causes[m] == c)} for c in sorted({*causes.values()})
        ]
        return View(f"No profile places {len(causes)} of the {len(models)} available models.", blocks=[Table("", rows)])
