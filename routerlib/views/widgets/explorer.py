"""What every widget starts from: a notebook, and the controls for the router's settings."""

from collections.abc import Callable, Sequence
from functools import cached_property
from types import MethodType
from typing import Any

import ipywidgets as w
import pandas as pd

from routerlib.errors import InputError
from routerlib.history.history import PathLike
from routerlib.plumbing.display import printable
from routerlib.router.models import PROFILES
from routerlib.router.settings import CLASSIFIERS, POLICIES, Settings
from routerlib.views.lab.memory import AVAILABLE
from routerlib.views.widgets.notebook import UNKNOWN_KIND, Notebook
from routerlib.views.widgets.panel import Panel, View
from routerlib.views.widgets.source import Data
from routerlib.views.widgets.state import Config


def panel(
    rows: Callable[[Any], Sequence[Sequence[w.Widget]]] = lambda self: (), shows_data: bool = True
) -> Callable[[Callable[[Any], View]], "cached_property[Panel]"]:
    """Turn a widget's method that returns a view into the panel that shows it, under these rows of controls."""
    return lambda view: cached_property(
        lambda self: self.notebook.page.panel(MethodType(view, self), *rows(self), shows_data=shows_data)
    )


class Explorer:
    """Panels on one notebook. A subclass makes its controls in `_add_controls`, and has a `panel` for each cell.

    `data` is a notebook. Given a History, anything that `routerlib.load` takes or nothing, the widget has a notebook
    of its own, which the lab does not remember.
    """

    _sample = "logs"  # what such a notebook opens on if it is given nothing

    def __init__(self, *data: Notebook | Data, labels: PathLike | None = None, config: Config = None) -> None:
        given = [each for each in data if not isinstance(each, Notebook)]
        notebooks = [each for each in data if isinstance(each, Notebook)]
        if notebooks and (len(data) > 1 or labels or config):
            raise InputError("a widget takes a notebook alone; give the data, labels and config to open_notebook")
        self.notebook = notebooks[0] if notebooks else Notebook()
        if not notebooks:
            self.notebook.open(config, given, labels, self._sample)
        self._page = self.notebook.page
        if self.notebook.name == UNKNOWN_KIND:
            self.notebook.take_name(f"{type(self).__name__} {self.notebook.sample}")

        page = self._page
        self.fast_threshold = self._setting(page.slider, "fastThreshold")
        self.advanced_threshold = self._setting(page.slider, "advancedThreshold")
        self.hysteresis = self._setting(page.slider, "hysteresis")
        self.classifier = self._setting(page.dropdown, "classifier", options=self._classifiers)
        self.switch_policy = self._setting(page.dropdown, "switchPolicy", options=POLICIES)
        self.available = {profile: page.checkbox(AVAILABLE.format(profile), part="aims") for profile in PROFILES}
        self._thresholds = [self.fast_threshold, self.advanced_threshold]
        self._routing = [*self._thresholds, self.hysteresis, self.classifier, self.switch_policy]
        self._boxes = list(self.available.values())
        self._add_controls()

    def _add_controls(self) -> None:
        """Make the widget's own controls with the page, after those of its base classes."""

    def _setting(self, make: Any, key: str, unset: object = None, **look: Any) -> w.Widget:
        """A control that is named for a key of the settings, and sets that key."""
        return make(
            key,
            default=lambda: self.settings.to_json().get(key, unset),
            act=lambda value: self.notebook.edit({key: value}),
            **look,
        )

    def _classifiers(self) -> list[tuple[str, object]]:
        """Ours, and the last function that a cell gave."""
        own = self.notebook.chosen.private.setdefault("functions", [])
        if callable(self.settings.classifier):
            own[:] = [(printable(self.settings.classifier_name), self.settings.classifier)]
        return [*((name, name) for name in CLASSIFIERS), *own]

    @property
    def settings(self) -> Settings:
        """The settings in use, as the controls stand."""
        return self.notebook.settings

    def routes(self) -> pd.DataFrame:
        """Each turn's route under the controls."""
        return self.notebook.routes()
