"""Refitting the contextual classifier on a history, with an honest estimate of the gain: `routerlib.fit`."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from routerlib.errors import InputError
from routerlib.history.history import History, PathLike
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.blocks import Block
from routerlib.plumbing.canvas import Plot
from routerlib.plumbing.drawn import Drawn
from routerlib.plumbing.files import located
from routerlib.plumbing.intervals import Interval, ratio
from routerlib.router.models import FAST, PROFILES
from routerlib.router.settings import Settings, Weights
from routerlib.tuning._arrays import judged
from routerlib.tuning.learning import fit as learning
from routerlib.tuning.plain.decisions import Config, routes, situations
from routerlib.tuning.replaying.replay import Replay, replay
from routerlib.tuning.searching.objective import HEAVY_LIMIT
from routerlib.tuning.searching.search import has_enough_labels
from routerlib.tuning.searching.space import FOLDS, deal
from routerlib.tuning.settings_file import save_result


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Drawn):
    """New weights, and how they compare with the current ones on conversations that were left out of the fit."""

    before: Replay
    weights: Weights
    by_labels: bool  # whether the gain is in the share in range; otherwise it is in the AUC for telling light turns
    gain: Interval | None
    is_safe: bool  # no fewer turns in range than the current settings; or no more heavy ones on fast than allowed

    @property
    def better(self) -> bool:
        """Whether the new weights clearly gain, and do no harm."""
        return self.gain is not None and self.gain.low > 0 and self.is_safe

    @property
    def settings(self) -> Settings:
        """The settings with the new weights, whether or not they are better."""
        return replace(self.before.settings, classifier="contextual", weights=self.weights)

    @property
    def config(self) -> dict[str, Any]:
        """The settings to run, which have the new weights only if they are better."""
        return (Replay(self.before.history, self.settings) if self.better else self.before).config

    def adopts(self, force: bool) -> bool:
        """Whether `write` sets the new weights. Those of our sample would help nobody."""
        return force or (self.better and not self.before.history.is_sample)

    def write(self, path: PathLike, *, force: bool = False) -> list[str]:
        """Write a settings file and return the keys set. It keeps its weights unless these are better, or `force`."""
        new = {"classifier": "contextual", "weights": msgspec.to_builtins(self.weights)}
        return save_result(located(path), self.before.settings, new if self.adopts(force) else {})

    def whose(self) -> str:
        return self.before.history.whose()

    def blocks(self, *drawn: Plot) -> list[Block]:
        from routerlib.tuning.learning import words

        return [words.on_fit(self), *drawn]

    def picture(self) -> Plot:
        from routerlib.tuning.learning import pictures

        return pictures.new_weights(self)


def _share_below(values: Array, others: Array) -> Array:
    """For each value, the share of the others that lie below it. An equal one counts half."""
    ranked = np.sort(others)
    below: Array = np.searchsorted(ranked, values, "left") + np.searchsorted(ranked, values, "right")
    return below / 2 / len(others)


def _auc_parts(score: Array, heavy: Array) -> Array:
    """Each turn's part in the AUC, the chance that a heavy turn scores above a light one. The parts add up to it."""
    is_heavy = heavy == 1
    is_light = heavy == 0
    heavy_wins = _share_below(score[is_heavy], score[is_light])
    light_wins = _share_below(-score[is_light], -score[is_heavy])
    auc = heavy_wins.mean()  # the mean of either is the AUC, so half of it is taken from each
    parts = np.zeros(len(score))
    parts[is_heavy] = (heavy_wins - auc / 2) / len(heavy_wins)
    parts[is_light] = (light_wins - auc / 2) / len(light_wins)
    return parts


def _known(values: Array) -> list[Any]:
    """The values as a list, with None for -1."""
    return [None if value < 0 else value for value in values.tolist()]


def _examples(history: History) -> list[list[learning.Example]]:
    """The turns of each conversation, with their labels and whether they were heavy."""
    facts = [turn.facts for turn in history.records.turns]
    known = map(_known, (history.expected.low, history.expected.high, history.heavy))
    examples = list(map(learning.Example, facts, *known))
    return [examples[start:end] for start, end in pairwise(history.records.starts)]


def _held_out(now: Replay, examples: list[list[learning.Example]]) -> tuple[Array, Array]:
    """Each turn's score and profile, under weights that were fitted without its conversation."""
    history, records = now.history, now.history.records
    fold = deal(history)
    score = np.zeros(history.turn_count, int)
    profile = np.zeros(history.turn_count, int)
    for left_out in range(FOLDS):
        training = [turns for turns, own_fold in zip(examples, fold, strict=True) if own_fold != left_out]
        settings = replace(now.settings, classifier="contextual", weights=learning.fit(training), trial=None)
        positions = np.flatnonzero(fold[records.session] == left_out)
        asked = list(situations(history, (records.turns[position] for position in positions), settings))
        for position, route in zip(positions, routes(asked, as_in_pi=False), strict=True):
            score[position] = route.score
            profile[position] = PROFILES.index(route.profile) if route.profile else -1
    return score, profile


def _judged_by_labels(now: Replay, rival: Replay, profile: Array) -> tuple[Interval | None, bool]:
    """The gain over the rival in the share in range, and whether as many turns are in range as now."""
    history = now.history
    in_range = judged(history, np.arange(len(profile)), profile)["in_range"]
    old = rival.router.by_conversation
    gain = ratio(history.by_conversation(in_range) - old["in_range"], old["labelled"])
    return gain, bool(in_range.sum() >= now.count("in_range"))


def _judged_by_work(rival: Replay, score: Array, profile: Array) -> tuple[Interval | None, bool]:
    """The gain over the rival in the AUC, and whether few enough heavy turns go to fast."""
    history, heavy = rival.history, rival.history.heavy
    gained = _auc_parts(score, heavy) - _auc_parts(rival.scores.score.astype(int), heavy)
    takes_part = history.by_conversation(heavy >= 0) > 0
    gain = ratio(history.by_conversation(gained), takes_part / takes_part.sum())
    heavy_on_fast = (profile[heavy == 1] == FAST).mean()
    return gain, bool(heavy_on_fast <= max(HEAVY_LIMIT, rival.heavy_on_fast or 0))


def fit(history: History | pd.DataFrame, config: Config = None) -> Fit:
    """Refit the contextual classifier on a history's labels, and on which of its turns were heavy."""
    now = replay(history, config)
    if callable(now.settings.classifier):
        raise InputError(
            f"fit changes the weights of the contextual classifier, and cannot change {now.settings.classifier_name}. "
            'To search thresholds for your function, use tune. To refit, set "classifier" to "contextual".'
        )
    history = now.history
    examples = _examples(history)
    weights = learning.fit(examples)
    has_heavy_and_light = bool((history.heavy == 1).any() and (history.heavy == 0).any())
    by_labels = has_enough_labels(history) or not has_heavy_and_light
    try:
        score, profile = _held_out(now, examples)
    except InputError:  # a fold leaves too little to fit on
        return Fit(now, weights, by_labels, gain=None, is_safe=False)

    rival = Replay(history, replace(now.settings, classifier="contextual"))  # with the current weights
    gain, is_safe = _judged_by_labels(now, rival, profile) if by_labels else _judged_by_work(rival, score, profile)
    return Fit(now, weights, by_labels, gain, is_safe)
