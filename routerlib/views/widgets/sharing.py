"""Writing the settings that a notebook shows, into a file of the project or into Pi."""

from pathlib import Path
from typing import Any

from routerlib.errors import InputError
from routerlib.plumbing.amounts import listed
from routerlib.plumbing.blocks import Block, Note, Table
from routerlib.plumbing.files import project
from routerlib.router.settings import KEYS, Settings, layer_files, load_settings
from routerlib.tuning.settings_file import SETTINGS, check_writable, is_layer, save_settings, stored
from routerlib.views.widgets.explorer import panel
from routerlib.views.widgets.inputs import show
from routerlib.views.widgets.page import Said
from routerlib.views.widgets.panel import View
from routerlib.views.widgets.reporting import PRIVATE, Reporter
from routerlib.views.widgets.source import typed_path
from routerlib.views.widgets.state import REFIT
from routerlib.views.widgets.wording import setting_value

_Changes = dict[str, tuple[Any, Any]]  # by key, the old value and the new one; None is unset
_Write = tuple[Path, _Changes]


def _changes(old: dict[str, Any], new: dict[str, Any]) -> _Changes:
    return {key: (old.get(key), new.get(key)) for key in KEYS if old.get(key) != new.get(key)}


def _table(changes: _Changes, title: str = "") -> Table:
    rows = [
        {"setting": key, "from": setting_value(key, old), "to": setting_value(key, new)}
        for key, (old, new) in changes.items()
    ]
    return Table(title, rows, len(rows))


def _in_a_file(settings: Settings) -> dict[str, Any]:
    """Settings that name no models leave them to Pi's defaults, and in a replay to the logs."""
    return {key: value for key, value in settings.to_json().items() if key != "models" or settings.names_models}


class Exporter(Reporter):
    """A widget whose `export` panel writes the settings as well as the report."""

    def _add_controls(self) -> None:
        super()._add_controls()
        page = self._page
        self._to_show: _Write | None = None  # a write to Pi, until the next redraw
        self._on_screen: _Write | None = None  # the same, from that redraw to the one after
        self.settings_path = page.field("write settings to", "routing-settings.json", width=600)
        self.write_settings = page.button("Write the settings", self._write_file)
        self.include_models = page.checkbox("with the three models that the figures are for", self._has_own_ladder)
        self.put_into_pi = page.button("Put the settings into Pi…", self._write_into_pi)
        self.confirm = page.button("Yes, change Pi's settings", self._confirm, button_style="danger")
        self._choices = [self.include_models]

    def _has_own_ladder(self) -> bool:
        """Whether the figures are for the three models of the logs. A file cannot name those of several families."""
        now = self.notebook.replay()
        return now.settings.models != self.settings.models and len(now.history.ladders) == 1 and not now.left_as_logged

    def _shown(self) -> dict[str, Any]:
        """What a file must give to route as the notebook shows."""
        values = _in_a_file(self.settings)
        check_writable(values)
        if self.notebook.chosen.of_data.get(REFIT):
            raise InputError("Weights that were fitted on the sample are not written. Undo your changes first.")
        if self.include_models.value:
            values["models"] = self.notebook.replay().settings.models
        return values

    def _changes_to(self, path: Path) -> _Changes:
        """One of Pi's layers gets what Pi does differently today. Any other file must stand alone, so it gets all."""
        SETTINGS.check(path, self.notebook.history.files)
        old = _in_a_file(load_settings(project())) if is_layer(path, project()) else stored(path)
        return _changes(old, self._shown())

    def _write_file(self) -> Said:
        return self._write(typed_path(self.settings_path.value))

    def _write_into_pi(self) -> Said:
        home, own = layer_files(project())
        return self._write(own if own.exists() else home)

    def _confirm(self) -> Said:
        return self._on_screen and self._write(self._on_screen[0], agreed=self._on_screen)

    def _write(self, path: Path, agreed: _Write | None = None) -> Said:
        """A file that Pi reads, in any project, gets only the changes that the user has seen and agreed to."""
        changes = self._changes_to(path)
        if not changes:
            return [f"{path} already gives these settings, so nothing was written."]
        if (path, changes) != agreed and (is_layer(path, project()) or path.parent.name == ".pi"):
            self._to_show = path, changes
            return [
                Note(f"Nothing has been written yet. Pi reads {path}, and this is what would change:", True),
                _table(changes),
            ]
        save_settings(path, {key: new for key, (_, new) in changes.items()})
        if not is_layer(path, project()):
            return [f"Wrote {path}. Pi does not read it, but `routerlib evaluate --config` does.", _table(changes)]

        self.notebook.start_from(self.notebook.settings_file)
        said: list[Block] = [f"Wrote {path}. Pi reads it from its next prompt on.", _table(changes)]
        there = _in_a_file(load_settings(project()))
        if overridden := [key for key, (_, new) in changes.items() if there.get(key) != new]:
            text = f"Pi still differs in {listed(overridden)}, which another of its files or a variable sets."
            said.append(Note(text, is_alert=True))
        return said

    def _cautions(self) -> list[str]:
        """What the notebook shows and a file would not carry."""
        state = self.notebook
        cautions = []
        if state.history.is_sample:
            cautions.append("The figures here are for the sample, which is made up and says nothing about your work.")
        if state.unavailable:
            cautions.append("A settings file cannot take a model away. Pi finds out which models it can use.")
        now = state.replay()
        written = self._shown().get("models", self.settings.models)
        if others := [name for ladder in now.ladders.values() if ladder != written for name in ladder.values()]:
            cautions.append(
                f"Pi would run {listed([*written.values()])} for all work, while the figures here keep work on"
                f" {listed(others)}. A settings file can name only three models."
            )
        return cautions

    @panel(
        lambda self: [
            *self._report_rows,
            [self.settings_path, self.write_settings],
            self._choices,
            [self.put_into_pi, self.confirm],
        ]
    )
    def export(self) -> View:
        self._on_screen, self._to_show = self._to_show, None
        show(self.confirm, self._on_screen)
        caption = f"The settings are written as this notebook shows them. {PRIVATE}"
        try:
            moved = _changes(_in_a_file(self.notebook.starting), self._shown())
        except InputError as error:
            return View(caption, blocks=[Note(str(error), is_alert=True)])
        cautions = [Note(caution, is_alert=True) for caution in self._cautions()]
        return View(caption, blocks=[_table(moved, "What differs from the settings that you started from"), *cautions])
