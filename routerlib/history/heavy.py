"""Which turns are heavy: those whose work should not be left to the fast model."""

from typing import Any

import numpy as np

from routerlib.history.readers.rows import WORK
from routerlib.history.records import MAIN, Records
from routerlib.plumbing.arrays import Array

HEAVY_REQUESTS = 10
HEAVY_LINES = 20


def is_heavy(requests: Any, edit_lines: Any) -> Any:
    """Whether a turn made many requests of its own or edited many lines. Takes numbers, or arrays of them."""
    return (requests > HEAVY_REQUESTS) | (edit_lines > HEAVY_LINES)


def work_by_turn(records: Records) -> tuple[Array, Array]:
    """How many requests of its own each turn made, and how many lines it edited; NaN where a table does not say."""
    is_own = records.requests["kind"] == MAIN
    work = np.array([records.by_turn(records.requests[name], is_own) for name in ("count", "edit_lines")], float)
    for row, turn in enumerate(records.turns):
        if turn.identity is None:
            work[:, row] = [turn.work.get(name, np.nan) for name in WORK] if turn.work else np.nan
    return work[0], work[1]


def heavy_of(records: Records) -> Array:
    """1 for a heavy turn, 0 for a light one, and -1 for a row of a table that says too little to tell."""
    requests, lines = work_by_turn(records)
    heavy = np.where(np.isnan(requests + lines), -1, 0).astype(np.int8)
    heavy[is_heavy(requests, lines)] = 1
    return heavy
