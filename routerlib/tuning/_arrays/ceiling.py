"""The cheapest way to put light turns on the fast model, given that every other turn runs on the balanced one.

A light turn saves a little on fast, and each switch pays to write the context again. What a switch costs depends on
how long ago the other model last ran, so the turns cannot be decided one by one. This is a shortest path through each
conversation instead. Its state is the *side* that the latest turn is on, balanced or fast, and how many turns in a row
have been on it.
"""

from typing import NamedTuple

import numpy as np

from routerlib.cost.ledger import Ledger, Runs
from routerlib.plumbing.arrays import Array, differs, in_step, latest

_FAST = 1  # the balanced side is 0
_LONGEST_RUN = 64  # turns; after a longer run on one side, the other's cache is taken to be gone
_AT_ONCE = 2**13  # turns, which bounds the memory


class _Side(NamedTuple):
    """What it costs to have each turn on one side. Every array has a row for each turn of the history."""

    runs: Runs
    staying: Array  # USD if the turn before is on this side too; infinite where this side is not allowed
    unswitched: Array  # USD if the turn before ran on the same model


def _unswitched_costs(ledger: Ledger, runs: Runs) -> Array:
    """USD for each turn on its model, had its whole conversation run on that model."""
    turns = np.arange(len(runs.model))
    costs = np.zeros(len(turns))
    for model in np.unique(runs.model):
        alone = ledger.turn_costs(turns, Runs(np.full(len(turns), model), np.zeros(len(turns), int)))
        costs[runs.model == model] = alone[runs.model == model]
    return costs


def _entering_costs(ledger: Ledger, turns: Array, opens: Array, side: _Side, other: _Side) -> list[Array]:
    """USD for each of these turns if it enters `side` after 1, 2, 3... turns on the other, and last after any more."""
    place = np.flatnonzero(~opens)
    entering, before = turns[place], turns[place - 1]

    def costs(rows: Array, last_turn: Array) -> Array:
        own = entering[rows]
        extra = ledger.switch_costs(own, side.runs.of(own), other.runs.of(before[rows]), last_turn)
        total: Array = side.unswitched[own] + extra
        return total

    cold = np.full(len(turns), np.inf)
    rows = np.arange(len(place))
    cold[place] = costs(rows, last_turn=np.full(len(rows), -1))
    columns = []
    for length in range(1, _LONGEST_RUN):
        rows = rows[place[rows] > length]
        last_turn = turns[place[rows] - length - 1]
        same_model = side.runs.model[last_turn] == side.runs.model[entering[rows]]
        column = cold.copy()
        column[place[rows]] = costs(rows, np.where(same_model, last_turn, -1))
        columns.append(column)
        rows = rows[column[place[rows]] < cold[place[rows]]]  # a cache that is gone stays gone after a longer run
        if not len(rows):
            break
    return [*columns, cold]


def _cheapest_sides(staying: Array, entering: Array, opens: Array) -> Array:
    """The side of each turn on the cheapest path through its conversation.

    `staying` has the shape (turns, sides), and `entering` (turns, sides, lengths of the run on the other side).
    """
    starts = np.flatnonzero(opens)
    lengths = np.diff(starts, append=len(opens))
    # For the best path that ends at a turn: its side, and the turn at which its last run began.
    best_side = np.zeros(len(opens), int)
    best_began = np.zeros(len(opens), int)
    # For the best path that enters a side at a turn: the turn at which the run before began.
    began_before = np.zeros(staying.shape, int)

    # Both have the shape (conversations, sides, lengths of the run so far). The last length stands for any longer.
    cost: Array = np.empty(0)
    began: Array = np.empty(0, int)
    for step, rows in enumerate(in_step(lengths)):
        if step == 0:
            cost = np.full(entering[rows].shape, np.inf)
            cost[:, :, -1] = staying[rows]  # the other side has no cache yet, just as after a long run
            began = np.broadcast_to(rows[:, None, None], cost.shape)
        else:
            cost, began = cost[: len(rows)], began[: len(rows)]
            entered, began_before[rows] = _least(cost[:, ::-1] + entering[rows], began[:, ::-1])
            cost = cost + staying[rows, :, None]
            longest, longest_began = _least(cost[:, :, -2:], began[:, :, -2:])
            cost = np.dstack([entered, cost[:, :, :-2], longest])
            began = np.dstack([np.broadcast_to(rows[:, None], entered.shape), began[:, :, :-2], longest_began])
        by_side, began_by_side = _least(cost, began)
        best_side[rows] = by_side.argmin(axis=1)
        best_began[rows] = began_by_side[np.arange(len(rows)), best_side[rows]]

    sides = np.empty(len(opens), int)
    for start, end in zip(starts, starts + lengths, strict=True):
        side, first = best_side[end - 1], best_began[end - 1]
        while end > start:
            sides[first:end] = side
            side, first, end = 1 - side, began_before[first, side], first
    return sides


def _least(costs: Array, labels: Array) -> tuple[Array, Array]:
    """The least of the costs along the last axis, and the label that goes with it."""
    best = costs.argmin(axis=-1)[..., None]
    return np.take_along_axis(costs, best, -1)[..., 0], np.take_along_axis(labels, best, -1)[..., 0]


def worth_fast(ledger: Ledger, balanced: Runs, fast: Runs, is_allowed: Array, conversation: Array) -> Array:
    """Whether each turn is on fast in the cheapest routing. All arguments have a row for each turn of the history."""
    every = np.arange(len(conversation))
    always_balanced = ledger.turn_costs(every, balanced)
    on_fast = np.where(is_allowed, _unswitched_costs(ledger, fast), np.inf)
    sides = _Side(balanced, always_balanced, _unswitched_costs(ledger, balanced)), _Side(fast, on_fast, on_fast)

    # A turn with no request of its own touches no cache, so it is decided alone.
    chosen: Array = on_fast < always_balanced
    has_requests = np.diff(ledger.usage.starts) > 0
    active = np.flatnonzero(has_requests)
    part = latest(differs(conversation[active])) // _AT_ONCE  # by where its conversation starts
    for number in np.unique(part):
        turns = active[part == number]
        opens = differs(conversation[turns])
        staying = np.column_stack([side.staying[turns] for side in sides])
        columns = [_entering_costs(ledger, turns, opens, side, other) for side, other in (sides, sides[::-1])]
        width = max(map(len, columns))
        entering = np.array([own + own[-1:] * (width - len(own)) for own in columns]).transpose(2, 0, 1)
        chosen[turns] = _cheapest_sides(staying, entering, opens) == _FAST

    # The path allows only roughly for turns that fall back to a third model, so the ledger has the last word.
    runs = Runs(np.where(chosen, fast.model, balanced.model), np.where(chosen, fast.level, balanced.level))
    saves = np.bincount(conversation, always_balanced - ledger.turn_costs(every, runs)) > 0
    worth: Array = chosen & saves[conversation]
    return worth
