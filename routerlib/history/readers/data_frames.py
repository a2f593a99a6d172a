"""A DataFrame as a prompt table."""

from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from routerlib.errors import MAX_NESTING, InputError, plain, quote
from routerlib.history.readers.exports import restored
from routerlib.history.readers.log import Log
from routerlib.history.readers.rows import OBJECTS, column
from routerlib.history.readers.tables import add_rows, refuse_repeats


def _name(levels: object) -> str:
    """A column's name. Levels are joined, as in `repo.files`, unless only one of them is a known name."""
    if not isinstance(levels, tuple):
        return str(levels)
    parts = [str(level) for level in levels if not pd.isna(level)]
    parts = [part for part in parts if part.strip() and not part.startswith("Unnamed:")]
    joined = ".".join(parts)
    known = [part for part in parts if column(part)]
    is_nested = bool(parts) and parts[0].lower() in OBJECTS
    return known[0] if len(known) == 1 and not is_nested else joined


def _cell(value: Any, depth: int = 0) -> Any:
    """A cell as JSON would hold it. Parquet turns lists into arrays, and gives every object the keys of all."""
    if isinstance(value, str) or depth > MAX_NESTING:
        return value
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_cell(item, depth + 1) for item in value]
    if isinstance(value, dict):
        # In a model's `thinkingLevelMap`, null is a value: it marks a level that the model lacks.
        cells = {key: item if key == "thinkingLevelMap" else _cell(item, depth + 1) for key, item in value.items()}
        return {key: item for key, item in cells.items() if item is not None}
    if pd.isna(value) is True:
        return None
    return float(value) if isinstance(value, Decimal) else plain(value)


def read_frame(frame: object, source: str) -> Log:
    """Each turn's `line` is its row's position, from 1. Empty rows are left out.

    A level of the index that has a known name, such as `session`, counts as a column.
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"data must be paths or DataFrames of pandas, not {type(frame).__name__}")
    names = list(map(_name, frame.columns))
    fields = list(map(column, names))
    refuse_repeats(fields, source)
    columns = {name: frame.iloc[:, place].tolist() for place, name in enumerate(names)}
    for place, name in enumerate(map(_name, frame.index.names)):
        if column(name) and column(name) not in fields:
            columns[name] = frame.index.get_level_values(place).tolist()
    if ("prompt",) not in map(column, columns):
        raise InputError(f"{source}: no column is named `prompt`; the columns are {quote(names)}")

    rows = (dict(zip(columns, map(_cell, cells), strict=True)) for cells in zip(*columns.values(), strict=True))
    filled = (
        (line, restored(row)) for line, row in enumerate(rows, 1) if any(cell is not None for cell in row.values())
    )
    log = Log(source)
    add_rows(filled, log, place=lambda line: f"row {quote(frame.index.tolist()[line - 1])}")
    log.close()
    return log
