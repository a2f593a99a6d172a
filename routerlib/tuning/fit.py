"""Fit the contextual classifier's weights to labelled prompts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from routerlib.config import Weights
from routerlib.errors import InputError
from routerlib.turn.contextual import SHIPPED
from routerlib.turn.cues import CUES, see
from routerlib.turn.text import Text

MIN_LABELS = 20


class Example(NamedTuple):
    """A prompt and its acceptable profiles, as indexes of PROFILES. Without them it only gives context."""

    prompt: str
    low: int | None = None
    high: int | None = None


def fit(conversations: Sequence[Sequence[Example]], fitted_on: str = "", *, from_scratch: bool = False) -> Weights:
    """Weights that put the labelled prompts in range at the default thresholds."""
    rows = [
        ([seen.get(name, (0,))[0] for name in CUES], turn.low, turn.high)
        for turns in conversations
        for turn in turns
        if turn.low is not None and turn.high is not None and (seen := see(Text(turn.prompt)))
    ]
    if len(rows) < MIN_LABELS:
        raise InputError(f"fitting needs at least {MIN_LABELS} labelled English prompts; found {len(rows)}")
    amounts, low, high = (np.array(column) for column in zip(*rows, strict=True))
    cuts = np.array([-1e4, 35, 70, 1e4])
    prior = np.array([cue.prior if from_scratch else SHIPPED.points[name] for name, cue in CUES.items()])

    def loss(points: np.ndarray) -> tuple[float, np.ndarray]:
        under, over = (cuts[low] - amounts @ points) / 7, (amounts @ points - cuts[high + 1]) / 7
        value = np.logaddexp(0, under).sum() + np.logaddexp(0, over).sum() + ((points - prior) ** 2).sum() / 72
        return value, amounts.T @ (expit(over) - expit(under)) / 7 + (points - prior) / 36

    bounds = [cue.bounds for cue in CUES.values()] if from_scratch else None
    points = minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Weights(1, {name: round(float(value), 1) for name, value in zip(CUES, points, strict=True)}, fitted_on)
