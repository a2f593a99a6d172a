"""The picture of two groups of conversations."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from routerlib.checking.observed import Observed
from routerlib.plumbing.canvas import BLUE, GREY, INK, Plot
from routerlib.plumbing.intervals import MIN_CONVERSATIONS, Interval
from routerlib.plumbing.shapes import label, rows

_TICKS = {1 / 4: "a quarter", 1 / 2: "half", 1: "same", 2: "twice", 4: "4 times"}
_WIDEST = 6  # a ratio further from 1 than this is drawn at the edge


def _ratios(result: Observed) -> dict[str, Interval]:
    ratios = {"cost": result.cost}
    if not math.isclose(result.price, 1, abs_tol=0.005):
        ratios["from prices"] = Interval(result.price, result.price, result.price)
        ratios["from use"] = result.use
    ratios |= {name: result.ratio(name) for name in ("turns", "requests", "minutes")}
    usual_trouble = result.signs["first"]["trouble"]
    if usual_trouble > 0:
        ratios["trouble"] = Interval(*(1 + change / usual_trouble for change in result.difference("trouble")))
    return {name: ratio for name, ratio in ratios.items() if not math.isnan(ratio.value)}


def picture(result: Observed) -> Plot:
    ratios = _ratios(result)
    ends = np.array(list(ratios.values())).reshape(-1, 3)
    has_intervals = min(result.conversations.values()) >= MIN_CONVERSATIONS
    drawn = ends if has_intervals else ends[:, 0]
    shown = drawn[(drawn > 0) & np.isfinite(drawn)]
    edge = min(1.15 * np.maximum(shown, 1 / shown).max(initial=2), _WIDEST)
    values, lows, highs = np.clip(ends, 1 / edge, edge).T
    ticks = {tick: text for tick, text in _TICKS.items() if 1 / edge <= tick <= edge}
    first, second = (label(name, 32) for name in result.names)

    def backdrop(axes: Axes) -> None:
        places = range(len(ratios))
        axes.set_xscale("log")
        axes.axvline(1, color=GREY, linewidth=1)
        if has_intervals:
            axes.hlines(places, lows, highs, color=BLUE, linewidth=2)
        axes.plot(values, places, "o", color=INK, clip_on=False)
        for place, value, ratio in zip(places, values, ratios.values(), strict=True):
            text = f"{ratio.value - 1:+z,.0%}" if math.isfinite(ratio.value) else ""
            axes.annotate(text, (value, place), xytext=(0, 5), textcoords="offset points", ha="center")
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.xaxis.set_minor_locator(NullLocator())
        rows(axes, list(ratios), xlim=(1 / edge, edge), xlabel=f"{second}\nagainst {first}")
        axes.set_ylim(top=-0.8)
        axes.set_title("The mean conversation, with 95% intervals" if has_intervals else "Too few for an interval")

    return Plot("The second group of conversations against the first", 1.3 + 0.36 * len(ratios), backdrop)
