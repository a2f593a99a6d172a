"""The panel at the top of a notebook, where the data, the settings file and the prices are chosen."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import ipywidgets as w

from routerlib.errors import InputError
from routerlib.history import notes as history_notes
from routerlib.history import words
from routerlib.history.readers.agents import agent_logs
from routerlib.plumbing.blocks import Block, Lead, Note
from routerlib.plumbing.files import project
from routerlib.views.lab.memory import Memory, recall
from routerlib.views.widgets.choice import Preferences
from routerlib.views.widgets.inputs import Button, field
from routerlib.views.widgets.panel import Page, Panel, View
from routerlib.views.widgets.source import SAMPLES, Source, typed_path
from routerlib.views.widgets.wording import on_settings, on_source

_CELLS_ARE_BEHIND = (
    "These controls now hold other data than the cell gave them. Results outside the panels, such as any above, still"
    " show the data that their own cells loaded."
)


def _chosen(control: w.Text) -> Path | None:
    return typed_path(control.value) if control.value.strip() else None


def _show_path(control: w.Text, path: Path | None) -> None:
    """What the user typed stays, if it leads there."""
    try:
        if _chosen(control) == path:
            return
    except InputError:
        pass
    control.value = str(path or "")


class DataControls:
    """`sample` is what "Use the sample" loads. `cell_data` is a History that cells outside the page also show."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._state = page.state
        self.sample = Source(sample="prompts")
        self.cell_data: Source | None = None
        self.path = field("file or folder", "", "a path, then Enter", self._action(self._read_path))
        self.path.layout.width = "864px"
        self.settings_file = field("settings file", "", "optional", self._action(self._read_settings))
        self.prices_file = field("prices file", "", "optional", self._action(self._read_prices))
        self.upload = w.FileUpload(multiple=True, description="Upload", layout={"width": "auto"})
        self.upload.observe(self._action(self._read_upload), "value")
        self.find_logs = Button("Find my agents' logs", self._action(self._find_logs))
        self.use_sample = Button("Use the sample", self._action(lambda: self._state.load(self.sample)))
        self.other_sample = w.Dropdown(
            options=[("Another sample…", ""), *((name, name) for name in SAMPLES)], layout={"width": "140px"}
        )
        self.other_sample.observe(self._action(self._read_other_sample), "value")
        self.resume = Button("Resume my last data and settings", self._action(self._resume))
        self.reset = Button("Undo my changes to the settings", self._action(self._state.undo_edits))
        self._progress = w.FloatProgress(max=1, layout={"width": "120px", "visibility": "hidden"})
        self._state.progress = self._show_progress
        page.follow(self._show_state)
        page.follow_data(self._show_data)

    def _action(self, act: Callable[[], object]) -> Callable[..., None]:
        return self._page.action(lambda: self.data, act)

    def _show_progress(self, share: float) -> None:
        self._progress.layout.visibility = "visible"
        self._progress.value = round(share, 2)

    def _show_state(self) -> None:
        state = self._state
        _show_path(self.settings_file, state.settings_file)
        _show_path(self.prices_file, state.price_files[-1] if state.price_files else None)
        self.reset.disabled = not (
            state.edits or state.unavailable or state.sample_refit or state.choice != Preferences()
        )
        self.other_sample.index = 0
        self._progress.layout.visibility = "hidden"

    def _show_data(self) -> None:
        paths = [] if self._state.source.is_example else self._state.source.paths
        _show_path(self.path, paths[0] if len(paths) == 1 else None)

    def _read_path(self) -> None:
        """Enter reads the same path again, if its files or the labels have changed."""
        source = self._state.source
        if not (path := _chosen(self.path)):
            return
        if source.paths == [path] and not source.history and not source.not_on_disk:
            self._state.read_again()
        else:
            self._state.load(Source(paths=[path]))

    def _read_upload(self) -> None:
        if files := {file["name"]: bytes(file["content"]) for file in self.upload.value}:
            self.upload.value = ()
            self._state.load(Source(uploads=files))

    def _find_logs(self) -> None:
        self._state.load(Source(paths=[folder.absolute() for folder in agent_logs(project())]))

    def _read_other_sample(self) -> None:
        self._state.load(Source(sample=self.other_sample.value))

    def _read_settings(self) -> None:
        """Enter reads the same file again, and keeps what has been moved."""
        file = _chosen(self.settings_file)
        if file == self._state.settings_file:
            self._state.start_from(file, self._state.edits)
        else:
            self._state.choose_settings(file)

    def _read_prices(self) -> None:
        file = _chosen(self.prices_file)
        self._state.choose_prices([file] if file else [])

    def _resume(self) -> None:
        memory = recall()
        if memory == Memory():
            raise InputError("There is nothing to resume yet.")
        with self._page.together():
            problems = [*self._state.resume_settings(), *self._state.resume_data()]
        if problems:
            self.data.say(Note(f"{' '.join(problems)} The rest was resumed.", is_alert=True))
        elif memory.data or memory.not_kept:
            self.data.say("Your last data and settings are back, as described below.")
        else:
            self.data.say("Your last settings are back. You have not chosen any data of your own yet.")

    def _remarks(self) -> list[Block]:
        state = self._state
        history = state.history
        alerts = [f"{state.problem}. The data is as it was."] if state.problem else []
        if self.cell_data and self.cell_data is not state.source:
            alerts.append(_CELLS_ARE_BEHIND)
        alerts += state.replay().warnings
        alerts += [f"{folder} cannot be read." for folder in history.left_out.folders]
        remarks: list[Block] = [Note(alert, is_alert=True) for alert in alerts]
        if not state.source.is_example:
            remarks.append(on_source(state.source))
        return [*remarks, on_settings(state), *map(Note, history_notes.on_history(history))]

    @cached_property
    def data(self) -> Panel:
        def view() -> View:
            if not (history := self._state.loaded):
                return View("There is no data.", blocks=[Note(self._state.problem, is_alert=True)])
            if history.is_sample:
                lead = Lead(f"{words.size(history)} (the sample).")
            else:
                lead = Lead(f"{words.size(history)}.", ["This is your data."])
            return View(lead, blocks=self._remarks())

        choices = [self.find_logs, self.upload, self.use_sample, self.other_sample, self._progress]
        rows = [self.path], [self.settings_file, self.prices_file], choices, [self.resume, self.reset]
        return self._page.panel(view, *rows, shows_data=False)
