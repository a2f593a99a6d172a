"""The cost rule: what logged requests would have cost on other models and levels, a request at a time.

Tokens stay as logged, since real caches also miss for reasons that routing does not touch. All that a route changes
is the price, and how much of a request's context is found in the cache.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from routerlib.history.records import MAIN, Request
from routerlib.router.models import Model

SHRUNK = 0.8  # a context this much smaller than the last one was compacted or rewound, which outdates every cache
# Claude finds no cache entry that lies over 20 content blocks back. A request adds two: its answer and what comes
# back, where a batch of parallel tool calls counts as one.
LOOK_BACK = 10  # requests


class MovedRequest(NamedTuple):
    """A logged request, with the model that it ran on and the model and level that it would run on."""

    request: Request
    logged: Model
    model: Model
    level: int  # an index of LEVELS, as in the request


def _with_reads(request: Request, reads: int) -> Request:
    """The request as it would have been if it had read this many tokens from the cache.

    What is no longer read is written again. What is newly read had been written, or else had been plain input.
    """
    lost = request.cache_read - reads
    written = max(lost, -request.cache_write)
    return replace(
        request,
        input=request.input + lost - written,
        cache_read=reads,
        cache_write=request.cache_write + written,
        long_write=max(request.long_write + written, 0) if request.long_cache else 0,
    )


def _reads(now: MovedRequest, earlier: list[MovedRequest], cached: int | None, cache_seconds: float | None) -> int:
    """The tokens that a request finds in the cache. `earlier[cached]` is the latest whose cache its model may hold."""
    request, _, model, level = now
    last = earlier[-1]

    def is_warm(since: MovedRequest) -> bool:
        idle = request.time - since.request.time
        return not idle > model.cache_lifetime(request.long_cache, cache_seconds)  # an unknown time expires nothing

    # Where the replay does what the log did, the log knows best.
    log_keeps_level = request.level == last.request.level
    same_models = all(each.model.identity == each.logged.identity for each in (now, last))
    if same_models and (level == last.level) == log_keeps_level:
        return request.cache_read

    # Had the log itself not switched here, it would have read the last context.
    reads = request.cache_read
    log_switches = request.model != last.request.model or not log_keeps_level
    if log_switches and request.context >= SHRUNK * last.request.context and is_warm(last):
        reads = max(reads, min(last.request.context, request.context))
    if model.identity == last.model.identity:
        return reads if level == last.level or model.keeps_cache_across_levels else 0

    # After a switch, only what this model cached earlier is found.
    if cached is None or not is_warm(earlier[cached]):
        return 0
    if level != earlier[cached].level and not model.keeps_cache_across_levels:
        return 0
    if model.has_long_cache and len(earlier) - 1 - cached > LOOK_BACK:
        return 0
    return min(reads, earlier[cached].request.context)


def replayed(requests: Iterable[MovedRequest], cache_seconds: float | None) -> Iterator[Request]:
    """Each of a history's requests with the cache reads and writes that it would have had."""
    earlier: list[MovedRequest] = []  # the conversation's own requests so far
    caches: dict[str, int] = {}  # by model, the latest of those that ran on it
    for now in requests:
        request = now.request
        if request.kind != MAIN or request.turn < 0:  # it has a context of its own, so no cache changes
            yield request
            continue
        if earlier and request.session != earlier[-1].request.session:
            earlier.clear()
        if not earlier or request.context < SHRUNK * earlier[-1].request.context:
            caches.clear()
        reads = _reads(now, earlier, caches.get(now.model.identity), cache_seconds) if earlier else request.cache_read
        yield _with_reads(request, reads)
        caches[now.model.identity] = len(earlier)
        earlier.append(now)
