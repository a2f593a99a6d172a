"""The settings that are searched, with every figure for each. They are the same wherever the current ones stand."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from routerlib.errors import InputError
from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.memo import Memo
from routerlib.router.models import FAST
from routerlib.router.settings import CLASSIFIERS, KEYS, POLICIES, Classifier, Policy, Scorer, Settings
from routerlib.tuning._arrays import Scores, grid_over, plan_for, totals, without_swept
from routerlib.tuning.replaying.replay import Replay
from routerlib.tuning.replaying.routing import SHARES

AXES = ("classifier", "switchPolicy", "fastThreshold", "advancedThreshold", "hysteresis")
FOLDS = 5
_COMMONEST_SCORES = 12
Point = tuple[int, ...]
"""One searched setting, as an index into the values of each of AXES."""


class Values(NamedTuple):
    """A value for each of AXES, whether or not it is one of those searched."""

    classifier: Classifier | Scorer
    switch_policy: Policy
    fast_threshold: float
    advanced_threshold: float
    hysteresis: float


def values_of(settings: Settings) -> Values:
    return Values(*(getattr(settings, name) for name in Values._fields))


def with_values(settings: Settings, values: Values) -> Settings:
    return replace(settings, **values._asdict())


def moved(point: Point, axis: int, index: Any) -> Point:
    """The point with another index, or a slice, along one axis."""
    return (*point[:axis], index, *point[axis + 1 :])


def deal(history: History) -> Array:
    """The fold of each conversation, at random. Labelled ones go first, so that each fold gets its share of them."""
    has_labels = history.by_conversation(history.expected.labelled) > 0
    shuffled = np.random.default_rng(0).permutation(len(has_labels))
    order = shuffled[np.argsort(~has_labels[shuffled], kind="stable")]
    fold = np.empty(len(order), int)
    fold[order] = np.arange(len(order)) % FOLDS
    return fold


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


@dataclass(frozen=True, eq=False, repr=False)
class Searched:
    """Every searched setting with its figures, as arrays for drawing. `Tuning.grid` gives the same as a table.

    A *point* is one setting, as an index into each of the `axes`. The arrays have one dimension for each axis.
    """

    axes: dict[str, list[Any]]  # the values that were tried for each of AXES; a classifier is given by its name
    totals: dict[str, Array]  # by figure, on all of the data: a number of turns, or USD for "cost"
    included: Array  # whether the search may advise each point
    labelled: int  # the labelled turns, of which "in_range" and the two kinds of escalation are a part
    heavy: int  # the heavy turns, of which "heavy_on_fast" is a part
    has_cache_facts: bool  # whether the data tells the cache-aware policy anything

    def nearest(self, settings: Settings) -> Point:
        """The point that is nearest to these settings."""
        point = [self.axes["classifier"].index(settings.classifier_name), POLICIES.index(settings.switch_policy)]
        for name in AXES[2:]:
            distances = np.abs(np.array(self.axes[name]) - getattr(settings, KEYS[name]))
            point.append(int(distances.argmin()))
        return tuple(point)


class Space:
    """The searched settings with their figures on each fold of conversations, so that some folds can be left out."""

    def __init__(self, history: History, settings: Settings, unavailable: tuple[str, ...]) -> None:
        self.history = history
        self.fold = deal(history)  # (conversations,)
        self._settings = settings
        self._unavailable = unavailable
        self._replays = Memo()
        self._sums: dict[tuple[str, bytes], Array] = {}

        classifiers = [settings.classifier] if callable(settings.classifier) else CLASSIFIERS
        plans = [plan_for(history, replace(settings, classifier=each), unavailable) for each in classifiers]
        axes = _axes([plan.settings.classifier_name for plan in plans], plans[0].scores)
        has_cache_facts = plans[0].has_cache_facts
        included = _included(axes, has_cache_facts)
        self._is_priced = plans[0].has_price.all()

        grid = grid_over(*(axes[name] for name in AXES[1:]))
        folds = [np.flatnonzero(self.fold == fold) for fold in range(FOLDS)]
        by_classifier = [totals(history, plan, grid, folds) for plan in plans]
        self._by_fold = {}  # by figure: (FOLDS, *AXES)
        for name in by_classifier[0]:
            stacked = np.stack([sums[name] for sums in by_classifier], axis=1)
            self._by_fold[name] = stacked.reshape(FOLDS, *included.shape)

        fold_of_turn = self.fold[history.records.session]
        self.labelled = np.bincount(fold_of_turn, history.expected.labelled, FOLDS)  # turns in each fold
        self.heavy = np.bincount(fold_of_turn, history.heavy == 1, FOLDS)  # turns in each fold

        overall = {name: values.sum(axis=0) for name, values in self._by_fold.items()}
        if history.has_usage:
            overall["cost"] += np.nansum(history.comparable_cost[history.records.requests["turn"] < 0])
        labelled, heavy = int(self.labelled.sum()), int(self.heavy.sum())
        self.searched = Searched(axes, overall, included, labelled, heavy, has_cache_facts)

    def total(self, name: str, folds: Array) -> Array:
        """One figure at every point, summed over the folds that are marked."""
        key = name, folds.tobytes()
        if key not in self._sums:
            self._sums[key] = self._by_fold[name][folds].sum(axis=0)
        return self._sums[key]

    def replay(self, values: Values) -> Replay:
        """The replay with these values. The latest few are kept."""
        settings = with_values(self._settings, values)
        return self._replays.get(values, lambda: Replay(self.history, settings, self._unavailable))

    def values_at(self, point: Point, current: Settings) -> Values:
        """The values of a point. A current value stays, even off the grid, if the point is the nearest to it."""
        nearest = self.searched.nearest(current)
        values: list[Any] = list(values_of(current))
        for axis, tried in enumerate(self.searched.axes.values()):
            if point[axis] != nearest[axis]:
                values[axis] = tried[point[axis]]
        return Values(*values)

    def figures_at(self, point: tuple[Any, ...]) -> dict[str, Any]:
        """The settings at a point, or at arrays of points, and their figures on all of the data."""
        searched = self.searched
        figures = {name: np.array(searched.axes[name])[index] for name, index in zip(AXES, point, strict=True)}
        for name, values in searched.totals.items():
            total = values[point]
            if name in SHARES:
                figures[name] = total / (searched.labelled or np.nan)
            elif name == "heavy_on_fast":
                figures[name] = total / (searched.heavy or np.nan)
            elif name == "cost":
                figures[name] = total if self._is_priced else total * np.nan
            else:
                figures[name] = total.astype(int)
        return figures

    def without_effect(self, point: Point) -> list[str]:
        """The settings that change no figure on this data, whatever their value, with the others as at `point`."""
        names = []
        for axis, name in enumerate(AXES):
            line = moved(point, axis, slice(None))
            if all(np.allclose(values[line], values[point], 1e-9) for values in self.searched.totals.values()):
                names.append(name)
        return names


def space_for(now: Replay) -> Space:
    """The space around a replay's settings. The history keeps it, for any values of AXES."""
    history = now.history
    if not history.turn_count:
        raise InputError("the data holds no typed prompt")
    fixed = without_swept(now.settings)
    if not callable(fixed.classifier):  # a user's function stays, and the other classifiers are all searched
        fixed = replace(fixed, classifier="rules")
    # Labels matter here, so the key names the history. A space keeps its history alive, so the id stays its own.
    key = "space", id(history), fixed, now.unavailable
    return history.remembered(key, lambda: Space(history, fixed, now.unavailable))
