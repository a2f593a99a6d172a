"""A history's requests, summed into as few rows as pricing them on any route allows.

A turn may make hundreds of requests, but a route changes the cache of the first one only. So consecutive requests
that ran alike are summed into one *segment*, and most turns are a single segment.

Two requests have the same *price class* if every model charges both the same for a token. There are only a few
classes, so the rates of a model are a small table.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from routerlib.catalogue.bundled import full_catalogue
from routerlib.cost.rule import SHRUNK
from routerlib.history.bill import RATE_FIELDS, RATES
from routerlib.history.history import History
from routerlib.history.records import MAIN, WARMING, contexts, failed
from routerlib.plumbing.arrays import Array, differs, latest
from routerlib.router.models import Model

_ALIKE = ("turn", "session", "kind", "child", "model", "level")  # the fields that are equal within a segment
_OF_THE_CACHE = ("time", "cache_read", "cache_write", "long_write", "long_cache")


def _price_classes(requests: Array, tier_limits: Sequence[float]) -> Array:
    """A number for each request, which is equal within a price class."""
    tier = np.searchsorted(tier_limits, contexts(requests) / requests["count"])
    columns = [tier, *(requests[name].astype(np.int8) for name in RATE_FIELDS)]
    return np.asarray(np.ravel_multi_index(columns, [int(column.max()) + 1 for column in columns]), np.int16)


def _stuck(turn: Array, fails: Array, escalate_after: float) -> Array:
    """Whether each request comes after enough failing steps in a row, within its turn."""
    opens_turn = differs(turn)
    failures = np.arange(len(turn)) - latest(opens_turn | ~np.roll(fails, 1))
    return latest(failures >= escalate_after) > latest(opens_turn)


class Segments:
    """Arrays with a row for each segment. The turns' own requests come first, in order.

    Then come compaction, cache warming, sub-agents and all else that has a context of its own.
    """

    def __init__(self, history: History, tier_limits: Sequence[float], escalate_after: float | None) -> None:
        requests = history.records.requests
        is_own = (requests["kind"] == MAIN) & (requests["turn"] >= 0)
        order = np.argsort(~is_own, kind="stable")  # a sorted copy of the requests would double the memory
        is_own = is_own[order]
        price_class = _price_classes(requests, tier_limits)[order]
        context = contexts(requests)[order]
        is_stuck = np.zeros(len(order), bool)
        if escalate_after:
            is_stuck = is_own & _stuck(requests["turn"][order], failed(requests)[order], escalate_after)
        has_shrunk = is_own & (context < SHRUNK * np.roll(context, 1))
        begins = has_shrunk | differs(price_class, is_stuck, *(requests[name][order] for name in _ALIKE))
        firsts = np.flatnonzero(begins)

        def summed(name: str) -> Array:
            return np.add.reduceat(requests[name][order], firsts, dtype=float)

        self.of_request = np.empty(len(order), np.int32)  # (requests,): the segment of each
        self.of_request[order] = begins.cumsum() - 1
        self.amounts = np.column_stack([summed(name) for name in RATES])  # (segments, RATES)
        self.requests = summed("count")
        _, examples, self.price_class = np.unique(price_class[firsts], return_index=True, return_inverse=True)
        self.examples = requests[order[firsts[examples]]]  # a request of each price class
        self.is_stuck = is_stuck[firsts]  # whether `escalateAfter` has moved its turn up by now

        # Its first request is the one that can gain or lose a cache, and its last is the one that leaves a cache.
        self.first = {name: requests[name][order[firsts]] for name in (*_ALIKE, *_OF_THE_CACHE)}
        self.first["context"] = context[firsts]
        self.last_number = np.append(firsts[1:], len(order)) - 1
        self.last_time = requests["time"][order[self.last_number]]
        self.last_context = context[self.last_number]

        self.turn = self.first["turn"]  # -1 for requests that have no turn
        self.follows = (self.first["kind"] <= WARMING) & (self.turn >= 0)  # whether it runs on its turn's route
        self.opens = differs(self.first["session"])  # whether it is its conversation's first
        self.oldest_cache = latest(self.opens | has_shrunk[firsts])  # the earliest segment whose cache is still of use
        # (turns + 1,): where each turn's own segments begin, and then where the last one's end.
        self.starts = np.searchsorted(self.turn[is_own[firsts]], np.arange(history.turn_count + 1))


def _tier_limits(models: Iterable[Model]) -> set[float]:
    """The context sizes at which any of these models changes its prices."""
    return {tier.input_tokens_above for model in models for tier in model.tiers[1:]}


def segments_of(history: History, models: Sequence[Model], escalate_after: float | None) -> Segments:
    """The history's requests, summed so that they can be priced on these models. The history must have some."""
    # Allowing for every known model lets nearly all callers share one result.
    known = history.remembered("tiers", lambda: _tier_limits([*full_catalogue(), *history.prices, *history.models]))
    limits = sorted(known | _tier_limits(models))
    return history.remembered(("segments", limits, escalate_after), lambda: Segments(history, limits, escalate_after))
