"""A history's cost at equal tokens, split by what each part ran on and by what it would run on."""

from typing import NamedTuple

import numpy as np

from routerlib.cost.ledger import AS_LOGGED, Ledger, Runs
from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.router.models import Model


class Spending(NamedTuple):
    """Arrays with a row for each group of requests that ran alike."""

    turn: Array  # the position of its turn, or -1 if it has none
    conversation: Array  # an index of `Records.sessions`
    follows: Array  # whether it runs on its turn's route; sub-agents, advisors and requests with no turn do not
    ran_on: Array  # an index of `History.models`
    ran_level: Array  # an index of LEVELS, or -1 if the log does not say
    ran_cost: Array  # USD as it ran, at the same day's prices as `cost`
    model: Array  # an index of `models`, or -1 if it stays as it was logged; delegation may move a sub-agent
    level: Array  # an index of LEVELS, or -1 if it keeps its level or if none was asked for
    cost: Array  # USD at equal tokens; an unknown price adds nothing
    models: list[Model]


def spending_of(ledger: Ledger, runs: Runs, once_stuck: Runs | None = None) -> Spending:
    """The spending when each turn runs as `runs` says."""
    own, side = ledger.usage.own, ledger.usage.side
    replayed, cost = ledger.segment_costs(runs, once_stuck)
    return Spending(
        turn=np.append(own.turn, side.turn),
        conversation=np.append(own.conversation, side.conversation),
        follows=np.append(own.follows, side.follows),
        ran_on=np.append(own.model, side.model),
        ran_level=np.append(own.level, side.level),
        ran_cost=ledger.logged_costs,
        model=replayed.model,
        level=replayed.level,
        cost=cost,
        models=list(ledger.models),
    )


def opening_contexts(history: History) -> Array:
    """The tokens of context with which each turn opens; 0 if that is unknown."""
    turns = history.records.turns
    return history.remembered("contexts", lambda: np.array([turn.facts.context_tokens or 0 for turn in turns]))


def too_much_for(history: History, model: Model) -> Array:
    """Whether each turn opens with more context than this model holds."""
    too_much: Array = opening_contexts(history) > model.most_context
    return too_much


def spending_on(history: History, model: Model | None = None, cache_seconds: float | None = None) -> Spending:
    """The spending with every turn on one model, or with None as it ran. The history must have usage.

    The rows are the same for every known model. At equal tokens, a level that never changes has no effect on the cost.
    `cache_seconds` is how long an unused cache lasts, if that is not what the model and the log say.
    """
    on = np.full(history.turn_count, 0 if model else AS_LOGGED)
    no_level = np.full(history.turn_count, -1)
    return spending_of(Ledger(history, [model] if model else [], cache_seconds), Runs(on, no_level))
