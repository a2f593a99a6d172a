"""Every figure for every setting of a grid.

The result is that of a sweep and a tally for each setting. Two shortcuts make it quick: settings that cannot differ
on this history are swept only once, and conversations that several settings route alike are tallied only once.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from routerlib.history.history import History
from routerlib.plumbing.arrays import Array, differs, ranges
from routerlib.plumbing.parallel import mapped
from routerlib.router.models import FAST
from routerlib.tuning._arrays.plan import Plan
from routerlib.tuning._arrays.sweep import sweep
from routerlib.tuning._arrays.tally import tally

_SWEPT_AT_ONCE = 2**21  # turns times settings, which bounds the memory
_TALLIED_AT_ONCE = 2**16  # turns
_BATCH = 16  # turns; shorter conversations are taken together
_Job = tuple[int, Array, slice]  # a part of the work that fits in memory: a group, its conversations, and settings


def _distinct(plan: Plan, grid: Array) -> tuple[Array, Array]:
    """One of each set of settings that cannot differ on this plan, and which of those each setting is like."""
    scores = plan.scores
    policy, fast_threshold, advanced_threshold, hysteresis = grid.T
    retained = plan.table.retained  # (held routes, situations, proposals, policies, reaches advanced, within it)
    uses_hysteresis = (retained[..., 0] != retained[..., 1]).any(axis=(0, 1, 2, 4))  # by policy
    uses_hysteresis |= (plan.own_values[:, 0] >= 0).any()  # some turns have a policy of their own
    # All that matters about a threshold is which scores lie under it.
    effects = [
        np.searchsorted(np.unique(scores.score[scores.lowest == FAST]), fast_threshold),
        np.searchsorted(np.unique(scores.score), advanced_threshold),
        hysteresis * uses_hysteresis[policy],
        policy,
    ]
    _, rows, alike = np.unique(np.column_stack(effects), axis=0, return_index=True, return_inverse=True)
    return grid[rows], alike.ravel()


def _in_parts(items: Array, sizes: Array, size: int) -> list[Array]:
    """The items in order, cut into parts whose sizes add up to about `size`."""
    part = (sizes.cumsum() - sizes) // size
    return np.split(items, np.flatnonzero(np.diff(part)) + 1)


def _jobs(history: History, groups: list[Array], setting_count: int) -> Iterator[_Job]:
    lengths = np.diff(history.records.starts)
    for group, members in enumerate(groups):
        if not len(members):
            continue
        for conversations in _in_parts(members, lengths[members], _SWEPT_AT_ONCE // setting_count + 1):
            # One very long conversation cannot be cut, so it takes the grid in parts.
            width = 4 * _SWEPT_AT_ONCE // lengths[conversations].sum() + 1
            for start in range(0, setting_count, width):
                yield group, conversations, slice(start, start + width)


def _routings(routes: Array, batch_starts: Array) -> tuple[Array, Array]:
    """Number the distinct routings of each batch of turns. `routes` has the shape (turns, settings).

    Returns the number of the routing of each batch (rows) under each setting (columns), and for each routing a batch
    and a setting that have it. Routings are told apart by a 64-bit hash.
    """
    salt = np.random.default_rng(0).integers(2**62, size=len(routes))
    batches = zip(np.split(salt, batch_starts[1:]), np.split(routes, batch_starts[1:]), strict=True)
    hashes = np.array([np.einsum("t,ts->s", own_salt, own) + own_salt.sum() for own_salt, own in batches])
    numbers, distinct = pd.factorize(hashes.ravel())
    examples = np.empty(len(distinct), np.intp)
    examples[numbers] = np.arange(len(numbers))
    return numbers.reshape(hashes.shape), np.column_stack(np.unravel_index(examples, hashes.shape))


def _counts(history: History, plan: Plan, turns: Array, routes: Array) -> dict[str, Array]:
    counts = tally(history, plan, turns, routes)
    if history.has_usage:
        counts["cost"] = plan.ledger.turn_costs(turns, routes, plan.once_stuck(turns, routes))
    return counts


def _sums(history: History, plan: Plan, grid: Array, conversations: Array) -> dict[str, Array]:
    """By figure, the sum over these conversations under each setting."""
    swept = sweep(plan, grid, conversations)
    openings = np.flatnonzero(history.records.opens[swept.turns])
    batch_starts = openings[differs(openings // _BATCH)]
    batch_lengths = np.diff(batch_starts, append=len(swept.turns))
    routing, examples = _routings(swept.route, batch_starts)

    parts = []
    for some in _in_parts(examples, batch_lengths[examples[:, 0]], _TALLIED_AT_ONCE):
        batch, setting = some.T
        lengths = batch_lengths[batch]
        rows = ranges(batch_starts[batch], lengths)
        routes = swept.route[rows, np.repeat(setting, lengths)].astype(np.intp)
        counts = _counts(history, plan, swept.turns[rows], routes)
        starts = lengths.cumsum() - lengths
        parts.append(np.column_stack([np.add.reduceat(values, starts, dtype=float) for values in counts.values()]))

    by_routing = np.vstack(parts)  # (routings, figures)
    by_setting = by_routing.take(routing, axis=0).sum(axis=0)  # (settings, figures)
    return dict(zip(counts, by_setting.T, strict=True))


def totals(history: History, plan: Plan, grid: Array, groups: list[Array]) -> dict[str, Array]:
    """By figure, an array of the shape (groups, settings): its sum over each group of conversations."""
    distinct, alike = _distinct(plan, grid)
    jobs = list(_jobs(history, groups, len(distinct)))

    def work(job: _Job) -> dict[str, Array]:
        _, conversations, settings = job
        return _sums(history, plan, distinct[settings], conversations)

    # A tally of nothing works out what all tallies share, so that each worker process need not.
    nothing = np.zeros(0, np.intp)
    sums = {name: np.zeros((len(groups), len(distinct))) for name in _counts(history, plan, nothing, nothing)}
    results = mapped(work, jobs, "searching", is_large=len(jobs) > 2 * len(groups))
    for (group, _, settings), result in zip(jobs, results, strict=True):
        for name, values in result.items():
            sums[name][group, settings] += values
    return {name: values[:, alike] for name, values in sums.items()}
