"""What each source spent, and what it runs today. A source is one of the paths given, such as one person's logs."""

import numpy as np
import pandas as pd

from routerlib.catalogue.names import model_name
from routerlib.history.frames import names_of
from routerlib.history.history import History
from routerlib.history.records import MAIN, runs_of
from routerlib.history.tables import shown_bill
from routerlib.history.today import recent
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.as_json import Json
from routerlib.plumbing.blocks import Block
from routerlib.plumbing.tables import figure_table, rows_of
from routerlib.router.models import LEVELS


def _today(history: History, rows: Array) -> Json:
    """The model and level on which the recent conversations of these requests spent most."""
    is_own = history.records.requests["kind"][rows] == MAIN
    rows = rows[is_own] if is_own.any() else rows  # a source may hold only scripted work
    requests, cost = history.records.requests.take(rows), np.nan_to_num(history.cost[rows])
    _, examples, run = np.unique(runs_of(requests), return_index=True, return_inverse=True)
    is_recent = np.isin(requests["session"], recent(history.records, requests["session"], run, cost))
    spent = np.bincount(run[is_recent], cost[is_recent] if cost[is_recent].any() else None)
    main = requests[examples[spent.argmax()]]
    return {"model": model_name(history.models[main["model"]].identity), "thinking": (*LEVELS, None)[main["level"]]}


def sources(history: History, names: bool) -> list[Json]:
    """A row for each source that has requests, the dearest first. They are numbered unless `names` is true."""
    rows = pd.Series(history.cost).groupby(names_of(history, "source")).indices
    spent = rows_of(shown_bill(history, "source", names).drop(columns="recorded_cost").reset_index())
    todays = [_today(history, np.asarray(rows[source])) for source in history.bill("source").index]
    return [row | today for row, today in zip(spent, todays, strict=True)]


def blocks(history: History, names: bool) -> list[Block]:
    """The table of sources, if there are several."""
    if len({session.source for session in history.records.sessions}) < 2:
        return []
    rows = sources(history, names)
    return [figure_table("What each source spent, and the model that it runs today", rows, 30)] if len(rows) > 1 else []
