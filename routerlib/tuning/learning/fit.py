"""Refit the contextual classifier for one team, by ordinal logistic regression on labels and on what turns did."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import scipy  # loads its submodules on first use

from routerlib.contextual.classifier import SHIPPED, VOCABULARY, Points, buckets, term_share, weigh
from routerlib.contextual.cues import ROLES
from routerlib.contextual.features import see
from routerlib.errors import InputError
from routerlib.history.records import digest
from routerlib.plumbing.arrays import Array
from routerlib.router.facts import Facts
from routerlib.router.models import ADVANCED, FAST
from routerlib.router.settings import DEFAULTS, Weights
from routerlib.router.text import Text
from routerlib.tuning.fitted_on import marks_of

MIN_TURNS = 20
_MOST_TURNS = 15_000  # more add little, so a long history is sampled
_PART = 200  # turns; a long conversation is sampled in parts of this length
_NOISE = 10  # points of score to one unit of log-odds
_CUTS = np.array([DEFAULTS.fast_threshold, DEFAULTS.advanced_threshold])
# Each hard cue, alone, as if it had been seen many times: whatever else moves, hard work keeps its score.
_ANCHORS = [{"base": 1.0, name: 1.0} for name, role in ROLES.items() if role == "hard"] * 50
_Target = tuple[int, int, bool | None]  # what is known of a row of amounts: its range, and whether it was heavy
_UNKNOWN = FAST, ADVANCED, None


class Example(NamedTuple):
    """A turn, with its acceptable profiles as indexes of PROFILES, and whether it was heavy. None is unknown."""

    facts: Facts
    low: int | None = None
    high: int | None = None
    heavy: bool | None = None


def stamped(points: Points, conversations: Sequence[Sequence[Example]], most_marks: int = 200) -> Weights:
    """Weights with these points, which know the prompts that they were fitted on."""
    prompts = [[turn.facts.prompt for turn in turns] for turns in conversations]
    return Weights(1, points, digest(*chain.from_iterable(prompts)), marks_of(prompts, most_marks))


def _matrix(rows: list[Points], names: list[str]) -> Any:
    """The rows as a sparse matrix with a column for each of these names."""
    column = {name: index for index, name in enumerate(names)}
    cells = [(row[name], index, column[name]) for index, row in enumerate(rows) for name in row if name in column]
    amounts, row_indexes, column_indexes = zip(*cells, strict=True)
    return scipy.sparse.csr_array((amounts, (row_indexes, column_indexes)), shape=(len(rows), len(names)))


def solve(rows: list[Points], up: Array, down: Array, priors: dict[str, tuple[float, float, float, float]]) -> Points:
    """The likeliest weights, given each one's prior, spread and two bounds. Other names in the rows are ignored.

    `up` and `down` have the shape (rows, 2). They say how hard each row pulls above and below the two thresholds.
    """
    amounts = _matrix(rows, list(priors))
    prior, spread, lowest, highest = np.array(list(priors.values())).T

    def loss(drift: Array) -> tuple[float, Array]:
        """The loss and its gradient. `drift` is each weight's distance from its prior, in spreads."""
        scores = amounts @ (prior + drift * spread)
        log_odds = (scores[:, None] - _CUTS) / _NOISE
        misfit = np.sum(up * np.logaddexp(0, -log_odds) + down * np.logaddexp(0, log_odds))
        slope = np.sum((up + down) * scipy.special.expit(log_odds) - up, axis=1)
        return misfit + drift @ drift / 2, amounts.T @ slope / _NOISE * spread + drift

    bounds = np.column_stack([(lowest - prior) / spread, (highest - prior) / spread])
    drift = scipy.optimize.minimize(loss, np.zeros(len(prior)), jac=True, bounds=bounds).x
    weights = np.round(prior + drift * spread, 1) + 0.0  # adding zero turns -0.0 into 0.0
    return dict(zip(priors, weights.tolist(), strict=True))


def _sample(conversations: Sequence[Sequence[Example]]) -> list[Sequence[Example]]:
    """Parts of conversations, few enough to fit on. Labels are scarce, so parts with them are sampled apart."""
    labelled: list[Sequence[Example]] = []
    unlabelled: list[Sequence[Example]] = []
    for turns in conversations:
        for start in range(0, len(turns), _PART):
            part = turns[start : start + _PART]
            has_label = any(turn.low is not None or turn.high is not None for turn in part)
            (labelled if has_label else unlabelled).append(part)

    sample = []
    for parts in (labelled, unlabelled):
        step = 1 + sum(map(len, parts)) // _MOST_TURNS
        sample += parts[::step]
    return sample


def _target(turn: Example) -> _Target:
    low = FAST if turn.low is None else turn.low
    high = ADVANCED if turn.high is None else turn.high
    return low, high, turn.heavy


def _rows(conversations: Sequence[Sequence[Example]]) -> tuple[list[Points], list[_Target]]:
    """The amounts and the target of each turn that has something to teach."""
    rows = []
    targets = []
    for turns in _sample(conversations):
        memory: Points = {}
        for turn in turns:
            target = _target(turn)
            seen = see(Text(turn.facts.prompt), turn.facts.previous_reply)
            steps, memory = weigh(seen, SHIPPED.points, VOCABULARY, memory)
            has_own_score = seen.readable and "continues the task" not in steps
            if has_own_score and target != _UNKNOWN:
                share = term_share(seen.terms)
                wording = {name: count * share for name, count in Counter(buckets(seen.terms)).items()}
                rows.append(seen.amounts | wording)
                targets.append(target)
    return rows, targets


def _pulls(rows: list[Points], targets: list[_Target]) -> tuple[Array, Array]:
    """How hard each row pulls above and below the two thresholds, as `solve` takes them.

    What a turn did speaks only where no label does, and never of advanced: there the shipped verdict is held. A heavy
    turn counts three times, since a light one may still have needed more than the fast model.
    """
    low, high, heavy = np.array(targets, float).T
    shipped = np.array([sum(amount * SHIPPED.points.get(name, 0) for name, amount in row.items()) for row in rows])
    seems_hard = scipy.special.expit((shipped - DEFAULTS.advanced_threshold) / _NOISE)
    fast_is_open = (low == FAST) & (high > FAST)
    is_unlabelled = (low == FAST) & (high == ADVANCED)

    above_fast = 1.5 * (low > FAST) + 3 * fast_is_open * (heavy == 1)
    below_fast = (high == FAST) + fast_is_open * (heavy == 0) * (seems_hard < 0.5)
    above_advanced = 2 * (low == ADVANCED) + is_unlabelled * seems_hard
    below_advanced = (high < ADVANCED) + is_unlabelled * (1 - seems_hard)
    return np.column_stack([above_fast, above_advanced]), np.column_stack([below_fast, below_advanced])


def _priors(rows: list[Points]) -> dict[str, tuple[float, float, float, float]]:
    """Each weight starts from the shipped one. A cue's may drift less than that of the team's own wording."""
    names = sorted(set(ROLES).union(*rows) - {""})
    spreads = {name: 8.0 if name in ROLES else 15.0 for name in names}
    spreads["opens the conversation"] = 1  # in a small table it would stand in for whatever conversations start with
    return {name: (SHIPPED.points.get(name, 0), spread, -100.0, 100.0) for name, spread in spreads.items()}


def fit(conversations: Sequence[Sequence[Example]]) -> Weights:
    """Weights that suit these turns at the default thresholds, shrunk towards the shipped ones."""
    rows, targets = _rows(conversations)
    if len(rows) < MIN_TURNS:
        raise InputError(f"fitting needs at least {MIN_TURNS} readable turns, labelled or logged; found {len(rows)}")
    rows += _ANCHORS
    targets += [_UNKNOWN] * len(_ANCHORS)
    up, down = _pulls(rows, targets)
    points = solve(rows, up, down, _priors(rows))
    return stamped(points | {"your wording": 10.0}, conversations)
