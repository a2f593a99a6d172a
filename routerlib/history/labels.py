"""The label file: expected profile ranges, keyed by a hash and holding no prompt text."""

from pathlib import Path
from typing import Literal

import msgspec

from routerlib.display import counted
from routerlib.errors import InputError, checked
from routerlib.files import agent_dir, read_json, write_json
from routerlib.history.turns import History, Turn
from routerlib.models import PROFILES, Profile


class Label(msgspec.Struct, frozen=True):
    min_profile: Profile
    max_profile: Profile
    sample: Literal["chosen", "random"] = "chosen"

    def __post_init__(self) -> None:
        if PROFILES.index(self.min_profile) > PROFILES.index(self.max_profile):
            raise InputError("min_profile is above max_profile")

    def put_on(self, turn: Turn) -> None:
        turn.expected = PROFILES.index(self.min_profile), PROFILES.index(self.max_profile)
        turn.chosen = self.sample == "chosen"


class _File(msgspec.Struct):
    version: Literal[1]
    labels: dict[str, Label]


def label_path(given: str | Path | None) -> Path:
    return Path(given).expanduser() if given else agent_dir() / "routerlib-labels.json"


def read_labels(path: Path) -> dict[str, Label]:
    return checked(read_json(path), _File, f"{path} is not a label file of version 1").labels if path.exists() else {}


def save_label(path: Path, turn: Turn, label: Label | None) -> Label | None:
    """Store or remove one label, keeping whatever else the file holds by now. Returns the label that it replaces."""
    labels = read_labels(path)
    before = labels.pop(turn.key, None)
    write_json(path, msgspec.to_builtins(_File(1, labels | ({turn.key: label} if label else {}))))
    return before


def apply_labels(history: History, path: Path) -> None:
    """A stored label wins over a table's."""
    if labels := read_labels(path):
        found = [(turn, label) for turn in history.turns if (label := labels.get(turn.key))]
        for turn, label in found:
            label.put_on(turn)
        if found:
            history.notes.append(f"The label file gives {counted(len(found), 'label')}.")
