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
        self._models = list({model.identity: model for model in reversed(chosen)}.values())
        number = {model.identity: index for index, model in enumerate(self._models)}
        self._model = np.array([number[choice.model.identity] if choice.model else -1 for choice in choices])
        self._level = np.array([LEVELS.index(choice.thinking) if choice.thinking else -1 for choice in choices])
        self._segments = segments = segments_of(history, self._models, settings.escalate_after)
        self._child_model = np.full(len(segments.turn), -1)
        for model, requests in children:
            self._child_model[segments.of_request[requests]] = number[model.identity]

        # In these tables, the logged models are followed by the chosen ones.
        self._first_chosen = len(history.models)
        every_model = [*history.models, *self._models]
        self._is_unpriced = np.array([not model.tiers for model in every_model])
        self._rates = np.nan_to_num([rates_of(model, segments.examples) for model in every_model])
        self._charges = charges_of(self._rates)  # (models, price classes, RATES)
        self._caches = Caches(segments, every_model, settings.cache_seconds)

    def _run_on(self, segment: Array, routes: Array) -> tuple[Array, Array]:
        """The model, as a row of the tables, and the level of each of these segments on its route."""
        first = self._segments.first
        model = self._model[routes]
        stays = model < 0
        return (
            np.where(stays, first["model"][segment], self._first_chosen + model),
            np.where(stays, first["level"][segment], self._level[routes]),
        )

    def _placed(self, model: Array) -> tuple[Array, Array]:
        """Given a model for each segment's turn, the model of the segment, and its row of the tables."""
        model = np.where(self._segments.follows, model, self._child_model)
        return model, np.where(model < 0, self._segments.first["model"], self._first_chosen + model)

    def _charges_at(self, segment: Array | slice, model: Array) -> Array:
        """(segments, RATES): USD for a token of each of these segments."""
        cell = model * self._charges.shape[1] + self._segments.price_class[segment]
        return self._charges.reshape(-1, len(RATES)).take(cell, axis=0)

    def _usd(self, tokens: Array, segment: Array | slice, model: Array) -> Array:
        usd: Array = np.einsum("sr,sr->s", tokens, self._charges_at(segment, model))
        return usd

    def spending(self, routes: Array, once_stuck: Array) -> Spending:
        """The spending, given a route for every turn."""
        segments, first = self._segments, self._segments.first
        route = np.zeros(len(segments.turn), int)  # any will do where a segment follows none
        turn = segments.turn[segments.follows]
        route[segments.follows] = np.where(segments.is_stuck[segments.follows], once_stuck[turn], routes[turn])
        model, row = self._placed(self._model[route])

        own = np.arange(segments.starts[-1])
        switch, found, unswitched = self._caches.at_switches(own, *self._run_on(own, route[own]))
        tokens = segments.amounts.copy()
        tokens[switch] += self._caches.added_tokens(switch, found)
        rates = self._rates[row[switch], segments.price_class[switch]]
        parts = dict(zip(RATES, np.einsum("sr,sr->r", tokens, self._charges_at(_ALL, row)).tolist(), strict=True))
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
            model=model,
            level=np.where(segments.follows, self._level[route], -1),
            cost=self._usd(tokens, _ALL, row),
            unpriced=segments.requests * self._is_unpriced[row],
            models=list(self._models),
            parts=parts,
            row_of_request=segments.of_request,
        )

    # The same costs, for trying many routings quickly.

    @cached_property
    def _at_logged_reads(self) -> Array:
        """(models + 1, turns, 2): USD before and after a turn is stuck, on each model and last as it was logged."""
        segments = self._segments
        cell = 2 * (segments.turn + 1) + segments.is_stuck
        by_model = []
        for model in [*range(len(self._models)), -1]:
            usd = self._usd(segments.amounts, _ALL, self._placed(np.array(model))[1])
            by_model.append(np.bincount(cell, usd, 2 * len(segments.starts)).reshape(-1, 2)[1:])
        return np.array(by_model)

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
        table = self._at_logged_reads
        costs: Array = table[self._model[routes], turns, 0] + table[self._model[once_stuck], turns, 1]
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


def too_much_for(history: History, model: Model) -> Array:
    """Whether each turn opens with more context than this model holds."""
    too_much: Array = opening_contexts(history) > model.most_context
    return too_much


def spending_on(history: History, model: Model | None = None, cache_seconds: float | None = None) -> Spending:
    """The spending with every turn on one model, or with None as it ran. The history must have usage.

    The rows are the same for every known model. At equal tokens, a level that never changes has no effect on the cost.
    `cache_seconds` is how long an unused cache lasts, if that is not what the model and the log say.
    """
    routes = np.zeros(history.turn_count, int)
    return Ledger(history, [Choice(model)], replace(DEFAULTS, cache_seconds=cache_seconds)).spending(routes, routes)
