"""How amounts, shares, intervals and model names are written, in every sentence, table and plot."""

import math
from collections.abc import Sequence
from typing import Any

from routerlib.plumbing.display import counted
from routerlib.plumbing.intervals import Interval

_LONGEST_IN_DAYS, _DAYS_IN_A_MONTH = 90, 30.4

_SAME_WITHIN = 0.0005  # a smaller change would be written as 0.0%


def is_known(value: Any) -> bool:
    """Whether a value is neither None nor NaN."""
    return value is not None and value == value


def number(value: float) -> str:
    return f"{value:,.0f}" if value == int(value) else f"{value:,.1f}"


def percent(share: Any) -> str:
    return f"{share:.1%}" if is_known(share) else "unknown"


def money(usd: Any) -> str:
    """US dollars, to the cent; amounts under ten cents get four decimals."""
    if not is_known(usd):
        return "unknown"
    size = round(abs(usd), 4)
    decimals = 4 if 0 < size < 0.1 else 2
    sign = "-" if usd < 0 and size else ""
    return f"{sign}${abs(usd):,.{decimals}f}"


def rough_money(usd: Any) -> str:
    """US dollars for an estimate, in which cents would claim too much."""
    return money(round(usd)).removesuffix(".00") if is_known(usd) and 10 <= abs(usd) < math.inf else money(usd)


def change(share: float) -> str:
    """A relative change with its direction in words, so that no sentence has to speak of a negative saving."""
    if abs(share) < _SAME_WITHIN:
        return "about the same"
    return f"{abs(share):.1%} {'more' if share > 0 else 'less'}"


def change_within(estimate: Interval) -> str:
    """A relative change with its 95% interval, both in words."""
    return f"{change(estimate.value)} (95% interval {between(estimate.low, estimate.high)})"


def between(low: float, high: float, decimals: int = 1) -> str:
    """The two ends of a relative change, such as "2.0% to 5.0% less" or "2.0% less to 5.0% more"."""
    lower, upper = f"{abs(low):,.{decimals}%}", f"{abs(high):,.{decimals}%}"
    if high <= 0:
        return f"{upper} to {lower} less"
    if low >= 0:
        return f"{lower} to {upper} more"
    return f"{lower} less to {upper} more"


def spread(estimate: Interval, form: str = "+z.1%") -> str:
    return f"95% interval {estimate.low:{form}} to {estimate.high:{form}}"


def points(difference: Interval) -> str:
    """A difference of two shares, in percentage points."""
    return f"{100 * difference.value:+z.1f} points, {spread(difference.times(100), '+z.1f')}"


def listed(items: Sequence[str], most: int | None = None) -> str:
    """Items as a sentence lists them: "a, b and c". Past `most` of them, the rest are only counted."""
    if most is not None and len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def about(count: int) -> int:
    """An estimate, rounded up to two significant figures."""
    unit = 10 ** max(len(str(count)) - 2, 0)
    return int(math.ceil(count / unit) * unit)


def duration(days: int) -> str:
    if days <= _LONGEST_IN_DAYS:
        return counted(days, "day")
    months = days / _DAYS_IN_A_MONTH
    return counted(round(months), "month") if months < 24 else counted(round(months / 12), "year")
