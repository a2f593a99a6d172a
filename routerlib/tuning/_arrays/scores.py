"""What the classifier reads in each turn of a history. No threshold changes it."""

from typing import NamedTuple

import numpy as np

from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.router.models import LEVELS
from routerlib.router.selection import Situation
from routerlib.router.settings import Settings
from routerlib.tuning.plain.decisions import readings, situations


class Scores(NamedTuple):
    """The fields of each turn's `Reading`, as read-only arrays with a row for each turn."""

    category: Array
    score: Array  # a whole number from 0 to 100
    level: Array  # the thinking level that it asks for, as an index of LEVELS
    lowest: Array  # the lowest profile that the turn may get, as an index of PROFILES
    highest: Array  # and the highest


def _read(turns: list[Situation]) -> list[tuple[str, int, int, int, int]]:
    return [
        (reading.category, reading.score, LEVELS.index(reading.thinking), reading.lowest, reading.highest)
        for reading in readings(turns)
    ]


def _scores(history: History, settings: Settings) -> Scores:
    turns = list(situations(history, history.records.turns, settings))
    fields = [(name, object if name == "category" else np.int8) for name in Scores._fields]
    table = np.fromiter(history.records.each(_read, turns, "scoring"), fields)
    scores = Scores(*(table[name].copy() for name in Scores._fields))
    for column in scores:
        column.flags.writeable = False
    return scores


def scores_of(history: History, settings: Settings) -> Scores:
    key = "scores", settings.classifier, settings.weights, settings.terms, settings.default_thinking
    return history.remembered(key, lambda: _scores(history, settings))
