"""What logged tokens would have cost on other routes.

The logged split between cache reads and the rest is the starting point, since real caches also miss for reasons
that routing does not touch. Only a turn's first request is changed, and only by what a switch changes.
"""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from routerlib.history.turns import TOKENS, History
from routerlib.models import Model, exact
from routerlib.tuning import Array

PARTS = (*TOKENS, "switching")
_CONTEXT = TOKENS[:3]
_SHRUNK = 0.8  # a context this much smaller than the last one was compacted or rewound, which outdates every cache


def _priced(model: Model, known: Sequence[Model]) -> Model:
    """A model that brings no price takes that of its listed self, or of the same id at another provider."""
    listed = exact(model.identity, known)
    if listed and listed.tiers and not model.tiers:
        return listed
    twins = (other for other in known if other.id == model.id and other.tiers)
    return next((replace(twin, provider=model.provider) for twin in twins), model) if model.cost is None else model


def _rates(model: Model, context: Array) -> Array:
    """USD a token, for each request and kind of token; NaN if the price is unknown."""
    if not model.tiers:
        return np.full((len(context), len(TOKENS)), np.nan)
    table = np.array([[getattr(tier, kind) for kind in TOKENS] for tier in model.tiers]) / 1e6
    rates: Array = table[np.searchsorted([tier.input_tokens_above for tier in model.tiers[1:]], context)]
    return rates


def _fields(requests: Array, rows: Array, *names: str) -> dict[str, Array]:
    """Each field is its own array, so that keeping one does not keep the rest in memory."""
    return {name: requests[name][rows] for name in names}


def _context(requests: Array | dict[str, Array]) -> Array:
    total: Array = requests["input"] + requests["cache_read"] + requests["cache_write"]
    return total


def _costs(model: Model, requests: Array, turns: int, logged_on: int | None = None) -> Array:
    """USD for each turn and kind of token, at the logged split; perhaps of one logged model's requests alone."""
    totals = np.zeros((turns, len(TOKENS)))
    for start in range(0, len(requests), 2**16):
        some = requests[start : start + 2**16]
        some = some if logged_on is None else some[some["model"] == logged_on]
        rates = _rates(model, _context(some))
        for index, kind in enumerate(TOKENS):
            paid = some[kind] * rates[:, index]
            if kind == "cache_write" and "long" in (model.prompt_cache or ()):
                paid += some["long_write"] * (2 * rates[:, 0] - rates[:, index])
            totals[:, index] += np.bincount(some["turn"], paid, turns)
    return totals


class Ledger:
    """Prices routes, given as indexes of `models` and of LEVELS. Model -1 leaves a turn as it was logged."""

    def __init__(self, history: History, models: Sequence[Model], known: Sequence[Model], lifetime: float) -> None:
        requests, count, self._lifetime = history.requests, len(history.turns), lifetime
        self.models = [_priced(model, known) for model in models]
        self.logged = [_priced(exact(model.identity, known) or model, known) for model in history.logged_models]

        # `_turns` are those that made a request in the conversation's own context; the arrays below follow it.
        main = np.flatnonzero(requests["main"])
        self._turns, firsts = np.unique(requests["turn"][main], return_index=True)
        first = _fields(requests, main[firsts], *_CONTEXT, "time", "level", "model")
        last = _fields(requests, main[np.append(firsts[1:], len(main))[: len(firsts)] - 1], *_CONTEXT, "output", "time")
        context = _context(first)
        self._size, self._ended, self._began = _context(last) + last["output"], last["time"], first["time"]
        self._read, self._written, self._level = first["cache_read"], first["cache_write"], first["level"]
        session = np.searchsorted(history.starts(), self._turns, side="right")
        self._opens = np.diff(session, prepend=-1) != 0
        peak = np.maximum.reduceat(_context(requests)[main], firsts) if len(main) else context
        fresh = self._opens | (context < _SHRUNK * np.roll(peak, 1))
        self._valid_from = np.maximum.accumulate(np.arange(len(fresh)) * fresh)

        caches = {model.identity: model for model in (*self.models, *self.logged)}
        numbers = {identity: number for number, identity in enumerate(caches)}
        self._keeps = np.array([model.keeps_cache_across_levels for model in caches.values()])
        self._cache = np.array([numbers[model.identity] for model in self.logged], np.int16)[first["model"]]

        # What the first request would have read had the log not switched models itself.
        warm = ~(self._began - np.roll(self._ended, 1) > lifetime)
        undone = ~fresh & warm & (self._cache != np.roll(self._cache, 1))
        self._unswitched = np.maximum(self._read, undone * np.minimum(np.roll(self._size, 1), context))

        self._base = np.zeros((count, len(models) + 1, len(TOKENS)))
        self._rates = np.zeros((len(context), len(models) + 1, len(_CONTEXT)))
        for index, model in enumerate(self.models):
            self._base[:, index], self._rates[:, index] = _costs(model, requests, count), _rates(model, context)[:, :3]
        for index, model in enumerate(self.logged):
            self._base[:, -1] += _costs(model, requests, count, index)
            self._rates[first["model"] == index, -1] = _rates(model, context[first["model"] == index])[:, :3]
        used = [*self.models, *(self.logged[index] for index in np.unique(requests["model"]))]
        self.unpriced = sorted({model.identity for model in used if not model.tiers})

    def _reads(self, rows: slice, model: Array, level: Array) -> Array:
        """The tokens that each first request finds in its model's cache."""
        logged, logged_level = self._cache[rows, None], self._level[rows, None]
        cache, level = np.where(model < 0, logged, model), np.where(model < 0, logged_level, level)
        index = np.arange(1, len(cache) + 1, dtype=np.int32)[:, None]
        used = np.zeros(cache.shape, np.int32)  # one more than the last row on the same model; 0 for none
        for number in np.flatnonzero(np.bincount(cache.ravel())):
            on_it = cache == number
            used[1:] += on_it[1:] * np.maximum.accumulate(on_it * index)[:-1]
        last = used - 1
        intact = (last >= 0) & (self._keeps[cache] | (np.take_along_axis(level, last, axis=0) == level))
        stays = intact & (used == index - 1)
        last += rows.start
        expired = self._began[rows, None] - self._ended[last] > self._lifetime
        found = self._size[last] * (intact & ~expired & (last >= self._valid_from[rows, None]))
        unswitched = self._unswitched[rows, None]
        reads = np.where(stays, unswitched, np.minimum(unswitched, found))

        def changed(values: Array) -> Array:
            return np.asarray(values != np.roll(values, 1, axis=0))

        as_logged = (cache == logged) & np.roll(cache == logged, 1, axis=0) & (changed(level) == changed(logged_level))
        return np.where(as_logged | self._opens[rows, None], self._read[rows, None], reads)

    def _changes(self, start: int, model: Array, level: Array) -> tuple[Array, list[Array]]:
        """The turns whose first request may change, and what that adds to each of PARTS but output."""
        rows = slice(*np.searchsorted(self._turns, [start, start + len(model)]))
        local = self._turns[rows] - start
        model = model[local]
        reads = self._reads(rows, model, level[local])
        lost = self._read[rows, None] - reads
        written = np.maximum(lost, -self._written[rows, None])
        fresh, read, write = (np.take_along_axis(self._rates[rows, :, kind], model, axis=1) for kind in range(3))
        switching = (self._unswitched[rows, None] - reads) * (write - read)
        return local, [(lost - written) * fresh, -lost * read, written * write, switching]

    def cost(self, start: int, model: Array, level: Array) -> Array:
        """USD by turn and setting, for whole conversations from turn `start`; NaN where a price is unknown."""
        totals = np.take_along_axis(self._base[start : start + len(model)].sum(axis=2), model, axis=1)
        local, (fresh, read, write, _) = self._changes(start, model, level)
        totals[local] += fresh + read + write
        return totals

    def parts(self, model: Array, level: Array) -> Array:
        """USD for each of PARTS over one route for every turn. Switching is a share of the other parts."""
        base = self._base[np.arange(len(model)), model].sum(axis=0)
        fresh, read, write, switching = (part.sum() for part in self._changes(0, model[:, None], level[:, None])[1])
        return np.append(base + np.array([fresh, read, write, 0]), switching)
