"""Where the money went: each token of the bill belongs to one cause, and each surcharge to another."""

import numpy as np
import pandas as pd

from routerlib.context.threads import Threads, at_standard_speed, changed, resized

OPENING_STEP = 10_000  # tokens
# These causes are taken off the requests in turn, each by setting some fields. With so much reread, no context is long.
_WITHOUT = {
    "other fees": {"us_only": 0, "searches": 0},
    "long context": {"reread": 2**31 - 1},
    "output": {"output": 0},
    "carried context": {"cache_read": 0},
}


def causes_of(threads: Threads) -> "pd.Series[float]":
    """USD by cause, the largest first. They add up to the bill."""
    requests = at_standard_speed(threads.requests)
    left = threads.price(requests)
    causes = {"fast mode": threads.cost - left}
    for cause, fields in _WITHOUT.items():
        requests = changed(requests, **fields)
        before, left = left, threads.price(requests)
        causes[cause] = before - left

    lost = left * threads.lost / np.maximum(requests["input"] + requests["cache_write"], 1)
    causes["new context"] = left - lost
    causes["expired cache"] = lost * threads.had_expired
    causes["missed cache"] = lost * ~threads.had_expired
    return pd.DataFrame(causes).sum().sort_values(ascending=False)


def opening_cost(threads: Threads) -> float:
    """USD for OPENING_STEP tokens in every request. They are fresh wherever most of the context is, and else read."""
    requests = changed(threads.requests, input=0, output=0, reread=0, searches=0)
    is_fresh = threads.opens | threads.restarts | (threads.lost > requests["cache_read"])
    tokens = OPENING_STEP * requests["count"]
    opening = resized(requests, tokens, tokens - OPENING_STEP * is_fresh, threads.writes)
    return float(threads.price(opening).sum())
