"""The grid of settings that is searched, with every figure at every point of it."""

from itertools import product
from typing import Any

import numpy as np
from msgspec.structs import replace

from routerlib.config import CLASSIFIERS, POLICIES, Settings, layered
from routerlib.errors import InputError
from routerlib.tuning import Array
from routerlib.tuning.metrics import totals
from routerlib.tuning.plan import Plan

AXES = ("classifier", "switchPolicy", "fastThreshold", "advancedThreshold", "hysteresis")
FOLDS = 5
Point = tuple[int, ...]


def _cuts(regular: range, current: float, scores: Array) -> list[float]:
    """A regular scale, the current value, and a cut in each gap between common scores that the scale misses."""
    cuts: set[float] = {*regular, current}
    values, counts = np.unique(scores, return_counts=True)
    commonest = sorted(values[np.argsort(-counts, kind="stable")[:12]].tolist())
    for below, above in zip([0, *commonest], [*commonest, 100], strict=True):
        if below < above and not any(below < cut <= above for cut in cuts):
            cuts.add((below + above + 1) // 2)
    return sorted(cuts)


def plans_of(plan: Plan) -> list[Plan]:
    """A plan for each of CLASSIFIERS."""
    each = (replace(plan.settings, classifier=name) for name in CLASSIFIERS)
    return [plan if settings == plan.settings else Plan(plan.history, settings, plan.prices) for settings in each]


def deal(plan: Plan) -> Array:
    """The fold of each conversation, at random. Labelled ones go first, so that each fold gets its share of them."""
    has_labels = np.add.reduceat(plan.labelled, plan.starts[:-1]) > 0
    shuffled = np.random.default_rng(0).permutation(len(has_labels))
    fold = np.empty(len(has_labels), int)
    fold[shuffled[np.argsort(~has_labels[shuffled], kind="stable")]] = np.arange(len(has_labels)) % FOLDS
    return fold


class Space:
    """`by_fold[figure]` has a fold of conversations on its first axis and AXES on the others."""

    def __init__(self, plan: Plan, settings: Settings | None = None) -> None:
        """`settings` are the current ones, if they differ from the plan's in KNOBS."""
        if not plan.history.turns:
            raise InputError("the data holds no typed prompt")
        settings = self.settings = settings or plan.settings
        self.plans = plans_of(plan)
        rules = self.plans[0]
        informed = plan.cache_facts[1].any()
        self.axes: dict[str, list[Any]] = {
            "classifier": list(CLASSIFIERS),
            "switchPolicy": [p for p in POLICIES if p != "cache-aware" or informed or p == settings.switch_policy],
            "fastThreshold": _cuts(range(5, 66, 5), settings.fast_threshold, rules.score[rules.may_be_fast]),
            "advancedThreshold": _cuts(range(40, 101, 5), settings.advanced_threshold, rules.score[rules.middle > 0]),
            "hysteresis": sorted({1, 4, 8, 12, 16, 20, 25, 30, 40, settings.hysteresis}),
        }
        now = settings.to_json()
        self.current: Point = tuple(self.axes[name].index(now[name]) for name in AXES)
        self.fold = deal(plan)

        policies, *numbers = (self.axes[name] for name in AXES[1:])
        grid = np.array([(*knobs, POLICIES.index(policy)) for policy, *knobs in product(policies, *numbers)], float)
        shape = [-1, *(len(self.axes[name]) for name in AXES[1:])]
        sums = [totals(each, grid, self.fold) for each in self.plans]
        self.by_fold = {name: np.stack([each[name].reshape(shape) for each in sums], axis=1) for name in sums[0]}
        self.total = {name: values.sum(axis=0) for name, values in self.by_fold.items()}
        self.labelled = np.bincount(np.repeat(self.fold, np.diff(plan.starts)), plan.labelled)

        crossed = np.greater.outer(self.axes["fastThreshold"], self.axes["advancedThreshold"])
        self.sensible = np.ones(self.total["in_range"].shape, bool)
        self.sensible[CLASSIFIERS.index("contextual")] = ~crossed[:, :, None]
        self.sensible[self.current] = True

    def values_at(self, point: Point) -> dict[str, Any]:
        return {name: self.axes[name][index] for name, index in zip(AXES, point, strict=True)}

    def settings_at(self, point: Point) -> Settings:
        return layered(self.settings, self.values_at(point), "search")

    def without_effect(self, point: Point) -> list[str]:
        """The settings that change no figure on this data, whatever their value, with the others as at `point`."""
        lines = {name: (*point[:axis], slice(None), *point[axis + 1 :]) for axis, name in enumerate(AXES)}
        figures = np.nan_to_num(np.stack(list(self.total.values()), axis=-1))
        return [name for name, line in lines.items() if np.allclose(figures[line], figures[point], rtol=1e-9)]


def moved(point: Point, axis: int, index: int) -> Point:
    return (*point[:axis], index, *point[axis + 1 :])
