"""The controls for the router's settings."""

import ipywidgets as w

from routerlib.config import CLASSIFIERS, POLICIES, Settings
from routerlib.models import PROFILES
from routerlib.views.widgets.desk import Desk, located, recall
from routerlib.views.widgets.panel import Explorer, checkbox, dropdown, slider


class WithSettings(Explorer):
    """Starts from the user's settings. Each control sets the key that it is named for, once it is moved."""

    def __init__(self) -> None:
        super().__init__()
        self._desk = Desk()
        self._keyed: list[w.Widget] = []
        self._sliders = [
            self._setting(slider(name, 1)) for name in ("fastThreshold", "advancedThreshold", "hysteresis")
        ]
        self.fast_threshold, self.advanced_threshold, self.hysteresis = self._sliders
        self.classifier = self._setting(dropdown("classifier", CLASSIFIERS))
        self.switch_policy = self._setting(dropdown("switchPolicy", POLICIES))
        self._controls = [*self._sliders, self.classifier, self.switch_policy]
        self.available = {profile: checkbox(f"{profile} model is available") for profile in PROFILES}
        self._watch(*self.available.values())

    def _setting(self, control: w.Widget) -> w.Widget:
        def moved(_: object) -> None:
            if not self._paused:
                self._desk.edits[control.description] = control.value
                self._desk.keep()
                self._refresh()

        control.value = self._desk.settings.to_json().get(control.description, control.value)
        control.observe(moved, "value")
        self._keyed.append(control)
        return control

    def _settings(self) -> Settings:
        return self._desk.settings

    def _unavailable(self) -> list[str]:
        return [profile for profile, box in self.available.items() if not box.value]

    def _show_settings(self) -> None:
        with self._together():
            values = self._settings().to_json()
            for control in self._keyed:
                control.value = values.get(control.description, control.value)

    def _resume_settings(self) -> None:
        memory = recall()
        self._desk.open(located(memory.settings_file) if memory.settings_file else None, memory.edits)
        self._show_settings()
