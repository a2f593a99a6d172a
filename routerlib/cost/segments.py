"""A history's requests, summed into as few rows as pricing them on any route allows.

A turn may make hundreds of requests, but a route changes the cache of the first one only. So consecutive requests
that ran alike are summed into one *segment*, and most turns are a single segment.

Two requests have the same *price class* if every model charges both the same for a token. There are only a few
classes, so the rates of a model are a small table.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from routerlib.catalogue.prices import full_catalogue
from routerlib.cost.rule import BLOCKS_PER_REQUEST, SHRUNK
from routerlib.history.bill import RATE_FIELDS, RATES
from routerlib.history.history import History
from routerlib.history.records import MAIN, WARMING, contexts, failed
from routerlib.plumbing.arrays import Array, differs, latest, renumbered
from routerlib.router.models import Model

_SIDE_FIELDS = ("turn", "session", "kind", "child", "model", "level")  # equal within a side segment


class Segments(NamedTuple):
    """Runs of requests that ran alike. Every array has a row for each segment."""

    turn: Array  # -1 for requests that have no turn
    conversation: Array
    follows: Array  # whether the requests run on their turn's route; sub-agents, for one, do not
    model: Array  # as logged, an index of `History.models`
    level: Array  # as logged, an index of LEVELS, or -1 if it is unknown
    price_class: Array
    amounts: Array  # (segments, RATES): the tokens of each kind


class CacheFacts(NamedTuple):
    """What the cache rule needs to know about each segment of the turns' own requests."""

    # Of its first request, which is the one that can gain or lose a cache.
    began: Array  # epoch seconds
    cache_read: Array
    cache_write: Array
    long_write: Array
    long_cache: Array
    unswitched_read: Array  # what it would have read if the log had not changed model or level here
    # Of its last request.
    ended: Array  # epoch seconds
    context: Array  # tokens
    blocks: Array  # of content so far; only differences within a conversation mean anything
    # Of its place in the conversation.
    opens: Array  # whether it is the conversation's first
    oldest_cache: Array  # the earliest segment whose cache is still of use, since compaction outdates them all
    is_stuck: Array  # whether `escalateAfter` has moved its turn up by now


class SummedRequests(NamedTuple):
    """All the requests of a history, as segments."""

    own: Segments  # the turns' own requests, in order
    cache: CacheFacts  # of `own`
    starts: Array  # (turns + 1,): where each turn begins in `own`, and then where the last one ends
    side: Segments  # compaction, cache warming, sub-agents and all else that has a context of its own
    side_requests: Array  # the first request of each of those, as an index of `Records.requests`
    examples: Array  # a request of each price class


def _price_classes(requests: Array, tier_limits: Sequence[float]) -> tuple[Array, Array]:
    """The price class of each request, and an example of each class."""
    tier = np.searchsorted(tier_limits, contexts(requests) / requests["count"])
    columns = [tier, *(requests[name].astype(np.int8) for name in RATE_FIELDS)]
    keys = np.ravel_multi_index(columns, [int(column.max()) + 1 for column in columns])
    price_class = renumbered(keys).astype(np.int16)
    examples = [(price_class == each).argmax() for each in range(price_class.max() + 1)]
    return price_class, requests.take(examples)


# The next functions take all the requests and the indexes of some, since a copy of those would double the memory.


def _summed(requests: Array, price_class: Array, rows: Array, begins: Array) -> Segments:
    """The requests in `rows`, in segments that start wherever `begins` is true."""
    amounts = np.empty((np.count_nonzero(begins), len(RATES)), order="F")  # it is read a column at a time
    for column, name in enumerate(RATES):
        amounts[:, column] = np.add.reduceat(requests[name][rows], np.flatnonzero(begins), dtype=float)
    firsts = rows[begins]
    turn = requests["turn"][firsts]
    return Segments(
        turn=turn,
        conversation=requests["session"][firsts],
        follows=(requests["kind"][firsts] <= WARMING) & (turn >= 0),
        model=requests["model"][firsts],
        level=requests["level"][firsts],
        price_class=price_class[firsts],
        amounts=amounts,
    )


def _stuck(requests: Array, rows: Array, escalate_after: float | None) -> Array:
    """Whether each of these requests comes after enough failing steps in a row, within its turn."""
    if not escalate_after:
        return np.zeros(len(rows), bool)
    opens_turn = differs(requests["turn"][rows])
    after_success = ~np.roll(failed(requests)[rows], 1)
    failures = np.arange(len(rows)) - latest(opens_turn | after_success)
    return latest(failures >= escalate_after) > latest(opens_turn)


def _own_segments(
    requests: Array, price_class: Array, rows: Array, escalate_after: float | None
) -> tuple[Segments, CacheFacts]:
    context = contexts(requests)[rows]
    context_before = np.roll(context, 1)
    is_stuck = _stuck(requests, rows, escalate_after)
    opens = differs(requests["session"][rows])
    starts_afresh = opens | (context < SHRUNK * context_before)
    switched = differs(requests["model"][rows], requests["level"][rows])
    begins = starts_afresh | switched | differs(requests["turn"][rows], is_stuck, price_class[rows])
    ends = np.roll(begins, -1)

    firsts = rows[begins]
    cache_read = requests["cache_read"][firsts]
    carried_over = np.minimum(context_before[begins], context[begins])
    lost_to_switch = switched[begins] & ~starts_afresh[begins]
    facts = CacheFacts(
        began=requests["time"][firsts],
        cache_read=cache_read,
        cache_write=requests["cache_write"][firsts],
        long_write=requests["long_write"][firsts],
        long_cache=requests["long_cache"][firsts],
        unswitched_read=np.where(lost_to_switch, np.maximum(cache_read, carried_over), cache_read),
        ended=requests["time"][rows[ends]],
        context=context[ends],
        blocks=BLOCKS_PER_REQUEST * np.flatnonzero(ends),
        opens=opens[begins],
        oldest_cache=latest(starts_afresh[begins]),
        is_stuck=is_stuck[begins],
    )
    return _summed(requests, price_class, rows, begins), facts


def _usage(history: History, tier_limits: Sequence[float], escalate_after: float | None) -> SummedRequests:
    requests = history.records.requests
    price_class, examples = _price_classes(requests, tier_limits)
    is_own = (requests["kind"] == MAIN) & (requests["turn"] >= 0)
    own, facts = _own_segments(requests, price_class, np.flatnonzero(is_own), escalate_after)
    starts = np.searchsorted(own.turn, np.arange(history.turn_count + 1))

    rest = np.flatnonzero(~is_own)
    begins = differs(price_class[rest], *(requests[name][rest] for name in _SIDE_FIELDS))
    side = _summed(requests, price_class, rest, begins)
    return SummedRequests(own, facts, starts, side, rest[begins], examples)


def _tier_limits(models: Iterable[Model]) -> set[float]:
    """The context sizes at which any of these models changes its prices."""
    return {tier.input_tokens_above for model in models for tier in model.tiers[1:]}


def usage_of(history: History, models: Sequence[Model], escalate_after: float | None) -> SummedRequests:
    """The history's requests, summed so that they can be priced on these models. The history must have some."""
    # Allowing for every known model lets nearly all callers share one result.
    known = history.remembered("tiers", lambda: _tier_limits([*full_catalogue(), *history.prices, *history.models]))
    limits = sorted(known | _tier_limits(models))
    return history.remembered(("usage", limits, escalate_after), lambda: _usage(history, limits, escalate_after))
