"""Refitting the contextual classifier on a history's labels, with an honest estimate of the gain."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from routerlib.config import Weights
from routerlib.errors import InputError
from routerlib.models import PROFILES
from routerlib.tuning.bootstrap import MIN_CONVERSATIONS, Interval, ratio
from routerlib.tuning.fit import Example, fit
from routerlib.tuning.metrics import by_conversation
from routerlib.tuning.plan import Plan
from routerlib.tuning.replay import replay
from routerlib.tuning.space import FOLDS, deal


class Refit(NamedTuple):
    weights: Weights
    gain: Interval | None  # in the share in range, over the shipped weights, on conversations left out of the fit

    def __str__(self) -> str:
        if self.gain is None:
            return "There are too few labelled conversations to check the new weights on held-out ones."
        verdict = "beat" if self.gain.low > 0 else "are no better than"
        return (
            f"On held-out conversations, refitted weights {verdict} the shipped ones (in range {self.gain.points()})."
        )


def refit(plan: Plan) -> Refit:
    conversations = plan.history.conversations()
    examples = [[Example(turn.prompt, *(turn.expected or (None, None))) for turn in turns] for turns in conversations]
    weights = fit(examples, plan.history.fingerprint())
    labelled, fold = by_conversation(plan, plan.labelled), deal(plan)
    if np.count_nonzero(labelled) < MIN_CONVERSATIONS:
        return Refit(weights, None)
    try:
        apart = [fit([turns for turns, its in zip(examples, fold, strict=True) if its != k]) for k in range(FOLDS)]
    except InputError:
        return Refit(weights, None)

    def in_range(index: int, weights: Weights | None) -> int:
        turns = conversations[index]
        routes = replay(turns, replace(plan.settings, classifier="contextual", weights=weights), plan.known)
        return sum(
            route.profile in PROFILES[turn.expected[0] : turn.expected[1] + 1]
            for turn, route in zip(turns, routes, strict=True)
            if turn.expected
        )

    gains = [
        in_range(index, apart[k]) - in_range(index, None) if labelled[index] else 0 for index, k in enumerate(fold)
    ]
    return Refit(weights, ratio(np.array(gains), labelled))
