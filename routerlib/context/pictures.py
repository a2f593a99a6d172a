"""Spend by the size of the context, and cost against the threshold. Each can mark one threshold."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from routerlib.context.threads import Threads
from routerlib.plumbing.canvas import BLUE, GREY, Plot
from routerlib.plumbing.shapes import legend

_BAR = 20_000  # tokens


def _in_tokens(axes: Axes, **labels: str) -> None:
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set(**labels)


def spend_by_context(threads: Threads) -> Plot:
    def backdrop(axes: Axes) -> None:
        sizes = threads.context / threads.requests["count"]
        axes.hist(sizes, int(np.clip(sizes.max() / _BAR, 10, 60)), weights=threads.cost, color=BLUE, rwidth=0.9)
        _in_tokens(axes, xlabel="tokens of context in a request", ylabel="USD spent")

    return Plot("Spend by the size of the context", 2.8, backdrop)


def cost_by_threshold(curve: pd.DataFrame, bill: float) -> Plot:
    def backdrop(axes: Axes) -> None:
        as_run = axes.axhline(bill, color=GREY, linestyle="--", label="as it ran")
        (line,) = axes.plot(curve["cost"], ".-", color=BLUE, label="replayed")
        band = axes.fill_between(curve.index, curve["low"], curve["high"], color=BLUE, alpha=0.2, lw=0, label="range")
        _in_tokens(axes, xlabel="compact at this many tokens", ylabel="USD for all the work")
        legend(axes, [as_run, line, band])

    return Plot("Cost against the compaction threshold, with its range", 3.2, backdrop)
