"""The controls for the router's settings. A notebook has one set of them, which all of its panels show."""

from functools import partial
from typing import Any

import ipywidgets as w

from routerlib.plumbing.display import printable
from routerlib.router.models import LONG_CACHE, PROFILES, SHORT_CACHE
from routerlib.router.settings import CLASSIFIERS, POLICIES
from routerlib.views.widgets.inputs import checkbox, dropdown, slider
from routerlib.views.widgets.panel import Page


class SettingsControls:
    """Each control is named for a key of the settings, and sets that key once it is moved."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self.fast_threshold = slider("fastThreshold", 1)
        self.advanced_threshold = slider("advancedThreshold", 1)
        self.hysteresis = slider("hysteresis", 1)
        self.classifier = dropdown("classifier", CLASSIFIERS)
        self.switch_policy = dropdown("switchPolicy", POLICIES)
        self.cache_seconds = slider("cacheSeconds", SHORT_CACHE, 0, LONG_CACHE, 60)
        self.cache_seconds.continuous_update = False  # it changes what the cache-aware policy knows, so it costs more
        self.available = {profile: checkbox(f"{profile} model is available") for profile in PROFILES}

        self.thresholds = [self.fast_threshold, self.advanced_threshold]
        self.routing = [*self.thresholds, self.hysteresis, self.classifier, self.switch_policy]
        self.boxes = list(self.available.values())
        for control in (*self.routing, self.cache_seconds):
            control.observe(partial(self._moved, control), "value")
        for box in self.boxes:
            box.observe(self._ticked, "value")
        page.follow(self._show_state)

    def _moved(self, control: w.Widget, _: Any) -> None:
        if not self._page.is_updating:
            self._page.state.edit({control.description: control.value})

    def _ticked(self, _: Any) -> None:
        if not self._page.is_updating:
            self._page.state.set_unavailable(profile for profile, box in self.available.items() if not box.value)

    def _show_state(self) -> None:
        state = self._page.state
        settings = state.settings
        if callable(settings.classifier) and self.classifier.value is not settings.classifier:
            ours = [(name, name) for name in CLASSIFIERS]
            self.classifier.options = [*ours, (printable(settings.classifier_name), settings.classifier)]
        values = settings.to_json()
        for control in self.routing:
            control.value = values[control.description]
        self.cache_seconds.max = max(LONG_CACHE, settings.cache_seconds or 0)
        self.cache_seconds.value = values.get("cacheSeconds", SHORT_CACHE)
        for profile, box in self.available.items():
            box.value = profile not in state.unavailable
