"""The signs that a logged turn went badly."""

import numpy as np
import pandas as pd

from routerlib.history.complaints import is_complaint
from routerlib.history.history import History
from routerlib.history.records import Live, Turn
from routerlib.plumbing.arrays import Array

TROUBLE_MEANS = "an interruption, an escalation, a manual switch or a complaint"

TROUBLES = ("interrupted", "escalated", "manual_switch", "complaint")
SIGNS = (*TROUBLES, "trouble")  # `trouble` is any of the four


def routed_to(turn: Turn) -> str | None:
    """The profile that our router really ran a turn on, if it did."""
    return turn.live.profile if turn.live and not turn.live.shadow else None


def of_next_turn(history: History, values: Array) -> Array:
    """For each turn, the value of the turn that follows it in its conversation; zero for a last turn."""
    return np.roll(values * ~history.records.opens, -1)


def _troubles(history: History) -> pd.DataFrame:
    records = history.records
    lives = [turn.live or Live() for turn in records.turns]
    overruled = np.array([live.overruled for live in lives], bool)
    is_unrouted = np.array([routed_to(turn) is None for turn in records.turns], bool)
    complaints = records.each(lambda prompts: map(is_complaint, prompts), records.prompts, "looking for complaints")
    table = pd.DataFrame(
        {
            "interrupted": [turn.interrupted for turn in records.turns],
            "escalated": [live.escalated for live in lives],
            "manual_switch": overruled | of_next_turn(history, history.switched & is_unrouted),
            "complaint": of_next_turn(history, np.fromiter(complaints, bool)),
        }
    )
    table["trouble"] = table.any(axis=1)
    return table.astype(float)


def troubles(history: History) -> pd.DataFrame:
    """A row for each turn and a column for each of SIGNS: 1 if the turn showed it, and otherwise 0."""
    return history.remembered("troubles", lambda: _troubles(history))
