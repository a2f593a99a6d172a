"""Routes to counts: by turn for a few settings, or in total for a whole grid."""

from collections.abc import Iterator

import numpy as np

from routerlib.models import ADVANCED, FAST
from routerlib.tuning import Array
from routerlib.tuning.plan import Plan
from routerlib.tuning.sweep import sweep

_BLOCK = 2**20  # turns times settings held at once


def tally(plan: Plan, routes: Array, start: int = 0, *, priced: bool = True) -> dict[str, Array]:
    """What each turn adds to each figure, for the routes of whole conversations from turn `start`."""
    span = slice(start, start + len(routes))
    routes = routes.astype(np.intp)
    profile, model, level = plan.route_profile[routes], plan.route_model[routes], plan.route_level[routes]
    low, high, labelled = plan.low[span, None], plan.high[span, None], plan.labelled[span, None]
    follows = np.ones((len(routes), 1), bool)
    follows[plan.starts[slice(*np.searchsorted(plan.starts, [span.start, span.stop]))] - start] = False
    # A turn with no model change runs on the model before it, so changes are counted between routed turns.
    now, now_level = model, level
    if (model < 0).any():
        last = np.maximum.accumulate(((model >= 0) | ~follows) * np.arange(len(routes))[:, None])
        now, now_level = np.take_along_axis(model, last, axis=0), np.take_along_axis(level, last, axis=0)
    before = np.roll(now, 1, axis=0)
    follows = follows & (before >= 0)
    counts = {
        "in_range": labelled & (profile >= low) & (profile <= high),
        "false_escalation": labelled & (profile > high),
        "missed_escalation": (profile >= 0) & (profile < low),
        "fast": profile == FAST,
        "advanced": profile == ADVANCED,
        "unrouted": profile < 0,
        "switches": follows & (now != before),
        "thinking_changes": follows & (now_level != np.roll(now_level, 1, axis=0)),
    }
    if priced and plan.ledger:
        counts["cost"] = plan.ledger.cost(start, model, level)
    return counts


def blocks(starts: Array, turns: int) -> Iterator[tuple[int, int]]:
    """Runs of whole conversations, of at most so many turns unless one conversation is longer."""
    first = 0
    while first < len(starts) - 1:
        last = max(first + 1, int(np.searchsorted(starts, starts[first] + turns, side="right")) - 1)
        yield first, last
        first = last


def totals(plan: Plan, grid: Array, groups: Array | None = None, *, priced: bool = True) -> dict[str, Array]:
    """Each figure summed by group of conversations (rows; one by default) and by setting of the grid (columns).

    If `groups` ends early, the conversations after it are left out.
    """
    groups = np.zeros(len(plan.starts) - 1, int) if groups is None else groups
    starts = plan.starts[: len(groups) + 1]
    by_turn = np.repeat(groups, np.diff(starts))
    sums: dict[str, Array] = {}
    for first, last in blocks(starts, _BLOCK // len(grid)):
        start, stop = starts[first], starts[last]
        members = [by_turn[start:stop] == group for group in range(groups.max() + 1)]
        width = max(32 * _BLOCK // (stop - start), 1)  # one very long conversation takes the grid in parts
        for offset in range(0, len(grid), width):
            routes = np.ascontiguousarray(sweep(plan, grid[offset : offset + width], first, last)[0].T)
            # Most settings route a few conversations alike, so each distinct column is counted and priced once.
            numbers: dict[bytes, int] = {}
            alike = np.array([numbers.setdefault(column.tobytes(), len(numbers)) for column in routes])
            distinct = routes[np.unique(alike, return_index=True)[1]]
            parts = np.array_split(distinct, min(len(distinct), distinct.size // _BLOCK + 1))
            summed = [
                {name: [values[rows].sum(axis=0) for rows in members] for name, values in counts.items()}
                for counts in (tally(plan, np.ascontiguousarray(part.T), start, priced=priced) for part in parts)
            ]
            for name in summed[0]:
                total = sums.setdefault(name, np.zeros((len(members), len(grid))))
                total[:, offset : offset + width] += np.hstack([part[name] for part in summed])[:, alike]
    return sums


def by_conversation(plan: Plan, values: Array) -> Array:
    return np.add.reduceat(values.astype(float), plan.starts[:-1])
