"""Routing many conversations under many settings at once, by looking each decision up in a plan's table.

A property test holds the result equal to that of the router.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from routerlib.plumbing.arrays import Array, in_step, ranges
from routerlib.router.models import ADVANCED, BALANCED, FAST, PROFILES
from routerlib.tuning._arrays.plan import Plan
from routerlib.tuning._arrays.table import MOVE_SHAPE, NO_ROUTE

_SCORES = 101  # from 0 to 100


class Sweep(NamedTuple):
    turns: Array  # (turns,): the positions of the conversations' turns, in order
    route: Array  # (turns, settings)
    retained: Array  # (turns, settings): whether the turn kept the route that was held


def _where(condition: Array, chosen: Array, otherwise: Array) -> Array:
    """`np.where` for small integers. It has no branch to mispredict, which makes a search a fifth faster."""
    picked: Array = otherwise + condition * (chosen - otherwise)
    return picked


def _moves(plan: Plan, grid: Array, turns: Array) -> tuple[Array, Array]:
    """Two arrays of the shape (turns, settings): the move outside the hysteresis, and the hysteresis.

    A move is a flat index into MOVE_SHAPE. Within the hysteresis it is the next index.
    """
    # Few turns differ in what the move depends on, so it is worked out once for each kind.
    columns = plan.scores.score[turns], plan.scores.lowest[turns], plan.scores.highest[turns], plan.own_row[turns]
    shape = _SCORES, len(PROFILES), len(PROFILES), max(len(plan.own_values), 1)
    kinds, kind = np.unique(np.ravel_multi_index(columns, shape), return_inverse=True)
    score, lowest, highest, own_row = np.unravel_index(kinds[:, None], shape)
    score, lowest = score.astype(np.int8), lowest.astype(np.int8)  # small integers are quicker
    own = plan.own_values.T[:, own_row]  # a turn's own `config` column wins
    policy, fast_threshold, advanced_threshold, hysteresis = np.where(own < 0, grid.T[:, None].copy(), own)

    # This is `Reading.proposal`.
    reaches_advanced = score >= advanced_threshold
    proposal = np.where((lowest == FAST) & (score < fast_threshold), FAST, np.maximum(lowest, BALANCED))
    proposal = np.where((highest == ADVANCED) & reaches_advanced, ADVANCED, proposal)
    moves = np.ravel_multi_index((proposal, policy, reaches_advanced, 0), MOVE_SHAPE)
    return moves.astype(np.int8)[kind], hysteresis[kind]


def sweep(plan: Plan, grid: Array, conversations: Array) -> Sweep:
    """Route these conversations under each setting of the grid."""
    starts = plan.history.records.starts
    lengths = starts[conversations + 1] - starts[conversations]
    turns = ranges(starts[conversations], lengths)
    shape = len(turns), len(grid)

    score = plan.scores.score[turns, None]
    moves, hysteresis = _moves(plan, grid, turns)

    # A cell is a flat index into the table's arrays of decisions.
    table = plan.table
    cells_per_route = np.int32(table.route[NO_ROUTE].size)
    situation_cell = (plan.situation[turns, None] * prod(MOVE_SHAPE)).astype(np.int32)

    swept = Sweep(turns, np.empty(shape, np.int16), np.empty(shape, bool))
    held = np.full((len(conversations), len(grid)), NO_ROUTE, np.int16)
    held_score = np.zeros(held.shape, np.int8)
    for rows in in_step(lengths):  # the next turn of every conversation that has one
        count = len(rows)
        own_score = score[rows]
        in_band = np.abs(own_score - held_score[:count]) <= hysteresis[rows]
        cell = held[:count] * cells_per_route + situation_cell[rows] + (moves[rows] + in_band)
        cell = cell.astype(np.intp)  # or each `take` would convert it again
        retained = table.retained.take(cell)
        swept.route[rows] = table.route.take(cell)
        swept.retained[rows] = retained
        held = table.next_held.take(cell)
        held_score = _where(retained, held_score[:count], own_score)
    return swept
