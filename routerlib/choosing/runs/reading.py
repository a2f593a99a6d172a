"""Reading a team's own runs from tables and Harbor's job folders: what `routerlib.load_runs` returns."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, starmap
from pathlib import Path

import pandas as pd

from routerlib.choosing.runs.harbor import is_trial, trial_row
from routerlib.choosing.runs.rows import Attempt, attempts_in, column
from routerlib.errors import MAX_TABLE_ROWS, InputError
from routerlib.history.readers.files import unpacked
from routerlib.history.readers.log import Log
from routerlib.history.readers.rows import column as prompt_column
from routerlib.history.readers.sources import File, find
from routerlib.history.readers.tables import Column, NotATable, table_rows
from routerlib.history.records import Omissions
from routerlib.plumbing.display import counted, were
from routerlib.plumbing.files import located, read_json

RunSource = str | os.PathLike[str] | pd.DataFrame
GivenRuns = RunSource | Sequence[RunSource] | None
_EXPECTED = (
    "Runs are a table with the columns task, model, thinking, solved and cost, a prompt table with outcomes, "
    "or a job folder of Harbor"
)


def _attempts(rows: Iterable[tuple[object, object]], place: str) -> Iterator[Attempt]:
    """`place` goes before the number of a bad row."""
    for count, (number, row) in enumerate(rows):
        try:
            if count == MAX_TABLE_ROWS:
                raise InputError(f"a table is limited to {MAX_TABLE_ROWS:,} rows; split it into several files")
            yield from attempts_in(trial_row(row) if is_trial(row) else row)
        except InputError as error:
            raise InputError(f"{place}{number}: {error}") from None


def _in_table(source: str, content: bytes | None = None) -> list[Attempt]:
    def read(key: str, column: Column) -> list[Attempt]:
        with unpacked(Path(source).open("rb") if content is None else io.BytesIO(content), source) as stream:
            return list(_attempts(table_rows(stream, Log(source), key, column), f"{source}, line "))

    try:
        return read("task", column)
    except NotATable as error:
        try:
            return read("prompt", prompt_column)
        except NotATable:
            raise NotATable(f"{error}. {_EXPECTED}") from None


def _in_files(files: Sequence[File]) -> Iterator[Attempt]:
    """Where a folder holds trials of Harbor, only those are read, since a table beside them would often repeat them."""
    results = ((file.path, read_json(file.path)) for file in files if file.path.name == "result.json")
    trials = {path: result for path, result in results if is_trial(result)}
    yield from _attempts(trials.items(), "")
    for file in files:
        if file.named and file.path not in trials:
            yield from _in_table(str(file.path))
        elif not trials:
            with suppress(NotATable):
                yield from _in_table(str(file.path))


def _in_frame(frame: object) -> Iterator[Attempt]:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"runs must be paths or DataFrames of pandas, not {type(frame).__name__}")
    filled = frame.dropna(how="all")
    if any(filled.index.names):
        filled = filled.reset_index(allow_duplicates=True)
    cells = filled.astype(object).where(filled.notna(), None)
    return _attempts(zip(filled.index, cells.to_dict("records"), strict=True), "runs, row ")


def _as_frame(attempts: Iterable[Attempt]) -> pd.DataFrame:
    return pd.DataFrame(list(attempts), columns=Attempt._fields, dtype=object).astype({"solved": float, "cost": float})


def _notes(left_out: int, kept: pd.DataFrame) -> Iterator[str]:
    if left_out:
        yield f"{were(left_out, 'run')} left out for having no result, as when a sandbox or a provider fails."
    if changed := int((kept.groupby("task")["version"].nunique() > 1).sum()):
        yield f"Harbor's checksum differs between the runs of {counted(changed, 'task')}. Tasks are matched by name."


def load_runs(*paths: RunSource | Sequence[RunSource], uploads: Mapping[str, bytes] | None = None) -> pd.DataFrame:
    """Read a team's own runs: a row for each attempt, with `task`, `model`, `thinking`, `solved` and `cost`.

    Each path is a table with those columns, a prompt table with `outcomes`, or a folder of Harbor's jobs. `uploads`
    are files held in memory, by name. An unknown cost is NaN, and `attrs["notes"]` says what was left out.
    """
    items = [item for each in paths for item in (each if isinstance(each, list | tuple) else [each])]
    files = [located(item) for item in items if isinstance(item, str | os.PathLike)]
    frames = [item for item in items if not isinstance(item, str | os.PathLike)]
    from_files = [_in_files(find([path], Omissions())) for path in dict.fromkeys(files)]
    attempts = _as_frame(chain(*from_files, *starmap(_in_table, (uploads or {}).items()), *map(_in_frame, frames)))
    if attempts.empty:
        given = ", ".join(map(str, [*files, *(uploads or ())]))
        raise InputError(f"no runs in {given or 'what was given'}. {_EXPECTED}")

    kept = attempts.dropna(subset=["solved", "cost"], how="all")
    runs = kept.drop(columns="version").reset_index(drop=True)
    earlier = [note for frame in frames for note in frame.attrs.get("notes", ())]
    runs.attrs["notes"] = [*earlier, *_notes(len(attempts) - len(kept), kept)]
    return runs


def as_runs(runs: GivenRuns) -> pd.DataFrame:
    """Whatever `runs=` takes, as a checked table. It is empty if there are none."""
    if runs is None or (isinstance(runs, list | tuple | pd.DataFrame) and not len(runs)):
        none = _as_frame(()).drop(columns="version")
        none.attrs = getattr(runs, "attrs", {})
        return none
    return load_runs(runs)
