"""The picture of a comparison."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from routerlib.plumbing.arrays import Array
from routerlib.plumbing.canvas import BLUE, GREY, INK, Plot
from routerlib.plumbing.shapes import in_percent, label, rows
from routerlib.tuning.comparing.compare import MEASURES


def _differences(names: Sequence[str], ends: Array, unit: str) -> Plot:
    """`ends` has a row of the value, the low end and the high end for each name."""

    def backdrop(axes: Axes) -> None:
        axes.axvline(0, color=GREY, linewidth=1)
        axes.hlines(range(len(names)), ends[:, 1], ends[:, 2], color=BLUE, linewidth=2)
        axes.plot(ends[:, 0], range(len(names)), "o", color=INK)
        rows(axes, names, xlabel=f"{unit}, with 95% intervals")
        in_percent(axes.xaxis)

    return Plot(unit, 0.9 + 0.3 * len(names), backdrop)


def comparison(frame: pd.DataFrame) -> Plot:
    """Each setting's differences from the first."""
    names = []
    ends = []
    for name, row in frame.iloc[1:].iterrows():
        for measure in MEASURES:
            if pd.notna(row[f"{measure}_change"]):
                names.append(f"{label(name)}: {measure.replace('_', ' ')}")
                ends.append([row[f"{measure}_{end}"] for end in ("change", "low", "high")])
    return _differences(names, np.array(ends).reshape(-1, 3), f"change from {label(frame.index[0])}")
