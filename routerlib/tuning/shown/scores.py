"""Scores against the thresholds: one prompt, a set of prompts, and a conversation."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from routerlib.history.labels import RANGE_NAMES
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.canvas import BLUE, GREY, INK, MISSED, PALE, PROFILE_COLOURS, Plot
from routerlib.plumbing.shapes import boxes, label, legend
from routerlib.router.models import ADVANCED, FAST, LEVELS, PROFILES
from routerlib.router.settings import Settings
from routerlib.router.turn import Route
from routerlib.tuning.replaying.replay import Replay

KIND_COLOURS = {"category": BLUE, "cue": BLUE, "risk": MISSED, "repository": GREY, "cap": PALE}
_THRESHOLDS: list[dict[str, Any]] = [
    {"label": "fastThreshold", "color": PROFILE_COLOURS[FAST], "linestyle": "--", "linewidth": 2},
    {"label": "advancedThreshold", "color": PROFILE_COLOURS[ADVANCED], "linestyle": "-.", "linewidth": 2},
]


def _thresholds(axes: Axes, settings: Settings, *, horizontal: bool = False) -> None:
    """Draw a line across the axes at each threshold."""
    values = settings.fast_threshold, settings.advanced_threshold
    for value, style in zip(values, _THRESHOLDS, strict=True):
        # Scores are whole numbers, and one that equals a threshold is on its upper side.
        cut = [np.ceil(value) - 0.5] * 2
        if horizontal:
            axes.add_artist(Line2D([0, 1], cut, transform=axes.get_yaxis_transform(), **style))
        else:
            axes.add_artist(Line2D(cut, [0, 1], transform=axes.get_xaxis_transform(), **style))


def _threshold_keys() -> list[Line2D]:
    return [Line2D([], [], **style) for style in _THRESHOLDS]


def waterfall(route: Route, settings: Settings) -> Plot:
    """How the evidence in one prompt adds up to its score."""
    steps = [(label(item.label, 40), item.points, item.kind) for item in route.evidence if item.points]

    def backdrop(axes: Axes) -> None:
        points = np.array([points for _, points, _ in steps])
        ends = np.append(0, points.cumsum())
        bars = axes.barh(range(len(steps)), points, 0.6, ends[:-1], color=[KIND_COLOURS[kind] for *_, kind in steps])
        axes.bar_label(bars, [f"{value:+}" for value in points], padding=3)
        axes.bar_label(axes.barh([len(steps)], [route.score], 0.6, color=INK), padding=3)
        axes.set_yticks(range(len(steps) + 1), [*(name for name, *_ in steps), "score"])
        lowest = ends.min() - 8 * (ends[1:] <= 0).any()
        axes.set(xlim=(lowest, max(ends.max(), 100) + 7), ylim=(len(steps) + 0.6, -0.6), xlabel="points")
        legend(axes, _threshold_keys())

    height = 1.3 + 0.27 * len(steps)
    key = steps, route.score
    return Plot("The points of the score", height, backdrop, lambda axes: _thresholds(axes, settings), key)


def _ridges(axes: Axes, scores: Array, groups: Array, order: Array, title: str) -> None:
    """A histogram of the scores of each group, each at its own scale, from the lowest mean `order` down the page."""
    names = pd.Series(order, dtype=float).groupby(groups).mean().sort_values().index
    for row, name in enumerate(names):
        counts = np.bincount(scores[groups == name], minlength=101)
        found = np.flatnonzero(counts)
        boxes(axes, (found - 0.5, found + 0.5), (row + 0.4, row + 0.32 - 0.72 * counts[found] / counts.max()), BLUE)
        axes.axhline(row + 0.4, color=PALE, linewidth=0.8)
    axes.set_yticks(range(len(names)), [f"{name} ({np.count_nonzero(groups == name):,})" for name in names])
    axes.set(xlim=(-1, 101), ylim=(max(len(names), 1) - 0.5, -0.6), xlabel="score", title=title)
    axes.tick_params(axis="y", length=0)


def _by_label(axes: Axes, now: Replay) -> None:
    expected = now.history.expected
    low, high = expected.low[expected.labelled], expected.high[expected.labelled]
    _ridges(axes, now.scores.score[expected.labelled], RANGE_NAMES[low, high], low + high, "By label (turns)")


def _by_work(axes: Axes, now: Replay) -> None:
    is_known = now.history.heavy >= 0
    heavy = now.history.heavy[is_known]
    names = np.where(heavy, "heavy", "not heavy")
    _ridges(axes, now.scores.score[is_known], names, heavy, "By what the turn did (turns)")


def distributions(now: Replay) -> Plot:
    """The scores by category and, where the data says so, by label or else by the work that followed."""
    scores = now.scores
    has_labels = now.history.expected.labelled.any()
    has_second_panel = has_labels or (now.history.heavy >= 0).any()

    def backdrop(first: Axes, second: Axes | None = None) -> None:
        _ridges(first, scores.score, scores.category, scores.score, "By category (turns)")
        if second and has_labels:
            _by_label(second, now)
        elif second:
            _by_work(second, now)
        legend(first, _threshold_keys())

    def overlay(*all_axes: Axes) -> None:
        for axes in all_axes:
            _thresholds(axes, now.settings)

    grid = {"ncols": 2 if has_second_panel else 1}
    return Plot("Histograms of the scores, with the two thresholds", 3.3, backdrop, overlay, now.basis, grid)


def by_profile(now: Replay) -> Plot:
    """A histogram of the scores, coloured by the profile that each turn gets."""
    score = now.scores.score

    def backdrop(axes: Axes) -> None:
        axes.set(xlim=(-1, 101), ylim=(0, 1.05 * np.bincount(score).max(initial=1)), xlabel="score", ylabel="turns")
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        legend(axes, [*profile_keys(), Patch(color=GREY, label="no profile"), *_threshold_keys()])

    def overlay(axes: Axes) -> None:
        below = np.zeros(101)
        for profile, colour in (*enumerate(PROFILE_COLOURS), (-1, GREY)):
            counts = np.bincount(score[now.profile == profile], minlength=101)
            found = np.flatnonzero(counts)
            boxes(axes, (found - 0.5, found + 0.5), (below[found], below[found] + counts[found]), colour)
            below += counts
        _thresholds(axes, now.settings)

    return Plot("The scores, coloured by the profile that each turn gets", 2.6, backdrop, overlay, now.basis)


def timeline(runs: Mapping[str, Sequence[Route]], settings: Settings) -> Plot:
    """The first run's scores and hysteresis band, over a strip of routes for each run."""
    routes = next(iter(runs.values()))
    turn = np.arange(1, len(routes) + 1)

    def backdrop(*axes: Axes) -> None:
        axes[0].set(xlim=(0.5, len(routes) + 0.5), ylim=(0, 104), ylabel="score")
        for strip, name in zip(axes[1:], runs, strict=True):
            strip.set(ylim=(0, len(LEVELS)), yticks=[])
            strip.set_ylabel(name, rotation=0, ha="right", va="center")
        axes[-1].xaxis.set_major_locator(MaxNLocator(20, integer=True, min_n_ticks=1))
        axes[-1].set_xlabel("turn (a taller bar is a higher thinking level)")
        hollow = Line2D([], [], color=INK, marker="o", markerfacecolor="white", linestyle="", label="retained")
        legend(axes[0], [*_threshold_keys(), Patch(color=PALE, label="hysteresis band"), hollow, *profile_keys()])

    def overlay(*axes: Axes) -> None:
        held = np.array([np.nan, *(r.state.held.score if r.state.held else np.nan for r in routes[:-1])])
        boxes(axes[0], (turn - 0.5, turn + 0.5), (held - settings.hysteresis, held + settings.hysteresis), PALE)
        _thresholds(axes[0], settings, horizontal=True)
        scores = np.array([route.score for route in routes])
        retained = np.array([route.retained for route in routes])
        axes[0].plot(turn, scores, "o-", color=INK, linewidth=1)
        axes[0].plot(turn[retained], scores[retained], "o", color=INK, markerfacecolor="white")
        for strip, run in zip(axes[1:], runs.values(), strict=True):
            heights = np.array([LEVELS.index(r.thinking) + 1 if r.thinking else 0.3 for r in run])
            colours = [PROFILE_COLOURS[PROFILES.index(r.profile)] if r.profile else GREY for r in run]
            boxes(strip, (turn - 0.46, turn + 0.46), (0, heights), colours)

    grid = {"nrows": 1 + len(runs), "sharex": True, "height_ratios": [4, *[1] * len(runs)]}
    return Plot("Scores and routes, turn by turn", 3.9, backdrop, overlay, (len(routes), *runs), grid)


def profile_keys() -> list[Patch]:
    return [Patch(color=colour, label=name) for name, colour in zip(PROFILES, PROFILE_COLOURS, strict=True)]
