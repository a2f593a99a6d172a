"""Requests in threads. A thread is a conversation or a sub-agent: one context, which its requests extend."""

import numpy as np

from routerlib.catalogue.prices import SERVICES
from routerlib.cost.rule import SHRUNK
from routerlib.history.bill import billed_costs
from routerlib.history.history import History
from routerlib.history.records import MAIN, SCRIPTED, SUBAGENT, WARMING, contexts
from routerlib.plumbing.arrays import Array, differs, latest

_FLEX = SERVICES.index("flex")  # the one service that is slower than the standard one
_LARGEST_OPENING = 150_000  # tokens; a thread that opens on more was resumed
_LEAST_CACHED = 1024  # tokens; providers cache in blocks, so a smaller shortfall is no miss
_LEAST_COMPACTED = 50_000  # tokens; a smaller context that shrinks was more likely rewound
_COMPACTED_TO = 0.6  # at most this share of the context is left


class Threads:
    """The requests, thread by thread, and what each found in the cache. Every array has a place for each request."""

    def __init__(self, history: History) -> None:
        self.history = history
        logged = history.records.requests
        # A summary, an advisor's answer or a row that sums several requests carries on no context that we can follow.
        follows = np.isin(logged["kind"], (MAIN, WARMING, SCRIPTED, SUBAGENT)) & (logged["count"] == 1)
        order = np.lexsort((logged["child"], logged["session"], follows))
        self.requests = requests = logged.take(order)
        self.cost = np.nan_to_num(history.cost[order])
        self.agent = np.array([session.agent for session in history.records.sessions])[requests["session"]]

        self.opens = differs(requests["session"], requests["child"], follows[order]) | ~follows[order]
        self.first = latest(self.opens)
        self.previous = np.arange(len(requests)) - ~self.opens  # the first of a thread has itself
        self.context = context = contexts(requests) // requests["count"]
        before = context[self.previous]
        # Many logs show a compaction only as a drop of context.
        self.restarts = (before > _LEAST_COMPACTED) & (context < _COMPACTED_TO * before)
        self.instructions = (context * (context < _LARGEST_OPENING))[self.first]  # and tools, which no summary shortens

        last_write = latest(self.opens | (requests["cache_write"] > 0))
        self.writes = requests["cache_write"][last_write] > 0  # some providers cache plain input, at no extra price
        self.is_long = requests["long_cache"] = requests["long_write"][last_write] > 0  # for sub-agents too

        # Seconds since the cache was last used. A thread opens on the instructions that any other left there.
        times = requests["time"]
        in_order = np.sort(times)
        of_any_thread = in_order.take(in_order.searchsorted(times) - 1, mode="clip")
        self.idle = times - np.where(self.opens, of_any_thread, times[self.previous])
        self.had_expired = self.idle > self.lifetime(self.is_long)[self.previous]

        # The tokens that the previous request left in the cache, and that were paid for afresh all the same.
        left = (context - requests["input"] * self.writes)[self.previous]
        lost = np.minimum(left, context) - requests["cache_read"]
        self.lost = lost * (~self.opens & (context >= SHRUNK * before) & (lost >= _LEAST_CACHED))

    def lifetime(self, is_long: Array | bool) -> Array:
        """Seconds that the ordinary or the long cache lasts on each request's model."""
        lives = [[model.cache_lifetime(long, None) for long in (False, True)] for model in self.history.models]
        seconds: Array = np.array(lives)[self.requests["model"], np.asarray(is_long, int)]
        return seconds

    def price(self, requests: Array) -> Array:
        """USD for each of some changed requests, as the bill would have had them."""
        usd = billed_costs(self.history.records.models, requests, self.history.prices)
        return np.nan_to_num(usd)


def changed(requests: Array, **fields: Array | float) -> Array:
    """A copy of some requests, with new values in these fields."""
    copy = requests.take(np.arange(len(requests)), axis=0)  # on records, ten times as fast as `copy`
    for name, values in fields.items():
        copy[name] = values
    return copy


def at_standard_speed(requests: Array) -> Array:
    return changed(requests, service=_FLEX * (requests["service"] == _FLEX))


def resized(requests: Array, context: Array, reads: Array, writes: Array) -> Array:
    """The requests with contexts of another size, of which `reads` tokens are cached and the rest are fresh."""
    fresh = np.maximum(context + requests["reread"] - reads, 0)
    written = np.maximum(fresh - requests["input"], 0) * writes
    long_write = written * requests["long_cache"]
    return changed(requests, input=fresh - written, cache_read=reads, cache_write=written, long_write=long_write)
