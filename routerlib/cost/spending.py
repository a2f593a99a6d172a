"""A history's cost at equal tokens, on one model or on a route for each turn."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from routerlib.cost._caches import Caches
from routerlib.cost._segments import segments_of
from routerlib.cost.children import child_models
from routerlib.cost.rewrite import rewrite_cost
from routerlib.history.bill import RATES, charges_of, rates_of
from routerlib.history.history import History
from routerlib.plumbing.arrays import Array, ranges
from routerlib.router.models import LEVELS, Model
from routerlib.router.selection import Choice
from routerlib.router.settings import DEFAULTS, Settings

_ALL = slice(None)  # every segment


class Spending(NamedTuple):
    """Arrays with a row for each group of requests that ran alike, and then what holds for them all."""

    turn: Array  # the position of its turn, or -1 if it has none
    conversation: Array  # an index of `Records.sessions`
    follows: Array  # whether it runs on its turn's route; sub-agents, advisors and requests with no turn do not
    ran_on: Array  # an index of `History.models`
    ran_level: Array  # an index of LEVELS, or -1 if the log does not say
    ran_cost: Array  # USD as it ran, at the same day's prices as `cost`
    model: Array  # an index of `models`, or -1 if it stays as it was logged; delegation may move a sub-agent
    level: Array  # an index of LEVELS, or -1 if it keeps its level or if none was asked for
    cost: Array  # USD at equal tokens; an unknown price adds nothing
    unpriced: Array  # how many of its requests have an unknown price
    models: list[Model]
    parts: dict[str, float]  # USD for each kind of token, and the share of those that is due to "switching"
    row_of_request: Array  # for each of `Records.requests`


class Ledger:
    """The price of a history's turns on any mix of some choices of model and level. The history must have usage.

    A *route* is an index of the choices. One with no model leaves a turn as it was logged. Of the settings, only
    `cacheSeconds`, `escalateAfter` and `delegation` matter. `once_stuck` is the route to which a stuck turn moves.
    """

    def __init__(self, history: History, choices: Sequence[Choice], settings: Settings) -> None:
        children = child_models(history, settings) if settings.delegation else []
        chosen = [*(choice.model for choice in choices if choice.model), *(model for model, _ in children)]
        self._chosen = {model.identity: model for model in chosen}
        self._segments = segments = segments_of(history, chosen, settings.escalate_after)

        # A model is known by its number in this list. The route -1, which is added here, is that of no choice.
        models = [*history.models, *self._chosen.values()]
        self._first_chosen = len(history.models)
        number = {identity: index for index, identity in enumerate(self._chosen, self._first_chosen)}
        choices = [*choices, Choice()]
        self._model = np.array([number[choice.model.identity] if choice.model else -1 for choice in choices])
        self._level = np.array([LEVELS.index(choice.thinking) if choice.thinking else -1 for choice in choices])
        self._unrouted_model = segments.first["model"].astype(int)
        for model, requests in children:
            self._unrouted_model[segments.of_request[requests]] = number[model.identity]

        self._is_unpriced = np.array([not model.tiers for model in models])
        self._rates = np.nan_to_num([rates_of(model, segments.examples) for model in models])
        self._charges = charges_of(self._rates)  # (models, price classes, RATES)
        self._caches = Caches(segments, models, settings.cache_seconds)

    def _run_on(self, segment: Array | slice, routes: Array) -> tuple[Array, Array]:
        """The model and the level of each of these segments on its route."""
        model = self._model[routes]
        level = np.where(model < 0, self._segments.first["level"][segment], self._level[routes])
        return np.where(model < 0, self._unrouted_model[segment], model), level

    def _charges_at(self, segment: Array | slice, model: Array) -> Array:
        """(segments, RATES): USD for a token of each of these segments."""
        cell = model * self._charges.shape[1] + self._segments.price_class[segment]
        charges: Array = self._charges.reshape(-1, len(RATES)).take(cell, axis=0)
        return charges

    def _usd(self, tokens: Array, segment: Array | slice, model: Array) -> Array:
        usd: Array = np.einsum("sr,sr->s", tokens, self._charges_at(segment, model))
        return usd

    def spending(self, routes: Array, once_stuck: Array) -> Spending:
        """The spending, given a route for every turn."""
        segments, first = self._segments, self._segments.first
        route = np.full(len(segments.turn), -1)
        turn = segments.turn[segments.follows]
        route[segments.follows] = np.where(segments.is_stuck[segments.follows], once_stuck[turn], routes[turn])
        model, level = self._run_on(_ALL, route)

        own = np.arange(segments.starts[-1])
        switch, found, unswitched = self._caches.at_switches(own, model[own], level[own])
        tokens = segments.amounts.copy()
        tokens[switch] += self._caches.added_tokens(switch, found)
        rates = self._rates[model[switch], segments.price_class[switch]]
        parts = dict(zip(RATES, np.einsum("sr,sr->r", tokens, self._charges_at(_ALL, model)).tolist(), strict=True))
        parts["cache_write"] += parts.pop("long_write")
        parts["input"] += parts.pop("searches")  # as in the bill
        parts["switching"] = float(rewrite_cost(unswitched - found, rates, first["long_cache"][switch]).sum())
        return Spending(
            turn=segments.turn,
            conversation=first["session"],
            follows=segments.follows,
            ran_on=first["model"],
            ran_level=first["level"],
            ran_cost=self._usd(segments.amounts, _ALL, first["model"]),
            model=np.maximum(model - self._first_chosen, -1),
            level=self._level[route],
            cost=self._usd(tokens, _ALL, model),
            unpriced=segments.requests * self._is_unpriced[model],
            models=list(self._chosen.values()),
            parts=parts,
            row_of_request=segments.of_request,
        )

    # The same costs, for trying many routings quickly.

    @cached_property
    def _at_logged_reads(self) -> tuple[Array, Array]:
        """USD for each turn before and after it is stuck, as (models, turns, 2), and each route's row of that."""
        segments = self._segments
        cell = 2 * (segments.turn + 1) + segments.is_stuck
        _, examples, row = np.unique(self._model, return_index=True, return_inverse=True)
        by_model = []
        for route in examples:
            model, _ = self._run_on(_ALL, np.where(segments.follows, route, -1))
            usd = np.bincount(cell, self._usd(segments.amounts, _ALL, model), 2 * len(segments.starts))
            by_model.append(usd.reshape(-1, 2)[1:])
        return np.array(by_model), row

    def turn_costs(self, turns: Array, routes: Array, once_stuck: Array) -> Array:
        """USD for each of these turns. They must be whole conversations, which may repeat."""
        starts = self._segments.starts
        counts = starts[turns + 1] - starts[turns]
        segments = ranges(starts[turns], counts)
        owner = np.repeat(np.arange(len(turns)), counts)
        route = np.where(self._segments.is_stuck[segments], once_stuck[owner], routes[owner])
        model, level = self._run_on(segments, route)
        place, found, _ = self._caches.at_switches(segments, model, level)
        added = self._usd(self._caches.added_tokens(segments[place], found), segments[place], model[place])
        table, row = self._at_logged_reads
        costs: Array = table[row[routes], turns, 0] + table[row[once_stuck], turns, 1]
        return costs + np.bincount(owner[place], added, len(turns))

    def switch_costs(self, turns: Array, routes: Array, routes_before: Array, last_turn: Array) -> Array:
        """The USD that each of these turns adds by switching to its model from another. None opens a conversation.

        `last_turn` is the latest turn that ran on the same route, or -1. All must have requests of their own.
        """
        segment = self._segments.starts[turns]
        since = self._segments.starts[last_turn + 1] - 1
        model, level = self._run_on(segment, routes)
        before, level_before = self._run_on(segment - 1, routes_before)
        found, unswitched = self._caches.reads(segment, model, before, level != level_before, since)
        added = self._caches.added_tokens(segment, found) - self._caches.added_tokens(segment, unswitched)
        return self._usd(added, segment, model)

    @property
    def has_own_requests(self) -> Array:
        """Whether each turn made a request of its own, and so touches the cache."""
        return np.diff(self._segments.starts) > 0


def opening_contexts(history: History) -> Array:
    """The tokens of context with which each turn opens; 0 if that is unknown."""
    turns = history.records.turns
    return history.remembered("contexts", lambda: np.array([turn.facts.context_tokens or 0 for turn in turns]))


def spending_on(history: History, model: Model | None = None, cache_seconds: float | None = None) -> Spending:
    """The spending with every turn on one model, or with None as it ran. The history must have usage.

    The rows are the same for every known model. At equal tokens, a level that never changes has no effect on the cost.
    `cache_seconds` is how long an unused cache lasts, if that is not what the model and the log say.
    """
    routes = np.zeros(history.turn_count, int)
    return Ledger(history, [Choice(model)], replace(DEFAULTS, cache_seconds=cache_seconds)).spending(routes, routes)
