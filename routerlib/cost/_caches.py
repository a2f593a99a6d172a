"""What the first request of a segment finds in the cache. `rule.py` gives the reason for each step."""

from collections.abc import Sequence

import numpy as np

from routerlib.cost._segments import Segments
from routerlib.cost.rule import LOOK_BACK
from routerlib.history.bill import RATES
from routerlib.plumbing.arrays import Array, differs, previous_equal
from routerlib.router.models import Model

_INPUT, _READ, _WRITE, _LONG_WRITE = map(RATES.index, ("input", "cache_read", "cache_write", "long_write"))


class Caches:
    """The caches of some models, which begin with the logged ones. A `model` below is an index of them."""

    def __init__(self, segments: Segments, models: Sequence[Model], cache_seconds: float | None) -> None:
        self._segments = segments
        # A model has one cache, which is known by the first place that the model has in the list.
        identities = [model.identity for model in models]
        self._cache_of = np.array([identities.index(identity) for identity in identities])
        self._keeps_across_levels = np.array([model.keeps_cache_across_levels for model in models])
        self._has_look_back = np.array([model.has_long_cache for model in models])
        self._life = np.array(
            [[model.cache_lifetime(long, cache_seconds) for model in models] for long in (False, True)]
        )

        first = segments.first
        self._logged_cache = self._cache_of[first["model"]]
        self._log_changes_level = differs(first["level"])
        self._log_switches = differs(first["model"], first["level"])
        has_lost = self._log_switches & (segments.oldest_cache < np.arange(len(segments.turn)))
        carried_over = np.minimum(np.roll(segments.last_context, 1), first["context"])
        self._warm_reads = np.maximum(first["cache_read"], has_lost * carried_over)

    def _is_warm(self, segment: Array, model: Array, since: Array) -> Array:
        first = self._segments.first
        lifetime = self._life[first["long_cache"][segment].astype(int), model]
        expired: Array = first["time"][segment] - self._segments.last_time[since] > lifetime
        return ~expired

    def reads(
        self, segment: Array, model: Array, before: Array, changes_level: Array, since: Array
    ) -> tuple[Array, Array]:
        """The tokens that each segment finds on its model, and those that it would find had it not just switched.

        `before` is the model of the segment before. `since` is the latest segment whose cache it shares, or -1.
        """
        segments = self._segments
        logged = segments.first["cache_read"][segment]
        previous = segment - 1
        unswitched = np.where(self._is_warm(segment, model, previous), self._warm_reads[segment], logged)

        requests_back = segments.last_number[previous] - segments.last_number[since]
        is_too_far = self._has_look_back[model] & (requests_back > LOOK_BACK)
        is_found = (since >= segments.oldest_cache[segment]) & ~is_too_far & self._is_warm(segment, model, since)
        after_switch = is_found * np.minimum(unswitched, segments.last_context[since])
        found = np.where(since == previous, unswitched, after_switch)

        repeats_log = changes_level == self._log_changes_level[segment]
        repeats_log &= self._cache_of[model] == self._logged_cache[segment]
        repeats_log &= self._cache_of[before] == self._logged_cache[previous]
        return np.where(repeats_log, logged, found), unswitched

    def at_switches(self, segments: Array, models: Array, levels: Array) -> tuple[Array, Array, Array]:
        """The places in whole conversations at which the log or the replay switches, and the `reads` there."""
        caches = self._cache_of[models]
        switches = differs(caches, levels) | self._log_switches[segments]
        place = np.flatnonzero(switches & ~self._segments.opens[segments])
        segment, model, level = segments[place], models[place], levels[place]

        last_use = previous_equal(caches)[place]
        since = segment - (place - last_use)
        shares_cache = (last_use >= 0) & ((levels[last_use] == level) | self._keeps_across_levels[model])
        since = np.where(shares_cache & (since >= 0), since, -1)
        return place, *self.reads(segment, model, models[place - 1], level != levels[place - 1], since)

    def added_tokens(self, segment: Array, reads: Array) -> Array:
        """(segments, RATES): how each one's logged tokens change if its first request reads this many."""
        first = self._segments.first
        lost = first["cache_read"][segment] - reads
        written = np.maximum(lost, -first["cache_write"][segment])
        added = np.zeros((len(segment), len(RATES)))
        added[:, _INPUT] = lost - written
        added[:, _READ] = -lost
        added[:, _WRITE] = written
        added[:, _LONG_WRITE] = np.maximum(written, -first["long_write"][segment]) * first["long_cache"][segment]
        return added
