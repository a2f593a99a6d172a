"""The pictures of a replay: what it costs, where its turns go, and how they score."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from routerlib.history.labels import RANGE_NAMES
from routerlib.history.records import TOKENS
from routerlib.plumbing.amounts import money, percent
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.canvas import BLUE, FALSE, GREY, INK, MISSED, PALE, PROFILE_COLOURS, Plot
from routerlib.plumbing.shapes import boxes, in_percent, is_narrow, legend, rows
from routerlib.router.models import ADVANCED, FAST, PROFILES
from routerlib.router.settings import Settings
from routerlib.tuning.plain.ladders import BASELINES
from routerlib.tuning.replaying.replay import Replay
from routerlib.tuning.replaying.routing import SHARES

_THRESHOLDS: list[dict[str, Any]] = [
    {"label": "fastThreshold", "color": PROFILE_COLOURS[FAST], "linestyle": "--", "linewidth": 2},
    {"label": "advancedThreshold", "color": PROFILE_COLOURS[ADVANCED], "linestyle": "-.", "linewidth": 2},
]

_PROFILES: dict[str, str] = dict(zip(PROFILES, PROFILE_COLOURS, strict=True))
_VERDICTS = {"in range": PALE, "false escalation": FALSE, "missed escalation": MISSED}
_CURVES: dict[str, dict[str, Any]] = {
    "false_escalation": {"label": "false escalations", "color": FALSE, "linewidth": 2},
    "missed_escalation": {"label": "missed escalations", "color": MISSED, "linewidth": 2, "linestyle": "--"},
}
_CURRENT: dict[str, Any] = {"label": "current value", "color": INK, "linewidth": 1}
_SCORE_EDGES = np.arange(101) - 0.5, np.arange(101) + 0.5
_SMALLEST_LABELLED_SHARE = 0.14  # a narrower part of a bar has no room for its figure

_TOKEN_COLOURS = dict(zip(TOKENS, (GREY, BLUE, FALSE, PALE), strict=True))
_ROWS = {
    "logged models": "1. as logged",
    "always balanced": "2. balanced alone",
    "router": "3. routed",
    "ceiling": "4. ceiling",
}
_AXIS_STEP = 1.5  # the axis grows by this factor at a time, so that a moving slider seldom redraws it


def _keys(colours: dict[str, str]) -> list[Patch]:
    return [Patch(color=colour, label=name.replace("_", " ")) for name, colour in colours.items()]


def _axis_end(fixed: float, moving: float) -> float:
    """Room for the bars that no slider moves, and for the one that does."""
    steps = math.ceil(math.log(max(moving / fixed, 1), _AXIS_STEP))
    return float(1.45 * fixed * _AXIS_STEP**steps)


def four_figures(now: Replay) -> Plot:
    """The logged tokens as they ran, on the balanced model alone, routed, and at the ceiling."""
    costs = {name: now.figures[name]["cost"] or 0 for name in _ROWS}
    balanced = costs["always balanced"]
    interval = [balanced * (1 - share) for share in (now.saving.low, now.saving.high)] if now.saving else []
    router_end = max([costs["router"], *interval])
    axis_end = _axis_end(max(costs["logged models"], 1.2 * balanced, costs["ceiling"], 1e-9), router_end)

    def bar(axes: Axes, name: str, remark: str = "") -> None:
        row = list(_ROWS).index(name)
        parts = np.array([now.figures[name]["cost_parts"][kind] for kind in TOKENS])
        boxes(axes, (parts.cumsum() - parts, parts.cumsum()), (row - 0.36, row + 0.36), list(_TOKEN_COLOURS.values()))
        text = money(now.figures[name]["cost"]) + ("" if is_narrow(axes) else remark)
        end = router_end if name == "router" else costs[name]
        axes.text(end + 0.015 * axis_end, row, text, va="center", bbox={"color": "white", "pad": 0.5})

    def backdrop(axes: Axes) -> None:
        is_partial = now.figures["logged models"]["unpriced_requests"]
        bar(axes, "logged models", ", and unpriced requests" if is_partial else "")
        bar(axes, "always balanced")
        bar(axes, "ceiling", ", no heavy turn on fast")
        axes.axvline(balanced, color=INK, linewidth=0.8, linestyle=":")
        rows(axes, list(_ROWS.values()), xlim=(0, axis_end), xlabel="USD at equal tokens")
        legend(axes, [*_keys(_TOKEN_COLOURS), Line2D([], [], color=INK, marker="|", label="95% interval")])

    def overlay(axes: Axes) -> None:
        heavy = "" if now.heavy_on_fast is None else f", {percent(now.heavy_on_fast)} of heavy turns on fast"
        bar(axes, "router", heavy)
        row = list(_ROWS).index("router")
        axes.add_line(Line2D(interval, [row] * len(interval), color=INK, marker="|", markersize=9, zorder=4))

    description = "The logged tokens as they ran, on the balanced model alone, routed, and at the ceiling"
    return Plot(description, 2.4, backdrop, overlay, (now.basis, axis_end))


def _stacked(axes: Axes, row: int, shares: Array, colours: dict[str, str]) -> None:
    ends = shares.cumsum()
    boxes(axes, (ends - shares, ends), (row - 0.38, row + 0.38), list(colours.values()))
    for end, share in zip(ends, shares, strict=True):
        if share >= _SMALLEST_LABELLED_SHARE:
            axes.text(end - share / 2, row, f"{share:.1%}", ha="center", va="center")


def shares(now: Replay) -> Plot:
    """For the router and each baseline, the profiles that its turns run on and, with labels, how they are judged."""
    names = ["router", *BASELINES]
    turns = now.history.turn_count or 1

    sent = [[now.turns_by_profile(name)[profile] / turns for profile in PROFILES] for name in names]
    panels = [(np.array(sent), _PROFILES, "share of all turns, by where they run")]
    if now.history.expected.labelled.any():
        judged = [[now.routing(name).figures[share] for share in SHARES] for name in names]
        panels.append((np.array(judged), _VERDICTS, "share of labelled turns"))

    def backdrop(*all_axes: Axes) -> None:
        for axes, (by_policy, colours, unit) in zip(all_axes, panels, strict=True):
            for row in range(1, len(names)):
                _stacked(axes, row, by_policy[row], colours)
            rows(axes, names, xlim=(0, 1), xticks=[], xlabel=unit)
            axes.spines[:].set_visible(False)
            columns = 2 if is_narrow(axes) and colours is _VERDICTS else 3
            style: dict[str, Any] = {"columnspacing": 0.8, "handlelength": 1, "handletextpad": 0.4, "borderaxespad": 0}
            axes.legend(handles=_keys(colours), loc="lower right", bbox_to_anchor=(1, 1), ncols=columns, **style)

    def overlay(*all_axes: Axes) -> None:
        for axes, (by_policy, colours, _) in zip(all_axes, panels, strict=True):
            _stacked(axes, 0, by_policy[0], colours)

    description = "The share of turns that run on each profile, and that are judged in or out of range"
    return Plot(description, 1.8, backdrop, overlay, now.basis, {"ncols": len(panels), "sharey": True})


def escalations(now: Replay) -> Plot:
    """False and missed escalations as each threshold moves alone. Needs labels."""
    curves = now.error_curves
    highest = max(getattr(curve, kind).max() for curve in curves.values() for kind in _CURVES)
    top = np.ceil(4.2 * highest + 0.01) / 4  # in steps of 25%, so that a moving slider seldom redraws the axes

    def backdrop(*all_axes: Axes) -> None:
        for axes, threshold in zip(all_axes, curves, strict=True):
            axes.set(xlim=(0, 101), ylim=(-0.01, min(top, 1.02)), xlabel=threshold)
            axes.grid(axis="y", color=PALE)
            in_percent(axes.yaxis)
        all_axes[0].set_ylabel("of labelled turns")
        legend(all_axes[0], [Line2D([], [], **style) for style in (*_CURVES.values(), _CURRENT)])

    def overlay(*all_axes: Axes) -> None:
        for axes, (threshold, curve) in zip(all_axes, curves.items(), strict=True):
            axes.axvline(now.config[threshold], **_CURRENT)
            for kind, style in _CURVES.items():
                axes.plot(curve.values, getattr(curve, kind), **style)

    grid = {"ncols": len(curves), "sharey": True}
    return Plot("Errors as each threshold moves", 2.4, backdrop, overlay, (now.history, top), grid)


def draw_thresholds(axes: Axes, settings: Settings, *, horizontal: bool = False) -> None:
    """Draw a line across the axes at each threshold."""
    values = settings.fast_threshold, settings.advanced_threshold
    line_at = axes.axhline if horizontal else axes.axvline
    for value, style in zip(values, _THRESHOLDS, strict=True):
        line_at(math.ceil(value) - 0.5, **style)  # a score that equals a threshold is on its upper side


def threshold_keys() -> list[Line2D]:
    return [Line2D([], [], **style) for style in _THRESHOLDS]


def _ridges(axes: Axes, turns: pd.DataFrame) -> None:
    """A histogram of the scores of each group, each at its own scale, from the lowest mean `order` down the page."""
    names = []
    for row, (name, group) in enumerate(sorted(turns.groupby("group"), key=lambda each: each[1]["order"].mean())):
        counts = np.bincount(group["score"], minlength=101)
        heights = (counts > 0) * (0.08 + 0.72 * counts / counts.max())
        boxes(axes, _SCORE_EDGES, (row + 0.4, row + 0.4 - heights), BLUE)
        axes.axhline(row + 0.4, color=PALE, linewidth=0.8)
        names.append(f"{name} ({len(group):,})")
    rows(axes, names)


def distributions(now: Replay) -> Plot:
    """The scores by category and, where the data says so, by label or else by the work that followed."""
    score, expected, heavy = now.scores.score, now.history.expected, now.history.heavy
    # Each panel has each turn's group, and a number by whose mean the groups are sorted. At -1, a turn is in none.
    panels = {"By category (turns)": (now.scores.category, score)}
    if expected.labelled.any():
        panels["By label (turns)"] = RANGE_NAMES[expected.low, expected.high], expected.low + expected.high
    elif (heavy >= 0).any():
        panels["By what the turn did (turns)"] = np.where(heavy, "heavy", "not heavy"), heavy

    def backdrop(*all_axes: Axes) -> None:
        for axes, (title, (groups, order)) in zip(all_axes, panels.items(), strict=True):
            _ridges(axes, pd.DataFrame({"score": score, "group": groups, "order": order})[order >= 0])
            axes.set(xlim=(-1, 101), xlabel="score", title=title)
        legend(all_axes[0], threshold_keys())

    def overlay(*all_axes: Axes) -> None:
        for axes in all_axes:
            draw_thresholds(axes, now.settings)

    grid = {"ncols": len(panels)}
    return Plot("Histograms of the scores, with the two thresholds", 3.3, backdrop, overlay, now.basis, grid)


def by_profile(now: Replay) -> Plot:
    """A histogram of the scores, coloured by the profile that each turn gets."""
    score = now.scores.score

    def backdrop(axes: Axes) -> None:
        axes.set(xlim=(-1, 101), ylim=(0, 1.05 * np.bincount(score).max(initial=1)), xlabel="score", ylabel="turns")
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        legend(axes, [*profile_keys(), Patch(color=GREY, label="no profile"), *threshold_keys()])

    def overlay(axes: Axes) -> None:
        below = np.zeros(101)
        for profile, colour in (*enumerate(PROFILE_COLOURS), (-1, GREY)):
            counts = np.bincount(score[now.profile == profile], minlength=101)
            boxes(axes, _SCORE_EDGES, (below, below + counts), colour)
            below += counts
        draw_thresholds(axes, now.settings)

    return Plot("The scores, coloured by the profile that each turn gets", 2.6, backdrop, overlay, now.basis)


def profile_keys() -> list[Patch]:
    return _keys(_PROFILES)
