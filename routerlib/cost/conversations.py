"""One row for each logged session: how it began, and what it cost and took."""

import numpy as np
import pandas as pd

from routerlib.catalogue.names import canonical, unwrapped
from routerlib.history.dates import known_times
from routerlib.history.frames import named
from routerlib.history.history import History
from routerlib.history.records import MAIN, Live
from routerlib.plumbing.arrays import Array
from routerlib.router.models import LEVELS, Model


def _summed(history: History, sessions: Array, values: Array) -> Array:
    return np.bincount(sessions, values, minlength=len(history.records.sessions))


def short_name(model: Model) -> str:
    """One name for a model at any provider. A local model may be named by its path, whose folders are left out."""
    file = unwrapped(model.id).replace("\\", "/").rpartition("/")[2]
    return canonical(file)


def _beginnings(history: History) -> pd.DataFrame:
    """The model and level of each session's first request of its own."""
    requests = history.records.requests
    own = np.flatnonzero(requests["kind"] == MAIN)
    sessions, firsts = np.unique(requests["session"][own], return_index=True)
    first = requests[own[firsts]]
    models = named([short_name(model) for model in history.models], first["model"])
    levels = named(LEVELS, first["level"])
    began_on = [f"{model} at {level}" if level else model for model, level in zip(models, levels, strict=True)]
    return pd.DataFrame({"model": models, "level": levels, "began_on": began_on}, index=sessions, dtype=object)


def _draws(history: History) -> pd.DataFrame:
    """The experiment and arm that each conversation was drawn into when it began."""
    lives = [history.turn(first).live or Live() for first in history.records.starts[:-1]]
    rows = [(live.experiment, live.arm, live.arms) for live in lives]
    return pd.DataFrame(rows, columns=["experiment", "arm", "arms"], dtype=object)


def _starts(history: History) -> Array:
    """When each conversation's first prompt was sent, in seconds since 1970; NaN if the data does not say."""
    return known_times(np.array([history.turn(first).time for first in history.records.starts[:-1]], float))


def _table(history: History) -> pd.DataFrame:
    records = history.records
    requests = records.requests
    cost = history.comparable_cost
    table = pd.DataFrame(
        {
            "session": [session.name for session in records.sessions],
            "project": [session.project for session in records.sessions],
            "agent": [session.agent for session in records.sessions],
            "is_logged": np.array([session.is_logged for session in records.sessions], bool),
            "cost": _summed(history, requests["session"], np.nan_to_num(cost)),
            "turns": _summed(history, records.session, np.ones(history.turn_count)),
            "requests": _summed(history, requests["session"], requests["count"]),
            "unpriced_requests": _summed(history, requests["session"], requests["count"] * np.isnan(cost)),
        }
    )
    table["began"] = pd.Series(_starts(history))
    table = table.join(_beginnings(history)).join(_draws(history))
    return table[table["is_logged"]]


def sessions_of(history: History) -> pd.DataFrame:
    """The sessions of the logs, by their number in the history. Those of a prompt table have no usage, so no row.

    A session with at least one turn is a conversation. The others were run by a script.
    """
    return history.remembered("sessions", lambda: _table(history))
