"""Where the money went: each token of the bill belongs to one cause, and each surcharge to another."""

import numpy as np
import pandas as pd

from routerlib.context.threads import Threads, at_standard_speed, changed, resized
from routerlib.plumbing.arrays import Array

OPENING_STEP = 10_000  # tokens
_ALL_REREAD = 2**31 - 1  # tokens; with this many taken off, no context is long


def causes_of(threads: Threads) -> "pd.Series[float]":
    """USD by cause. They add up to the bill."""
    not_fast = at_standard_speed(threads.requests)
    no_fees = changed(not_fast, us_only=False, searches=0)
    plain = changed(no_fees, reread=_ALL_REREAD)
    context = changed(plain, output=0)
    fresh = changed(context, cache_read=0)

    # Each of these costs less than the one before, by one cause.
    steps: list[Array] = [threads.cost, *map(threads.price, (not_fast, no_fees, plain, context, fresh))]
    fast_mode, other_fees, long_context, output, carried = -np.diff(steps, axis=0)
    lost = steps[-1] * threads.lost / np.maximum(fresh["input"] + fresh["cache_write"], 1)
    causes = {
        "output": output,
        "new context": steps[-1] - lost,
        "carried context": carried,
        "expired cache": lost * threads.had_expired,
        "missed cache": lost * ~threads.had_expired,
        "fast mode": fast_mode,
        "long context": long_context,
        "other fees": other_fees,
    }
    return pd.DataFrame(causes).sum().rename("cost").rename_axis("cause")


def opening_cost(threads: Threads) -> float:
    """USD for OPENING_STEP tokens in every request. They are fresh wherever most of the context is, and else read."""
    requests = changed(threads.requests, input=0, output=0, reread=0, searches=0)
    is_fresh = threads.opens | threads.restarts | (threads.lost > requests["cache_read"])
    tokens = OPENING_STEP * requests["count"]
    opening = resized(requests, tokens, tokens - OPENING_STEP * is_fresh, threads.writes)
    return float(threads.price(opening).sum())
