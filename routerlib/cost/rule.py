"""The cost rule: what a conversation's logged requests would have cost on other routes, a request at a time.

Tokens stay as logged, since real caches also miss for reasons that routing does not touch. All that a route changes
is the price, and how much of a request's context is found in the cache.
`_arrays/ledger.py` is the array twin of this file.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from routerlib.history.records import COMPACTION, MAIN, WARMING, Request
from routerlib.router.escalation import is_stuck
from routerlib.router.models import Model

SHRUNK = 0.8  # a context this much smaller than the last one was compacted or rewound, which outdates every cache
LOOK_BACK = 20  # content blocks; Claude finds no cache entry that lies further back
BLOCKS_PER_REQUEST = 2  # its answer and what comes back; a batch of parallel tool calls counts as one block


class Run(NamedTuple):
    """What a request runs on. The level is an index of LEVELS, or -1 if unknown."""

    model: Model
    level: int


class _Step(NamedTuple):
    """An earlier request of the conversation itself."""

    request: Request
    logged: Run
    replayed: Run
    blocks: int  # of content in the conversation, once it was answered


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


def _reads(now: _Step, last: _Step, cached: _Step | None, cache_seconds: float | None) -> int:
    """The tokens that a request finds in the cache. `cached` is the latest request whose cache its model may hold."""
    request = now.request
    model, level = now.replayed

    def is_warm(since: _Step) -> bool:
        idle = request.time - since.request.time
        return not idle > model.cache_lifetime(request.long_cache, cache_seconds)  # an unknown time expires nothing

    def shares_cache(step: _Step) -> bool:
        same_level = step.replayed.level == level or model.keeps_cache_across_levels
        return step.replayed.model.identity == model.identity and same_level

    # Where the replay does what the log did, the log knows best.
    same_models = all(step.replayed.model.identity == step.logged.model.identity for step in (now, last))
    if same_models and (level == last.replayed.level) == (now.logged.level == last.logged.level):
        return request.cache_read

    # Had the log itself not switched here, it would have read the last context.
    reads = request.cache_read
    if now.logged != last.logged and request.context >= SHRUNK * last.request.context and is_warm(last):
        reads = max(reads, min(last.request.context, request.context))
    if shares_cache(last):
        return reads

    # After a switch, only what this model cached earlier is found.
    if not cached or not shares_cache(cached) or not is_warm(cached):
        return 0
    if model.has_long_cache and last.blocks - cached.blocks > LOOK_BACK:
        return 0
    return min(reads, cached.request.context)


def _failed(request: Request) -> bool:
    """Whether all of its tool calls failed, and not because the user stopped it."""
    return request.tool_errors >= max(request.tool_calls, 1) and not request.interrupted


def replayed(
    requests: Iterable[tuple[Request, Run]],
    route: Callable[[Request, bool], Run | None],
    cache_seconds: float | None,
    escalate_after: float | None,
) -> Iterator[tuple[Request, Run]]:
    """Given one conversation's requests with what they ran on, the same as they would have been.

    `route` is told whether the request's turn is stuck. It gives None to leave a request on its logged model.
    """
    last: _Step | None = None
    caches: dict[str, _Step] = {}  # by model, the latest request that ran on it
    failures = 0
    stuck = False
    for request, logged in requests:
        if request.kind != MAIN:  # it has a context of its own, so no cache changes
            follows_route = request.kind in (COMPACTION, WARMING)
            run = route(request, False) if follows_route else None
            yield request, run or logged
            continue
        if not last or request.turn != last.request.turn:
            failures = 0
            stuck = False
        if last and request.context < SHRUNK * last.request.context:
            caches.clear()

        run = route(request, stuck) or logged
        blocks_before = last.blocks if last else 0
        now = _Step(request, logged, run, blocks_before + BLOCKS_PER_REQUEST)
        reads = _reads(now, last, caches.get(run.model.identity), cache_seconds) if last else request.cache_read
        yield _with_reads(request, reads), run

        last = caches[run.model.identity] = now
        failures = failures + 1 if _failed(request) else 0
        stuck = stuck or is_stuck(failures, escalate_after)
