"""Many settings at once: the array twin of `Reading.proposal` and `stability.retains`.

A property test holds it equal to the router. Arrays have a row for each turn and a column for each setting; the
n-th turns of all conversations are stepped together.
"""

import numpy as np

from routerlib.config import POLICIES
from routerlib.models import ADVANCED, FAST
from routerlib.tuning import Array
from routerlib.tuning.plan import UNROUTED, Plan

_ALWAYS, _CACHE_AWARE = POLICIES.index("always"), POLICIES.index("cache-aware")


def _pick(condition: Array, chosen: Array, otherwise: Array) -> Array:
    """`np.where` for small integers, at a tenth of its cost."""
    picked: Array = otherwise + condition * (chosen - otherwise)
    return picked


def sweep(plan: Plan, grid: Array, first: int = 0, last: int | None = None) -> tuple[Array, Array]:
    """The routes of the conversations `first` to before `last` under each row of `grid`, and which are retained."""
    starts = plan.starts[first : None if last is None else last + 1]
    span = slice(starts[0], starts[-1])
    case, score, boundary = plan.case[span], plan.score[span, None], plan.boundary[span, None]

    def knob(index: int, whole: np.ufunc) -> Array:
        """Scores are whole numbers, so each knob can be rounded to a byte."""
        pins, values = plan.pins[case, index, None], grid[:, index]
        own = values if np.isnan(pins).all() else np.where(np.isnan(pins), values, pins)
        return np.broadcast_to(whole(own).astype(np.int8), (len(case), len(grid)))

    hysteresis, policy = knob(2, np.floor), knob(3, np.floor)
    reaches = score >= knob(1, np.ceil)
    is_light = plan.may_be_fast[span, None] & (score < knob(0, np.ceil))
    proposal = _pick(is_light, np.array(FAST, np.int8), plan.middle[span, None])
    proposal = _pick(plan.may_be_advanced[span, None] & reaches, np.array(ADVANCED, np.int8), proposal)
    fast, balanced, advanced = plan.options[case].T[:, :, None]
    routes = _pick(proposal == FAST, fast, _pick(proposal == ADVANCED, advanced, balanced))
    retained = np.zeros(routes.shape, bool)
    may_hold = plan.automatic[case, None] & (policy != _ALWAYS)
    by_cache = (policy == _CACHE_AWARE).any() and plan.cache_facts[1][span].any()

    lengths = np.diff(starts)
    longest_first = np.argsort(-lengths, kind="stable")
    offsets, lengths = (starts[:-1] - starts[0])[longest_first], lengths[longest_first]
    running = np.searchsorted(-lengths, -np.arange(lengths.max(initial=0)))
    held = routes[offsets] * plan.automatic[case[offsets], None]
    held_score = np.broadcast_to(score[offsets], held.shape)
    for position in range(1, len(running)):
        rows = offsets[: running[position]] + position
        held, held_score = held[: len(rows)], held_score[: len(rows)]
        offered, at_boundary = routes[rows], boundary[rows]
        kept = plan.kept.take(case[rows, None] * np.intp(plan.kept.shape[1]) + held)
        step = proposal[rows] - plan.route_profile.take(held)
        escalates = (step > 0) & (at_boundary | reaches[rows])
        in_band = np.abs(score[rows] - held_score) <= hysteresis[rows]
        keep = ~escalates & (in_band | ((step != 0) & ((step > 0) | ~at_boundary)))
        if by_cache:
            decides, verdict = _by_cache(plan, rows + starts[0], held, offered, step)
            decides &= policy[rows] == _CACHE_AWARE
            keep = (decides & verdict) | (~decides & keep)
        keep &= may_hold[rows] & (kept != UNROUTED)
        routes[rows], retained[rows] = _pick(keep, kept, offered), keep
        held = _pick(keep, held, offered * plan.automatic[case[rows], None])
        held_score = _pick(keep, held_score, score[rows])
    return routes, retained


def _by_cache(plan: Plan, turns: Array, held: Array, offered: Array, step: Array) -> tuple[Array, Array]:
    """Where the cache-aware policy decides, and whether it retains there."""
    expired, informed, pays = plan.cache_facts
    size = informed.shape[1]
    models = plan.route_model % size
    old, new = models.take(held), models.take(offered)
    pair = turns[:, None] * size * size + (old * size + new)
    moves = (step > 0) | expired[turns, None]
    lowered = plan.route_level.take(offered) < plan.route_level.take(held)
    loses_cache = lowered & ~plan.keeps_cache.take(plan.case[turns, None] * np.intp(size) + old)
    return informed.take(pair) & (moves | (old != new) | loses_cache), ~moves & ((old == new) | ~pays.take(pair))
