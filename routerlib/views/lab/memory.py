"""What the lab remembers of each project, in `routerlib-lab.json`: paths and settings, and never a prompt.

Nothing here reaches a notebook until its user presses Resume.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import msgspec

from routerlib.errors import InputError, checked
from routerlib.plumbing.files import agent_dir, project, read_json
from routerlib.plumbing.writing import locked, write_json
from routerlib.router.models import Level


class Memory(msgspec.Struct, omit_defaults=True):
    # The data.
    data: list[str] = []  # the paths of the last data
    not_kept: list[str] = []  # the names of what else it held, such as uploads
    dates: dict[str, str] = {}  # `since`, `until` and `time_zone`, where they were given
    labels: list[str] = []
    prices_file: str = ""
    # The settings.
    settings_file: str = ""
    edits: dict[str, Any] = {}  # the settings that were moved
    unavailable: list[str] = []  # the profiles whose model was taken away
    ruled_out: list[str] = []  # the models that may not be recommended
    trade: float = 0.0
    thinking: Level | None = None


class _File(msgspec.Struct):
    version: Literal[1]
    projects: dict[str, dict[str, Any]]


def _path() -> Path:
    return agent_dir() / "routerlib-lab.json"


def _read() -> _File:
    return checked(read_json(_path()), _File, str(_path())) if _path().exists() else _File(1, {})


def recall() -> Memory:
    return checked(_read().projects.get(str(project()), {}), Memory, str(_path()))


def _store(memory: Memory) -> None:
    file = _read()
    file.projects[str(project())] = msgspec.to_builtins(memory)
    write_json(_path(), msgspec.to_builtins(file))


@contextmanager
def remembering() -> Iterator[Memory]:
    """The project's memory, to be changed in place. A file that cannot be read or written is left alone."""
    with ExitStack() as lock:
        try:
            lock.enter_context(locked(_path()))
            memory = recall()
        except InputError:
            yield Memory()
            return
        yield memory
        with suppress(InputError):
            _store(memory)


def remember_data(
    paths: Iterable[object], labels: Iterable[object], dates: Mapping[str, str], not_kept: Iterable[str] = ()
) -> None:
    with remembering() as memory:
        memory.data = [str(path) for path in paths]
        memory.labels = [str(path) for path in labels]
        memory.dates = dict(dates)
        memory.not_kept = list(not_kept)


Entries = dict[tuple[str, str], Any]  # an entry for each control that was used, by the field and the name within it


def _entries(memory: Memory) -> Entries:
    entries: Entries = {("edits", key): value for key, value in memory.edits.items() if not callable(value)}
    for field in ("unavailable", "ruled_out"):
        entries |= {(field, name): True for name in getattr(memory, field)}
    for field in ("settings_file", "trade", "thinking"):
        if value := getattr(memory, field):
            entries[field, ""] = value
    return entries


def _set_entries(memory: Memory, entries: Entries) -> None:
    memory.edits = {name: value for (field, name), value in entries.items() if field == "edits"}
    memory.unavailable = [name for field, name in entries if field == "unavailable"]
    memory.ruled_out = [name for field, name in entries if field == "ruled_out"]
    memory.settings_file = entries.get(("settings_file", ""), "")
    memory.trade = entries.get(("trade", ""), 0.0)
    memory.thinking = entries.get(("thinking", ""))


class SettingsMemory:
    """One notebook's share of the remembered settings.

    What it stores is laid over what others left there, so that no control that is used before Resume loses anything.
    """

    def __init__(self) -> None:
        self._own: Entries = {}
        self._others: Entries = {}  # those under this notebook's own too

    def _catch_up(self, memory: Memory) -> None:
        found = _entries(memory)
        self._others = {key: value for key, value in self._others.items() if key in found}
        self._others |= {key: value for key, value in found.items() if value != self._own.get(key)}

    def store(self, own: Memory) -> None:
        with remembering() as memory:
            self._catch_up(memory)
            self._own = _entries(own)
            _set_entries(memory, self._others | self._own)

    def resumed(self) -> Memory:
        """What others left, over this notebook's own."""
        memory = recall()
        self._catch_up(memory)
        _set_entries(memory, self._own | self._others)
        return memory

    def adopt(self, own: Memory) -> None:
        """Take all that is remembered as this notebook's own, so that its controls can now undo any of it."""
        self._others = {}
        self._own = _entries(recall())
        self.store(own)
