"""Where the money went, and what routing makes of the same tokens."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from routerlib.history.records import TOKENS
from routerlib.plumbing.amounts import money, percent
from routerlib.plumbing.canvas import BLUE, FALSE, GREY, INK, PALE, Plot
from routerlib.plumbing.shapes import boxes, is_narrow, legend, rows
from routerlib.tuning.replaying.replay import Replay

_TOKEN_COLOURS = dict(zip(TOKENS, (GREY, BLUE, FALSE, PALE), strict=True))
_ROWS = {
    "logged models": "1. as logged",
    "always balanced": "2. balanced alone",
    "router": "3. routed",
    "ceiling": "4. ceiling",
}
_AXIS_STEP = 1.5  # the axis grows by this factor at a time, so that a moving slider seldom redraws it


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
        keys = [Patch(color=colour, label=kind.replace("_", " ")) for kind, colour in _TOKEN_COLOURS.items()]
        legend(axes, [*keys, Line2D([], [], color=INK, marker="|", label="95% interval")])

    def overlay(axes: Axes) -> None:
        heavy = "" if now.heavy_on_fast is None else f", {percent(now.heavy_on_fast)} of heavy turns on fast"
        bar(axes, "router", heavy)
        row = list(_ROWS).index("router")
        axes.add_line(Line2D(interval, [row] * len(interval), color=INK, marker="|", markersize=9, zorder=4))

    description = "The logged tokens as they ran, on the balanced model alone, routed, and at the ceiling"
    return Plot(description, 2.4, backdrop, overlay, (now.basis, axis_end))
