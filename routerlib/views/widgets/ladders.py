"""Delegation: one walk on its ladder, and every role from every parent."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from routerlib.plumbing.canvas import BLUE, GREY, INK, PALE, Plot
from routerlib.plumbing.shapes import label
from routerlib.router.delegation.child import Delegation
from routerlib.router.models import LEVELS, Level


def _rung(axes: Axes, row: int, name: str, fill: str, note: str, *, faint: bool = False) -> None:
    axes.barh(row, 1, 0.7, color=fill, edgecolor=PALE if faint else GREY)
    ink = GREY if faint else INK
    axes.text(0.5, row, label(name), ha="center", va="center", color="white" if fill == BLUE else ink)
    axes.text(1.05, row, note, va="center", color=ink)


def _true(remarks: dict[str, bool]) -> str:
    return ", ".join(remark for remark, holds in remarks.items() if holds)


def _arrows(axes: Axes, rows: Sequence[int]) -> None:
    for start, end in pairwise(rows):
        if start != end:
            style = {"arrowstyle": "-|>", "color": INK, "connectionstyle": f"arc3,rad={0.35 if end > start else -0.35}"}
            axes.annotate("", (-0.02, end), (-0.02, start), arrowprops=style)


def _fill(is_child: bool, is_parent: bool) -> str:
    if is_child:
        return BLUE
    return PALE if is_parent else "white"


def _draw_walk(axes: Axes, decision: Delegation) -> None:
    """The models of the parent's version, with the walk from the parent to the child."""
    for row, step in enumerate(decision.ladder):
        is_chosen = step.outcome == "chosen"
        is_kept = step.is_parent and decision.cause is not None and not is_chosen
        note = _true({"parent": step.is_parent, step.outcome: step.outcome != "not reached", "kept": is_kept})
        _rung(axes, row, f"{step.tier or 'plain'} ({step.label})", _fill(is_chosen or is_kept, step.is_parent), note)
    parent = [row for row, step in enumerate(decision.ladder) if step.is_parent]
    walked = [row for row, step in enumerate(decision.ladder) if step.outcome != "not reached"]
    _arrows(axes, parent + walked)
    if not decision.ladder:
        why = "the parent is on no ladder" if decision.cause else "the model is pinned"
        axes.text(0, 0, f"No walk: {why}.", va="center")


def _draw_effort(axes: Axes, levels: Sequence[Level], parent: Level | None, child: Level | None) -> None:
    """Every level, with the step from the parent's to the child's. Those that are not in `levels` are faint."""
    highest_first = LEVELS[::-1]
    for row, level in enumerate(highest_first):
        note = _true({"parent": level == parent, "child": level == child, "not on the ladder": level not in levels})
        _rung(axes, row, level, _fill(level == child, level == parent), note, faint=level not in levels)
    _arrows(axes, [highest_first.index(level) for level in (parent, child) if level])


def ladders(decision: Delegation, levels: Sequence[Level], parent_effort: Level | None) -> Plot:
    """The version's ladder with the walk on it, beside the effort step on the child's `levels`."""

    def backdrop(models: Axes, efforts: Axes) -> None:
        _draw_walk(models, decision)
        _draw_effort(efforts, levels, parent_effort, decision.effort)
        rungs = max(len(LEVELS), len(decision.ladder))
        for axes, title in ((models, "Models of the parent's version, strongest first"), (efforts, "Effort")):
            axes.set(xlim=(-0.4, 2.1), ylim=(rungs - 0.5, -0.6), title=title)
            axes.set_axis_off()

    return Plot("The walk down the ladder, and the step in effort", 2.7, backdrop, grid={"ncols": 2})


def matrix(children: pd.DataFrame, prices: pd.DataFrame) -> Plot:
    """Parents down, roles across: each child, coloured by its price over its parent's."""

    def backdrop(axes: Axes) -> None:
        ratios = prices.to_numpy(float)
        axes.imshow(np.log2(ratios), cmap="PuOr_r", vmin=-9, vmax=9, aspect="auto")
        for (row, column), ratio in np.ndenumerate(ratios):
            price = "price unknown" if np.isnan(ratio) else f"{ratio:.3g}× the price"
            name = label(children.iat[row, column], 24)
            text = name if name == "same" else f"{name}\n{price}"
            colour = "white" if abs(np.log2(ratio)) > 4.5 else INK
            axes.text(column, row, text, ha="center", va="center", size=8, color=colour)
        axes.set_xticks(range(len(children.columns)), children.columns)
        axes.set_yticks(range(len(children)), [label(name, 32) for name in children.index])
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)

    return Plot("The child that each role gets from each parent", 0.5 + 0.36 * len(children), backdrop)
