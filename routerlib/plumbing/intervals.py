"""Intervals from resampling whole conversations, since the turns of one are not independent."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from routerlib.plumbing.arrays import Array

RESAMPLES = 2000
MIN_CONVERSATIONS = 10  # with fewer, a bootstrap interval is much too narrow
_MOST_GROUPS = 500  # more conversations than this are resampled in groups, which is as sound and bounds the work


class Interval(NamedTuple):
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float

    def times(self, factor: float) -> "Interval":
        return Interval(factor * self.value, *sorted((factor * self.low, factor * self.high)))


@lru_cache(maxsize=4)
def _draws(groups: int) -> Array:
    """How often each resample takes each group, as (resamples, groups). The first takes each once. Seeded.

    Drawing three fewer than there are widens the intervals of few conversations about as Student's t does.
    """
    generator = np.random.default_rng(0)
    counts = np.ones((1 + RESAMPLES, groups), np.int16)
    for rows in np.split(counts[1:], 10):  # in parts, which bounds the memory
        rows[:] = generator.multinomial(max(groups - 3, 1), np.full(groups, 1 / groups), len(rows))
    return counts


def resampled_sums(rows: Array) -> Array:
    """The column sums of the rows, one a conversation, and then those of each resample."""
    groups = np.zeros((min(len(rows), _MOST_GROUPS), rows.shape[1]))
    np.add.at(groups, np.arange(len(rows)) % _MOST_GROUPS, rows)
    # This is `draws @ groups`, which would wake the threads of BLAS for very little work.
    draws = _draws(len(groups))
    sums: Array = np.einsum("rg,cg->rc", draws, groups.T.copy())
    sums[1:] *= len(groups) / draws[1].sum()  # as if as many had been drawn as there are
    return sums


def interval(values: Array) -> Interval:
    """The estimate and its interval, given the statistic of each row of `resampled_sums`."""
    resampled = values[1:]
    low, high = np.percentile(resampled[~np.isnan(resampled)], [2.5, 97.5])
    return Interval(float(values[0]), float(low), float(high))


def ratio(amounts: Array, sizes: Array) -> Interval | None:
    """The sum of some amounts over the sum of sizes, both by conversation. None if too few have a size."""
    if np.count_nonzero(sizes) < MIN_CONVERSATIONS:
        return None
    sums = resampled_sums(np.column_stack([amounts, sizes])[sizes > 0])
    return interval(sums[:, 0] / sums[:, 1])
