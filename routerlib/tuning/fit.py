"""Fit the contextual classifier's weights to labelled prompts, by ordinal logistic regression on ranges."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from routerlib.config import DEFAULTS, Weights
from routerlib.errors import InputError
from routerlib.models import ADVANCED, FAST
from routerlib.turn.contextual import SHIPPED, weigh
from routerlib.turn.cues import CUES, Seen, see
from routerlib.turn.reading import Memory
from routerlib.turn.text import Text

MIN_LABELS = 20
_NOISE = 7  # points of score to one unit of log-odds
_ADVANCED_WEIGHT = 1.5  # advanced-only prompts are rare, and costly to miss
_CUTS = np.array([-np.inf, DEFAULTS.fast_threshold, DEFAULTS.advanced_threshold, np.inf])
Floats = NDArray[np.float64]


class Example(NamedTuple):
    """A prompt and its acceptable profiles, as indexes of PROFILES. Without them it only gives context."""

    prompt: str
    low: int | None = None
    high: int | None = None


_Read = tuple[Seen | None, int, int]


def _read(example: Example) -> _Read:
    """An absent end of the range is open."""
    low, high = FAST if example.low is None else example.low, ADVANCED if example.high is None else example.high
    if not FAST <= low <= high <= ADVANCED:
        raise InputError(f"a label must be a range of the profiles 0 to 2, not {example.low} to {example.high}")
    return see(Text(example.prompt)), low, high


def _table(conversations: list[list[_Read]], points: dict[str, float]) -> Floats:
    """A row for each labelled turn that its own cues decide: the range, then the amount of each cue."""
    rows = []
    for turns in conversations:
        memory: Memory = {}
        for seen, low, high in turns:
            turn = weigh(seen, points, memory)
            memory = turn.memory
            if seen and (low, high) != (FAST, ADVANCED) and not turn.inherited:
                rows.append([low, high, *(turn.amounts.get(name, 0) for name in CUES)])
    return np.array(rows, dtype=float).reshape(-1, 2 + len(CUES))


def _loss(points: Floats, table: Floats, prior: Floats, stiffness: Floats) -> tuple[float, Floats]:
    """The cost, and its gradient, of scores outside their ranges and of weights far from the prior."""
    low, high, amounts = table[:, 0].astype(int), table[:, 1].astype(int), table[:, 2:]
    scores, drift = amounts @ points, stiffness @ (points - prior)
    under, over = (_CUTS[low] - scores) / _NOISE, (scores - _CUTS[high + 1]) / _NOISE
    weight = np.where(low == ADVANCED, _ADVANCED_WEIGHT, 1)
    cost = weight @ np.logaddexp(0, under) + np.logaddexp(0, over).sum() + drift @ drift / 2
    return cost, amounts.T @ (expit(over) - weight * expit(under)) / _NOISE + stiffness.T @ drift


def fit(conversations: Sequence[Sequence[Example]], fitted_on: str = "", *, from_scratch: bool = False) -> Weights:
    """Weights that put the labelled prompts in range at the default thresholds.

    They shrink towards the shipped weights. `from_scratch` ignores those: it shrinks towards the priors in cues.json
    and keeps within the bounds there, which is how the shipped weights are made.
    """
    read = [[_read(example) for example in turns] for turns in conversations]
    labels = sum(seen is not None and (low, high) != (FAST, ADVANCED) for turns in read for seen, low, high in turns)
    if labels < MIN_LABELS:
        raise InputError(f"fitting needs at least {MIN_LABELS} labelled prompts in English; found {labels}")
    known = {} if from_scratch else SHIPPED.points
    points = {name: known.get(name, cue.prior) for name, cue in CUES.items()}
    prior = np.array(list(points.values()), dtype=float)
    bounds = [cue.bounds if from_scratch else (-100, 100) for cue in CUES.values()]
    stiffness = np.eye(len(CUES)) / (4 if from_scratch else 8)  # a user's own labels may pull further
    if not from_scratch:
        base, opens = (list(CUES).index(name) for name in ("base", "opens the conversation"))
        stiffness[opens, opens] = 1  # in a small table it would stand in for whatever conversations start with
        stiffness[[cue.role == "hard" for cue in CUES.values()], base] = 1 / 8  # hard work keeps its total score
    for _ in range(2):  # what a turn takes from its conversation depends on the weights, so read it again
        best = minimize(_loss, prior, (_table(read, points), prior, stiffness), "L-BFGS-B", jac=True, bounds=bounds).x
        points = {name: round(float(value), 1) + 0.0 for name, value in zip(CUES, best, strict=True)}
    return Weights(1, points, fitted_on)
