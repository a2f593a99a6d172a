"""The pieces that several plots are made of."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from routerlib.plumbing.canvas import BLUE, Plot
from routerlib.plumbing.display import excerpt, printable

PHONE_WIDTH = 4.2  # inches, at which the text of a plot can be read on a phone
_ROOMY_WIDTH = 6  # inches; a narrower figure needs shorter labels and a legend of several rows


def for_phone(plot: Plot) -> Plot:
    """The same plot for a figure of PHONE_WIDTH: its panels one above the other, and room for a taller legend."""
    panels = plot.grid.get("ncols", 1)
    if panels == 1:
        return plot._replace(height=plot.height * 1.25 + 0.2)
    return plot._replace(height=0.9 * panels * plot.height + 0.6, grid={"nrows": panels})


def is_narrow(axes: Axes) -> bool:
    return bool(axes.figure.bbox.width / axes.figure.dpi < _ROOMY_WIDTH)


def label(name: object, width: int = 28) -> str:
    """A user's text, made safe and short enough for a plot."""
    return excerpt(printable(name), width)


def boxes(
    axes: Axes, x: tuple[ArrayLike, ArrayLike], y: tuple[ArrayLike, ArrayLike], colours: Sequence[str] | str
) -> None:
    """Many rectangles as one artist, which draws far faster than `bar`."""
    left, right, bottom, top = np.broadcast_arrays(*map(np.atleast_1d, (*x, *y)))
    corners = np.array([[left, bottom], [right, bottom], [right, top], [left, top]]).transpose(2, 0, 1)
    axes.add_collection(PolyCollection(list(corners), facecolors=colours, linewidths=0), autolim=False)


def rows(axes: Axes, names: Sequence[object], **limits: Any) -> None:
    """Name the rows, from the top down."""
    labels = [label(name, 44) for name in names]
    if is_narrow(axes):
        labels = [textwrap.fill(text, 22) for text in labels]
    axes.set_yticks(range(len(names)), labels)
    axes.set(ylim=(max(len(names), 1) - 0.5, -0.5), **limits)
    axes.tick_params(axis="y", length=0)


def bars(axes: Axes, names: Sequence[object], values: ArrayLike, texts: Sequence[str], unit: str) -> None:
    """A horizontal bar for each name, with a text at its end."""
    axes.bar_label(axes.barh(range(len(names)), np.nan_to_num(values), 0.7, color=BLUE), texts, padding=3)
    axes.margins(x=0.4 if is_narrow(axes) else 0.13)
    rows(axes, names, xlabel=unit)


def legend(axes: Axes, handles: Sequence[Artist]) -> None:
    """Put a legend above the plot, or above all the panels of a figure that we laid out."""
    columns = 2 if is_narrow(axes) else len(handles)
    style: dict[str, Any] = {"handles": handles, "ncols": columns, "columnspacing": 1.1, "handletextpad": 0.4}
    spans_figure = len(axes.figure.axes) > 1 or is_narrow(axes)
    if spans_figure and axes.figure.get_gid() == "ours":
        axes.figure.legend(loc="outside upper right", **style)
    else:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), **style)


def in_percent(*axis: Any) -> None:
    for each in axis:
        each.set_major_formatter(PercentFormatter(1))
