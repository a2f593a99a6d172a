"""Figures of one setting: shares, errors as a threshold moves, cost, and outcomes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from routerlib.display import excerpt, printable
from routerlib.history.turns import TOKENS
from routerlib.models import PROFILES
from routerlib.tuning import Array
from routerlib.tuning.evaluation import POLICY_NAMES, SHARES, Evaluation
from routerlib.tuning.metrics import totals
from routerlib.tuning.outcomes import Outcomes
from routerlib.tuning.plan import KNOBS, Plan, knobs_of
from routerlib.views.canvas import BLUE, FALSE, GREY, INK, MISSED, PALE, PROFILE_COLOURS, Plot
from routerlib.views.plots.scores import boxes, profile_keys
from routerlib.views.summary import money

_VERDICTS = {"in range": PALE, "false escalation": FALSE, "missed escalation": MISSED}
_CURVES: dict[str, dict[str, Any]] = {
    "false_escalation": {"label": "false escalations", "color": FALSE, "linewidth": 2},
    "missed_escalation": {"label": "missed escalations", "color": MISSED, "linewidth": 2, "linestyle": "--"},
}
_CURRENT: dict[str, Any] = {"label": "current value", "color": INK, "linewidth": 1}
_CURVE_TURNS = 4000  # the curves are redrawn on every frame, so a longer history lends them its first conversations


def _stacked(axes: Axes, shares: Array, colours: Sequence[str], labelled_rows: Sequence[int]) -> None:
    ends = shares.cumsum(axis=1)
    rows = np.repeat(np.arange(len(shares)), shares.shape[1])
    boxes(axes, ((ends - shares).ravel(), ends.ravel()), (rows - 0.38, rows + 0.38), [*colours] * len(shares))
    for row in labelled_rows:
        for end, share in zip(ends[row], shares[row], strict=True):
            if share >= 0.07:
                axes.text(end - share / 2, row, f"{share:.0%}", ha="center", va="center")


def shares(evaluation: Evaluation) -> Plot:
    plan, profiles = evaluation.plan, evaluation.profile
    sent = np.vstack([[(profiles == index).mean() for index in range(len(PROFILES))], np.eye(len(PROFILES))])
    judged = np.array([[evaluation.count(name, column) for name in SHARES] for column in range(len(POLICY_NAMES))])
    judged = judged / max(plan.labelled.sum(), 1)
    panels = [(sent, PROFILE_COLOURS), (judged, list(_VERDICTS.values()))][: 1 + plan.labelled.any()]

    def backdrop(figure: Figure) -> list[Axes]:
        all_axes = list(figure.subplots(1, len(panels), sharey=True, squeeze=False)[0])
        keys = profile_keys(), [Patch(color=colour, label=name) for name, colour in _VERDICTS.items()]
        for axes, (values, colours), handles in zip(all_axes, panels, keys, strict=False):
            _stacked(axes, values * (np.arange(len(values)) > 0)[:, None], colours, range(1, len(values)))
            axes.set_yticks(range(len(POLICY_NAMES)), POLICY_NAMES)
            axes.set(xlim=(0, 1), ylim=(3.5, -0.5), xticks=[])
            axes.spines[:].set_visible(False)
            axes.tick_params(length=0)
            axes.legend(
                handles=handles, loc="lower left", bbox_to_anchor=(-0.02, 1), ncols=3, columnspacing=1, handlelength=1
            )
        return all_axes

    def overlay(all_axes: Sequence[Axes]) -> None:
        for axes, (values, colours) in zip(all_axes, panels, strict=True):
            _stacked(axes, values[:1], colours, [0])

    return Plot(1.6, backdrop, overlay, plan)


def curve_sample(plan: Plan) -> int:
    """The number of conversations that `escalations` draws."""
    first_label = int(plan.labelled.argmax())
    return min(int(np.searchsorted(plan.starts, first_label + _CURVE_TURNS)), len(plan.starts) - 1)


def escalations(evaluation: Evaluation) -> Plot:
    """False and missed escalations as each threshold moves alone."""
    plan, knobs = evaluation.plan, knobs_of(evaluation.settings)
    values = [np.unique([1, *range(5, 101, 5), knob]) for knob in knobs[:2]]
    grid = np.tile(np.array(knobs, float), (len(values[0]) + len(values[1]), 1))
    grid[: len(values[0]), 0], grid[len(values[0]) :, 1] = values
    last = curve_sample(plan)
    sums = totals(plan, grid, np.zeros(last, int), priced=False)
    labelled = plan.labelled[: plan.starts[last]].sum()

    def backdrop(figure: Figure) -> list[Axes]:
        all_axes = list(figure.subplots(1, 2, sharey=True))
        top = min(1, max(0.5, 1.05 * max(sums[name].max() for name in _CURVES) / labelled))
        for axes, name in zip(all_axes, KNOBS, strict=False):
            axes.set(xlim=(0, 101), ylim=(-0.01, top), xlabel=name)
            axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
            axes.grid(axis="y", color=PALE)
        all_axes[0].set_ylabel("of labelled turns")
        keys = [Line2D([], [], **style) for style in (*_CURVES.values(), _CURRENT)]
        figure.legend(handles=keys, loc="outside upper right", ncols=3)
        return all_axes

    def overlay(all_axes: Sequence[Axes]) -> None:
        for index, axes in enumerate(all_axes):
            axes.add_artist(Line2D([knobs[index]] * 2, [-1, 1], **_CURRENT))
            for name, style in _CURVES.items():
                share = np.split(sums[name][0], [len(values[0])])[index] / labelled
                axes.add_artist(Line2D(values[index], share, **style))

    return Plot(2.4, backdrop, overlay, plan)


def cost(evaluation: Evaluation, table: pd.DataFrame) -> Plot:
    """The parts of each policy's cost, with what switching causes drawn inside the bar."""
    colours = dict(zip(TOKENS, (GREY, BLUE, FALSE, PALE), strict=True))
    recorded = evaluation.recorded_cost

    def bars(axes: Axes, rows: range) -> None:
        for row in rows:
            parts, total, switching = (table[name].to_numpy()[row] for name in (list(TOKENS), "cost", "switching"))
            ends = parts.cumsum()
            if total > 0:
                boxes(axes, (ends - parts, ends), (row - 0.36, row + 0.36), list(colours.values()))
            if switching > 0:
                boxes(axes, (ends[2:3] - switching, ends[2:3]), (row - 0.09, row + 0.09), INK)
            axes.text(np.nan_to_num(total), row, f" {money(total)}", va="center")

    most = np.nanmax([*table["cost"].iloc[1:], recorded or 0, 1e-9])
    reach = 1.15 * most * 2 ** np.ceil(np.log2(np.nanmax([table["cost"].iloc[0] / most, 1])))

    def backdrop(figure: Figure) -> list[Axes]:
        axes = figure.subplots()
        bars(axes, range(1, len(table)))
        names = list(table.index)
        if recorded:
            axes.bar_label(
                axes.barh([len(names)], [recorded], 0.72, color="white", edgecolor=GREY), [f" {money(recorded)}"]
            )
            names.append("recorded in the logs")
        axes.set_yticks(range(len(names)), names)
        axes.set(xlim=(0, reach), ylim=(len(names) - 0.5, -0.5), xlabel="USD, at equal tokens")
        keys = [Patch(color=colour, label=name.replace("_", " ")) for name, colour in colours.items()]
        figure.legend(
            handles=[*keys, Line2D([], [], color=INK, linewidth=4, label="caused by switching")],
            loc="outside upper right",
            ncols=5,
        )
        return [axes]

    return Plot(2.7, backdrop, lambda axes: bars(axes[0], range(1)), (evaluation.plan, reach))


def solved_against_cost(outcomes: Outcomes) -> Plot:
    def backdrop(figure: Figure) -> list[Axes]:
        left, right = figure.subplots(1, 2, width_ratios=[3, 2])
        curve, singles = outcomes.curve, outcomes.singles
        left.plot(singles["cost"], singles["solved"], "o", color=GREY, label="one model")
        for row, (name, (solved, usd)) in enumerate(singles.iterrows()):
            shift = (6, -10 if row % 2 else 4)
            left.annotate(excerpt(printable(name), 28), (usd, solved), xytext=shift, textcoords="offset points", size=8)
        left.plot(curve["cost"], curve["solved"], color=BLUE, label="a cut over the score")
        left.plot(curve["cost"].iloc[[0, -1]], curve["solved"].iloc[[0, -1]], ":", color=INK, label="at random")
        left.plot(outcomes.cost, outcomes.random_solved, "x", color=INK, label="best random mix, equal cost")
        left.plot(outcomes.cost, outcomes.solved, "*", color=MISSED, markersize=12, label="the router")
        left.set(xlabel="USD a task", ylabel="solved", xlim=(0, left.get_xlim()[1] * 1.35))
        left.margins(y=0.12)
        right.plot(curve["strong_share"], curve["gap_recovered"], color=BLUE)
        right.plot([0, 1], [0, 1], ":", color=INK)
        right.set(xlabel="share sent to the strong model", ylabel="quality gap recovered")
        for axis in (left.yaxis, right.xaxis, right.yaxis):
            axis.set_major_formatter(PercentFormatter(1, 0))
        figure.legend(loc="outside upper center", ncols=5, columnspacing=1.2)
        return [left, right]

    return Plot(3.4, backdrop)
