"""What the classifier reads in each turn of a history. No threshold changes it."""

from typing import Any

import numpy as np

from routerlib.history.history import History
from routerlib.router.models import LEVELS
from routerlib.router.selection import Situation
from routerlib.router.settings import Settings
from routerlib.tuning.plain.decisions import readings, situations

Scores = np.recarray[Any, Any]
"""A row for each turn, with these fields of its `Reading`. It is read-only."""
_FIELDS = [
    ("category", object),
    ("score", np.int8),  # from 0 to 100
    ("level", np.int8),  # the thinking level that it asks for, as an index of LEVELS
    ("lowest", np.int8),  # the lowest profile that the turn may get, as an index of PROFILES
    ("highest", np.int8),  # and the highest
]


def _read(turns: list[Situation]) -> list[tuple[str, int, int, int, int]]:
    return [
        (reading.category, reading.score, LEVELS.index(reading.thinking), reading.lowest, reading.highest)
        for reading in readings(turns)
    ]


def _scores(history: History, settings: Settings) -> Scores:
    turns = list(situations(history, history.records.turns, settings))
    scores = np.fromiter(history.records.each(_read, turns, "scoring"), _FIELDS).view(np.recarray)
    scores.flags.writeable = False
    return scores


def scores_of(history: History, settings: Settings) -> Scores:
    key = "scores", settings.classifier, settings.weights, settings.terms, settings.default_thinking
    return history.remembered(key, lambda: _scores(history, settings))
