"""The price of losing a cache, for replayed and for logged requests alike."""

import numpy as np

from routerlib.history.bill import RATES
from routerlib.plumbing.arrays import Array


def rewrite_cost(tokens: Array, rates: Array, long_cache: Array, as_input: Array | bool = False) -> Array:
    """The extra USD that each request pays to send these tokens again, where it could have read them from a cache.

    `rates` has a row from `bill.rates_of` for each request. The tokens are written to the long or the short cache,
    except where `as_input` says that they were billed as plain input.
    """
    rate = dict(zip(RATES, rates.T, strict=True))
    written = np.where(long_cache, rate["long_write"], rate["cache_write"])
    paid = np.where(as_input, rate["input"], written)
    extra: Array = tokens * (paid - rate["cache_read"])
    return extra
