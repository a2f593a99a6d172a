"""The settings that are searched, with every figure for each. They are the same wherever the current ones stand."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from routerlib.errors import InputError
from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.memo import Memo
from routerlib.router.models import FAST
from routerlib.router.settings import CLASSIFIERS, KEYS, POLICIES, Settings
from routerlib.tuning._arrays import Scores, grid_over, plan_for, totals, without_swept
from routerlib.tuning.replaying.replay import Replay
from routerlib.tuning.replaying.routing import WHOLES

AXES = ("classifier", "switchPolicy", "fastThreshold", "advancedThreshold", "hysteresis")
FOLDS = 5
_COMMONEST_SCORES = 12
Point = tuple[int, ...]
"""One searched setting, as an index into the values of each of AXES."""


def values_of(settings: Settings) -> dict[str, Any]:
    """The value of each of AXES."""
    return {name: getattr(settings, KEYS[name]) for name in AXES}


def moved(point: Point, axis: int, index: Any) -> Point:
    """The point with another index, or a slice, along one axis."""
    return (*point[:axis], index, *point[axis + 1 :])


def deal(history: History) -> Array:
    """The fold of each conversation, at random. Labelled ones go first, so that each fold gets its share of them."""
    has_labels = history.by_conversation(history.expected.labelled) > 0
    shuffled = np.random.default_rng(0).permutation(len(has_labels))
    order = shuffled[np.argsort(~has_labels[shuffled], kind="stable")]
    return np.argsort(order) % FOLDS


def _thresholds(regular: Sequence[int], scores: Array) -> list[int]:
    """A regular scale, and a threshold in each gap between the commonest scores that the scale misses."""
    values, counts = np.unique(scores, return_counts=True)
    commonest = values[np.argsort(-counts, kind="stable")[:_COMMONEST_SCORES]].tolist()
    found = set(regular)
    for below, above in pairwise(sorted({0, *commonest, 100})):
        if not any(below < threshold <= above for threshold in regular):
            found.add((below + above + 1) // 2)
    return sorted(found)


def _axes(classifiers: list[str], scores: Scores) -> dict[str, list[Any]]:
    """The values to try. `scores` are those of the rules or of a user's function, which may give few distinct ones."""
    return {
        "classifier": classifiers,
        "switchPolicy": list(POLICIES),
        "fastThreshold": _thresholds([*range(5, 66, 5), 33, 37], scores.score[scores.lowest == FAST]),
        "advancedThreshold": _thresholds(range(40, 101, 5), scores.score),
        "hysteresis": [1, 4, 8, 12, 16, 20, 25, 30, 40],
    }


def _included(axes: dict[str, list[Any]], has_cache_facts: bool) -> Array:
    """Whether the search may advise each point."""
    included = np.ones([len(values) for values in axes.values()], bool)
    # Only the rules limit a turn's profiles by its category, which gives thresholds that cross a meaning.
    crossed = np.greater.outer(axes["fastThreshold"], axes["advancedThreshold"])
    for index, name in enumerate(axes["classifier"]):
        if name != "rules":
            included[index, :, crossed] = False
    included[:, POLICIES.index("cache-aware")] &= has_cache_facts
    return included


class Searched:
    """Every searched setting with its figures, on each fold of conversations. `Tuning.grid` gives them as a table.

    A *point* is one setting, as an index into each of the `axes`. The arrays have one dimension for each axis.
    """

    def __init__(self, history: History, settings: Settings, unavailable: tuple[str, ...]) -> None:
        self._history = history
        self._replays = Memo()
        classifiers = [settings.classifier] if callable(settings.classifier) else CLASSIFIERS
        plans = [plan_for(history, replace(settings, classifier=each), unavailable) for each in classifiers]
        self._is_priced = plans[0].has_price.all()
        self.has_cache_facts = plans[0].has_cache_facts  # whether the data tells the cache-aware policy anything
        self.axes = _axes([plan.settings.classifier_name for plan in plans], plans[0].scores)
        self.included = _included(self.axes, self.has_cache_facts)
        self.fold = deal(history)  # (conversations,)

        grid = grid_over(*(self.axes[name] for name in AXES[1:]))
        folds = [np.flatnonzero(self.fold == fold) for fold in range(FOLDS)]
        by_classifier = [totals(history, plan, grid, folds) for plan in plans]
        self._by_fold = {  # by figure: (FOLDS, *AXES)
            name: np.hstack([sums[name] for sums in by_classifier]).reshape(FOLDS, *self.included.shape)
            for name in by_classifier[0]
        }
        # By figure, on all of the data: a number of turns, or USD for "cost".
        self.totals = {name: values.sum(axis=0) for name, values in self._by_fold.items()}
        if history.has_usage:
            self.totals["cost"] += np.nansum(history.comparable_cost[history.records.requests["turn"] < 0])

        wholes = {"labelled": history.expected.labelled, "heavy": history.heavy == 1}
        self._by_fold |= {name: np.bincount(self.fold[history.records.session], wholes[name], FOLDS) for name in wholes}
        self.labelled, self.heavy = (int(turns.sum()) for turns in wholes.values())

    def total(self, name: str, folds: Array) -> Array:
        """One figure at every point, or the "labelled" or "heavy" turns, summed over the folds that are marked."""
        total: Array = self._by_fold[name][folds].sum(axis=0)
        return total

    def nearest(self, settings: Settings) -> Point:
        """The point that is nearest to these settings."""
        point = [self.axes["classifier"].index(settings.classifier_name), POLICIES.index(settings.switch_policy)]
        for name in AXES[2:]:
            distances = np.abs(np.array(self.axes[name]) - getattr(settings, KEYS[name]))
            point.append(int(distances.argmin()))
        return tuple(point)

    def replay_at(self, point: Point, now: Replay) -> Replay:
        """The replay of a point. A value of `now` stays, even off the grid, if the point is the nearest to it."""
        steps = zip(AXES, point, self.nearest(now.settings), strict=True)
        changes = {KEYS[name]: self.axes[name][index] for name, index, nearest in steps if index != nearest}
        if not changes:
            return now
        settings = replace(now.settings, **changes)
        key = values_of(settings), settings.warnings
        return self._replays.get(key, lambda: Replay(self._history, settings, now.unavailable))

    def table_of(self, points: Array) -> pd.DataFrame:
        """A row for each of these points, with its settings and its figures on all of the data."""
        columns = {name: np.array(self.axes[name])[index] for name, index in zip(AXES, points.T, strict=True)}
        for name, values in self.totals.items():
            total = values[tuple(points.T)]
            if name in WHOLES:
                columns[name] = total / (getattr(self, WHOLES[name]) or np.nan)
            elif name == "cost":
                columns[name] = total if self._is_priced else np.nan
            else:
                columns[name] = total.astype(int)
        return pd.DataFrame(columns)


def searched_around(now: Replay) -> Searched:
    """The search around a replay's settings. The history keeps it, for any values of AXES."""
    history = now.history
    if not history.turn_count:
        raise InputError("the data holds no typed prompt")
    fixed = without_swept(now.settings)
    if not callable(fixed.classifier):  # a user's function stays, and the other classifiers are all searched
        fixed = replace(fixed, classifier="rules")
    # Labels matter here, so the key names the history. The result keeps its history alive, so the id stays its own.
    key = "searched", id(history), fixed, now.unavailable
    return history.remembered(key, lambda: Searched(history, fixed, now.unavailable))
