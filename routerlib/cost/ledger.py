"""What turns cost on given models and levels.

This is the array twin of `plain/cost.py`, which gives the reasons for each step. A property test holds the two equal.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from routerlib.cost.children import Children
from routerlib.cost.rewrite import rewrite_cost
from routerlib.cost.rule import LOOK_BACK
from routerlib.cost.segments import Segments, usage_of
from routerlib.history.bill import RATES, charges_of, rates_of
from routerlib.history.history import History
from routerlib.plumbing.arrays import Array, differs, previous_equal, ranges
from routerlib.router.models import Model

AS_LOGGED = -1  # in place of a model, it leaves the requests on the model and level that they ran on
_INPUT, _READ, _WRITE, _LONG_WRITE = map(RATES.index, ("input", "cache_read", "cache_write", "long_write"))


class Runs(NamedTuple):
    """What some turns or segments run on. Both arrays have a row for each."""

    model: Array  # an index of the ledger's models, or AS_LOGGED
    level: Array  # an index of LEVELS

    def of(self, rows: Array) -> "Runs":
        return Runs(self.model[rows], self.level[rows])


class _Reads(NamedTuple):
    """The segments whose first request may find another cache than it did in the log, with a row for each."""

    place: Array  # among the segments that were asked about
    found: Array  # the tokens that it finds in the cache
    unswitched: Array  # the tokens that it would find if its route had not just changed


class Ledger:
    """The price of a history's turns on any mix of these models. A request on a model with no price costs nothing."""

    def __init__(
        self,
        history: History,
        models: Sequence[Model],
        cache_seconds: float | None = None,
        escalate_after: float | None = None,
        children: Children | None = None,
    ) -> None:
        """With `children`, sub-agents are priced on the models that delegation gives them, which follow `models`."""
        self.models = [*models, *(children.models if children else ())]
        self.usage = usage_of(history, self.models, escalate_after)
        self._turn_count = history.turn_count
        self._first_logged = len(self.models)

        # The model of each side segment that does not follow its turn.
        self._side_model = np.full(len(self.usage.side_requests), AS_LOGGED)
        if children:
            by_request = np.full(len(history.records.requests), AS_LOGGED)
            by_request[children.request] = np.where(children.model < 0, AS_LOGGED, len(models) + children.model)
            self._side_model = by_request[self.usage.side_requests]

        # In the tables below, the given models are followed by the logged ones.
        every_model = [*self.models, *history.models]
        rates = np.stack([rates_of(model, self.usage.examples) for model in every_model])
        self._rates = np.nan_to_num(rates)  # (models, price classes, RATES)
        self._charges = charges_of(self._rates)

        # A model has one cache, which is known by the first place that the model has in that list.
        identities = [model.identity for model in every_model]
        self._cache_of = np.array([identities.index(identity) for identity in identities])
        self._keeps_across_levels = np.array([model.keeps_cache_across_levels for model in every_model])
        self._has_look_back = np.array([model.has_long_cache for model in every_model])
        self._short_life = np.array([model.cache_lifetime(False, cache_seconds) for model in every_model])
        self._long_life = np.array([model.cache_lifetime(True, cache_seconds) for model in every_model])

        own = self.usage.own
        self._logged_cache = self._cache_of[self._first_logged + own.model]  # (segments,)
        self._log_changes_level = differs(own.level)
        self._log_switches = differs(own.model, own.level)

    # Prices with the logged split between cache reads and writes.

    def _priced_as(self, model: Array, logged_model: Array) -> Array:
        """The row of the tables of rates for each model, which may be AS_LOGGED."""
        return np.where(model == AS_LOGGED, self._first_logged + logged_model, model)

    def _base_parts(self, segments: Segments, model: Array) -> Iterator[Array]:
        """For each of RATES in turn, USD for each of these segments, given a model for each."""
        _, class_count, _ = self._charges.shape
        cell = self._priced_as(model, segments.model).astype(np.intp) * class_count + segments.price_class
        for column in range(len(RATES)):
            yield segments.amounts[:, column] * self._charges[:, :, column].take(cell)

    def _base_costs(self, segments: Segments, model: Array) -> Array:
        """The sum of those parts."""
        costs = np.zeros(len(model))
        for part in self._base_parts(segments, model):
            costs += part
        return costs

    def _side_runs(self, runs: Runs) -> Runs:
        """What each side segment runs on, given what every turn does."""
        side = self.usage.side
        model = self._side_model.copy()
        level = np.full(len(side.turn), -1)
        model[side.follows] = runs.model[side.turn[side.follows]]
        level[side.follows] = runs.level[side.turn[side.follows]]
        return Runs(model, level)

    @cached_property
    def _own_table(self) -> Array:
        """(segments, models + 1): USD for each own segment on each model. The last column is AS_LOGGED."""
        own = self.usage.own
        table = np.empty((len(own.turn), self._first_logged + 1))
        for model in [*range(self._first_logged), AS_LOGGED]:
            table[:, model] = self._base_costs(own, np.full(len(own.turn), model))
        return table

    @cached_property
    def _side_table(self) -> Array:
        """(turns, models + 1): USD for each turn's side segments, if the turn is on each model."""
        side = self.usage.side
        has_turn = side.turn >= 0
        table = np.empty((self._turn_count, self._first_logged + 1))
        for model in [*range(self._first_logged), AS_LOGGED]:
            costs = self._base_costs(side, np.where(side.follows, model, self._side_model))
            table[:, model] = np.bincount(side.turn[has_turn], costs[has_turn], self._turn_count)
        return table

    @cached_property
    def logged_costs(self) -> Array:
        """USD for each segment as it ran. Side segments come last."""
        both = self.usage.own, self.usage.side
        return np.concatenate([self._base_costs(each, np.full(len(each.turn), AS_LOGGED)) for each in both])

    @cached_property
    def turnless_cost(self) -> float:
        """USD for the requests that have no turn, which is the same under any routing."""
        side = self.usage.side
        costs = self._base_costs(side, np.full(len(side.turn), AS_LOGGED))
        return float(costs[side.turn < 0].sum())

    # What a route does to the cache.

    def _is_warm(self, segment: Array, cache: Array, since: Array) -> Array:
        """Whether a cache that was last used in segment `since` is still alive. An unknown time expires nothing."""
        facts = self.usage.cache
        lifetime = np.where(facts.long_cache[segment], self._long_life[cache], self._short_life[cache])
        expired: Array = facts.began[segment] - facts.ended[since] > lifetime
        return ~expired

    def _unswitched_reads(self, segment: Array, cache: Array) -> Array:
        """The tokens that a segment's first request finds if the segment before it used the same cache."""
        facts = self.usage.cache
        is_warm = self._is_warm(segment, cache, since=segment - 1)
        return np.where(is_warm, facts.unswitched_read[segment], facts.cache_read[segment])

    def _still_cached(self, segment: Array, cache: Array, since: Array) -> Array:
        """The tokens that a model still holds at `segment`, if it last ran in the earlier segment `since`."""
        facts = self.usage.cache
        is_current = since >= facts.oldest_cache[segment]
        since = np.where(is_current, since, segment - 1)  # an outdated one may lie outside the arrays
        blocks_back = facts.blocks[segment - 1] - facts.blocks[since]
        is_too_far = self._has_look_back[cache] & (blocks_back > LOOK_BACK)
        is_found = is_current & ~is_too_far & self._is_warm(segment, cache, since)
        return np.where(is_found, facts.context[since], 0)

    def _repeats_log(self, segment: Array, cache: Array, cache_before: Array, changes_level: Array) -> Array:
        """Whether the step into a segment is the one that the log took, so that the logged reads stand."""
        same_models = (cache == self._logged_cache[segment]) & (cache_before == self._logged_cache[segment - 1])
        repeats: Array = same_models & (changes_level == self._log_changes_level[segment])
        return repeats

    def _reads(self, segments: Array, runs: Runs) -> _Reads:
        """The cache reads of these segments, which are whole conversations, wherever the log or the replay switches."""
        own, facts = self.usage.own, self.usage.cache
        as_logged = runs.model == AS_LOGGED
        caches = np.where(as_logged, self._logged_cache[segments], self._cache_of[runs.model])
        levels = np.where(as_logged, own.level[segments], runs.level)
        switches = differs(caches, levels) | self._log_switches[segments]
        place = np.flatnonzero(switches & ~facts.opens[segments])

        segment = segments[place]
        cache = caches[place]
        level = levels[place]
        unswitched = self._unswitched_reads(segment, cache)

        last_use = previous_equal(caches)[place]
        since = segment - (place - last_use)
        shares_cache = (last_use >= 0) & ((levels[last_use] == level) | self._keeps_across_levels[cache])
        after_switch = np.minimum(unswitched, self._still_cached(segment, cache, since))
        found = np.where(last_use == place - 1, unswitched, after_switch) * shares_cache

        repeats_log = self._repeats_log(segment, cache, caches[place - 1], level != levels[place - 1])
        return _Reads(place, np.where(repeats_log, facts.cache_read[segment], found), unswitched)

    def _added_parts(self, segment: Array, model: Array, reads: Array) -> Array:
        """(segments, RATES): the USD that each first request adds to the base cost if it reads this many tokens.

        What is no longer read is written again. What is newly read had been written, or else had been plain input.
        """
        own, facts = self.usage.own, self.usage.cache
        lost = facts.cache_read[segment] - reads
        written = np.maximum(lost, -facts.cache_write[segment])
        added = np.zeros((len(segment), len(RATES)))
        added[:, _INPUT] = lost - written
        added[:, _READ] = -lost
        added[:, _WRITE] = written
        added[:, _LONG_WRITE] = np.maximum(written, -facts.long_write[segment]) * facts.long_cache[segment]
        added *= self._charges[self._priced_as(model, own.model[segment]), own.price_class[segment]]
        return added

    # Prices under routes. `once_stuck` is what each turn moves to if `escalateAfter` finds it stuck.

    def _own_runs(self, turns: Array, runs: Runs, once_stuck: Runs | None) -> tuple[Array, Array, Runs]:
        """The own segments of these turns, the place in `turns` that each belongs to, and what each runs on."""
        starts = self.usage.starts
        counts = starts[turns + 1] - starts[turns]
        segments = ranges(starts[turns], counts)
        owner = np.repeat(np.arange(len(turns)), counts)
        model = runs.model[owner]
        level = runs.level[owner]
        if once_stuck:
            is_stuck = self.usage.cache.is_stuck[segments]
            model = np.where(is_stuck, once_stuck.model[owner], model)
            level = np.where(is_stuck, once_stuck.level[owner], level)
        return segments, owner, Runs(model, level)

    def _with_cache(self, base_costs: Array, segments: Array, runs: Runs) -> Array:
        """The base costs of these own segments, corrected in place for what their routes do to the cache."""
        place, found, _ = self._reads(segments, runs)
        base_costs[place] += self._added_parts(segments[place], runs.model[place], found).sum(axis=1)
        return base_costs

    def turn_costs(self, turns: Array, runs: Runs, once_stuck: Runs | None = None) -> Array:
        """USD for each of these turns. They must be whole conversations, which may repeat."""
        segments, owner, own_runs = self._own_runs(turns, runs, once_stuck)
        own_costs = self._with_cache(self._own_table[segments, own_runs.model], segments, own_runs)
        costs: Array = np.bincount(owner, own_costs, len(turns)) + self._side_table[turns, runs.model]
        return costs

    def switch_costs(self, turns: Array, runs: Runs, runs_before: Runs, last_turn: Array) -> Array:
        """The USD that each of these turns adds by switching to its model from another. None opens a conversation.

        `last_turn` is the latest turn that ran on the same model and level, or -1. All must have requests of their own.
        """
        segment = self.usage.starts[turns]
        since = self.usage.starts[last_turn + 1] - 1
        cache = self._cache_of[runs.model]
        unswitched = self._unswitched_reads(segment, cache)
        found = np.minimum(unswitched, self._still_cached(segment, cache, since))
        changes_level = runs.level != runs_before.level
        repeats_log = self._repeats_log(segment, cache, self._cache_of[runs_before.model], changes_level)
        found = np.where(repeats_log, self.usage.cache.cache_read[segment], found)
        added = self._added_parts(segment, runs.model, found) - self._added_parts(segment, runs.model, unswitched)
        costs: Array = added.sum(axis=1)
        return costs

    def segment_costs(self, runs: Runs, once_stuck: Runs | None = None) -> tuple[Runs, Array]:
        """What each segment runs on and its cost in USD, given what every turn runs on. Side segments come last."""
        segments, _, own_runs = self._own_runs(np.arange(self._turn_count), runs, once_stuck)
        side_runs = self._side_runs(runs)
        own_costs = self._with_cache(self._base_costs(self.usage.own, own_runs.model), segments, own_runs)
        side_costs = self._base_costs(self.usage.side, side_runs.model)
        both = Runs(np.append(own_runs.model, side_runs.model), np.append(own_runs.level, side_runs.level))
        return both, np.append(own_costs, side_costs)

    def cost_parts(self, runs: Runs, once_stuck: Runs | None = None) -> dict[str, float]:
        """USD in all for each kind of token, given what every turn runs on. "switching" is a share of the others."""
        own, side = self.usage.own, self.usage.side
        segments, _, own_runs = self._own_runs(np.arange(self._turn_count), runs, once_stuck)
        changed, found, unswitched = self._reads(segments, own_runs)
        usd = self._added_parts(changed, own_runs.model[changed], found).sum(axis=0)
        usd += [part.sum() for part in self._base_parts(own, own_runs.model)]
        usd += [part.sum() for part in self._base_parts(side, self._side_runs(runs).model)]

        parts = dict(zip(RATES, usd.tolist(), strict=True))
        parts["cache_write"] += parts.pop("long_write")
        parts["input"] += parts.pop("searches", 0)  # as in the bill
        rates = self._rates[self._priced_as(own_runs.model, own.model)[changed], own.price_class[changed]]
        rewrites = rewrite_cost(unswitched - found, rates, self.usage.cache.long_cache[changed])
        return parts | {"switching": float(rewrites.sum())}
