"""Pictures of a history: its bill, and its labels."""

import numpy as np
from matplotlib.axes import Axes

from routerlib.catalogue.names import model_id
from routerlib.history.history import History
from routerlib.history.labels import RANGE_NAMES
from routerlib.plumbing.amounts import money
from routerlib.plumbing.canvas import Plot
from routerlib.plumbing.shapes import bars


def bill(history: History) -> Plot:
    """The ten dearest models."""
    cost = history.bill()["cost"].iloc[:10]

    def backdrop(axes: Axes) -> None:
        bars(axes, [model_id(name) for name in cost.index], cost, list(map(money, cost)), "USD at list prices")

    return Plot("The bill by model", 0.7 + 0.28 * len(cost), backdrop)


def labels(history: History) -> Plot:
    """How many turns carry each label."""
    expected = history.expected
    by_turn = np.where(expected.labelled, RANGE_NAMES[expected.low, expected.high], "no label")
    names, counts = np.unique(by_turn, return_counts=True)

    def backdrop(axes: Axes) -> None:
        bars(axes, list(names), counts, [f"{count:,}" for count in counts], "turns")

    return Plot("The turns by label", 0.7 + 0.28 * len(names), backdrop)
