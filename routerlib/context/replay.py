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

_SLACK = (0, -30, 30)  # seconds on each break, by case: logs time an answer, and the cache its request
_FOUND = (1, 1, 0.85)  # the share of a rescued cache, since real ones sometimes miss within the hour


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
    """The work under some settings. Each array has a row for each case, and cases that are alike share theirs."""

    threads: Threads
    sizes: Array  # of a compaction in each conversation
    requests: Sequence[Array]  # before any added compaction
    cost: Array  # of those
    threshold: float = np.inf

    @classmethod
    def as_run(cls, threads: Threads, sizes: Array) -> Self:
        return cls(threads, sizes, [threads.requests] * len(CASES), np.tile(threads.cost, (len(CASES), 1)))

    def _with(self, requests: Sequence[Array], differ: Array) -> Self:
        cost = self.cost.copy()
        cost[:, differ] = [self.threads.price(each.compress(differ)) for each in requests]
        return replace(self, requests=requests, cost=cost)

    def compacting_at(self, threshold: float) -> Self:
        return replace(self, threshold=threshold)

    def at_standard_speed(self) -> Self:
        return self._with(list(map(at_standard_speed, self.requests)), self.threads.requests["service"] > 0)

    def with_life(self, agent: str, long: bool) -> Self:
        """With this agent's cache kept for an hour, or else for five minutes."""
        threads = self.threads
        model = threads.requests["model"]
        sells_both = np.array([each.has_long_cache for each in threads.history.models])[model]
        # Sub-agents seldom wait, so they get the hour only in Pi, which has one setting for all.
        is_reached = (threads.agent == agent) & ((threads.requests["child"] == 0) | (not long) | (agent == PI.name))
        moves = is_reached & sells_both & threads.writes & (threads.is_long != long)
        if not moves.any():
            return self

        def moved(requests: Array, slack: float, found: float) -> Array:
            is_warm = threads.idle + slack <= threads.lifetime(long)  # a break of unknown length promises nothing
            if long:  # a cache that missed for another reason than its age would miss with either life
                is_rescued = threads.had_expired & (model == model[threads.previous]) & is_warm
                more_read = np.minimum(threads.lost * found, requests["cache_write"]).astype(int) * is_rescued
            else:
                more_read = -requests["cache_read"] * ~is_warm
            more_read *= moves[threads.previous]

            written = requests["cache_write"] - more_read
            return changed(
                requests,
                cache_read=requests["cache_read"] + more_read,
                cache_write=written,
                long_write=np.where(moves, written * long, requests["long_write"].clip(max=written)),
                long_cache=requests["long_cache"] ^ moves,
            )

        return self._with(list(map(moved, self.requests, _SLACK, _FOUND)), moves | moves[threads.previous])

    def compacted(self) -> tuple[Array, int]:
        """The USD of each request with any summary before it, and the number of added compactions in the mean case."""
        threads = self.threads
        passes = (threads.context > self.threshold) & ~threads.opens
        rows = np.flatnonzero(latest(passes) > threads.first)  # each thread, from the first request that passes
        shorter, compactions = zip(*(self._compacted(case, rows) for case in range(len(CASES))), strict=True)
        cost = self.cost.copy()
        cost[:, rows] = shorter
        return cost, compactions[0]

    def _compacted(self, case: int, rows: Array) -> tuple[Array, int]:
        """The same for these requests in one case, which bounds the memory."""
        threads = self.threads
        requests, logged, writes = self.requests[case].take(rows), threads.context[rows], threads.writes[rows]
        size = self.sizes[case].take(requests["session"])
        resumed = np.maximum(size["restart"], threads.instructions[rows]) + size["reread"]

        begins = differs(threads.first[rows])
        least = np.where(begins, np.inf, logged - self.threshold)
        most = np.maximum(logged - resumed, 0) * ~threads.restarts[rows]
        cuts = np.array(_cuts(least, most), int)
        cuts_before = np.roll(cuts, 1) * ~begins
        compacts = cuts > cuts_before

        # What is cut is the oldest part after the instructions, so it comes off the tokens that were read.
        kept = np.minimum(requests["cache_read"], size["cached"])
        reads = np.maximum(requests["cache_read"] - np.minimum(cuts, cuts_before), kept)
        shorter = threads.price(resized(requests, logged - cuts, np.where(compacts, kept, reads), writes))
        # The summary is asked of the context that passed the threshold.
        asked = resized(requests, logged - cuts_before, reads * (1 - size["resent"]), writes)[compacts]
        shorter[compacts] += threads.price(changed(asked, output=size["summary"][compacts], searches=0))
        return shorter, int(compacts.sum())

    def curve(self, thresholds: Sequence[int]) -> pd.DataFrame:
        """The whole `cost` at each threshold, its `low` and `high`, and the number of added `compactions`."""
        replayed = (self.compacting_at(threshold).compacted() for threshold in thresholds)
        rows = [(*spanned(costs), compactions) for costs, compactions in replayed]
        return pd.DataFrame(rows, pd.Index(thresholds, name="threshold"), [*CASES, "compactions"])


def spanned(by_case: Array) -> Interval:
    """The sum of each case's row: that of the mean case, and the least and the most of any."""
    sums = by_case.sum(axis=1).tolist()
    return Interval(sums[0], min(sums), max(sums))
