"""Claude Code's own record of what a session cost.

A `cost-state` line holds running totals for each model. They include the session's sub-agents, and calls that have no
line of their own, such as those that write a title or make a web search. The recorded cost is shared out among the
logged requests, and whatever those do not account for becomes one further request for each model.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from routerlib.catalogue.names import canonical
from routerlib.history.readers.log import Log
from routerlib.history.records import OTHER, REQUEST, TOKENS, Request, pack
from routerlib.plumbing.arrays import Array
from routerlib.router.models import Amount

_COUNTS = (*TOKENS, "searches")
# What a token of each kind costs on Claude, with fresh input as 1. A one-hour write is also a `cache_write`.
_WEIGHTS = {"input": 1, "cache_read": 0.1, "cache_write": 1.25, "long_write": 0.75, "output": 5}
_USUAL_CONTEXT = 100_000  # tokens; a larger sum is taken for several requests, so that no long-context price applies
_MOST = 2**31 - 1  # that a request's field holds


class ModelTotal(msgspec.Struct, gc=False):
    input: Amount = msgspec.field(default=0, name="inputTokens")
    cache_read: Amount = msgspec.field(default=0, name="cacheReadInputTokens")
    cache_write: Amount = msgspec.field(default=0, name="cacheCreationInputTokens")
    output: Amount = msgspec.field(default=0, name="outputTokens")
    searches: Amount = msgspec.field(default=0, name="webSearchRequests")
    usd: Amount = msgspec.field(default=0, name="costUSD")


@dataclass
class CostRecord:
    """The latest totals of one count. A session that is resumed may go on with its count, or begin another."""

    usd: float
    models: dict[str, ModelTotal]
    began: float  # epoch seconds; NaN if unknown
    time: float  # that of the line before it
    end: int  # how many requests its file held by then

    def continues(self, earlier: "CostRecord", since: Sequence[Request]) -> bool:
        """Whether these totals include those of an earlier record, as well as the requests that were logged since."""
        if self.usd < earlier.usd:
            return False
        if not self.began > earlier.time:
            return True
        needed = earlier.tokens() + sum(request.context + request.output for request in since)
        return self.tokens() >= needed

    def tokens(self) -> float:
        return sum(getattr(total, kind) for total in self.models.values() for kind in TOKENS)

    def by_model(self) -> dict[str, tuple[str, ModelTotal]]:
        """An id and the totals for each canonical id. One model can stand under two, with and without `[1m]`."""
        joined: dict[str, tuple[str, ModelTotal]] = {}
        for model_id, total in self.models.items():
            _, sums = joined.setdefault(canonical(model_id), (model_id.removesuffix("[1m]"), ModelTotal()))
            for name in ModelTotal.__struct_fields__:
                setattr(sums, name, getattr(sums, name) + getattr(total, name))
        return joined


def _fullest(requests: Array, rows: Array) -> Array:
    """One of these rows for each request. A sub-agent's stand both in its own file and in its parent's."""
    rows = rows[np.argsort(-requests["output"][rows], kind="stable")]
    return np.take(rows, np.unique(requests["key"][rows], return_index=True)[1])


def _share_out(usd: float, requests: Array, rows: Array, rest: Request | None = None) -> None:
    """Record a cost on these rows and on the rest, in proportion to their tokens' prices."""
    weights = np.sum([requests[kind][rows] * weight for kind, weight in _WEIGHTS.items()], axis=0)
    rest_weight = sum(getattr(rest, kind) * weight for kind, weight in _WEIGHTS.items()) if rest else 0
    whole = weights.sum() + rest_weight
    if usd and whole:
        requests["recorded_cost"][rows] = usd * weights / whole
    if usd and rest:
        rest.recorded_cost = usd * rest_weight / whole if whole else usd


def _unlogged(total: ModelTotal, logged: Array) -> Request | None:
    """What a model's totals hold beyond its logged requests."""
    beyond = {name: int(np.clip(getattr(total, name) - logged[name].sum(), 0, _MOST)) for name in _COUNTS}
    if not any(beyond.values()) and (len(logged) or not total.usd):
        return None
    rest = msgspec.convert(beyond, Request)
    rest.kind = OTHER
    rest.count = max(math.ceil(rest.context / _USUAL_CONTEXT), 1)
    return rest


def _rows_by_model(totals: dict[str, ModelTotal], requests: Array, rows: Array, models: Array) -> dict[str, Array]:
    """The rows that each of a record's totals covers.

    A gateway may answer under another name than the one that Claude Code asked for and records. Such rows go to the
    total that has the most tokens unexplained, so that they are not billed a second time.
    """
    covered = {name: rows[models[rows] == name] for name in totals}

    def unexplained(name: str) -> float:
        return float(sum(getattr(totals[name], kind) - requests[kind][covered[name]].sum() for kind in TOKENS))

    for other in sorted(set(models[rows]) - set(totals)) if totals else ():
        name = max(totals, key=unexplained)
        covered[name] = np.append(covered[name], rows[models[rows] == other])
    return covered


def _settle(record: CostRecord, requests: Array, rows: Array, models: Array) -> dict[str, Request]:
    """Share a record's cost among the rows that it covers. The result is what they leave unexplained, by model id."""
    totals = record.by_model()
    itemised = sum(total.usd for _, total in totals.values())
    if not itemised:
        _share_out(record.usd, requests, rows)
    counts_searches = sum(total.searches for _, total in totals.values()) >= requests["searches"][rows].sum()

    covered = _rows_by_model({name: total for name, (_, total) in totals.items()}, requests, rows, models)
    unlogged = {}
    for name, (model_id, total) in totals.items():
        own = covered[name]
        requests["long_window"][own] |= f"{model_id}[1m]" in record.models
        if counts_searches and requests["searches"][own].sum() > total.searches:
            requests["searches"][own] = 0  # the record says which model made the searches that these asked for
        rest = _unlogged(total, requests[own])
        if itemised:
            _share_out(total.usd * record.usd / itemised, requests, own, rest)
        if rest:
            # A fork's record may repeat its original's, and then has the same first request.
            first = requests["key"][rows].take(np.argsort(requests["time"][rows])[:1]).tolist()
            rest.key = hash((name, str(record.began), *first))
            rest.time = record.time
            rest.us_only = bool(requests["us_only"][own].any())
            unlogged[model_id] = rest
    return unlogged


def apply_records(records: Sequence[CostRecord], log: Log, children: Sequence[Log]) -> None:
    """Enter a session's cost records into its closed log, and into the logs of its sub-agents."""
    files = [log, *children]
    packed = [np.frombuffer(file.packed, REQUEST) for file in files]
    requests = np.concatenate(packed)
    names = [np.array([canonical(model_id) for _, model_id in file.models], object) for file in files]
    models = np.concatenate([each[rows["model"]] for each, rows in zip(names, packed, strict=True)])
    place = np.arange(len(requests))
    is_open = ~(requests["second_hand"] & np.isin(requests["child"], requests["child"][len(packed[0]) :]))
    is_in_order = (place < len(packed[0])) & ~requests["second_hand"]  # the others are placed by their times

    added = []
    for record in records:
        is_before = np.where(is_in_order, place < record.end, ~(requests["time"] > record.time))
        rows = _fullest(requests, np.flatnonzero(is_open & is_before))
        is_open &= ~is_before
        # Requests from before the count began, such as those that a fork copied, are in it only if it has room.
        later = rows[~(requests["time"][rows] < record.began)]
        if len(later) and record.tokens() < sum(requests[kind][rows].sum() for kind in TOKENS):
            rows = later
        for model_id, rest in _settle(record, requests, rows, models).items():
            known = (name for name in log.models if canonical(name[1]) == canonical(model_id))
            rest.model = log.models.setdefault(next(known, ("anthropic", model_id)), len(log.models))
            added.append(rest)

    ends = np.cumsum([len(rows) for rows in packed])
    for file, rows in zip(files, np.split(requests, ends[:-1]), strict=True):
        file.packed = bytearray(rows.tobytes())
    log.packed = bytearray(log.packed) + pack(added)
