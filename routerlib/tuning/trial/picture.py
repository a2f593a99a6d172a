"""The picture of the two arms of a trial."""

from matplotlib.axes import Axes

from routerlib.history.signs import SIGNS
from routerlib.plumbing.canvas import BLUE, GREY, INK, Plot
from routerlib.plumbing.shapes import in_percent, rows
from routerlib.tuning.trial.trial import Trial


def arms(trial: Trial) -> Plot:
    table = trial.table.loc[list(SIGNS)]
    places = range(len(table))

    def backdrop(axes: Axes) -> None:
        axes.axvline(0, color=GREY, linewidth=1)
        axes.hlines(places, table["low"], table["high"], color=BLUE, linewidth=2)
        axes.plot(table["difference"], places, "o", color=INK)
        names = [name.replace("_", " ") for name in SIGNS]
        rows(axes, names, xlabel="share of turns on fast, less that on balanced")
        axes.set_title("Signs of trouble, with 95% intervals")
        in_percent(axes.xaxis)

    return Plot("Signs of trouble on fast against the control", 1.1 + 0.3 * len(table), backdrop)
