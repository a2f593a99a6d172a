"""The picture of two groups of conversations."""

import math

import numpy as np
from matplotlib.axes import Axes

from routerlib.checking.observed import Observed, interval_in
from routerlib.checking.words import signed
from routerlib.plumbing.canvas import BLUE, GREY, INK, Plot
from routerlib.plumbing.intervals import Interval
from routerlib.plumbing.shapes import label, rows

_TICKS = {1 / 4: "a quarter", 1 / 2: "half", 1: "same", 2: "twice", 4: "4 times"}
_EDGE = 5  # a ratio further from 1 than this is drawn as this
_FRAME = 6  # leaves room for a label at the edge


def _ratios(result: Observed) -> dict[str, Interval]:
    ratios = {"cost": result.cost}
    if not math.isclose(result.price, 1, abs_tol=0.005):
        ratios["from prices"] = Interval(result.price, result.price, result.price)
        ratios["from use"] = result.use
    ratios |= {name: interval_in(result.table, name) for name in ("turns", "requests", "minutes")}
    with np.errstate(all="ignore"):  # any trouble is infinitely more than none
        ratios["trouble"] = Interval(*1 + np.divide(result.trouble, result.signs["first"]["trouble"]))
    return {name: ratio for name, ratio in ratios.items() if not math.isnan(ratio.value)}


def picture(result: Observed) -> Plot:
    ratios = _ratios(result)
    values, lows, highs = np.clip(np.reshape(list(ratios.values()), (-1, 3)), 1 / _EDGE, _EDGE).T
    first, second = (label(name, 32) for name in result.names)

    def backdrop(axes: Axes) -> None:
        places = range(len(ratios))
        axes.set_xscale("log")
        axes.axvline(1, color=GREY, linewidth=1)
        axes.hlines(places, lows, highs, color=BLUE, linewidth=2)
        axes.plot(values, places, "o", color=INK, clip_on=False)
        for place, ratio in enumerate(ratios.values()):
            axes.annotate(signed(ratio.value), (values[place], place), (0, 5), textcoords="offset points", ha="center")
        axes.set_xticks(list(_TICKS), _TICKS.values())
        axes.minorticks_off()
        rows(axes, list(ratios), xlim=(1 / _FRAME, _FRAME), xlabel=f"{second}\nagainst {first}")
        axes.set_ylim(top=-0.8)
        axes.set_title("The mean conversation, with 95% intervals")

    return Plot("The second group of conversations against the first", 1.3 + 0.36 * len(ratios), backdrop)
