"""The label file: expected profile ranges, keyed by a hash and holding no prompt text."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from routerlib.errors import InputError, checked
from routerlib.history.records import Records
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.files import agent_dir, read_json
from routerlib.plumbing.writing import locked, write_json
from routerlib.router.models import PROFILES, Profile

_NO_RANGE = (-1, -1)


class Label(msgspec.Struct, frozen=True):
    min_profile: Profile
    max_profile: Profile
    sample: Literal["chosen", "random"] = "chosen"

    def __post_init__(self) -> None:
        if PROFILES.index(self.min_profile) > PROFILES.index(self.max_profile):
            raise InputError("min_profile is above max_profile")


class _File(msgspec.Struct):
    version: Literal[1]
    labels: dict[str, Label]


class Expected(NamedTuple):
    """For each turn, the ends of its ranges as indexes of PROFILES and of LEVELS; -1 without a label."""

    low: Array
    high: Array
    low_level: Array
    high_level: Array
    stored: Array  # whether a label file gave it
    chosen: Array  # whether it was labelled because settings disagree on it, and so is no part of a random sample

    @property
    def labelled(self) -> Array:
        return self.low >= 0


def range_name(low: int, high: int) -> str:
    return PROFILES[low] if low == high else f"{PROFILES[low]} to {PROFILES[high]}"


RANGE_NAMES = np.array([[range_name(low, high) for high in range(3)] for low in range(3)])


def default_label_path() -> Path:
    return agent_dir() / "routerlib-labels.json"


def read_labels(path: Path) -> dict[str, Label]:
    return checked(read_json(path), _File, f"{path} is not a label file of version 1").labels if path.exists() else {}


def pooled_labels(files: list[Path]) -> dict[str, Label]:
    """Of these files, where a later one wins; or else of the default one."""
    return {key: label for path in files or [default_label_path()] for key, label in read_labels(path).items()}


def save_labels(path: Path, changes: Mapping[str, Label | None]) -> None:
    """Store labels and remove those that are None, keeping whatever else the file holds by now."""
    with locked(path):
        labels = {key: label for key, label in (read_labels(path) | dict(changes)).items() if label}
        write_json(path, msgspec.to_builtins(_File(1, labels)))


def expected_of(records: Records, labels: Mapping[str, Label]) -> Expected:
    """Each turn's label. One from a label file wins over a table's."""
    given = [(turn.expected or _NO_RANGE) + (turn.expected_thinking or _NO_RANGE) for turn in records.turns]
    low, high, low_level, high_level = np.array(given, np.int8).reshape(-1, 4).T.copy()
    stored, chosen = np.zeros((2, len(given)), bool)
    for index, keys in enumerate(records.keys if labels else ()):
        label = next((labels[key] for key in keys if key in labels), None)
        if label:
            low[index] = PROFILES.index(label.min_profile)
            high[index] = PROFILES.index(label.max_profile)
            stored[index] = True
            chosen[index] = label.sample == "chosen"
    return Expected(low, high, low_level, high_level, stored, chosen)
