"""A history: what `routerlib.load` returns.

Reading needs no pandas, so the modules that use it are imported only when a table is asked for.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from routerlib.catalogue.models_file import own_models
from routerlib.catalogue.prices import unmatched
from routerlib.errors import InputError, T, quote
from routerlib.history import dates
from routerlib.history.labels import Expected, Label, expected_of, pooled_labels
from routerlib.history.ladders import conversation_families, family_ladders, main_models_in_pi
from routerlib.history.readers import agents, sources
from routerlib.history.records import Omissions, Turn, digest
from routerlib.history.usage import PricedRecords
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.blocks import Block, Note
from routerlib.plumbing.canvas import Plot
from routerlib.plumbing.drawn import Drawn
from routerlib.plumbing.files import located, project, sample
from routerlib.plumbing.memo import Memo
from routerlib.router.models import Model, ModelLike, as_models

if TYPE_CHECKING:
    import pandas as pd

PathLike = str | os.PathLike[str]
GROUPS = ("model", "thinking", "month", "week", "day", "source", "project", "session", "kind")


@dataclass(frozen=True, eq=False, repr=False)
class History(PricedRecords, Drawn):
    """Turns and requests, with their labels and prices. docs/api.md describes the tables."""

    labels: Mapping[str, Label] = field(default_factory=dict)
    label_files: tuple[Path, ...] = ()  # those that were named
    time_zone: tzinfo = UTC  # in which days, weeks and months begin
    frame_index: "pd.Index[Any] | None" = None  # of the DataFrame, if the data is just one
    memo: Memo = field(default_factory=Memo)

    # Tables. Each is the caller's own copy.

    @property
    def turns(self) -> "pd.DataFrame":
        """A row for each turn: its prompt, its label, and what it did and cost."""
        from routerlib.history import frames

        return self.indexed(frames.turns_of(self, self.expected))

    @property
    def requests(self) -> "pd.DataFrame":
        """A row for each request that was paid for."""
        from routerlib.history import frames

        return frames.requests_of(self)

    @property
    def conversations(self) -> "pd.DataFrame":
        """A row for each conversation that has a turn: its name, project and agent, and where its turns stand."""
        from routerlib.history import frames

        return frames.conversations_of(self.records)

    def other_columns(self, taken: Iterable[str] = ()) -> "pd.DataFrame":
        """The columns of prompt tables that routing does not read, indexed as `turns`. A `taken` name is marked."""
        from routerlib.history import frames

        return self.indexed(frames.other_columns(self.records, taken))

    def bill(self, by: str | Sequence[str] = "model", time_zone: dates.TimeZone | None = None) -> "pd.DataFrame":
        """What all requests cost, each at the list prices of its day.

        `by` is "model", "thinking", "month", "week", "day", "source", "project", "session" or "kind", or a list of
        these. A source is one of the paths that were given. Days begin at midnight in `time_zone`, which is the
        history's own unless it is given.
        """
        from routerlib.history import frames

        keys = _as_list(by)
        if not keys or not all(isinstance(key, str) and key in GROUPS for key in keys):
            raise InputError(f"by: {quote(by)} is not among {', '.join(GROUPS)}")
        return frames.bill_of(self, list(dict.fromkeys(keys)), dates.zone_of(time_zone or self.time_zone))

    # New histories from this one.

    def between(
        self, since: dates.Date = None, until: dates.Date = None, time_zone: dates.TimeZone | None = None
    ) -> "History":
        """The turns and requests from the start of `since` to the end of `until`. Either may be left open.

        Each is a day such as "2026-03-31", a month such as "2026-03", or an exact moment.
        """
        zone = dates.zone_of(time_zone or self.time_zone)
        if since is None and until is None:
            return replace(self, time_zone=zone)
        start, end = dates.bounds(since, until, zone)
        return replace(self, records=dates.between(self.records, start, end, zone), time_zone=zone, memo=Memo())

    def with_requests(self, frame: "pd.DataFrame") -> "History":
        """The same turns with a changed copy of `requests`, to see what other work would have cost."""
        from routerlib.history import what_if

        return replace(self, records=what_if.with_requests(self, frame), memo=Memo())

    def with_labels(self, labels: Mapping[str, Label]) -> "History":
        return replace(self, labels=labels)

    def with_prices(self, models: object) -> "History":
        return replace(self, prices=own_models(_as_list(models)), memo=Memo())

    # What was read.

    @property
    def is_sample(self) -> bool:
        """Whether this is routerlib's own sample data."""
        return self.records.is_sample

    @property
    def paths(self) -> list[Path]:
        """The files and folders that were given."""
        return list(self.records.paths)

    @property
    def files(self) -> list[Path]:
        """The files that were read."""
        return list(self.records.files)

    @property
    def left_out(self) -> Omissions:
        """The files, folders, lines and columns that were not read."""
        return self.records.omissions

    @cached_property
    def period(self) -> tuple[datetime, datetime] | None:
        """The times of the first and the last turn or request, in UTC; None if the data has no times."""
        return dates.period_of(self.records)

    # Turns by position. Each conversation's turns stand together.

    def turn(self, position: int) -> Turn:
        """One turn, with its `facts`, the `source` file and `line` that it came from, and its `session` number."""
        return self.records.turns[position]

    @property
    def prompts(self) -> Sequence[str]:
        return self.records.prompts

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all the prompts."""
        return digest(*self.prompts)

    @property
    def label_keys(self) -> Sequence[tuple[str, ...]]:
        """The keys that label files and baselines may know each turn by. New entries take the first."""
        return self.records.keys

    @cached_property
    def expected(self) -> Expected:
        """Each turn's label."""
        return expected_of(self.records, self.labels)

    def by_conversation(self, values: Array) -> Array:
        """Sum values that have a row for each turn."""
        return self.records.by_conversation(values)

    @cached_property
    def index(self) -> "pd.Index[Any]":
        """Each turn's label in `turns`. That is its position, unless the data is one DataFrame, whose index is kept."""
        import pandas as pd

        if self.frame_index is None:
            return pd.RangeIndex(self.turn_count)
        return self.frame_index[self._frame_rows]

    @cached_property
    def _frame_rows(self) -> Array:
        return np.array([turn.line - 1 for turn in self.records.turns], np.intp)

    def indexed(self, table: "pd.DataFrame") -> "pd.DataFrame":
        """A table with a row for each turn by position, in the order and with the index of `turns`."""
        if self.frame_index is None:
            return table
        # pandas cannot group by a name that is both a column and a level of the index.
        names = [None if name in table.columns else name for name in self.index.names]
        return table.set_axis(self.index.set_names(names)).iloc[np.argsort(self._frame_rows)]

    # Models.

    @cached_property
    def families(self) -> list[str]:
        """The family of models that each conversation mostly paid for."""
        return conversation_families(self)

    @cached_property
    def models_in_pi(self) -> dict[str, Model]:
        """For each family that ran in Pi, its main model there. What is advised for Pi stays at that provider."""
        return main_models_in_pi(self)

    @cached_property
    def ladders(self) -> dict[str, list[Model]]:
        """A fast, a balanced and an advanced model for each family in the logs, the dearest family first."""
        return family_ladders(self)

    @property
    def ladder(self) -> list[Model] | None:
        """The ladder of the dearest family."""
        return next(iter(self.ladders.values()), None)

    def unused_prices(self, names: Iterable[str] = ()) -> list[str]:
        """The user's own prices that match no model of the logs, of their ladders or among `names`."""
        in_ladders = [model for ladder in self.ladders.values() for model in ladder]
        named = as_models(name for name in names if "/" in name.strip("/"))
        return [model.identity for model in unmatched(self.prices, [*self.models, *in_ladders, *named])]

    def remembered(self, key: object, work: Callable[[], T]) -> T:
        """The result of slow work that no label changes. The latest few are kept."""
        return self.memo.get(key, work)

    def whose(self) -> str:
        from routerlib.history import words

        return words.whose(self)

    def blocks(self, *drawn: Plot) -> list[Block]:
        from routerlib.history import notes, words

        bill = [words.bill(self)] if self.has_usage else []
        return [*bill, *drawn, *map(Note, notes.on_history(self))]

    def picture(self) -> Plot:
        from routerlib.history import pictures

        return pictures.bill(self) if self.has_usage else pictures.labels(self)


def _as_list(given: Any) -> list[Any]:
    """An argument that may be nothing, one thing or several."""
    if given is None:
        return []
    is_several = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)
    return list(given) if is_several else [given]


def _label_files(labels: object) -> list[Path]:
    files = []
    for each in _as_list(labels):
        if not isinstance(each, str | os.PathLike):
            raise InputError(f"labels must be the paths of label files, not {quote(each)}")
        files.append(located(each))
        if not files[-1].is_file():
            raise InputError(f"{files[-1]}: no such file")
    return files


def load(
    *data: "PathLike | pd.DataFrame",
    labels: PathLike | Iterable[PathLike] | None = None,
    models: PathLike | Iterable[PathLike | ModelLike] | None = None,
    agent_logs: bool = False,
    since: dates.Date = None,
    until: dates.Date = None,
    time_zone: dates.TimeZone | None = None,
    uploads: Mapping[str, bytes] | None = None,
    progress: sources.Progress | None = None,
) -> History:
    """Read any mix of prompt tables and agent logs, as files, folders or DataFrames; with none, our sample prompts.

    `labels` are label files in place of the default one, and `models` files of prices over the bundled ones; the
    later of several wins. `agent_logs` adds the logs of Pi, Codex CLI and Claude Code on this machine. `since` and
    `until` keep only those days, both included, which begin at midnight in `time_zone` (UTC by default). `uploads`
    are files held in memory, by name, and `progress` is told the share read so far.
    """
    zone = dates.zone_of(time_zone or UTC)
    dates.bounds(since, until, zone)  # a bad date is refused before the slow work
    label_files = _label_files(labels)
    stored = pooled_labels(label_files)
    prices = own_models(_as_list(models))

    items = [item for each in data for item in (each if isinstance(each, list | tuple | Iterator) else [each])]
    paths = [located(item) for item in items if isinstance(item, str | os.PathLike)]
    frames = [item for item in items if not isinstance(item, str | os.PathLike)]
    if agent_logs:
        paths += agents.agent_logs(project())
    if not (data or paths or uploads):
        paths = [sample()]

    records = sources.read(paths, frames, uploads or {}, progress)
    is_one_frame = len(frames) == 1 and not paths and not uploads
    history = History(records, prices, stored, tuple(label_files), zone, frames[0].index if is_one_frame else None)
    return history.between(since, until)
