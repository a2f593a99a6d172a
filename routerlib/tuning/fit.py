"""Refit the contextual classifier for one team, by ordinal logistic regression on labels and on what turns did."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.sparse import csr_array
from scipy.special import expit

from routerlib.config import DEFAULTS, Weights
from routerlib.errors import InputError
from routerlib.history import Array
from routerlib.models import ADVANCED, FAST
from routerlib.turn.contextual import SHIPPED, VOCABULARY, buckets, weigh
from routerlib.turn.cues import ROLES
from routerlib.turn.facts import Facts
from routerlib.turn.features import see
from routerlib.turn.reading import Memory
from routerlib.turn.text import Text

MIN_TURNS = 20
_MOST_TURNS, _STRETCH = 15_000, 200  # more turns add little, so a long history is sampled, a stretch at a time
_NOISE = 10  # points of score to one unit of log-odds
_CUTS = np.array([DEFAULTS.fast_threshold, DEFAULTS.advanced_threshold])
_HEAVY_PULL = 3  # against 1 for a light turn, which may still have needed more than the fast model


class Example(NamedTuple):
    """A turn, with its acceptable profiles as indexes of PROFILES, and whether it was heavy. None is unknown."""

    facts: Facts
    low: int | None = None
    high: int | None = None
    heavy: bool | None = None

    def range(self) -> tuple[int, int]:
        low, high = FAST if self.low is None else self.low, ADVANCED if self.high is None else self.high
        if not FAST <= low <= high <= ADVANCED:
            raise InputError(f"a label must be a range of the profiles 0 to 2, not {self.low} to {self.high}")
        return low, high


def _digest(text: str) -> str:
    return sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def stamped(points: dict[str, float], conversations: Sequence[Sequence[Example]], most_marks: int = 200) -> Weights:
    """Weights that know their prompts. A mark is of a long, rare prompt; one short enough to be typed if possible."""
    prompts = [[turn.facts.prompt for turn in turns] for turns in conversations]
    openings = [{prompt.strip()[:200] for prompt in each} for each in prompts]
    uses = Counter(opening for each in openings for opening in each)
    rare = [sorted(opening for opening in each if len(opening) >= 50 and uses[opening] <= 2) for each in openings]
    marks = [_digest(max(each, key=lambda opening: len(opening) % 200)) for each in rare if each]
    whole = _digest("\0".join(prompt for each in prompts for prompt in each))
    return Weights(1, points, whole, " ".join(sorted(set(marks))[:most_marks]))


def was_fitted_on(weights: Weights, prompts: Sequence[str]) -> bool:
    """Whether these prompts are, or include some of, those that the weights were fitted on."""
    marks = (_digest(prompt.strip()[:200]) for prompt in prompts)
    return weights.fitted_on == _digest("\0".join(prompts)) or not set(weights.fitted_marks.split()).isdisjoint(marks)


def matrix(rows: Sequence[dict[str, float]], names: Iterable[str]) -> csr_array:
    """The amounts of these names, a column each."""
    columns = {name: column for column, name in enumerate(names)}
    cells = [
        (amount, i, columns[name]) for i, row in enumerate(rows) for name, amount in row.items() if name in columns
    ]
    amounts, *places = zip(*cells, strict=True)
    return csr_array((amounts, places), shape=(len(rows), len(columns)))


def solve(amounts: csr_array, up: Array, down: Array, prior: Array, spread: Array, bounds: Bounds) -> Array:
    """The likeliest weights. `up` and `down` say how hard each row pulls above and below each of the two thresholds."""

    def loss(drift: Array) -> tuple[float, Array]:
        above = ((amounts @ (prior + drift * spread))[:, None] - _CUTS) / _NOISE
        cost = np.sum(up * np.logaddexp(0, -above) + down * np.logaddexp(0, above))
        slope = np.sum((up + down) * expit(above) - up, axis=1) / _NOISE
        return cost + drift @ drift / 2, amounts.T @ slope * spread + drift

    limits = Bounds((bounds.lb - prior) / spread, (bounds.ub - prior) / spread)
    weights: Array = prior + spread * minimize(loss, np.zeros(len(prior)), jac=True, bounds=limits).x
    return weights


def _sample(conversations: Sequence[Sequence[Example]]) -> list[Sequence[Example]]:
    """Labels are scarce, so the stretches that have them are sampled apart from the rest."""
    groups: dict[bool, list[Sequence[Example]]] = {True: [], False: []}
    for part in (
        turns[start : start + _STRETCH] for turns in conversations for start in range(0, len(turns), _STRETCH)
    ):
        labelled = {turn.range() for turn in part} != {(FAST, ADVANCED)}
        if labelled or any(turn.heavy is not None for turn in part):
            groups[labelled].append(part)
    return [part for parts in groups.values() for part in parts[:: 1 + sum(map(len, parts)) // _MOST_TURNS]]


def fit(conversations: Sequence[Sequence[Example]]) -> Weights:
    """Weights that suit these turns at the default thresholds, shrunk towards the shipped ones."""
    rows, targets = [], []
    for turns in _sample(conversations):
        memory: Memory = {}
        for turn in turns:
            seen = see(Text(turn.facts.prompt), turn.facts.previous_reply)
            amounts, steps, memory = weigh(seen, SHIPPED.points, VOCABULARY, memory)
            tells = turn.heavy is not None or turn.range() != (FAST, ADVANCED)
            if tells and seen.readable and "continues the task" not in steps:
                rows.append(
                    amounts | {name: n / len(seen.terms) ** 0.5 for name, n in Counter(buckets(seen.terms)).items()}
                )
                targets.append((*turn.range(), turn.heavy is True, turn.heavy is False, sum(steps.values())))
    if len(rows) < MIN_TURNS:
        raise InputError(f"fitting needs at least {MIN_TURNS} readable turns, labelled or logged; found {len(rows)}")
    low, high, heavy, light, score = np.array(targets).T
    # What a turn did speaks only where no label does, and never of advanced: there the shipped verdict is held.
    observed, unlabelled, hard = (low == FAST) & (high > FAST), high - low == 2, expit((score - _CUTS[1]) / _NOISE)
    up = np.c_[1.5 * (low > FAST) + _HEAVY_PULL * observed * heavy, 2 * (low == ADVANCED) + unlabelled * hard]
    down = np.c_[(high == FAST) + observed * light * (score < _CUTS[1]), (high < ADVANCED) + unlabelled * (1 - hard)]
    names = [*SHIPPED.points, *sorted({name for row in rows for name in row} - SHIPPED.points.keys())]
    prior = np.array([SHIPPED.points.get(name, 0) for name in names])
    spread = np.array([1 if name == "opens the conversation" else 8 if name in ROLES else 12 for name in names])
    best = solve(matrix(rows, names), up, down, prior, spread, Bounds(-100, 100))
    points = {name: round(float(value), 1) + 0.0 for name, value in zip(names, best, strict=True)}
    return stamped(points | {"your wording": 10.0}, conversations)
