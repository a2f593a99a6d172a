"""95% intervals for the difference between two groups of conversations, from shuffling them between the groups.

A few long conversations make up most of any bill, so the usual formula and the bootstrap both give intervals that are
too narrow for small groups. Shuffling makes no assumption about that: it shows how far apart the groups would be if
chance alone had put each conversation in its group.
"""

import math
from functools import lru_cache

import numpy as np

from routerlib.plumbing.arrays import Array
from routerlib.plumbing.intervals import MIN_CONVERSATIONS, Interval

_BATCHES, _BATCH_SIZE = 20, 100  # 2,000 shuffles, a few at a time to bound the memory


@lru_cache(maxsize=2)
def _shuffles(is_second: tuple[bool, ...], strata: tuple[int, ...]) -> list[Array]:
    """Batches of other groupings, each (shuffles, conversations) packed into bits.

    A conversation swaps only within its stratum. Making these takes most of the time, so the latest are kept.
    """
    random = np.random.default_rng(0)
    members = [np.flatnonzero(np.equal(strata, stratum)) for stratum in sorted(set(strata))]
    batches = []
    for _ in range(_BATCHES):
        batch = np.tile(is_second, (_BATCH_SIZE, 1))
        for columns in members:
            batch[:, columns] = random.permuted(batch[:, columns], axis=1)
        batches.append(np.packbits(batch, axis=1))
    return batches


def _shuffled_sums(values: Array, is_second: Array, strata: Array) -> Array:
    """The column sums of the values that each shuffle puts in the second group: (shuffles, columns)."""
    columns = np.ascontiguousarray(values.T, float)
    sums = []
    for packed in _shuffles(tuple(is_second.tolist()), tuple(strata.tolist())):
        batch = np.unpackbits(packed, axis=1, count=len(values)).astype(float)
        sums.append(np.einsum("sc,vc->sv", batch, columns))  # `@` would wake the threads of BLAS
    return np.vstack(sums)


def _shuffled_ratios(values: Array, is_second: Array, strata: Array) -> Array:
    """The lowest and highest plausible factor between the groups, for each column: (2, columns).

    Suppose that being in the second group multiplies a value by r, and divide its values by r. A shuffle then raises
    that group's sum exactly if what it moves in is more than what it moves out over r, that is, if r > out / in.
    An r is implausible when nearly all shuffles raise the sum or nearly all lower it, so the ends of the interval are
    percentiles of out / in.
    """
    of_second = values * is_second[:, None]
    of_first = values - of_second
    stayed, moved_in = np.hsplit(_shuffled_sums(np.hstack([of_second, of_first]), is_second, strata), 2)
    moved_out = np.maximum(of_second.sum(axis=0) - stayed, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = moved_out / moved_in
    # A shuffle that moves nothing rules no factor out.
    low = np.percentile(np.where(np.isnan(ratios), 0, ratios), 2.5, axis=0, method="lower")
    high = np.percentile(np.where(np.isnan(ratios), np.inf, ratios), 97.5, axis=0, method="higher")
    return np.array([low, high])


def _welch_factor(first: Array, second: Array) -> float:
    """By what factor the ratio of two means may be off, by Welch's t interval for its logarithm."""
    from scipy.special import stdtrit  # slow to load, and only needed here

    sizes = np.array([len(first), len(second)])
    variances = np.array([group.var(ddof=1) / group.mean() ** 2 for group in (first, second)]) / sizes
    if not variances.any():
        return 1.0
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()
    return math.exp(stdtrit(freedom, 0.975) * math.sqrt(variances.sum()))


def are_enough(is_second: Array) -> bool:
    """Whether both groups have enough conversations for an interval."""
    return bool(min(is_second.sum(), (~is_second).sum()) >= MIN_CONVERSATIONS)


def ratios_of_means(values: Array, is_second: Array) -> list[Interval]:
    """The second group's mean over the first's, for each column of values: (conversations, columns).

    Shuffling takes the groups to be equally uneven. Welch's interval does not, so each end is the further of the two.
    Where the conversations are too few, the interval runs from 0 to infinity.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = (values[is_second].sum(axis=0) / is_second.sum()) / (
            values[~is_second].sum(axis=0) / (~is_second).sum()
        )
    if not are_enough(is_second):
        return [Interval(float(ratio), 0.0, math.inf) for ratio in ratios]

    lows, highs = _shuffled_ratios(values, is_second, strata=np.zeros(len(values), int))
    intervals = []
    for column, ratio, low, high in zip(values.T, ratios, lows, highs, strict=True):
        factor = _welch_factor(column[~is_second], column[is_second]) if 0 < ratio < math.inf else 1.0
        intervals.append(Interval(float(ratio), float(min(low, ratio / factor)), float(max(high, ratio * factor))))
    return intervals


def ratio_within(values: Array, is_second: Array, strata: Array) -> Interval | None:
    """The ratio of means when like is set against like, such as within each project. None if too few are alike.

    Each stratum counts by how well it can tell the groups apart, so one that holds a single group does not count.
    """
    seconds = np.bincount(strata, is_second)[strata]
    sizes = np.bincount(strata)[strata]
    weights = np.where(is_second, sizes - seconds, seconds) / sizes
    weighted = weights * values
    if not are_enough(is_second[weights > 0]) or not weighted[~is_second].any():
        return None
    ratio = float(weighted[is_second].sum() / weighted[~is_second].sum())
    low, high = _shuffled_ratios(values[:, None], is_second, strata)[:, 0]
    return Interval(ratio, min(float(low), ratio), max(float(high), ratio))


def differences_of_shares(counts: Array, totals: Array, is_second: Array) -> list[Interval]:
    """The second group's share less the first's, for each column of counts: (conversations, columns).

    A share is a group's counts over its totals, such as its interrupted turns over its turns. Where the conversations
    are too few, the interval runs from -1 to 1.
    """
    both = np.column_stack([counts, totals])

    def difference(second: Array) -> Array:
        first = both.sum(axis=0) - second
        with np.errstate(divide="ignore", invalid="ignore"):
            shares: Array = second[..., :-1] / second[..., -1:] - first[..., :-1] / first[..., -1:]
        return shares

    found = difference(both[is_second].sum(axis=0))
    if not are_enough(is_second[totals > 0]):
        return [Interval(float(value), -1.0, 1.0) for value in found]
    by_chance = difference(_shuffled_sums(both, is_second, strata=np.zeros(len(both), int)))
    least, most = np.nanpercentile(by_chance, [2.5, 97.5], axis=0)
    lows = np.clip(found - most, -1, found)
    highs = np.clip(found - least, found, 1)
    return [Interval(*map(float, ends)) for ends in zip(found, lows, highs, strict=True)]
