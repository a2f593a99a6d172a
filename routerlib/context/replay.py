"""What the logged work would have cost with another threshold, another life of the cache, or no fast mode.

The work stays as logged: the same requests at the same times, with the same output and the same new context. So do the
real compactions, which is why a threshold can only add some. Each figure is worked out in each of `sizes.CASES`.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from routerlib.catalogue.agents import PI
from routerlib.context.sizes import CASES
from routerlib.context.threads import Threads, at_standard_speed, changed, resized
from routerlib.plumbing.arrays import Array, differs, latest
from routerlib.plumbing.intervals import Interval

# In each case, the seconds added to every break, since logs time an answer and the cache its request; and the share of
# a rescued cache that is found, since real ones sometimes miss well within the hour.
_BREAKS = ((0, 1), (-30, 1), (30, 0.85))


def _with_life(threads: Threads, long_cache: Mapping[str, bool], slack: float, found: float) -> Array:
    """The requests, if these agents kept the cache for an hour, or else for five minutes."""
    requests = threads.requests
    sells_both = np.array([model.has_long_cache for model in threads.history.models])[requests["model"]]
    is_long = threads.is_long.copy()
    for agent, long in long_cache.items():
        # Sub-agents seldom wait, so they get the hour only in Pi, which has one setting for all.
        is_reached = (requests["child"] == 0) | (not long) | (agent == PI.name)
        is_long[(threads.agent == agent) & is_reached & sells_both & threads.writes] = long

    # A cache that missed for another reason than its age would miss with either life.
    was_long = threads.is_long[threads.previous]
    is_cold = threads.idle + slack > threads.lifetime(is_long)
    same_model = requests["model"] == requests["model"][threads.previous]
    is_rescued = is_long[threads.previous] & ~was_long & threads.had_expired & ~is_cold & same_model
    expires = was_long & ~is_long[threads.previous] & is_cold
    rescued = np.minimum(threads.lost * found, requests["cache_write"]).astype(int)
    reads = (requests["cache_read"] + rescued * is_rescued) * ~expires

    written = requests["cache_write"] + requests["cache_read"] - reads
    long_write = np.where(is_long == threads.is_long, requests["long_write"].clip(max=written), written * is_long)
    return changed(requests, cache_read=reads, cache_write=written, long_write=long_write, long_cache=is_long)


def _cuts(context: Array, resumed: Array, begins: Array, threshold: float) -> Array:
    """The tokens that added compactions have taken out of each logged context. After one, `resumed` tokens are left."""
    spare = np.maximum(context - resumed, 0)
    cuts = []
    cut = 0
    for logged, most, is_new in zip(context.tolist(), spare.tolist(), begins.tolist(), strict=True):
        if is_new:
            cut = 0
        if logged - cut > threshold or cut > most:  # in the second case, the log itself dropped some of what was cut
            cut = most
        cuts.append(cut)
    return np.array(cuts, int)


class ContextReplay:
    """The work with some agents' cache set to an hour or to five minutes, and perhaps with no fast mode."""

    def __init__(
        self, threads: Threads, sizes: Array, long_cache: Mapping[str, bool] = {}, standard_speed: bool = False
    ) -> None:
        self.threads = threads
        self.sizes = sizes
        self.cases = [
            _with_life(threads, long_cache, *breaks) if long_cache else threads.requests for breaks in _BREAKS
        ]
        if standard_speed:
            self.cases = list(map(at_standard_speed, self.cases))
        self.uncompacted = np.array(list(map(threads.price, self.cases)))

    def _compact(self, case: int, threshold: float, cost: Array) -> int:
        """Change the cost of each request that a threshold reaches, and count the compactions that it adds."""
        threads = self.threads
        passes = (threads.context > threshold) & ~threads.opens
        rows = np.flatnonzero(latest(passes) > threads.first)  # each thread from the first request that passes it
        requests, logged, writes = self.cases[case].take(rows), threads.context[rows], threads.writes[rows]
        size = self.sizes[case].take(requests["session"])
        restart = np.maximum(size["restart"], threads.instructions[rows])

        begins = differs(threads.first[rows]) | threads.restarts[rows]
        cuts = _cuts(logged, restart + size["reread"], begins, threshold)
        cuts_before = np.roll(cuts, 1) * ~begins
        compacts = cuts > cuts_before

        # What is cut is the oldest part after the instructions, so it comes off the tokens that were read.
        kept = np.minimum(requests["cache_read"], size["cached"])
        reads = np.maximum(requests["cache_read"] - np.minimum(cuts, cuts_before), kept)
        cost[rows] = threads.price(resized(requests, logged - cuts, np.where(compacts, kept, reads), writes))

        # The summary is asked of the context that passed the threshold.
        asked = resized(requests, logged - cuts_before, reads * (1 - size["resent"]), writes).compress(compacts)
        cost[rows[compacts]] += threads.price(changed(asked, output=size["summary"][compacts], searches=0))
        return len(asked)

    def at(self, threshold: float) -> tuple[Array, int]:
        """USD by case and request, each with any summary before it; and the added compactions in the mean case."""
        costs = self.uncompacted.copy()
        compactions = [self._compact(case, threshold, cost) for case, cost in enumerate(costs)]
        return costs, compactions[0]

    def curve(self, thresholds: Sequence[int]) -> pd.DataFrame:
        """The whole `cost` at each threshold, its `low` and `high`, and the number of added `compactions`."""
        rows = [(*spanned(costs.sum(axis=1)), count) for costs, count in map(self.at, thresholds)]
        return pd.DataFrame(rows, pd.Index(thresholds, name="threshold"), [*CASES, "compactions"])


def spanned(by_case: Array) -> Interval:
    """A figure in the mean case, and the least and the most that it is in any."""
    return Interval(float(by_case[0]), float(by_case.min()), float(by_case.max()))
