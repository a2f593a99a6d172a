"""The searched settings: maps of two settings at a time, and what each setting trades for what."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from routerlib.plumbing.arrays import Array
from routerlib.plumbing.canvas import BLUE, GREY, INK, MISSED, PROFILE_COLOURS, Plot
from routerlib.plumbing.shapes import in_percent, is_narrow, label, legend
from routerlib.router.models import FAST, PROFILES
from routerlib.tuning.plain.ladders import BASELINES
from routerlib.tuning.replaying.replay import Replay
from routerlib.tuning.replaying.routing import Routing
from routerlib.tuning.searching import AXES, Point, Tuning

_PAIRS = (("advancedThreshold", "hysteresis"), ("fastThreshold", "hysteresis"), ("fastThreshold", "advancedThreshold"))
_COLOUR_MAP = "cividis_r"
Style = dict[str, Any]
_MARK: Style = {"linestyle": "", "markeredgecolor": INK, "markeredgewidth": 0.7, "clip_on": False}
_CURRENT: Style = _MARK | {"label": "current", "marker": "o", "markersize": 14, "color": "white", "zorder": 5}
_ADVISED: Style = _MARK | {"label": "advised", "marker": "*", "markersize": 11, "color": MISSED, "zorder": 6}
Totals = dict[str, Any]  # by figure, a number for one setting or an array for many
Place = Callable[[Totals], tuple[Any, Any]]  # where such totals lie on the two axes


class Mapped(NamedTuple):
    """The figure that the maps show, and its value at every searched setting."""

    name: str
    values: Array


def _marks(tuning: Tuning) -> list[tuple[Replay, Style]]:
    marks = [(tuning.before, _CURRENT)]
    if tuning.change:
        marks.append((tuning.after, _ADVISED))
    return marks


def _mark_keys(tuning: Tuning) -> list[Line2D]:
    return [Line2D([], [], **style) for _, style in _marks(tuning)]


def _totals(routing: Routing) -> Totals:
    return {name: values.sum() for name, values in routing.by_conversation.items()}


def _errors_per_100(tuning: Tuning, totals: Totals) -> Array:
    labelled = tuning.searched.labelled
    return np.asarray(100 * tuning.objective.errors(totals, labelled) / labelled)


def mapped(tuning: Tuning) -> Mapped:
    """What the search looks for if the data can measure it, and otherwise the number of switches."""
    totals = tuning.searched.totals
    if tuning.objective.by_cost:
        return Mapped("USD at equal tokens", totals["cost"])
    if tuning.searched.labelled:
        return Mapped("weighted errors per 100 turns", _errors_per_100(tuning, totals))
    return Mapped("model switches", totals["switches"])


def maps(tuning: Tuning, point: Point) -> Plot:
    """Three slices of the search through `point`, each with two settings moving."""
    searched = tuning.searched
    name, values = mapped(tuning)
    mode = point[:2]  # the classifier and the switch policy, which no map moves
    classifier, policy = searched.axes["classifier"][mode[0]], searched.axes["switchPolicy"][mode[1]]
    norm = Normalize(values[mode].min(), values[mode].max() + 1e-3)

    def limits(setting: str) -> tuple[float, float]:
        return searched.axes[setting][0] - 2, searched.axes[setting][-1] + 2

    def backdrop(*all_axes: Axes) -> None:
        for axes, (x, y) in zip(all_axes, _PAIRS, strict=True):
            axes.set(xlabel=x, ylabel=y, xlim=limits(x), ylim=limits(y))
        all_axes[0].figure.colorbar(ScalarMappable(norm, _COLOUR_MAP), ax=all_axes, pad=0.02, aspect=30, label=name)
        all_axes[0].set_title(f"{label(classifier)}, {policy}")
        legend(all_axes[0], _mark_keys(tuning))

    def overlay(*all_axes: Axes) -> None:
        for axes, (x, y) in zip(all_axes, _PAIRS, strict=True):
            plane = [slice(None) if setting in (x, y) else index for setting, index in zip(AXES, point, strict=True)]
            axes.pcolormesh(searched.axes[x], searched.axes[y], values[tuple(plane)].T, cmap=_COLOUR_MAP, norm=norm)
            for replay, style in _marks(tuning):
                if searched.nearest(replay.settings)[:2] == mode:
                    axes.plot(replay.config[x], replay.config[y], **style)

    key = searched, tuning.objective.miss_weight, name, mode, tuning.change
    return Plot(f"Maps of {name} over pairs of settings", 3.1, backdrop, overlay, key, {"ncols": 3})


def _best_of(x: Array, y: Array, higher_is_better: bool) -> tuple[Array, Array]:
    """The points that no point to their left beats on y, from left to right."""
    loss = -y if higher_is_better else y
    order = np.lexsort((loss, x))
    best = order[loss[order] <= np.minimum.accumulate(loss[order])]
    return x[best], y[best]


def _scatter(
    tuning: Tuning, description: str, place: Place, frame: Callable[[Axes], object], *, higher_is_better: bool
) -> Plot:
    """A dot for each searched setting, a line through each classifier's best, and the marks. `frame` adds the rest."""
    searched = tuning.searched

    def backdrop(axes: Axes) -> None:
        all_x, all_y = place(searched.totals)
        for index, (classifier, colour) in enumerate(zip(searched.axes["classifier"], (GREY, BLUE), strict=False)):
            included = searched.included[index]
            x, y = np.unique(np.column_stack([all_x[index][included], all_y[index][included]]), axis=0).T
            axes.plot(x, y, ".", color=colour, markersize=3, alpha=0.25)
            best = _best_of(x, y, higher_is_better)
            axes.step(*best, where="post", color=colour, label=f"best with {label(classifier, 20)}")
        frame(axes)
        keys = [*axes.get_legend_handles_labels()[0], *_mark_keys(tuning)]
        if is_narrow(axes):
            legend(axes, keys)
        else:
            axes.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1))

    def overlay(axes: Axes) -> None:
        for replay, style in _marks(tuning):
            x, y = place(_totals(replay.router))
            axes.plot(np.clip(x, *axes.get_xlim()), np.clip(y, *axes.get_ylim()), **style)

    return Plot(description, 3.3, backdrop, overlay, (searched, tuning.objective, tuning.change))


def trade_off(tuning: Tuning) -> Plot:
    """What each setting saves, against the heavy work that it puts on the fast model. Needs usage and prices."""
    now = tuning.before
    balanced = now.figures["always balanced"]["cost"] or 1

    def saving(cost: Any) -> Any:
        return 1 - cost / balanced

    def place(totals: Totals) -> tuple[Any, Any]:
        return totals["heavy_on_fast"] / (tuning.searched.heavy or 1), saving(totals["cost"])

    def frame(axes: Axes) -> None:
        axes.axhline(0, color=PROFILE_COLOURS[PROFILES.index("balanced")], label="always balanced")
        axes.axhline(saving(now.ceiling or 0), color=PROFILE_COLOURS[FAST], linestyle="--", label="ceiling")
        if tuning.objective.heavy_limit is not None:
            axes.axvline(tuning.objective.heavy_limit, color=INK, linestyle=":", label="limit")
        axes.set(xlabel="heavy turns on fast", ylabel="saving at equal tokens")
        lowest_of_interest = min(-0.3, saving(now.cost or 0) - 0.1)
        axes.set_ylim(bottom=max(axes.get_ylim()[0], lowest_of_interest))
        in_percent(axes.xaxis, axes.yaxis)

    description = "Saving against heavy work on fast, for every searched setting"
    return _scatter(tuning, description, place, frame, higher_is_better=True)


def frontier(tuning: Tuning) -> Plot:
    """Errors against cost or, without a cost, missed against false escalations. Needs labels."""
    now = tuning.before
    labelled = tuning.searched.labelled

    def place(totals: Totals) -> tuple[Any, Any]:
        if now.is_priced:
            return totals["cost"], _errors_per_100(tuning, totals)
        return totals["false_escalation"] / labelled, totals["missed_escalation"] / labelled

    def frame(axes: Axes) -> None:
        for name, colour in zip(BASELINES, PROFILE_COLOURS, strict=True):
            axes.plot(*place(_totals(now.routing(name))), "s", color=colour, markeredgecolor=INK, label=name)
        if tuning.objective.budget:
            axes.axvline(tuning.objective.budget, color=INK, linestyle=":", label="budget")
        if now.is_priced:
            axes.set(xlabel="USD at equal tokens", ylabel="weighted errors per 100 turns")
        else:
            axes.set(xlabel="false escalations", ylabel="missed escalations")
            in_percent(axes.xaxis, axes.yaxis)

    description = "Every searched setting, with a line through the best ones"
    return _scatter(tuning, description, place, frame, higher_is_better=False)
