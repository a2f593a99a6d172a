"""A notebook's one history and one set of settings. Every cell, control and export reads them from here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import routerlib
from routerlib.errors import InputError
from routerlib.history.history import History
from routerlib.history.labels import Label, default_label_path, pooled_labels
from routerlib.history.readers.sources import File
from routerlib.plumbing.files import project
from routerlib.router.models import PROFILES
from routerlib.router.settings import DEFAULTS, Settings, layered, load_settings, read_settings
from routerlib.views.lab.memory import Memory, SettingsMemory, recall, remember_data, remembering
from routerlib.views.widgets.choice import Preferences
from routerlib.views.widgets.source import Source


class State:
    """Each method that changes it calls the `listeners` afterwards. One that raises has changed nothing."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[], None]] = []
        self.progress: Callable[[float], object] = lambda share: None

        self.loaded: History | None = None
        self.source = Source()
        self.loads = 0  # counts the times that the turns have changed, which labels and prices never do
        self.problem = ""  # why the data that was last asked for could not be read
        self.label_files: list[Path] = []  # those that were named
        self.price_files: list[Path] = []
        self._files: list[File] = []  # as they stood when they were read
        self._replay: routerlib.Replay | None = None

        self.settings_file: Path | None = None  # chosen in place of the layers
        self.starting = load_settings(project())
        self.edits: dict[str, Any] = {}  # what the user has changed since
        self.sample_refit: dict[str, Any] = {}  # settings fitted on the sample, which are shown and never stored
        self.unavailable: list[str] = []  # the profiles whose model is taken away
        self.choice = Preferences()  # what may be recommended
        self._memory = SettingsMemory()

    def _changed(self) -> None:
        for listener in self.listeners:
            listener()

    @property
    def history(self) -> History:
        if self.loaded is None:
            raise InputError(f"There is no data yet. {self.problem or 'Choose some at the top of the notebook'}.")
        return self.loaded

    @property
    def settings(self) -> Settings:
        return layered(self.starting, self.edits | self.sample_refit, "the notebook")

    def replay(self) -> routerlib.Replay:
        """The last replay is kept for as long as it holds, since it keeps the figures that it has worked out."""
        last = self._replay
        new = routerlib.replay(self.history, self.settings, unavailable=self.unavailable)
        if last and (last.history, last.settings, last.unavailable) == (new.history, new.settings, new.unavailable):
            return last
        self._replay = new
        return new

    # The history.

    def load(self, source: Source, label_files: Sequence[Path] | None = None) -> None:
        """Data that cannot be read leaves what was there, and `problem` says why."""
        try:
            self._take(source, list(self.label_files if label_files is None else label_files))
        except InputError as error:
            self.problem = str(error)
        self._changed()

    def _take(self, source: Source, label_files: list[Path]) -> None:
        files = [] if source.history else source.files()
        history = source.read(self.progress)
        if not history.turn_count:
            raise InputError("the data holds no typed prompt")
        if source.history and not label_files:  # it comes with its labels
            label_files = [] if history.is_sample else [path.absolute() for path in history.label_files]
        elif label_files:
            history = replace(history.with_labels(pooled_labels(label_files)), label_files=tuple(label_files))
        if self.price_files:
            history = history.with_prices(self.price_files)
        elif self.loaded and self.loaded.prices and not source.history:
            history = history.with_prices(self.loaded.prices)

        self.loaded = history
        self.source = source
        self.label_files = label_files
        self._files = files
        self.loads += 1
        self.problem = ""
        self.sample_refit = {}
        if not source.is_example and not source.is_from_command:  # the command has remembered its own
            remember_data(source.paths, label_files, source.dates, source.not_on_disk)

    def read_again(self) -> None:
        """Take in what has changed on disk: new logs, and labels from other notebooks."""
        self.problem = ""
        try:
            has_changed = not self.source.history and self.source.files() != self._files
        except InputError:
            has_changed = True  # loading says why
        if has_changed:
            self.load(self.source)
        else:
            self.set_labels(self.stored_labels())

    @property
    def label_file(self) -> Path | None:
        """Where new labels go. Those of the sample stay in memory, unless a file was named for them."""
        if self.label_files:
            return self.label_files[-1]
        return None if self.source.is_example else default_label_path()

    def stored_labels(self) -> Mapping[str, Label]:
        return pooled_labels(self.label_files) if self.label_file else self.history.labels

    def set_labels(self, labels: Mapping[str, Label]) -> None:
        if labels != self.history.labels:
            self.loaded = self.history.with_labels(labels)
        self._changed()

    def choose_prices(self, files: Sequence[Path]) -> None:
        self.loaded = self.history.with_prices(files)
        self.price_files = list(files)
        with remembering() as memory:
            memory.prices_file = str(files[-1]) if files else ""
        self._changed()

    # The settings.

    def start_from(self, file: Path | None, edits: Mapping[str, Any] = {}) -> None:
        """Read the starting settings afresh, from a file or else from the layers, and lay these edits over them."""
        checked = checked_edits(edits)
        self.starting = read_settings(file) if file else load_settings(project())
        self.settings_file = file
        self.edits = checked
        self._changed()

    def _chosen(self) -> Memory:
        """All that the user has done to the settings."""
        return Memory(
            settings_file=str(self.settings_file or ""),
            edits=self.edits,
            unavailable=self.unavailable,
            ruled_out=list(self.choice.ruled_out),
            trade=self.choice.trade,
            thinking=self.choice.thinking,
        )

    def _settings_changed(self) -> None:
        self._memory.store(self._chosen())
        self._changed()

    def choose_settings(self, file: Path | None) -> None:
        """Start afresh from this file, or from the layers, with no setting moved."""
        self.start_from(file)
        self._memory.store(self._chosen())

    def edit(self, values: Mapping[str, Any]) -> None:
        self.edits |= checked_edits(values)
        self.sample_refit = {key: value for key, value in self.sample_refit.items() if key not in values}
        self._settings_changed()

    def try_on_sample(self, values: Mapping[str, Any]) -> None:
        self.sample_refit = dict(values)
        self._changed()

    def set_unavailable(self, profiles: Iterable[str]) -> None:
        gone = set(profiles)
        self.unavailable = [profile for profile in PROFILES if profile in gone]
        self._settings_changed()

    def choose(self, choice: Preferences) -> None:
        self.choice = choice
        self._settings_changed()

    def undo_edits(self) -> None:
        self.edits = {}
        self.sample_refit = {}
        self.unavailable = []
        self.choice = Preferences()
        self._settings_changed()

    # Resuming.

    def resume_settings(self) -> list[str]:
        """Bring back the remembered settings, and say in sentences what could not be.

        What a cell has set stays, unless the memory has another value. A classifier function always stays.
        """
        memory = self._memory.resumed()
        problems = []
        if memory.settings_file and not Path(memory.settings_file).exists():
            problems.append(f"Your last settings file, {memory.settings_file}, is no longer there.")
            memory.settings_file = ""
        function = {key: value for key, value in self.edits.items() if callable(value)}
        file = Path(memory.settings_file) if memory.settings_file else self.settings_file
        self.start_from(file, self.edits | memory.edits | function)
        self.unavailable = [profile for profile in PROFILES if profile in memory.unavailable]
        self.choice = Preferences(tuple(memory.ruled_out), memory.trade, memory.thinking)
        self._memory.adopt(self._chosen())
        self._changed()
        return problems

    def resume_data(self) -> list[str]:
        """Load the last data, and say in sentences what could not be. Older data never takes an upload's place."""
        memory = recall()
        problems = []
        if memory.not_kept and memory.not_kept != self.source.not_on_disk:
            names = ", ".join(memory.not_kept)
            problems.append(f"Your last data included {names}, which the lab does not keep. The data is as it was.")
        elif memory.data and not memory.not_kept:
            source = Source(paths=[Path(path) for path in memory.data], dates=memory.dates)
            self.load(source, [Path(path) for path in memory.labels])
            if self.problem:
                problems.append("Your last data could not be read.")
        if memory.prices_file and self.loaded:
            try:
                self.choose_prices([Path(memory.prices_file)])
            except InputError as error:
                problems.append(f"Your last prices could not be read: {error}.")
        return problems


def checked_edits(values: Mapping[str, Any]) -> dict[str, Any]:
    """Settings as plain values. A misspelt one is refused, since no figure would show that it had been left out."""
    settings = layered(DEFAULTS, values, "settings")
    if settings.warnings:
        raise InputError("; ".join(settings.warnings))
    plain = settings.to_json()
    # An object such as `models` may be given in part, and must not be filled in with the defaults.
    return {key: dict(value) if isinstance(value, Mapping) else plain.get(key, value) for key, value in values.items()}
