"""All that a turn's size and idle time mean to the router: which models can take it, and which switches would pay.

This is the array twin of `Model.obstacle`, and of `outlook` and `saving` in `turn/stability.py`.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from routerlib.history.records import Records
from routerlib.plumbing.arrays import Array
from routerlib.router.models import Model
from routerlib.router.selection import Situation
from routerlib.router.stability import MOST_TURNS_AHEAD, NEW_TOKENS_PER_TURN, OUTPUT_TOKENS_PER_TURN, REQUESTS_PER_TURN


class Sizes(NamedTuple):
    """What the conversation holds when a turn begins. Every array has a row for each turn."""

    context: Array  # tokens; NaN if unknown
    idle: Array  # seconds; NaN if unknown
    has_images: Array
    long_cache: Array
    earlier_turns: Array

    def of(self, turns: Array) -> "Sizes":
        return Sizes(*(column[turns] for column in self))


class _Outlooks(NamedTuple):
    """An `Outlook` for each turn. Where there is none, the amounts are NaN and nothing has expired."""

    turn: Array
    rewrite: Array
    expired: Array


def sizes_of(records: Records) -> Sizes:
    facts = [turn.facts for turn in records.turns]
    return Sizes(
        context=np.array([each.context_tokens for each in facts], float),
        idle=np.array([each.idle_seconds for each in facts], float),
        has_images=np.array([each.has_images for each in facts], bool),
        long_cache=np.array([each.long_cache for each in facts], bool),
        earlier_turns=np.arange(len(facts)) - records.starts[records.session],
    )


def _outlooks(model: Model, sizes: Sizes, cache_seconds: float | None) -> _Outlooks:
    context = np.where(np.isnan(sizes.idle), np.nan, sizes.context)
    tier = np.searchsorted([rates.input_tokens_above for rates in model.tiers[1:]], context)
    read = np.take([rates.cache_read for rates in model.tiers], tier)
    output = np.take([rates.output for rates in model.tiers], tier)
    short_write = np.take([model.write_rate(rates, False) for rates in model.tiers], tier)
    long_write = np.take([model.write_rate(rates, True) for rates in model.tiers], tier)
    write = np.where(sizes.long_cache, long_write, short_write)

    turn = REQUESTS_PER_TURN * context * read + NEW_TOKENS_PER_TURN * write + OUTPUT_TOKENS_PER_TURN * output
    rewrite = context * (write - read)
    short_life, long_life = model.cache_lifetime(False, cache_seconds), model.cache_lifetime(True, cache_seconds)
    expired = ~np.isnan(context) & (sizes.idle > np.where(sizes.long_cache, long_life, short_life))
    return _Outlooks(turn / 1e6, rewrite / 1e6, expired)


def effects(example: Situation, ladder: Sequence[Model], sizes: Sizes) -> Iterator[Array]:
    """Each effect in turn, as whether it holds for each of these turns. They differ from `example` only in size."""
    for model in (*example.models, *ladder):
        is_too_large = sizes.context > max(model.room(example.facts.reserve_tokens), 0)
        takes_no_images = bool(model.obstacle(None, has_images=True))
        yield is_too_large | (sizes.has_images & takes_no_images)

    outlooks = [_outlooks(model, sizes, example.settings.cache_seconds) for model in example.models if model.tiers]
    for outlook in outlooks:
        yield np.isnan(outlook.turn)
        yield outlook.expired

    turns_ahead = np.clip(sizes.earlier_turns, 1, MOST_TURNS_AHEAD)
    for old, new in permutations(outlooks, 2):
        yield turns_ahead * (old.turn - new.turn) > new.rewrite
