"""What the lab remembers, in `routerlib-lab.json`: a snapshot of each notebook, and each project's last data.

It holds paths and choices, and never a prompt. Nothing here reaches a notebook until its user presses Resume.
"""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from routerlib.errors import InputError, checked
from routerlib.plumbing.files import agent_dir, project, read_json
from routerlib.plumbing.writing import locked, write_json
from routerlib.views.lab.given import Given

Part = Literal["aims", "of_data", "page", "private"]
_DELAY = 1  # second, so that the drag of a slider is one write
# A snapshot knows a control by its name. These are the ones that version 1 had fields for.
SETTINGS_FILE = "settings file"
TRADE = "quality to give up, %"
LEVEL = "level, if not logged"
AVAILABLE = "{} model is available"
ALLOWED = "{} may be advised"


class Snapshot(msgspec.Struct, omit_defaults=True):
    """All that was chosen in one notebook. Each part holds the values of the controls that were moved, by name."""

    given: Given = Given()
    settings: dict[str, Any] = {}  # keys of a settings file, which Undo forgets
    aims: dict[str, Any] = {}  # what else bears on routes and advice, which Undo forgets too
    of_data: dict[str, Any] = {}  # what holds only for this data, and goes with it
    page: dict[str, Any] = {}  # the rest
    private: dict[str, Any] = {}  # typed prompts, uploads and functions, which stay in the kernel's memory

    def storable(self) -> "Snapshot":
        """A copy that JSON can hold, without what is private."""
        settings = {key: value for key, value in self.settings.items() if not callable(value)}
        return msgspec.convert(msgspec.to_builtins(replace(self, settings=settings, private={})), Snapshot)


class ProjectMemory(msgspec.Struct, omit_defaults=True):
    last_data: Given = Given()
    notebooks: dict[str, Snapshot] = {}
    shared: Snapshot | None = None  # what all notebooks had in version 1; each is offered it until it has its own

    def snapshot_of(self, notebook: str) -> Snapshot | None:
        return self.notebooks.get(notebook) or (self.shared and replace(self.shared, given=self.last_data))


class _MemoryFile(msgspec.Struct):
    version: Literal[2]
    projects: dict[str, ProjectMemory]


class _FirstVersion(msgspec.Struct):
    """What version 1 held for a project."""

    data: list[str] = []
    not_kept: list[str] = []
    dates: dict[str, str] = {}
    labels: list[str] = []
    prices_file: str = ""
    settings_file: str = ""
    edits: dict[str, Any] = {}
    unavailable: list[str] = []
    ruled_out: list[str] = []
    trade: float = 0.0
    thinking: str | None = None

    def migrated(self) -> ProjectMemory:
        prices = [self.prices_file] if self.prices_file else []
        given = Given(self.data, self.labels, prices, self.dates, not_kept=self.not_kept)
        unticked = [*map(AVAILABLE.format, self.unavailable), *map(ALLOWED.format, self.ruled_out)]
        aims = dict.fromkeys(unticked, False) | {TRADE: round(100 * self.trade), LEVEL: self.thinking}
        return ProjectMemory(
            given, shared=Snapshot(Given(), self.edits, aims, page={SETTINGS_FILE: self.settings_file})
        )


def _read(path: Path) -> _MemoryFile:
    if not path.exists():
        return _MemoryFile(2, {})
    content = checked(read_json(path), dict[str, Any], str(path))
    if content.get("version") == 1:
        projects = checked(content.get("projects"), dict[str, _FirstVersion], str(path))
        return _MemoryFile(2, {folder: old.migrated() for folder, old in projects.items()})
    return checked(content, _MemoryFile, str(path))


def _path() -> Path:
    return agent_dir() / "routerlib-lab.json"


_waiting: dict[tuple[Path, str, str], Snapshot] = {}  # by file, project and notebook; the last data has no notebook
_writer = threading.Lock()


def flush() -> None:
    """Write what is waiting. A file that cannot be read or written is left alone."""
    with _writer:
        for (path, folder, notebook), snapshot in _waiting.items():
            with suppress(InputError), locked(path):
                file = _read(path)
                own = file.projects.setdefault(folder, ProjectMemory())
                if notebook:
                    own.notebooks[notebook] = snapshot
                else:
                    own.last_data = snapshot.given
                write_json(path, msgspec.to_builtins(file))
        _waiting.clear()


def remember(notebook: str, snapshot: Snapshot) -> None:
    """Store a notebook's snapshot in a moment. Python waits for that before it exits."""
    with _writer:
        if not _waiting:
            timer = threading.Timer(_DELAY, flush)
            timer.daemon = False
            timer.start()
        _waiting[_path(), str(project()), notebook] = snapshot.storable()


def remember_data(given: Given) -> None:
    remember("", Snapshot(given))
    flush()


def recall() -> ProjectMemory:
    flush()
    return _read(_path()).projects.get(str(project()), ProjectMemory())
