"""One row for each logged conversation: how it began, and what it cost."""

import numpy as np
import pandas as pd

from routerlib.catalogue.names import canonical, unwrapped
from routerlib.history.frames import named
from routerlib.history.history import History
from routerlib.history.records import Live
from routerlib.history.signs import routed_to
from routerlib.router.models import LEVELS, Model

ROUTER = "the router"  # what a routed conversation began on


def short_name(model: Model) -> str:
    """One name for a model at any provider. A local model may be named by its path, whose folders are left out."""
    file = unwrapped(model.id).replace("\\", "/").rpartition("/")[2]
    return canonical(file)


def _beginnings(history: History) -> pd.DataFrame:
    """The model and level that the user started each conversation on, and any arm that it was drawn into."""
    requests = history.records.requests
    models = named([short_name(model) for model in history.models], np.append(requests["model"], -1)[history.chosen])
    levels = named(LEVELS, np.append(requests["level"], -1)[history.chosen])
    rows = []
    for first, model, level in zip(history.records.starts[:-1], models, levels, strict=True):
        turn = history.turn(first)
        live = turn.live or Live()
        began_on = f"{model} at {level}" if level else model
        if routed_to(turn) and not live.experiment:  # it gives the easy work to the cheap model
            began_on = ROUTER
        rows.append((model, level, began_on, live.experiment, live.arm, live.arms))
    return pd.DataFrame(rows, columns=["model", "level", "began_on", "experiment", "arm", "arms"], dtype=object)


def _sessions(history: History) -> pd.DataFrame:
    records = history.records
    requests = records.requests
    cost = history.comparable_cost
    table = pd.DataFrame(records.sessions)
    used = {"cost": np.nan_to_num(cost), "requests": requests["count"], "unpriced": requests["count"] * np.isnan(cost)}
    for name, amounts in used.items():
        table[name] = np.bincount(requests["session"], amounts, len(table))
    table["turns"] = np.bincount(records.session, minlength=len(table))
    is_logged = [session.is_logged for session in records.sessions]
    return table.join(_beginnings(history))[is_logged].query("turns > 0")


def sessions_of(history: History) -> pd.DataFrame:
    """The logged sessions in which someone typed, by their number in the history, with the fields of `Session`."""
    return history.remembered("sessions", lambda: _sessions(history))


def whole(sessions: pd.DataFrame, line: str = "trunk") -> pd.DataFrame:
    """The conversations that the history holds from beginning to end, the earliest first.

    The sessions of one `line` are added to the first of them. A "trunk" holds forks, and a "root" also what followed
    `/clear`. A line that the dates cut counts not at all, as a part of it would pass for a cheap conversation.
    """
    amounts = sessions.select_dtypes(["number", "bool"]).drop(columns="began")
    firsts = sessions[sessions["name"] == sessions[line]]
    table = firsts.drop(columns=amounts.columns).join(amounts.groupby(sessions[line]).sum(), on="name")
    return table[table["is_cut"] == 0].sort_values("began", na_position="first", kind="stable")
