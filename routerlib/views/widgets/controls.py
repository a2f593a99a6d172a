"""The controls for the router's settings."""

import os
from pathlib import Path

from routerlib.config import CLASSIFIERS, POLICIES, Settings, layered, load_settings
from routerlib.views.lab import PROJECT_VARIABLE
from routerlib.views.widgets.panel import Explorer, dropdown, slider


def project() -> Path:
    """The folder that `routerlib lab` was started in."""
    return Path(os.environ.get(PROJECT_VARIABLE, ""))


class WithSettings(Explorer):
    """Starts from the user's layered settings. The controls lie over them."""

    def __init__(self) -> None:
        super().__init__()
        self._base = load_settings(project())
        self.fast_threshold = slider("fastThreshold", self._base.fast_threshold)
        self.advanced_threshold = slider("advancedThreshold", self._base.advanced_threshold)
        self.hysteresis = slider("hysteresis", self._base.hysteresis)
        self.classifier = dropdown("classifier", CLASSIFIERS, self._base.classifier)
        self.switch_policy = dropdown("switchPolicy", POLICIES, self._base.switch_policy)
        self._sliders = [self.fast_threshold, self.advanced_threshold, self.hysteresis]
        self._choices = [self.classifier, self.switch_policy]
        self._controls = [*self._sliders, *self._choices]
        self._watch(*self._controls)

    def _settings(self) -> Settings:
        """A slider that has not been moved leaves a fraction in the settings as it is."""
        base = self._base.fast_threshold, self._base.advanced_threshold, self._base.hysteresis
        moved = [control for control, value in zip(self._sliders, base, strict=True) if control.value != int(value)]
        return layered(self._base, {c.description: c.value for c in (*moved, *self._choices)}, "controls")

    def _adopt(self, settings: Settings) -> None:
        with self._together():
            self._base, values = settings, settings.to_json()
            for control in self._controls:
                control.value = values[control.description]
