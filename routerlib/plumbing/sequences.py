"""95% intervals between two groups that hold however often one looks, which are known as *confidence sequences*.

An ordinary interval is wrong one time in twenty at each look, so looking again and again soon finds a difference that
is not there. These are about half as wide again, and one time in twenty covers all the looks together. Like is set
against like: a *stratum* numbers the rows that are alike, and one that holds a single group does not count.
"""

import math

import numpy as np

from routerlib.plumbing.arrays import Array
from routerlib.plumbing.intervals import MIN_CONVERSATIONS, Interval

_WRONG = 0.05  # the chance that any look is wrong
_MIXTURE = 50  # rows; the intervals are at their best around eight times as many, and wary of far fewer
_POWER = 0.84  # standard errors; a difference this far past the boundary is found eight times in ten
_STEPS = 20  # of an iteration that gains about a digit at each


def _boundary(rows: float) -> float:
    """How many standard errors chance may reach after this many rows: Robbins's normal-mixture boundary."""
    return math.sqrt((1 + _MIXTURE / rows) * math.log((1 + rows / _MIXTURE) / _WRONG**2))


def rows_needed(strength: float) -> int:
    """How many rows show a difference eight times in ten, if n of them put it at `strength * sqrt(n)` errors."""
    rows = float(_MIXTURE)
    for _ in range(_STEPS):
        rows = ((_boundary(rows) + _POWER) / strength) ** 2
    return math.ceil(rows)


def _sums(values: Array, strata: Array) -> Array:
    """For each row, the sum over its stratum."""
    return np.bincount(strata, values)[strata]


def matched(is_second: Array, strata: Array) -> Array:
    """Whether each row has a like one in the other group."""
    has_both: Array = (_sums(is_second, strata) > 0) & (_sums(~is_second, strata) > 0)
    return has_both


def are_enough(is_second: Array) -> bool:
    """Whether both groups have enough rows for an interval."""
    return bool(min(is_second.sum(), (~is_second).sum()) >= MIN_CONVERSATIONS)


def _margin(residuals: Array, is_second: Array, share: Array, strata: Array) -> float:
    """How far chance may move the sum of `(is_second - share) * residuals`. `share` is the second group's.

    One variance takes the groups to be equally uneven, which protects a small group that has had no large value yet.
    The other does not, which protects one that has. The larger counts.
    """
    sizes = np.bincount(strata)[strata]
    squares = residuals**2 * sizes / (sizes - 1)
    pooled = (share * (1 - share) * squares).sum()
    separate = ((is_second - share) ** 2 * squares).sum()
    return _boundary(len(residuals)) * math.sqrt(max(pooled, separate))


@np.errstate(all="ignore")
def ratio_of_means(values: Array, is_second: Array, strata: Array) -> Interval:
    """The second group's mean over the first's. With too few rows, the interval runs from 0 to infinity.

    The ratio is the factor that makes the groups level once each value is a multiple of its stratum's mean, so one dear
    stratum does not drown the rest. If the strata disagree, the plain sums may point elsewhere, and the interval
    is widened to hold their ratio too.
    """
    rows = matched(is_second, strata) & (_sums(values, strata) > 0)
    values, is_second, strata = values[rows], is_second[rows], strata[rows]
    sizes = np.bincount(strata)[strata]
    share = _sums(is_second, strata) / sizes

    def imbalance(amounts: Array) -> float:
        weighted = np.abs(is_second - share) * amounts
        return float(weighted[is_second].sum() / weighted[~is_second].sum())

    ratio = of_sums = imbalance(values)
    if not are_enough(is_second):
        return Interval(ratio, 0.0, math.inf)
    if ratio in (0, math.inf):
        return Interval(ratio, ratio, ratio)

    for _ in range(_STEPS):
        levelled = np.where(is_second, values / ratio, values)
        multiples = levelled * sizes / _sums(levelled, strata)
        ratio *= imbalance(multiples)
    share_of_sum = _sums(multiples * is_second, strata) / sizes
    slope = (share_of_sum * (1 - share_of_sum)).sum()  # of the imbalance, against the logarithm of the ratio
    factor = float(np.exp(_margin(multiples - 1, is_second, share, strata) / slope))
    return Interval(ratio, min(ratio / factor, of_sums), max(ratio * factor, of_sums))


@np.errstate(all="ignore")
def difference_of_rates(amounts: Array, sizes: Array, is_second: Array, strata: Array) -> Interval:
    """The second group's amounts over its sizes, such as interrupted turns over turns, less the first's.

    With too few rows, the ends of the interval are NaN.
    """
    rows = matched(is_second, strata)
    amounts, sizes, is_second, strata = amounts[rows], sizes[rows], is_second[rows], strata[rows]
    share = _sums(sizes * is_second, strata) / _sums(sizes, strata)
    contrast = is_second - share
    slope = (contrast**2 * sizes).sum()
    difference = float((contrast * amounts).sum() / slope)
    if not are_enough(is_second):
        return Interval(difference, math.nan, math.nan)

    rate = _sums(amounts, strata) / _sums(sizes, strata)
    residuals = amounts - sizes * (rate + contrast * difference)
    margin = float(_margin(residuals, is_second, share, strata) / slope)
    return Interval(difference, difference - margin, difference + margin)
