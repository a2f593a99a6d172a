"""The picture of a refit."""

import numpy as np
import pandas as pd

from routerlib.contextual.classifier import SHIPPED
from routerlib.contextual.cues import CUES
from routerlib.plumbing.canvas import Plot
from routerlib.plumbing.shapes import bars
from routerlib.tuning.learning.refit import Fit


def new_weights(fit: Fit) -> Plot:
    """The ten cues whose points a refit moves most."""
    old = SHIPPED.points | (fit.before.settings.weights or SHIPPED).points
    cues = {name: value for name, value in fit.weights.points.items() if name in CUES and name != "your wording"}
    moves = pd.Series({name: value - old.get(name, 0) for name, value in cues.items()})
    moves = moves.sort_values(key=np.abs, ascending=False).iloc[:10]
    texts = [f"{value:+.1f}" for value in moves]
    return Plot(
        "The weights that move most", 3.2, lambda axes: bars(axes, list(moves.index), moves, texts, "change in points")
    )
