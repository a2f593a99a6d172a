"""Shares, errors as a threshold moves, differences with their intervals, and outcomes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from routerlib.catalogue.names import model_id
from routerlib.contextual.classifier import SHIPPED
from routerlib.contextual.cues import CUES
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.canvas import BLUE, FALSE, GREY, INK, MISSED, PALE, PROFILE_COLOURS, Plot
from routerlib.plumbing.shapes import bars, boxes, in_percent, is_narrow, label, legend, rows
from routerlib.router.models import PROFILES
from routerlib.tuning.learning.refit import Fit
from routerlib.tuning.plain.ladders import BASELINES
from routerlib.tuning.replaying.compare import MEASURES
from routerlib.tuning.replaying.figures import SHARES
from routerlib.tuning.replaying.outcomes import Outcomes
from routerlib.tuning.replaying.replay import Replay

_PROFILES: dict[str, str] = dict(zip(PROFILES, PROFILE_COLOURS, strict=True))
_VERDICTS = {"in range": PALE, "false escalation": FALSE, "missed escalation": MISSED}
_CURVES: dict[str, dict[str, Any]] = {
    "false_escalation": {"label": "false escalations", "color": FALSE, "linewidth": 2},
    "missed_escalation": {"label": "missed escalations", "color": MISSED, "linewidth": 2, "linestyle": "--"},
}
_CURRENT: dict[str, Any] = {"label": "current value", "color": INK, "linewidth": 1}
_SMALLEST_LABELLED_SHARE = 0.14  # a narrower part of a bar has no room for its figure


def _stacked(axes: Axes, row: int, shares: Array, colours: Sequence[str]) -> None:
    ends = shares.cumsum()
    boxes(axes, (ends - shares, ends), (row - 0.38, row + 0.38), colours)
    for end, share in zip(ends, shares, strict=True):
        if share >= _SMALLEST_LABELLED_SHARE:
            axes.text(end - share / 2, row, f"{share:.1%}", ha="center", va="center")


def shares(now: Replay) -> Plot:
    """For the router and each baseline, the profiles that its turns run on and, with labels, how they are judged."""
    names = ["router", *BASELINES]
    turns = now.history.turn_count or 1

    def sent(name: str) -> Array:
        counts = now.turns_by_profile(name)
        return np.array([counts[profile] / turns for profile in PROFILES])

    def judged(name: str) -> Array:
        return np.array([now.figures[name][share] or 0 for share in SHARES])

    panels = [(sent, _PROFILES, "share of all turns, by where they run")]
    if now.history.expected.labelled.any():
        panels.append((judged, _VERDICTS, "share of labelled turns"))

    def backdrop(*all_axes: Axes) -> None:
        for axes, (shares_of, colours, unit) in zip(all_axes, panels, strict=True):
            for row, name in enumerate(BASELINES, 1):
                _stacked(axes, row, shares_of(name), list(colours.values()))
            rows(axes, names, xlim=(0, 1), xticks=[], xlabel=unit)
            axes.spines[:].set_visible(False)
            keys = [Patch(color=colour, label=name) for name, colour in colours.items()]
            columns = 2 if is_narrow(axes) and colours is _VERDICTS else 3
            style: dict[str, Any] = {"columnspacing": 0.8, "handlelength": 1, "handletextpad": 0.4, "borderaxespad": 0}
            axes.legend(handles=keys, loc="lower right", bbox_to_anchor=(1, 1), ncols=columns, **style)

    def overlay(*all_axes: Axes) -> None:
        for axes, (shares_of, colours, _) in zip(all_axes, panels, strict=True):
            _stacked(axes, 0, shares_of("router"), list(colours.values()))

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
        settings = now.config
        for axes, (threshold, curve) in zip(all_axes, curves.items(), strict=True):
            axes.add_artist(Line2D([settings[threshold]] * 2, [-1, 2], **_CURRENT))
            for kind, style in _CURVES.items():
                axes.add_artist(Line2D(curve.values, getattr(curve, kind), **style))

    grid = {"ncols": len(curves), "sharey": True}
    return Plot("Errors as each threshold moves", 2.4, backdrop, overlay, (now.history, top), grid)


def _differences(names: Sequence[str], ends: Array, unit: str) -> Plot:
    """`ends` has a row of the value, the low end and the high end for each name."""

    def backdrop(axes: Axes) -> None:
        axes.axvline(0, color=GREY, linewidth=1)
        axes.hlines(range(len(names)), ends[:, 1], ends[:, 2], color=BLUE, linewidth=2)
        axes.plot(ends[:, 0], range(len(names)), "o", color=INK)
        rows(axes, names, xlabel=f"{unit}, with 95% intervals")
        in_percent(axes.xaxis)

    return Plot(unit, 0.9 + 0.3 * len(names), backdrop)


def comparison(frame: pd.DataFrame) -> Plot:
    """Each setting's differences from the first."""
    names = []
    ends = []
    for name, row in frame.iloc[1:].iterrows():
        for measure in MEASURES:
            if pd.notna(row[f"{measure}_change"]):
                names.append(f"{label(name)}: {measure.replace('_', ' ')}")
                ends.append([row[f"{measure}_{end}"] for end in ("change", "low", "high")])
    return _differences(names, np.array(ends).reshape(-1, 3), f"change from {label(frame.index[0])}")


def new_weights(fit: Fit) -> Plot:
    """The ten cues whose points a refit moves most."""
    old = SHIPPED.points | (fit.before.settings.weights or SHIPPED).points
    cues = {name: value for name, value in fit.weights.points.items() if name in CUES and name != "your wording"}
    moves = pd.Series({name: value - old.get(name, 0) for name, value in cues.items()})
    moves = moves.sort_values(key=np.abs, ascending=False).iloc[:10]
    texts = [f"{value:+.1f}" for value in moves]
    return Plot(
        "The weights that move most", 3.2, lambda axes: bars(axes, list(moves.index), moves, texts, "change in points")
    )


def solved_against_cost(outcomes: Outcomes) -> Plot:
    """What each model, the router and routing at random solve, against what they cost."""

    def backdrop(axes: Axes) -> None:
        curve, singles = outcomes.curve, outcomes.singles
        axes.plot(singles["cost"], singles["solved"], "o", color=GREY, label="one model")
        for row, (name, solved, usd) in enumerate(singles.itertuples()):
            shift = (6, -10 if row % 2 else 4)
            axes.annotate(label(model_id(name)), (usd, solved), xytext=shift, textcoords="offset points", size=8)
        axes.plot(curve["cost"], curve["solved"], color=BLUE, label="by score")
        axes.plot(curve["cost"].iloc[[0, -1]], curve["solved"].iloc[[0, -1]], ":", color=INK, label="at random")
        axes.plot(outcomes.cost, outcomes.random_solved, "x", color=INK, label="best random mix")
        axes.plot(outcomes.cost, outcomes.solved, "*", color=MISSED, markersize=12, label="the router")
        axes.set(xlabel="USD a task", ylabel="solved", xlim=(0, axes.get_xlim()[1] * 1.2))
        axes.margins(y=0.12)
        in_percent(axes.yaxis)
        legend(axes, axes.get_legend_handles_labels()[0])

    return Plot("Tasks solved against cost", 3.4, backdrop)


def gap_recovered(outcomes: Outcomes) -> Plot:
    """`solved_against_cost`, beside the curve whose area is the APGR."""

    def backdrop(left: Axes, right: Axes) -> None:
        solved_against_cost(outcomes).backdrop(left)
        right.plot(outcomes.curve["strong_share"], outcomes.curve["gap_recovered"], color=BLUE)
        right.plot([0, 1], [0, 1], ":", color=INK)
        right.set(xlabel="share sent to the strong model", ylabel="quality gap recovered")
        in_percent(right.xaxis, right.yaxis)

    description = "Tasks solved against cost, and the quality gap recovered as the cut over the score falls"
    return Plot(description, 3.4, backdrop, grid={"ncols": 2, "width_ratios": [3, 2]})
