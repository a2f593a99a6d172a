"""A notebook's one history, and the snapshot of all that was chosen in it. Every cell and panel reads them here."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import routerlib
from routerlib.errors import InputError
from routerlib.history.history import History, PathLike
from routerlib.history.labels import Label, default_label_path, pooled_labels
from routerlib.plumbing.amounts import listed
from routerlib.plumbing.files import project
from routerlib.router.models import PROFILES
from routerlib.router.settings import DEFAULTS, Settings, layered, load_settings, read_settings
from routerlib.tuning.settings_file import differences
from routerlib.views.lab import memory
from routerlib.views.lab.given import Given
from routerlib.views.lab.memory import AVAILABLE, SETTINGS_FILE, Snapshot
from routerlib.views.widgets.source import Source, typed_path

Config = Settings | Mapping[str, Any] | PathLike | None
REFIT = "refit"  # the settings of a refit on the sample, which are kept with that data so that they go when it does


def checked_edits(values: Mapping[str, Any]) -> dict[str, Any]:
    """Settings as plain values. A misspelt one is refused, since no figure would show that it had been left out."""
    settings = layered(DEFAULTS, values, "settings")
    if settings.warnings:
        raise InputError("; ".join(settings.warnings))
    plain = settings.to_json()
    # An object such as `models` may be given in part, and must not be filled in with the defaults.
    return {key: dict(value) if isinstance(value, Mapping) else plain.get(key, value) for key, value in values.items()}


def starting_settings(config: Config) -> Settings:
    if isinstance(config, Settings):
        return config
    if isinstance(config, str | os.PathLike):
        return read_settings(typed_path(config))
    if config is None or isinstance(config, Mapping):
        return layered(load_settings(project()), checked_edits(config or {}), "config")
    raise InputError("config must be a dict of settings, or the path of a settings file")


class NotebookState:
    """A method that raises has changed nothing."""

    def __init__(self) -> None:
        self.name = ""  # that the lab remembers it under; a side cell's has none
        self.chosen = Snapshot()
        self.config: Config = None  # what the first cell gave
        self.starting = DEFAULTS  # the settings before any control was moved
        self.source = Source()
        self.loaded: History | None = None
        self.progress: Callable[[float], object] = lambda share: None
        self._left: Snapshot | None = None  # what Resume brings back
        self._version: object = None
        self._replay: routerlib.Replay | None = None

    @property
    def history(self) -> History:
        """The data in use, with its labels and prices."""
        if self.loaded is None:
            raise InputError("There is no data, because this was not opened with open_notebook.")
        return self.loaded

    @property
    def settings(self) -> Settings:
        """The settings in use, as the controls stand."""
        return layered(self.starting, self.chosen.settings | self.chosen.of_data.get(REFIT, {}), "the notebook")

    @property
    def unavailable(self) -> list[str]:
        """The profiles whose model is taken away."""
        return [profile for profile in PROFILES if not self.chosen.aims.get(AVAILABLE.format(profile), True)]

    def replay(self) -> routerlib.Replay:
        """The history under the controls. The last replay is kept while it holds, with all that it has worked out."""
        last = self._replay
        new = routerlib.replay(self.history, self.settings, unavailable=self.unavailable)
        if last and (last.history, last.settings, last.unavailable) == (new.history, new.settings, new.unavailable):
            return last
        self._replay = new
        return new

    # The history.

    def load(self, source: Source) -> None:
        """Take this data, or what has changed in it on disk: new logs, labels and prices."""
        given = source.given
        version = source.version()
        history = self.history if version == self._version else source.read(self.progress)
        if not history.turn_count:
            raise InputError("the data holds no typed prompt")
        if given.labels or not (history.is_sample or source.history):
            files = list(map(Path, given.labels))
            history = replace(history, labels=pooled_labels(files), label_files=tuple(files))
        if given.models or not source.history:
            history = history.with_prices(given.models)

        if source.identity() != self.source.identity():
            self.chosen.of_data = {}
        self.loaded = history
        self.source = source
        self.chosen.given = given
        self._version = version

    def offer_data(self) -> None:
        """Make this the last data, for the notebooks that have no snapshot."""
        self._left = self._left or self.chosen
        if self.name and not self.source.given.sample:
            memory.remember_data(self.source.given)

    @property
    def label_file(self) -> Path | None:
        """Where new labels go. Those of the sample stay in memory, unless a file was named for them."""
        if self.history.is_sample and not self.source.given.labels:
            return None
        return self.history.label_files[-1] if self.history.label_files else default_label_path()

    def stored_labels(self) -> Mapping[str, Label]:
        return pooled_labels(list(self.history.label_files)) if self.label_file else self.history.labels

    # The settings.

    @property
    def settings_file(self) -> str:
        """The one that was chosen in place of the first cell's settings, as it was typed."""
        return str(self.chosen.page.get(SETTINGS_FILE, ""))

    def start_from(self, file: str) -> None:
        """Read the starting settings afresh, from this file or else as the first cell asks."""
        self.starting = starting_settings(file or self.config)
        self.chosen.page[SETTINGS_FILE] = file

    def _follow_config(self, config: Config) -> None:
        """Where the first cell now gives other settings, those take the place of what the controls chose."""
        if config != self.config:
            for key in differences(starting_settings(config), self.starting):
                self.chosen.settings.pop(key, None)
            self.config = dict(config) if isinstance(config, Mapping) else config
            self.start_from("")

    def edit(self, values: Mapping[str, Any]) -> None:
        self.chosen.settings |= checked_edits(values)
        for key in values:
            self.chosen.of_data.get(REFIT, {}).pop(key, None)

    def undo(self) -> None:
        self.start_from(self.settings_file)
        self.chosen.settings = {}
        self.chosen.aims = {}
        self.chosen.of_data.pop(REFIT, None)

    # The memory.

    def take_name(self, kind: str) -> None:
        """JupyterLab tells a kernel its notebook's path. Elsewhere, a notebook is known by its kind.

        Its snapshot is read now, so that a control that is moved before Resume loses none of it.
        """
        self.name = os.environ.get("JPY_SESSION_NAME") or kind
        with suppress(InputError):  # Resume says what is wrong with the file
            self._left = memory.recall().snapshot_of(self.name)

    @contextmanager
    def remembering(self) -> Iterator[None]:
        """Store the snapshot if the user changes it."""
        before = self.chosen.storable()
        yield
        if self.name and self.chosen.storable() != before:
            memory.remember(self.name, self.chosen)

    def resume(self) -> list[str]:
        """Bring back this notebook's snapshot, or else the last data. Say in sentences what could not be."""
        left = self._left
        given = left.given if left else memory.recall().last_data
        if not (left or (self.loaded and given != Given())):
            raise InputError("There is nothing to resume yet.")
        problems = self._resume_data(given) if self.loaded else []
        if left:
            functions = {key: value for key, value in self.chosen.settings.items() if callable(value)}
            self.chosen = Snapshot(
                given=self.source.given,
                settings=left.settings | functions,
                aims=left.aims,
                of_data=self.chosen.of_data if problems else left.of_data,
                page=left.page,
                private=self.chosen.private,
            )
            try:
                self.start_from(self.settings_file)
            except InputError as error:
                problems.append(f"The settings file was not read, because {error}.")
                self.start_from("")
        self._left = self.chosen
        return problems

    def _resume_data(self, given: Given) -> list[str]:
        """Older data never takes an upload's place."""
        if given.not_kept and given.not_kept != self.source.given.not_kept:
            return [f"The data is as it was, because the lab does not keep {listed(given.not_kept)}."]
        is_on_disk = (given.data or given.sample) and not given.not_kept
        try:
            self.load(Source(given) if is_on_disk else self.source.but(models=given.models))
        except InputError as error:
            return [f"The data is as it was, because {error}."]
        return []
