"""Tables of figures, in which each column is always headed and written in the same way."""

from typing import Any

import pandas as pd

from routerlib.plumbing.amounts import money, percent
from routerlib.plumbing.blocks import Column, Table

Row = dict[str, Any]
_COLUMNS = {
    "cost": Column("cost", money),
    "recorded_cost": Column("recorded cost", money),
    "delegated_cost": Column("cost with delegation", money),
    "input": Column("input", money),
    "cache_read": Column("cache reads", money),
    "cache_write": Column("cache writes", money),
    "output": Column("output", money),
    "switching": Column("of which switching", money),
    "share": Column("share", percent),
    "solved": Column("solved", percent),
    "in_range": Column("in range", percent),
    "false_escalation": Column("false escalations", percent),
    "missed_escalation": Column("missed escalations", percent),
    "thinking_in_range": Column("level in range", percent),
    "on_fast": Column("turns on fast", percent),
    "heavy_on_fast": Column("heavy turns on fast", percent),
}


def figure_table(title: str, rows: list[Row], most: int = 12) -> Table:
    """A table of figures. It counts unpriced requests only if there are some."""
    if not any(row.get("unpriced_requests") for row in rows):
        rows = [row | {"unpriced_requests": None} for row in rows]
    return Table(title, rows, most, _COLUMNS)


def rows_of(frame: pd.DataFrame) -> list[Row]:
    return [dict(zip(frame.columns, values, strict=True)) for values in frame.to_numpy(object).tolist()]
