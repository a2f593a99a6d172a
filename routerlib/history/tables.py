"""The bill, as a table for each grouping."""

import numpy as np
import pandas as pd

from routerlib.catalogue.names import model_name
from routerlib.history.history import History
from routerlib.plumbing.blocks import Table
from routerlib.plumbing.tables import figure_table, rows_of

_MOST_GROUPS = 36  # a bill sums the rest into one row
_BILLS = {
    "model": "The bill by model",
    "thinking": "The bill by thinking level",
    "month": "The bill by month",
    "project": "The bill by project",
    "kind": "The bill by kind of request",
    "session": "The dearest conversations",
}


def shown_bill(history: History, by: str, names: bool) -> pd.DataFrame:
    """The bill in one grouping, with each row's share. What the user named is numbered, unless `names` is true."""
    noun = "conversation" if by == "session" else by
    frame = history.bill(by)[["cost", "requests", "unpriced_requests", "recorded_cost"]]
    frame.insert(1, "share", frame["cost"] / (frame["cost"].sum() or np.nan))
    if by in ("source", "project", "session") and not names:
        frame = frame.set_axis([f"{noun} {rank}" for rank in range(1, len(frame) + 1)])
    elif by == "model":
        frame = frame.rename(index=model_name)
    return frame.rename_axis(noun)


def _bill(history: History, by: str, names: bool) -> Table:
    frame = shown_bill(history, by, names)
    rest = frame.iloc[_MOST_GROUPS:]
    if by != "month" and len(rest) > 1:
        others = rest.sum(min_count=1).to_frame(f"{len(rest):,} others").T
        frame = pd.concat([frame.iloc[:_MOST_GROUPS], others]).rename_axis(frame.index.names)
    return figure_table(_BILLS[by], rows_of(frame.reset_index()), 12 if by == "month" else 8)


def spending(history: History, names: bool) -> list[Table]:
    """The bill in each grouping."""
    return [_bill(history, by, names) for by in _BILLS] if history.has_usage else []
