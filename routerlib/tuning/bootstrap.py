"""Intervals from resampling whole conversations, since the turns of one are not independent."""

from typing import NamedTuple

import numpy as np

from routerlib.tuning import Array

RESAMPLES = 2000
MIN_CONVERSATIONS = 10  # with fewer, a bootstrap interval is much too narrow


class Interval(NamedTuple):
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float

    def points(self) -> str:
        """A difference of shares, in percentage points."""
        return f"{100 * self.value:+z.1f} points, 95% interval {100 * self.low:+z.1f} to {100 * self.high:+z.1f}"


def resampled_sums(rows: Array) -> Array:
    """The column sums of the rows, one a conversation, and then those of each resample. Seeded."""
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    generator = np.random.default_rng(0)
    draws = (generator.multinomial(len(rows), counts / len(rows), 50) @ distinct for _ in range(RESAMPLES // 50))
    return np.vstack([rows.sum(axis=0), *draws])


def interval(values: Array) -> Interval:
    """From a statistic of each row of `resampled_sums`."""
    low, high = np.nanpercentile(values[1:], [2.5, 97.5])
    return Interval(float(values[0]), float(low), float(high))


def ratio(amounts: Array, sizes: Array) -> Interval:
    """The sum of a paired difference over the sum of sizes, both by conversation. Empty conversations do not count."""
    sums = resampled_sums(np.column_stack([amounts, sizes])[sizes > 0])
    return interval(sums[:, 0] / sums[:, 1])
