"""What each source spent, and what it runs today. A source is one of the paths given, such as one person's logs."""

import numpy as np
import pandas as pd

from routerlib.catalogue.names import model_name
from routerlib.history.frames import names_of
from routerlib.history.history import History
from routerlib.history.records import MAIN
from routerlib.history.today import recent
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.as_json import Json
from routerlib.plumbing.blocks import Block
from routerlib.plumbing.tables import figure_table
from routerlib.router.models import LEVELS

_LEVELS = (None, *LEVELS)


def _today(history: History, rows: Array) -> Json:
    """The model and level on which the recent conversations of these requests spent most."""
    requests = history.records.requests.take(rows)
    is_own = requests["kind"] == MAIN
    counts = is_own if is_own.any() else ~is_own  # a source may hold only scripted work
    session, cost = requests["session"][counts], np.nan_to_num(history.cost[rows][counts])
    runs, run = np.unique((requests["model"] * len(_LEVELS) + requests["level"] + 1)[counts], return_inverse=True)
    is_recent = np.isin(session, recent(history.records, session, run, cost))
    spent = np.bincount(run[is_recent], cost[is_recent] if cost[is_recent].any() else None)
    model, level = divmod(runs[spent.argmax()], len(_LEVELS))
    return {"model": model_name(history.models[model].identity), "thinking": _LEVELS[level]}


def sources(history: History, names: bool) -> list[Json]:
    """A row for each source that has requests, the dearest first. They are numbered unless `names` is true."""
    bill = history.bill("source")
    rows = pd.Series(np.arange(len(history.cost))).groupby(names_of(history, "source")).indices
    shares = bill["cost"] / (bill["cost"].sum() or np.nan)
    return [
        {
            "source": name if names else f"source {rank}",
            "cost": bill.loc[name, "cost"],
            "share": shares[name],
            "requests": int(bill["requests"][name]),
            "unpriced_requests": int(bill["unpriced_requests"][name]),
            **_today(history, np.asarray(rows[name])),
        }
        for rank, name in enumerate(bill.index, 1)
    ]


def blocks(history: History, names: bool) -> list[Block]:
    """The table of sources, if there are several."""
    rows = sources(history, names)
    return [figure_table("What each source spent, and the model that it runs today", rows, 30)] if len(rows) > 1 else []
