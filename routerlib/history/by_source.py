"""What each source spent, and what it runs today. A source is one of the paths given, such as one person's logs."""

import numpy as np
import pandas as pd

from routerlib.catalogue.names import model_name
from routerlib.history.frames import names_of
from routerlib.history.history import History
from routerlib.history.records import MAIN
from routerlib.history.tables import shown_bill
from routerlib.history.today import recent
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.as_json import Json
from routerlib.plumbing.blocks import Block
from routerlib.plumbing.tables import figure_table, rows_of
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
    rows = pd.RangeIndex(len(history.cost)).groupby(names_of(history, "source"))
    spent = rows_of(shown_bill(history, "source", names).drop(columns="recorded_cost").reset_index())
    todays = [_today(history, rows[source].to_numpy()) for source in history.bill("source").index]
    return [row | today for row, today in zip(spent, todays, strict=True)]


def blocks(history: History, names: bool) -> list[Block]:
    """The table of sources, if there are several."""
    rows = sources(history, names)
    return [figure_table("What each source spent, and the model that it runs today", rows, 30)] if len(rows) > 1 else []
