"""Which turns are heavy: those whose work should not be left to the fast model."""

from typing import Any

import numpy as np

from routerlib.history.readers.rows import work_column, work_count
from routerlib.history.records import MAIN, Records
from routerlib.plumbing.arrays import Array

HEAVY_REQUESTS = 10
HEAVY_LINES = 20


def is_heavy(requests: Any, edit_lines: Any) -> Any:
    """Whether a turn made many requests of its own or edited many lines. Takes numbers, or arrays of them."""
    return (requests > HEAVY_REQUESTS) | (edit_lines > HEAVY_LINES)


def _in_tables(records: Records, name: str) -> Array:
    """What each turn's table gives in the column of this name, however it is spelt there; otherwise NaN."""
    cells = [turn.other or {} for turn in records.turns]
    counts = np.full(len(cells), np.nan)
    for spelling in sorted(set().union(*cells)):
        if work_column(spelling) == name:
            counts = np.fmax(counts, [work_count(row.get(spelling)) for row in cells])
    return counts


def work_by_turn(records: Records) -> tuple[Array, Array]:
    """How many requests of its own each turn made, and how many lines it edited; NaN where a table does not say."""
    is_own = records.requests["kind"] == MAIN
    is_logged = np.array([session.is_logged for session in records.sessions], bool)[records.session]
    requests = records.by_turn(records.requests["count"], is_own)
    lines = records.by_turn(records.requests["edit_lines"], is_own)
    if is_logged.all():
        return requests, lines
    return (
        np.where(is_logged, requests, _in_tables(records, "requests")),
        np.where(is_logged, lines, _in_tables(records, "edit_lines")),
    )


def heavy_of(records: Records) -> Array:
    """1 for a heavy turn, 0 for a light one, and -1 for a row of a table that says too little to tell."""
    requests, lines = work_by_turn(records)
    heavy = np.where(np.isnan(requests + lines), -1, 0).astype(np.int8)
    heavy[is_heavy(requests, lines)] = 1
    return heavy
