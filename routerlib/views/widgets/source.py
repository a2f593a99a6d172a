"""Where a notebook's history comes from, and reading it."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from msgspec.structs import replace

import routerlib
from routerlib.errors import InputError, quote
from routerlib.history.history import History, PathLike
from routerlib.history.labels import read_labels
from routerlib.history.readers.sources import find
from routerlib.history.records import Omissions
from routerlib.plumbing.files import located, project
from routerlib.views.lab.given import Given, given_to_lab

Data = History | PathLike | pd.DataFrame
SAMPLES = {
    "prompts": "prompts.jsonl",
    "logs": "logs",
    "labelled logs": "logs",
    "long sessions": "long-sessions",
    "long contexts": "long-contexts",
    "experiment": "experiment",
    "trial": "trial",
    "outcomes": "outcomes.jsonl",
}


def typed_path(text: PathLike) -> Path:
    """A path as people type or paste it. A relative one is in the project."""
    return project() / located(os.fspath(text).strip().strip("\"'"))


def typed_paths(text: str) -> list[str]:
    """The paths in a field, which has semicolons or else commas between them."""
    is_one = os.path.lexists(typed_path(text))
    parts = [text] if is_one else text.split(";" if ";" in text else ",")
    return [str(typed_path(part)) for part in parts if part.strip()]


class Source(NamedTuple):
    """What was `given`, with the parts that only the kernel holds."""

    given: Given = Given()
    history: History | None = None
    frames: Sequence[pd.DataFrame] = ()
    uploads: Mapping[str, bytes] = {}

    @classmethod
    def of(cls, data: Sequence[Any]) -> "Source":
        """From what a cell gave: a History, or anything that `routerlib.load` takes."""
        items = [item for each in data for item in (each if isinstance(each, list | tuple) else [each])]
        if len(items) == 1 and isinstance(items[0], History):
            return cls(Given(not_kept=["a history that a cell made"]), items[0])
        paths = [str(typed_path(item)) for item in items if isinstance(item, str | os.PathLike)]
        frames = [item for item in items if isinstance(item, pd.DataFrame)]
        if len(paths) + len(frames) < len(items):
            raise InputError("the data must be one History, or any number of paths and DataFrames")
        return cls(Given(paths, not_kept=["a table that a cell made"] if frames else []), frames=frames)

    @classmethod
    def asked_for(cls, data: Sequence[Any], labels: PathLike | None, sample: str) -> "Source":
        """A cell's data, or else the lab's, or else the sample."""
        lab = given_to_lab()
        source = cls.of(data) if data else cls(lab if lab.data else Given(sample=sample))
        if labels and not typed_path(labels).is_file():
            raise InputError(f"{typed_path(labels)}: no such file")
        label_files = [str(typed_path(labels))] if labels else lab.labels
        return source.but(labels=label_files, models=[] if source.history else lab.models)

    def but(self, **changes: Any) -> "Source":
        return self._replace(given=replace(self.given, **changes))

    def identity(self) -> object:
        """Equal for two sources of the same data, whatever their labels and prices."""
        tables = [frame.to_csv() for frame in self.frames]
        made = self.history and self.history.fingerprint
        return replace(self.given, labels=[], models=[]), tables, made, self.uploads

    def version(self) -> object:
        """This also changes when the data needs reading again."""
        return self.identity(), self.history, find([Path(path) for path in self.given.data], Omissions())

    def read(self, progress: Callable[[float], object]) -> History:
        """The samples come with their own labels, and never with the user's."""
        given = self.given
        if self.history:
            return self.history
        if not given.sample:
            dates: dict[str, Any] = given.dates
            return routerlib.load(*given.data, *self.frames, uploads=self.uploads, progress=progress, **dates)
        if given.sample not in SAMPLES:
            raise InputError(f"there is no sample {quote(given.sample)}; the samples are {', '.join(SAMPLES)}")
        labels = read_labels(routerlib.sample("labels.json")) if given.sample == "labelled logs" else {}
        return routerlib.load(routerlib.sample(SAMPLES[given.sample])).with_labels(labels)
