"""Claude Code's own record of what a session cost.

A `cost-state` line holds running totals for each model. They include the session's sub-agents, and calls that have no
line of their own, such as those that write a title or make a web search. The recorded cost is shared out among the
logged requests, and whatever those do not account for becomes one further request for each model.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
from msgspec.structs import astuple

from routerlib.catalogue.agents import CLAUDE_CODE
from routerlib.catalogue.names import canonical
from routerlib.catalogue.prices import listed
from routerlib.history.bill import RATES, costs_of
from routerlib.history.readers.copies import fullest_and_eldest
from routerlib.history.readers.log import Log
from routerlib.history.records import OTHER, TOKENS, Request, pack
from routerlib.plumbing.arrays import Array
from routerlib.router.models import Amount, Rates, unlimited

_UNLISTED = unlimited(CLAUDE_CODE.provider, "", Rates(1, 5, 0.1, 1.25))  # the usual proportions of Claude's prices
_USUAL_CONTEXT = 100_000  # tokens; a larger sum is taken for several requests, so that no long-context price applies
_MOST = 2**31 - 1  # that a request's field holds
_TRIFLE = 1e-12  # USD; so that a cost with no tokens still has a row to go to


class ModelTotal(msgspec.Struct, gc=False):
    input: Amount = msgspec.field(default=0, name="inputTokens")
    cache_read: Amount = msgspec.field(default=0, name="cacheReadInputTokens")
    cache_write: Amount = msgspec.field(default=0, name="cacheCreationInputTokens")
    long_write: Amount = msgspec.field(default=0, name="cacheCreationEphemeral1hInputTokens")
    output: Amount = msgspec.field(default=0, name="outputTokens")
    searches: Amount = msgspec.field(default=0, name="webSearchRequests")
    usd: Amount = msgspec.field(default=0, name="costUSD")


@dataclass
class CostRecord:
    """The totals of one count. A session that is resumed may go on with its count, or begin another."""

    usd: float
    models: dict[str, ModelTotal]
    began: float  # epoch seconds; NaN if unknown
    time: float  # the latest of the lines before it

    def tokens(self) -> float:
        return sum(getattr(total, kind) for total in self.models.values() for kind in TOKENS)

    def continues(self, earlier: "CostRecord", requests: Array) -> bool:
        """Whether these totals include those of an earlier record, as well as the requests that were made since."""
        since = (earlier.time < requests["time"]) & (requests["time"] <= self.time)
        is_one_count = not self.began > earlier.time or self.tokens() >= earlier.tokens() + _tokens(requests, since)
        return self.usd >= earlier.usd and is_one_count

    def by_model(self) -> dict[str, ModelTotal]:
        """The totals by id. One model can stand under two, with and without `[1m]`."""
        ids: dict[str, str] = {}
        parts = defaultdict(list)
        for model_id, total in self.models.items():
            parts[ids.setdefault(canonical(model_id), model_id.removesuffix("[1m]"))].append(astuple(total))
        return {model_id: ModelTotal(*map(sum, zip(*each, strict=True))) for model_id, each in parts.items()}


def _tokens(requests: Array, rows: Array) -> int:
    return sum(int(requests[kind][rows].sum()) for kind in TOKENS)


def _last_of_each_count(records: Sequence[CostRecord], requests: Array) -> list[CostRecord]:
    counts: list[CostRecord] = []
    for record in sorted(records, key=lambda record: (record.time, record.usd)):
        if counts and record.continues(counts[-1], requests):
            record.began = counts.pop().began
        counts.append(record)
    return counts


def _shared_out(usd: float, model_id: str, requests: Array) -> Array:
    """A part of a cost for each request, in proportion to its list price. NaN if there is no cost."""
    weights = costs_of(listed(CLAUDE_CODE.provider, model_id) or _UNLISTED, requests) + _TRIFLE
    parts: Array = (usd or math.nan) * weights / weights.sum()
    return parts


def _unlogged(total: ModelTotal, logged: Array) -> Array:
    """What a model's totals hold beyond its logged requests: one row, or none."""
    beyond = {name: int(np.clip(getattr(total, name) - logged[name].sum(), 0, _MOST)) for name in RATES}
    beyond["long_write"] = min(beyond["long_write"], beyond["cache_write"])
    rest = msgspec.convert(beyond | {"kind": OTHER, "us_only": bool(logged["us_only"].any())}, Request)
    rest.count = max(math.ceil(rest.context / _USUAL_CONTEXT), 1)
    return pack([rest] if any(beyond.values()) or (total.usd and not len(logged)) else [])


def _rows_by_model(totals: dict[str, ModelTotal], requests: Array, rows: Array, models: Array) -> dict[str, Array]:
    """The rows that each of a record's totals covers.

    A gateway may answer under another name than the one that Claude Code asked for and records. Such rows go to the
    total that has the most tokens unexplained, so that they are not billed a second time.
    """
    covered = {name: rows[models[rows] == canonical(name)] for name in totals}

    def unexplained(name: str) -> float:
        return float(sum(getattr(totals[name], kind) for kind in TOKENS) - _tokens(requests, covered[name]))

    for other in sorted(set(models[rows]) - set(map(canonical, totals))) if totals else ():
        name = max(totals, key=unexplained)
        covered[name] = np.append(covered[name], rows[models[rows] == other])
    return covered


def _settle(record: CostRecord, requests: Array, rows: Array, models: Array) -> Iterator[tuple[str, Array]]:
    """Share a record's cost among the rows that it covers. Give each model's id with what they leave unexplained."""
    totals = record.by_model()
    itemised = sum(total.usd for total in totals.values())
    if not itemised:
        requests["recorded_cost"][rows] = _shared_out(record.usd, "", requests[rows])
    counts_searches = sum(total.searches for total in totals.values()) >= requests["searches"][rows].sum()
    # A fork's record may repeat its original's, and then has the same first request.
    first = requests["key"][rows].take(np.argsort(requests["time"][rows])[:1]).tolist()

    covered = _rows_by_model(totals, requests, rows, models)
    for model_id, total in totals.items():
        own = covered[model_id]
        requests["long_window"][own] |= f"{model_id}[1m]" in record.models
        if counts_searches and requests["searches"][own].sum() > total.searches:
            requests["searches"][own] = 0  # the record says which model made the searches that these asked for
        rest = _unlogged(total, requests[own])
        if itemised:
            paid = _shared_out(total.usd * record.usd / itemised, model_id, np.append(requests[own], rest))
            requests["recorded_cost"][own], rest["recorded_cost"] = np.split(paid, [len(own)])
        rest["key"] = hash((canonical(model_id), str(record.began), *first))
        rest["time"] = record.time
        if len(rest):
            yield model_id, rest


def apply_records(records: Sequence[CostRecord], own: Sequence[Log], children: Sequence[Log]) -> None:
    """Enter a session's cost records into its own closed files, and into those of its sub-agents."""
    files = [*own, *children]
    requests = np.concatenate([file.packed for file in files])
    names = [np.array([canonical(model_id) for _, model_id in file.models], object) for file in files]
    models = np.concatenate([each[file.packed["model"]] for each, file in zip(names, files, strict=True)])
    ends = np.cumsum([len(file.packed) for file in files])
    for file, rows in zip(files, np.split(requests, ends[:-1]), strict=True):
        file.packed = rows

    is_superseded = requests["second_hand"] & np.isin(requests["child"], requests["child"][ends[len(own) - 1] :])
    unsettled, _ = fullest_and_eldest(requests, np.flatnonzero(~is_superseded))
    log, rests = own[0], []
    for record in _last_of_each_count(records, requests[unsettled]):
        is_later = requests["time"][unsettled] > record.time
        rows, unsettled = unsettled[~is_later], unsettled[is_later]
        # Requests from before the count began, such as those that a fork copied, are in it only if it has room.
        since = rows[~(requests["time"][rows] < record.began)]
        if len(since) and record.tokens() < _tokens(requests, rows):
            rows = since
        for model_id, rest in _settle(record, requests, rows, models):
            known = (name for name in log.models if canonical(name[1]) == canonical(model_id))
            rest["model"] = log.models.setdefault(next(known, (CLAUDE_CODE.provider, model_id)), len(log.models))
            rests.append(rest)
    log.packed = np.concatenate([log.packed, *rests])
