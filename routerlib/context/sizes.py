"""What a compaction takes, measured from the real ones in the logs.

A team with few leans on `sizes.csv`, which `tools/measure_compactions.py` writes from the logs of 27 teams. In tokens:

    restart   the context from which the conversation goes on: instructions, summary, and what the agent keeps
    cached    the part of that which is still in the cache
    reread    how much more the context grows in the next requests than it does once the agent has settled
    summary   the output that the summary takes

`resent` is the share of the old context that the request for a summary does not find in the cache.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from routerlib.context.threads import Threads
from routerlib.history.records import COMPACTION
from routerlib.plumbing.arrays import Array, latest

CASES = ["cost", "low", "high"]  # the mean sizes, the cheap ones and the dear ones
SHIPPED = Path(__file__).with_name("sizes.csv")
_SETTLING = 10  # requests after a compaction, in which the agent reads again what it needs
_QUANTILES = (0.2, 0.8)
_SHIPPED_WEIGHT = 5  # the shipped sizes count for as much as this many of a team's own compactions


def measured_sizes(threads: Threads) -> pd.DataFrame:
    """By agent, a row for each real compaction and for each request for a summary. What it does not show is NaN."""
    start = latest(threads.opens | threads.restarts)
    steps = np.arange(len(start)) - start
    growth = pd.Series(threads.context).diff().clip(lower=0)
    usual = growth.where(steps > _SETTLING).groupby(threads.first).transform("mean")
    extra = (growth - usual).where((steps > 0) & (steps <= _SETTLING))

    sizes = pd.DataFrame({"restart": threads.context, "cached": threads.requests["cache_read"]}, dtype=float)
    sizes["reread"] = extra.groupby(start).sum(min_count=_SETTLING)
    sizes[~threads.restarts] = np.nan
    sizes["summary"] = np.where(threads.requests["kind"] == COMPACTION, threads.requests["output"], np.nan)
    return sizes.set_axis(threads.agent).dropna(how="all")


def spread_of(sizes: pd.DataFrame) -> pd.DataFrame:
    """The mean, small and large value of each size: a row for each of CASES."""
    spread = pd.DataFrame([sizes.mean(), *map(sizes.quantile, _QUANTILES)], CASES).clip(lower=0)
    return spread.assign(cached=sizes["cached"].mean())  # more of it is cheaper, so it would only narrow the range


def shipped_sizes() -> pd.DataFrame:
    return pd.read_csv(SHIPPED, index_col=["agent", "case"])


def sizes_of(threads: Threads, every_shipped: pd.DataFrame) -> Array:
    """A record for each case and conversation: its agent's own sizes and the shipped ones, weighed by their number."""
    measured = measured_sizes(threads).reindex(columns=every_shipped.columns)
    agents = [session.agent for session in threads.history.records.sessions]
    sizes = {}
    for agent in set(agents):
        shipped = pd.DataFrame(every_shipped.loc[agent if agent in every_shipped.index else "other"])
        own = measured[measured.index == agent]
        weight = own.count() / (own.count() + _SHIPPED_WEIGHT)
        sizes[agent] = (spread_of(own).fillna(0) * weight + shipped * (1 - weight)).to_records(index=False)
    return np.array([sizes[agent] for agent in agents]).T
