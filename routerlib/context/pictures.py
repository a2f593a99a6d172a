"""Spend by the size of the context, and cost against the threshold."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from routerlib.context.threads import Threads
from routerlib.plumbing.canvas import BLUE, GREY, INK, Plot
from routerlib.plumbing.shapes import legend


def spend_by_context(threads: Threads) -> Plot:
    def backdrop(axes: Axes) -> None:
        axes.hist(threads.context, 30, weights=threads.cost, color=BLUE, rwidth=0.9)
        axes.set(xlabel="tokens of context in a request", ylabel="USD spent", xlim=0, title="Where the money went")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))

    return Plot("Spend by the size of the context", 2.8, backdrop)


def cost_by_threshold(curve: pd.DataFrame, bill: float) -> Plot:
    def backdrop(axes: Axes) -> None:
        axes.axhline(bill, color=GREY, linestyle="--", label="as it ran")
        axes.plot(curve["cost"], ".-", color=BLUE, label="replayed")
        axes.fill_between(curve.index, curve["low"], curve["high"], color=BLUE, alpha=0.2, lw=0, label="range")
        axes.set(
            xlabel="compact at this many tokens",
            ylabel="USD for all the work",
            xscale="log",
            title="What each threshold costs",
        )
        axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=EngFormatter(sep=""))
        axes.tick_params("x", which="both", length=3.5, pad=3.5)
        legend(axes, [*axes.lines, *axes.collections])

    return Plot("Cost against the compaction threshold, with its range", 3.2, backdrop)


def marked(plot: Plot, threshold: int, key: object) -> Plot:
    """Either plot with a line at a threshold. The rest is drawn again only when `key` changes."""
    return plot._replace(overlay=lambda axes: axes.axvline(threshold, color=INK), key=key)
