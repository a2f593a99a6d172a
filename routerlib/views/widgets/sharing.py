"""Writing the settings from a notebook. To write a file changes nothing in the notebook."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from routerlib.errors import InputError
from routerlib.plumbing.amounts import listed
from routerlib.plumbing.blocks import Block, Note
from routerlib.plumbing.files import project
from routerlib.plumbing.writing import locked
from routerlib.router.settings import layer_files, layered, load_settings
from routerlib.tuning.settings_file import (
    SETTINGS,
    check_writable,
    differences,
    is_layer,
    overriding,
    save_settings,
    settings_in,
    stored,
)
from routerlib.views.widgets.inputs import Button
from routerlib.views.widgets.panel import Panel, View
from routerlib.views.widgets.reporting import PRIVATE, Reporter
from routerlib.views.widgets.source import typed_path
from routerlib.views.widgets.wording import setting_value

_WRITE = "Write the settings"
_FROM_THE_SAMPLE = "This advice comes from the sample, which is made up and says nothing about your work."


def _whole_values(values: Mapping[str, Any], held: Mapping[str, Any]) -> dict[str, Any]:
    """The values that would change a file. An object such as `models` keeps the entries that were not given."""
    whole = dict(values)
    for key, value in values.items():
        if isinstance(value, dict) and isinstance(held.get(key), dict) and key != "weights":
            whole[key] = held[key] | value
    return {key: value for key, value in whole.items() if value != held.get(key)}


def _reaches_pi(path: Path) -> bool:
    """Pi reads it in this project, or in another."""
    return is_layer(path, project()) or path.parent.name == ".pi"


class Exporter(Reporter):
    """Writes the settings as well as the report."""

    def _add_controls(self) -> None:
        super()._add_controls()
        page = self._page
        self._warned: object = None  # the write that the user was last warned of
        self._seen: dict[str, dict[str, Any]] = {}  # what each of Pi's files held when this notebook last looked
        home, own = layer_files(project())
        for path in (home, own):
            with suppress(InputError):
                self._seen[os.path.realpath(path)] = stored(path)

        self.settings_path = page.field("write settings to", str(own if own.exists() else home), width=660)
        self.write_settings = Button(_WRITE, lambda _: self._write_reporting())
        self.include_models = page.checkbox("also write the three models that the figures are for", False)

    def _advised(self) -> dict[str, Any]:
        return {}

    def _write_reporting(self) -> None:
        with self.export.reporting():
            self._write_settings()

    def _values(self) -> dict[str, Any]:
        """Only what the user has moved, or has been advised to."""
        values = self._state.chosen.settings | dict(self._advised())
        if self.include_models.value:
            values["models"] = self._state.replay().settings.models
        return values

    def _is_from_sample(self) -> bool:
        return self._state.history.is_sample and bool(self._advised() or self.include_models.value)

    def _warnings(self, path: Path, held: dict[str, Any], values: dict[str, Any]) -> list[str]:
        """What the user must see before these values are written."""
        warnings = []
        if self._is_from_sample() and _reaches_pi(path):
            warnings.append(f"{_FROM_THE_SAMPLE} Pi would route your real work by it.")
        seen = self._seen.get(os.path.realpath(path), held)
        for key in values:
            if seen.get(key) != held.get(key):
                now = setting_value(key, held.get(key))
                warnings.append(f"Since this notebook read the file, {key} has been changed there to {now}.")
        return warnings

    def _write_settings(self) -> None:
        path = typed_path(self.settings_path.value)
        SETTINGS.check(path, self._state.history.files)
        check_writable(self._state.settings.to_json())  # thresholds mean nothing without their classifier
        wanted = self._values()
        if not wanted:
            self.export.say("No setting has been moved or advised, so nothing was written.")
            return
        with locked(path):
            held = stored(path)
            values = _whole_values(wanted, held)
            warnings = self._warnings(path, held, values) if values else []
            if warnings and self._warned != (path, values, warnings):
                self._warned = path, values, warnings
                self.write_settings.description = f"{_WRITE} anyway"
                text = f"Nothing has been written. {' '.join(warnings)} To go ahead, click the button again."
                self.export.say(Note(text, is_alert=True))
                return
            before = settings_in(path, project()).to_json()
            if values:
                save_settings(path, values)
        self._seen[os.path.realpath(path)] = held | values
        self._forget_warning()
        self.export.say(*self._on_written(path, before, values), *self._on_differences(path, wanted))

    def _forget_warning(self) -> None:
        self._warned = None
        self.write_settings.description = _WRITE

    def _on_written(self, path: Path, before: dict[str, Any], values: dict[str, Any]) -> list[Block]:
        if not values:
            return [f"{path} already holds these values, so nothing was written."]
        changes = [
            f"{key} from {setting_value(key, before.get(key))} to {setting_value(key, value)}"
            for key, value in values.items()
        ]
        is_read = is_layer(path, project())
        reader = "Pi reads it from its next prompt on." if is_read else "Pi does not read that file in this project."
        blocks: list[Block] = [f"Wrote {path}, changing {listed(changes)} and nothing else. {reader}"]
        if self._is_from_sample():
            blocks.append(Note(_FROM_THE_SAMPLE, is_alert=True))
        return blocks

    def _on_differences(self, path: Path, wanted: dict[str, Any]) -> list[Block]:
        """Why the file would not route as the notebook shows, if it would not."""
        overridden = overriding(path, project(), wanted)
        alerts = [f"{layer} overrides {listed(keys)}." for layer, keys in overridden.items()]
        there = load_settings(project()) if is_layer(path, project()) else settings_in(path, project())
        shown = layered(self._state.replay().settings, wanted, "the notebook")
        others = [key for key in differences(shown, there) if key not in wanted]
        if others:
            alerts.append(f"The file still differs from this notebook in {listed(others)}, which you have not moved.")
        if "models" in others:
            alerts.append(
                f"With it, Pi would run {listed([*there.models.values()])}, while the figures here are for"
                f" {listed([*shown.models.values()])}. To write those models too, tick the box."
            )
        return [Note(alert, is_alert=True) for alert in alerts]

    @cached_property
    def export(self) -> Panel:
        def view() -> View:
            self._forget_warning()
            changes = [f"{key} to {setting_value(key, value)}" for key, value in self._values().items()]
            if callable(self._state.settings.classifier):
                plan = "These settings cannot be written, because their classifier is a Python function."
            elif changes:
                plan = f"Writing the settings would set {listed(changes)}."
            else:
                plan = "No setting has been moved or advised, so there is none to write."
            warning = [Note(_FROM_THE_SAMPLE, is_alert=True)] if self._is_from_sample() else []
            return View(f"A settings file keeps its other keys. {PRIVATE}", blocks=[plan, *warning])

        settings_rows = [self.settings_path, self.write_settings], [self.include_models]
        return self._page.panel(view, *settings_rows, *self._report_rows)
