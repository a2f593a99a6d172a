"""Reading a team's own runs from tables and Harbor's job folders: what `routerlib.load_runs` returns."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from routerlib.choosing.runs.harbor import is_trial
from routerlib.choosing.runs.rows import COLUMNS, Attempt, attempts_in, column
from routerlib.errors import MAX_TABLE_ROWS, InputError, quote
from routerlib.history.readers.files import opened
from routerlib.history.readers.log import Log
from routerlib.history.readers.rows import column as prompt_column
from routerlib.history.readers.sources import find
from routerlib.history.readers.tables import NotATable, table_rows
from routerlib.history.records import Omissions
from routerlib.plumbing.display import counted, were
from routerlib.plumbing.files import located, read_json

GivenRuns = str | os.PathLike[str] | pd.DataFrame | Sequence["GivenRuns"] | None
MAX_SETTINGS = 100  # each is compared with every other
_EXPECTED = (
    "Runs are a table with the columns task, model, thinking, solved and cost, a prompt table with outcomes, "
    "or a job folder of Harbor"
)


def _attempts(rows: Iterable[tuple[object, object]], place: str) -> list[Attempt]:
    """`place` goes before the number of a bad row."""
    attempts: list[Attempt] = []
    for number, row in rows:
        try:
            attempts += attempts_in(row)
            if len(attempts) > MAX_TABLE_ROWS:
                raise InputError(f"a table is limited to {MAX_TABLE_ROWS:,} runs")
        except InputError as error:
            raise InputError(f"{place}{number}: {error}") from None
    return attempts


def _in_rows(rows: Iterable[tuple[object, object]], source: str, unit: str) -> list[Attempt]:
    """A table with no result at all most likely has other names for its columns."""
    attempts = _attempts(rows, f"{source}, {unit} ")
    if not any(attempts):
        raise NotATable(f"{source}: no row has a value for `solved` or `cost`")
    return attempts


def _in_table(source: str, content: bytes | None = None) -> list[Attempt]:
    """The attempts in a file or an upload, which is tried as a table of runs and then as one of prompts."""
    faults = []
    for kind in (("task", column), ("prompt", prompt_column)):
        try:
            with opened(source, content) as stream:
                return _in_rows(table_rows(stream, Log(source), *kind), source, "line")
        except NotATable as error:
            faults.append(error)
    raise NotATable(f"{faults[0]}. {_EXPECTED}")


def _at_path(given: Path) -> list[Attempt]:
    """Harbor's trials, or else tables. A table in a folder of trials would often repeat them."""
    files = sorted((file.path for file in find([given], Omissions())), key=lambda path: path.parent)
    trials: dict[Path, object] = {}
    for path in files:
        is_agents_work = any(parent in trials for parent in path.parents)
        if path.name == "result.json" and not is_agents_work and is_trial(result := read_json(path)):
            trials[path.parent] = result
    if trials:
        return _attempts(trials.items(), "")
    if not files:
        raise InputError(f"no runs in {given}. {_EXPECTED}")
    return [attempt for path in files for attempt in _in_table(str(path))]


def _read(given: object, notes: list[str]) -> list[Attempt]:
    """The notes of runs that were loaded before are added to `notes`."""
    match given:
        case None:
            return []
        case list() | tuple():
            return [attempt for each in given for attempt in _read(each, notes)]
        case str() | os.PathLike():
            return _at_path(located(given))
        case pd.DataFrame():
            notes += given.attrs.get("notes", ())
            filled = given.dropna(how="all").reset_index(allow_duplicates=True).rename(columns=str)
            rows = filled.astype(object).where(filled.notna(), None).to_dict("records")
            return _in_rows(enumerate(rows, 1), "runs", "row") if rows else []
    raise InputError(f"runs: expected paths or DataFrames of pandas, not {quote(given)}")


def load_runs(*paths: GivenRuns, uploads: Mapping[str, bytes] | None = None) -> pd.DataFrame:
    """Read a team's own runs: a row for each attempt, with `task`, `model`, `thinking`, `solved` and `cost`.

    Each path is a table with those columns, a prompt table with `outcomes`, or a folder of Harbor's jobs. `uploads`
    are files held in memory, by name. An unknown cost is NaN, and `attrs["notes"]` says what was left out.
    """
    notes: list[str] = []
    attempts = _read(paths, notes)
    for name, content in (uploads or {}).items():
        attempts += _in_table(name, content)
    kept = pd.DataFrame(filter(None, attempts), columns=[*COLUMNS, "version"], dtype=object)

    if len(kept.drop_duplicates(["model", "thinking"])) > MAX_SETTINGS:
        raise InputError(f"runs are limited to {MAX_SETTINGS} pairs of a model and a level")
    if left_out := attempts.count({}):
        notes.append(f"{were(left_out, 'run')} left out for having no result, as when a sandbox or a provider fails.")
    if changed := (kept.groupby("task")["version"].nunique() > 1).sum():
        notes.append(f"Harbor's checksum differs within {counted(changed, 'task')}. Tasks are matched by name.")
    runs = kept[COLUMNS].astype({"solved": float, "cost": float})
    runs.attrs["notes"] = notes
    return runs
