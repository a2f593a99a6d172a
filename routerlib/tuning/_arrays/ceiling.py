"""The cheapest way to put light turns on the fast model, given that every other turn runs on the balanced one.

A light turn saves a little on fast, and each switch pays to write the context again. What a switch costs depends on
how long ago the other model last ran, so the turns cannot be decided one by one. This is a shortest path through each
conversation instead. Its state is the *side* that the latest turn is on, balanced or fast, and how many turns in a row
have been on it.
"""

import numpy as np

from routerlib.cost.spending import Ledger
from routerlib.plumbing.arrays import Array, differs, in_step, latest

_LONGEST_RUN = 64  # turns; after a longer run on one side, the other's cache is taken to be gone
_AT_ONCE = 2**13  # turns, which bounds the memory


def _unswitched_costs(ledger: Ledger, routes: Array) -> Array:
    """USD for each turn on each of its routes, had its whole conversation taken that route."""
    turns = np.arange(len(routes))
    costs = np.zeros(routes.shape)
    for route in np.unique(routes):
        alone = np.full(len(turns), route)
        costs += (routes == route) * ledger.turn_costs(turns, alone, alone)[:, None]
    return costs


def _entering_costs(ledger: Ledger, turns: Array, routes: Array, unswitched: Array, opens: Array) -> Array:
    """(turns, sides, runs): USD for a turn that enters a side after 1, 2, 3... turns on the other, or any more."""

    def costs(place: Array, side: Array, last_turn: Array) -> Array:
        extra = ledger.switch_costs(turns[place], routes[place, side], routes[place - 1, 1 - side], last_turn)
        total: Array = unswitched[place, side] + extra
        return total

    place, side = np.nonzero(np.isfinite(unswitched) & ~opens[:, None])
    cold = unswitched.copy()
    cold[place, side] = costs(place, side, last_turn=np.full(len(place), -1))
    by_run = []
    for run in range(1, _LONGEST_RUN):
        last = np.maximum(place - run - 1, 0)
        was_there = (place > run) & (routes[last, side] == routes[place, side])
        warm = cold.copy()
        warm[place, side] = costs(place, side, np.where(was_there, turns[last], -1))
        by_run.append(warm)
        place, side = np.nonzero(warm < cold)  # a cache that is gone stays gone after a longer run
        if not len(place):
            break
    return np.dstack([*by_run, cold])


def _cheapest_sides(staying: Array, entering: Array, opens: Array) -> Array:
    """The side of each turn on the cheapest path through its conversation. `staying` is USD by turn and side."""
    steps = list(in_step(np.diff(np.flatnonzero(opens), append=len(opens))))
    runs = entering.shape[2]
    longer = np.minimum(np.arange(runs) + 1, runs - 1)

    # Going backwards, find whether to switch at a turn, given the side and the run that come before it.
    switches = np.empty(entering.shape, bool)
    rest = np.zeros(entering[steps[0]].shape)  # USD for the later turns of each conversation, given the same
    for rows in reversed(steps):
        later = rest[: len(rows)]
        stayed = staying[rows, :, None] + later[:, :, longer]
        switched = (entering[rows] + later[:, :, :1])[:, ::-1]
        switches[rows] = switched < stayed
        np.minimum(stayed, switched, out=later)

    # Going forwards, follow that. A conversation opens as if from a long run on the balanced side.
    sides = np.empty(len(opens), int)
    side = np.zeros(len(rest), int)
    run = np.full(len(rest), runs - 1)
    for rows in steps:
        side, run = side[: len(rows)], run[: len(rows)]
        switch = switches[rows, side, run]
        sides[rows] = side = side ^ switch
        run = np.where(switch, 0, longer[run])
    return sides


def cheapest(ledger: Ledger, balanced: Array, fast: Array, may_be_fast: Array, conversation: Array) -> Array:
    """Each turn's route in the cheapest mix of these two. All arguments have a row for each turn of the history."""
    every = np.arange(len(conversation))
    always_balanced = ledger.turn_costs(every, balanced, balanced)
    routes = np.column_stack([balanced, fast])  # the balanced side is 0, and the fast side 1
    unswitched = _unswitched_costs(ledger, routes)
    unswitched[~may_be_fast, 1] = np.inf
    staying = np.column_stack([always_balanced, unswitched[:, 1]])

    sides = staying.argmin(axis=1)  # a turn with no request of its own touches no cache, so it is decided alone
    active = np.flatnonzero(ledger.has_own_requests)
    part = latest(differs(conversation[active])) // _AT_ONCE  # by where its conversation starts
    for number in np.unique(part):
        turns = active[part == number]
        opens = differs(conversation[turns])
        entering = _entering_costs(ledger, turns, routes[turns], unswitched[turns], opens)
        sides[turns] = _cheapest_sides(staying[turns], entering, opens)

    # The path allows only roughly for turns that fall back to a third model, so the ledger has the last word.
    mixed = routes[every, sides]
    saves = np.bincount(conversation, always_balanced - ledger.turn_costs(every, mixed, mixed)) > 0
    return np.where(saves[conversation], mixed, balanced)
