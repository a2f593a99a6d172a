"""The searched settings: maps of two settings at a time, and the frontier."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from routerlib.tuning import Array
from routerlib.tuning.evaluation import POLICY_NAMES
from routerlib.tuning.search import Tuning
from routerlib.tuning.space import AXES, Point
from routerlib.views.canvas import BLUE, GREY, INK, MISSED, PROFILE_COLOURS, Plot

_PAIRS = (("advancedThreshold", "hysteresis"), ("fastThreshold", "hysteresis"), ("fastThreshold", "advancedThreshold"))


def _marks(tuning: Tuning) -> list[tuple[Point, dict[str, object]]]:
    marks: list[tuple[Point, dict[str, object]]] = [
        (tuning.space.current, {"marker": "o", "markersize": 8, "markerfacecolor": "white", "label": "current"})
    ]
    if tuning.change:
        marks.append(
            (tuning.point, {"marker": "*", "markersize": 14, "markerfacecolor": MISSED, "label": "recommended"})
        )
    return marks


def _mark(axes: Axes, x: float, y: float, style: dict[str, object]) -> Line2D:
    line = axes.add_line(Line2D([x], [y], linestyle="", markeredgecolor=INK, zorder=5, clip_on=False))
    line.update(style)
    return line


def _errors(tuning: Tuning, counts: dict[str, Array]) -> Array:
    labelled = tuning.space.labelled.sum()
    return np.asarray(100 * tuning.objective.loss(counts, labelled) / labelled)


def mapped(tuning: Tuning) -> tuple[str, Array]:
    """What the maps show: errors if there are labels, else cost if it is known, else switches."""
    total = tuning.space.total
    if tuning.space.labelled.any():
        return "weighted errors per 100 turns", _errors(tuning, total)
    if "cost" in total and not np.isnan(total["cost"]).any():
        return "cost in USD", total["cost"]
    return "model switches", total["switches"]


def maps(tuning: Tuning, point: Point) -> Plot:
    """Three slices of the search through `point`."""
    space, (name, values) = tuning.space, mapped(tuning)

    def backdrop(figure: Figure) -> list[Axes]:
        all_axes = list(figure.subplots(1, 3))
        pairs = [(AXES.index(x), AXES.index(y)) for x, y in _PAIRS]
        slices = [values[tuple(slice(None) if a in pair else i for a, i in enumerate(point))].T for pair in pairs]
        low, high = min(cells.min() for cells in slices), max(cells.max() for cells in slices)
        for axes, (x, y), cells in zip(all_axes, pairs, slices, strict=True):
            xs, ys = space.axes[AXES[x]], space.axes[AXES[y]]
            mesh = axes.pcolormesh(xs, ys, cells, cmap="cividis_r", vmin=low, vmax=max(high, low + 1e-3))
            axes.set(xlabel=AXES[x], ylabel=AXES[y])
            keys = [_mark(axes, xs[at[x]], ys[at[y]], style) for at, style in _marks(tuning) if at[:2] == point[:2]]
        figure.colorbar(mesh, ax=all_axes, label=name, pad=0.015)
        mode = space.values_at(point)
        figure.legend(handles=keys, loc="outside upper right", ncols=2)
        all_axes[0].set_title(f"{mode['classifier']}, {mode['switchPolicy']}")
        return all_axes

    return Plot(3.1, backdrop)


def frontier(tuning: Tuning) -> Plot:
    """Errors against cost; without a cost, missed against false escalations. Needs labels."""
    space, costs = tuning.space, tuning.before.costs
    priced = costs is not None and not np.isnan(space.total["cost"]).any()

    def place(counts: dict[str, Array]) -> tuple[Array, Array]:
        if priced:
            return counts["cost"], _errors(tuning, counts)
        return counts["false_escalation"] / space.labelled.sum(), counts["missed_escalation"] / space.labelled.sum()

    def backdrop(figure: Figure) -> list[Axes]:
        axes = figure.subplots()
        x, y = place(space.total)
        for index, (name, colour) in enumerate(zip(space.axes["classifier"], (GREY, BLUE), strict=True)):
            points = np.unique(
                np.column_stack([x[index][space.sensible[index]], y[index][space.sensible[index]]]), axis=0
            )
            axes.plot(*points.T, ".", color=colour, markersize=3, alpha=0.3)
            best = points[points[:, 1] <= np.minimum.accumulate(points[:, 1])]
            axes.step(*best.T, ".-", where="post", color=colour, label=f"best with {name}")
        fixed = {name: values.sum(axis=0) for name, values in tuning.before.counts.items()}
        if costs is not None:
            fixed["cost"] = costs["cost"].to_numpy()[: len(POLICY_NAMES)]
        for name, colour, *at in list(zip(POLICY_NAMES, ("", *PROFILE_COLOURS), *place(fixed), strict=True))[1:]:
            axes.plot(*at, "s", color=colour, markeredgecolor=INK, label=name)
        for point, style in _marks(tuning):
            _mark(axes, x[point], y[point], style)
        if priced:
            axes.set(xlabel="USD, at equal tokens", ylabel=mapped(tuning)[0])
            if tuning.objective.budget:
                axes.axvline(tuning.objective.budget, color=INK, linestyle=":", label="budget")
        else:
            axes.set(xlabel="false escalations", ylabel="missed escalations")
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter(PercentFormatter(1, 0))
        figure.legend(loc="outside right upper")
        return [axes]

    return Plot(3.3, backdrop)
