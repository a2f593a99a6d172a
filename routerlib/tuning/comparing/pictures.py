"""The picture of a comparison."""

import pandas as pd
from matplotlib.axes import Axes

from routerlib.plumbing.canvas import BLUE, GREY, INK, Plot
from routerlib.plumbing.shapes import in_percent, label, rows
from routerlib.tuning.comparing.compare import MEASURES, difference


def comparison(frame: pd.DataFrame) -> Plot:
    """Each setting's differences from the first."""
    unit = f"change from {label(frame.index[0])}"
    found = [
        (f"{label(name)}: {measure.replace('_', ' ')}", *difference(row, measure))
        for name, row in frame.iloc[1:].iterrows()
        for measure in MEASURES
    ]
    ends = pd.DataFrame(found, columns=["name", "value", "low", "high"]).dropna(subset="value")

    def backdrop(axes: Axes) -> None:
        axes.axvline(0, color=GREY, linewidth=1)
        axes.hlines(range(len(ends)), ends["low"], ends["high"], color=BLUE, linewidth=2)
        axes.plot(ends["value"], range(len(ends)), "o", color=INK)
        rows(axes, list(ends["name"]), xlabel=f"{unit}, with 95% intervals")
        in_percent(axes.xaxis)

    return Plot(unit, 0.9 + 0.3 * len(ends), backdrop)
