"""Routing many conversations under many settings at once, by looking each decision up in a plan's table.

A property test holds the result equal to that of the router.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from routerlib.plumbing.arrays import Array, in_step, ranges
from routerlib.router.models import ADVANCED, BALANCED, FAST, PROFILES
from routerlib.tuning._arrays.grid import SWEPT, Grid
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


def _in_force(plan: Plan, grid: Grid, turns: Array, name: str) -> Array:
    """One swept setting for each turn (rows, or one row for all) and setting. A turn's own `config` column wins."""
    values = grid[name][None, :]
    own = plan.own_values[name][plan.situation[turns], None]
    return values if np.isnan(own).all() else np.where(np.isnan(own), values, own)


def _alike(plan: Plan, turns: Array) -> tuple[Array, Array]:
    """Some of these turns that stand for all in their scores and own settings, and which stands for each turn."""
    sets_own = np.any([~np.isnan(plan.own_values[name]) for name in SWEPT], axis=0)
    situation = plan.situation[turns]
    own_settings = np.where(sets_own[situation], situation + 1, 0)
    columns = plan.scores.score[turns], plan.scores.lowest[turns], plan.scores.highest[turns], own_settings
    keys = np.ravel_multi_index(columns, (_SCORES, len(PROFILES), len(PROFILES), len(sets_own) + 1))
    _, examples, example_of = np.unique(keys, return_index=True, return_inverse=True)
    return turns[examples], example_of


def _moves_outside_band(plan: Plan, grid: Grid, turns: Array) -> Array:
    """(turns, settings): each move as a flat index into MOVE_SHAPE. Within the hysteresis it is the next index."""
    examples, example_of = _alike(plan, turns)
    score = plan.scores.score[examples, None]
    lowest = plan.scores.lowest[examples, None]
    highest = plan.scores.highest[examples, None]

    # This is `Reading.proposal`.
    reaches_advanced = score >= _in_force(plan, grid, examples, "advanced_threshold")
    is_under_fast = score < _in_force(plan, grid, examples, "fast_threshold")
    proposal = np.where((lowest == FAST) & is_under_fast, FAST, np.maximum(lowest, BALANCED))
    proposal = np.where((highest == ADVANCED) & reaches_advanced, ADVANCED, proposal)

    policy = _in_force(plan, grid, examples, "switch_policy").astype(int)
    moves = np.ravel_multi_index((proposal, policy, reaches_advanced, 0), MOVE_SHAPE)
    of_turns: Array = moves.astype(np.int8)[example_of]
    return of_turns


def sweep(plan: Plan, grid: Grid, conversations: Array) -> Sweep:
    """Route these conversations under each setting of the grid."""
    starts = plan.history.records.starts
    lengths = starts[conversations + 1] - starts[conversations]
    turns = ranges(starts[conversations], lengths)
    shape = len(turns), len(grid)

    score = plan.scores.score[turns, None]
    moves = _moves_outside_band(plan, grid, turns)
    # Scores are whole numbers, so rounding the hysteresis down changes nothing.
    hysteresis = np.broadcast_to(_in_force(plan, grid, turns, "hysteresis").astype(np.int8), shape)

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
