"""What the logged work would have cost with another threshold, another life of the cache, or no fast mode.

The work stays as logged: the same requests at the same times, with the same output and the same new context. So do the
real compactions, which is why a threshold can only add some. Each figure is worked out in each of `sizes.CASES`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from routerlib.catalogue.agents import PI
from routerlib.context.sizes import CASES
from routerlib.context.threads import Threads, at_standard_speed, changed, resized
from routerlib.plumbing.arrays import Array, differs, latest
from routerlib.plumbing.intervals import Interval

_SLACK = np.vstack([0, -30, 30])  # seconds on each break, by case: logs time an answer, and the cache its request
_FOUND = np.vstack([1, 1, 0.85])  # the share of a rescued cache, since real ones sometimes miss within the hour


def _cuts(least: Array, most: Array) -> list[int]:
    """The tokens that added compactions have taken out of each logged context.

    When the cut is no longer the `least` that keeps the context under the threshold, a compaction takes the `most`
    that it can. A cut also falls to that, where the log itself dropped some of the context.
    """
    cuts = []
    cut = 0
    for needed, possible in zip(least.tolist(), most.tolist(), strict=True):
        if not needed <= cut <= possible:
            cut = possible
        cuts.append(cut)
    return cuts


@dataclass(frozen=True, eq=False, repr=False)
class ContextReplay:
    """The work under some settings. Each array has a row for each case."""

    threads: Threads
    sizes: Array  # of a compaction in each conversation
    requests: Array  # before any added compaction
    cost: Array  # of those
    threshold: float = np.inf

    @classmethod
    def as_run(cls, threads: Threads, sizes: Array) -> Self:
        in_each_case = np.tile(np.arange(len(threads.cost)), (len(CASES), 1))
        return cls(threads, sizes, threads.requests.take(in_each_case), threads.cost.take(in_each_case))

    def _with(self, requests: Array, differ: Array) -> Self:
        cost = self.cost.copy()
        cost[:, differ] = self.threads.price(requests.compress(differ, axis=1))
        return replace(self, requests=requests, cost=cost)

    def compacting_at(self, threshold: float) -> Self:
        return replace(self, threshold=threshold)

    def at_standard_speed(self) -> Self:
        return self._with(at_standard_speed(self.requests), self.threads.requests["service"] > 0)

    def with_life(self, agent: str, long: bool) -> Self:
        """With this agent's cache kept for an hour, or else for five minutes."""
        threads, requests = self.threads, self.requests
        model = threads.requests["model"]
        sells_both = np.array([each.has_long_cache for each in threads.history.models])[model]
        # Sub-agents seldom wait, so they get the hour only in Pi, which has one setting for all.
        is_reached = (threads.agent == agent) & ((threads.requests["child"] == 0) | (not long) | (agent == PI.name))
        moves = is_reached & sells_both & threads.writes & (threads.is_long != long)

        is_warm = threads.idle + _SLACK <= threads.lifetime(long)  # a break of unknown length promises nothing
        if long:  # a cache that missed for another reason than its age would miss with either life
            is_rescued = threads.had_expired & (model == model[threads.previous]) & is_warm
            more_read = np.minimum(threads.lost * _FOUND, requests["cache_write"]).astype(int) * is_rescued
        else:
            more_read = -requests["cache_read"] * ~is_warm
        more_read *= moves[threads.previous]

        written = requests["cache_write"] - more_read
        long_write = np.where(moves, written * long, requests["long_write"].clip(max=written))
        tokens = {"cache_read": requests["cache_read"] + more_read, "cache_write": written, "long_write": long_write}
        moved = changed(requests, long_cache=requests["long_cache"] ^ moves, **tokens)
        return self._with(moved, moves | moves[threads.previous])

    def compacted(self) -> tuple[Array, int]:
        """The USD of each request with any summary before it, and the number of added compactions in the mean case."""
        threads = self.threads
        passes = (threads.context > self.threshold) & ~threads.opens
        rows = np.flatnonzero(latest(passes) > threads.first)  # each thread, from the first request that passes
        requests, logged, writes = self.requests.take(rows, axis=1), threads.context[rows], threads.writes[rows]
        size = self.sizes.take(threads.requests["session"][rows], axis=1)
        resumed = np.maximum(size["restart"], threads.instructions[rows]) + size["reread"]

        begins = differs(threads.first[rows])
        least = np.where(begins, np.inf, logged - self.threshold)
        most = np.maximum(logged - resumed, 0) * ~threads.restarts[rows]
        cuts = np.array([_cuts(least, each) for each in most], int)
        cuts_before = np.roll(cuts, 1, axis=1) * ~begins
        compacts = cuts > cuts_before

        # What is cut is the oldest part after the instructions, so it comes off the tokens that were read.
        kept = np.minimum(requests["cache_read"], size["cached"])
        reads = np.maximum(requests["cache_read"] - np.minimum(cuts, cuts_before), kept)
        shorter = threads.price(resized(requests, logged - cuts, np.where(compacts, kept, reads), writes))

        # The summary is asked of the context that passed the threshold.
        asked = resized(requests, logged - cuts_before, reads * (1 - size["resent"]), writes)[compacts]
        shorter[compacts] += threads.price(changed(asked, output=size["summary"][compacts], searches=0))
        cost = self.cost.copy()
        cost[:, rows] = shorter
        return cost, int(compacts[0].sum())

    def curve(self, thresholds: Sequence[int]) -> pd.DataFrame:
        """The whole `cost` at each threshold, its `low` and `high`, and the number of added `compactions`."""
        replayed = (self.compacting_at(threshold).compacted() for threshold in thresholds)
        rows = [(*spanned(costs), compactions) for costs, compactions in replayed]
        return pd.DataFrame(rows, pd.Index(thresholds, name="threshold"), [*CASES, "compactions"])


def spanned(by_case: Array) -> Interval:
    """The sum of each case's row: that of the mean case, and the least and the most of any."""
    sums = by_case.sum(axis=1).tolist()
    return Interval(sums[0], min(sums), max(sums))
