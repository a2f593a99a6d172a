"""What is measured of each session: what it cost, how long it took, and how often it went badly."""

import numpy as np
import pandas as pd

from routerlib.cost.conversations import sessions_of
from routerlib.history.history import History
from routerlib.history.signs import troubles
from routerlib.plumbing.arrays import Array

_LONGEST_STEP = 600  # seconds; a longer gap within a turn is the agent waiting for its user


def _minutes_at_work(history: History) -> Array:
    """For each turn, the time from its prompt to the last request made for it."""
    records = history.records
    has_turn = records.requests["turn"] >= 0
    turn = np.append(np.arange(history.turn_count), records.requests["turn"][has_turn])
    time = np.append([each.time for each in records.turns], records.requests["time"][has_turn])
    in_order = np.lexsort((time, turn))
    turn, time = turn[in_order], time[in_order]
    steps = np.minimum(np.nan_to_num(np.diff(time)), _LONGEST_STEP)
    is_within_turn = np.diff(turn) == 0
    return np.bincount(turn[1:], steps * is_within_turn, history.turn_count) / 60


def measured(history: History) -> pd.DataFrame:
    """`sessions_of`, with the `minutes` at work and the number of turns that showed each of SIGNS."""
    of_turns = troubles(history).assign(minutes=_minutes_at_work(history))
    return sessions_of(history).join(of_turns.groupby(history.records.session).sum())
