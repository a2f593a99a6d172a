"""Delegation: one walk on its ladder, and every role from every parent."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from routerlib.delegation.router import Delegation
from routerlib.models import LEVELS, Level
from routerlib.views.canvas import BLUE, GREY, INK, PALE, Plot
from routerlib.views.plots.shapes import label


def _rung(axes: Axes, row: int, name: str, fill: str, note: str, *, faint: bool = False) -> None:
    axes.barh(row, 1, 0.7, color=fill, edgecolor=PALE if faint else GREY)
    colour = "white" if fill == BLUE else GREY if faint else INK
    axes.text(0.5, row, label(name), ha="center", va="center", color=colour)
    axes.text(1.05, row, note, va="center", color=GREY if faint else INK)


def _true(remarks: dict[str, bool]) -> str:
    return ", ".join(remark for remark, holds in remarks.items() if holds)


def _arrows(axes: Axes, rows: Sequence[int]) -> None:
    for start, end in pairwise(rows):
        if start != end:
            style = {"arrowstyle": "-|>", "color": INK, "connectionstyle": f"arc3,rad={0.35 if end > start else -0.35}"}
            axes.annotate("", (-0.02, end), (-0.02, start), arrowprops=style)


def ladders(decision: Delegation, levels: Sequence[Level], parent_effort: Level | None) -> Plot:
    """The version's ladder with the walk on it, beside the effort step on the child's `levels`."""

    def backdrop(models: Axes, efforts: Axes) -> None:
        for row, step in enumerate(decision.ladder):
            chosen = step.outcome == "chosen" or (step.is_parent and decision.cause is not None)
            kept = chosen and step.outcome != "chosen"
            note = _true({"parent": step.is_parent, step.outcome: step.outcome != "not reached", "kept": kept})
            fill = BLUE if chosen else PALE if step.is_parent else "white"
            _rung(models, row, f"{step.tier or 'plain'} ({step.label})", fill, note)
        walked = [row for row, step in enumerate(decision.ladder) if step.outcome != "not reached"]
        _arrows(models, [*(row for row, step in enumerate(decision.ladder) if step.is_parent), *walked])
        if not decision.ladder:
            why = "the parent is on no ladder" if decision.cause else "the model is pinned"
            models.text(0, 0, f"No walk: {why}.", va="center")
        scale = LEVELS[::-1]
        for row, level in enumerate(scale):
            said = {"parent": level == parent_effort, "child": level == decision.effort}
            fill = BLUE if level == decision.effort else PALE if level == parent_effort else "white"
            note = _true(said | {"not on the ladder": level not in levels})
            _rung(efforts, row, level, fill, note, faint=level not in levels)
        _arrows(efforts, [scale.index(level) for level in (parent_effort, decision.effort) if level])
        for axes, title in ((models, "Models of the parent's version, strongest first"), (efforts, "Effort")):
            axes.set(xlim=(-0.4, 2.1), ylim=(max(len(scale), len(decision.ladder)) - 0.5, -0.6), title=title)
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
