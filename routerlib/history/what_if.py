"""A changed copy of `History.requests` back to records, for asking what other work would have cost."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from routerlib.catalogue.bundled import common_models
from routerlib.catalogue.prices import SERVICES, listed
from routerlib.errors import InputError, plain, quote
from routerlib.history.frames import DID, of_sessions
from routerlib.history.records import KINDS, MAIN, TOKENS, Records, Request, Turn, contexts, pack
from routerlib.history.usage import PricedRecords
from routerlib.plumbing.arrays import Array, differs, latest
from routerlib.router.models import LEVELS, Model, exact, unlimited

_FLAGS = ("interrupted", "us_only")
_AMOUNTS = ("long_write", "searches", *DID)
_NEEDED = ("turn", "model", *TOKENS)
_OPTIONAL = ("request", "session", "time", "kind", "service", "count", *_FLAGS, *_AMOUNTS)
_PRICED = ("model", "service", "us_only", "searches", "count", "long_write", *TOKENS)
_LARGEST = np.iinfo(np.int32).max


def _refuse(is_bad: Any, column: "pd.Series[Any]", fault: str) -> None:
    """Name the first bad cell, if there is one, by its row's index."""
    for row, value in column[is_bad].items():
        shown = "an empty cell" if pd.isna(value) is True else quote(plain(value))
        raise InputError(f"requests, row {quote(plain(row))}: {column.name}: {shown} {fault}")


def _numbers(column: "pd.Series[Any]", low: int, high: int, empty: Array | int | None) -> Array:
    """A column rounded to whole numbers. `empty` stands in for an empty cell; None refuses one."""
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    is_default = column.isna() & (empty is not None)
    is_good = (low <= numbers) & (numbers <= high)
    _refuse(~is_good & ~is_default, column, f"is not a number from {low} to {high:,}")
    return np.where(is_default, 0 if empty is None else empty, numbers.round()).astype(np.int64)


def _choices(column: "pd.Series[Any]", names: Sequence[str], empty: Array | int) -> Array:
    """A column as indexes of `names`."""
    indexes = pd.Index(names).get_indexer(pd.Index(column.astype(str).str.strip().str.lower()))
    _refuse(column.notna() & (indexes < 0), column, f"is not one of {', '.join(names)}")
    return np.where(column.isna(), empty, indexes)


def _seconds(column: "pd.Series[Any]", logged: Array) -> Array:
    """Times in epoch seconds. The table shows milliseconds, so a time that is unchanged keeps its digits."""
    times = pd.to_datetime(column, errors="coerce", utc=True, format="ISO8601")
    _refuse(column.notna() & (times.isna() | pd.api.types.is_numeric_dtype(column)), column, "is not a time")
    seconds = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(float, na_value=np.nan)
    return np.where(np.isnan(seconds) | (np.abs(seconds - logged) < 0.001), logged, seconds)


def _model_named(name: str, usage: PricedRecords) -> Model | None:
    """A logged model, or one that has a price. The provider may be left out."""
    known = (*usage.records.models, *usage.prices, *common_models())
    identity = next((model.identity for model in known if name in (model.identity, model.id)), name)
    provider, _, model_id = identity.partition("/")
    is_priced = model_id and listed(provider, model_id, usage.prices)
    return exact(identity, usage.records.models) or (unlimited(provider, model_id) if is_priced else None)


def _models(column: "pd.Series[Any]", usage: PricedRecords) -> tuple[list[Model], Array]:
    """The logged models and then the new ones, and the index of each request's."""
    codes, names = pd.factorize(column)
    _refuse(codes < 0, column, "names no model")
    named = [_model_named(str(name).strip(), usage) for name in names]
    is_unknown = np.array([model is None for model in named], bool)[codes]
    _refuse(is_unknown, column, "has no known price; write it as provider/id, or load its prices")
    models = list({model.identity: model for model in (*usage.records.models, *named) if model}.values())
    return models, np.array([models.index(model) for model in named if model], int)[codes]


def _sessions(column: "pd.Series[Any]", records: Records, turns: Array) -> Array:
    """A request belongs to the conversation of its turn. One with no turn says which is its own."""
    number = {name: index for index, name in enumerate(of_sessions(records, "session"))}
    by_name = np.array([number.get(str(name), -1) for name in column.tolist()], int)
    _refuse((turns < 0) & (by_name < 0), column, "is no conversation of this history, and the row has no turn")
    return np.where(turns < 0, by_name, np.append(records.session, -1)[turns])


def _read(frame: pd.DataFrame, before: Array, usage: PricedRecords) -> tuple[list[Model], Array]:
    """The frame's values, laid over the requests that its rows were before."""
    records, requests = usage.records, before.copy()
    models, requests["model"] = _models(frame["model"], usage)
    requests["turn"] = _numbers(frame["turn"], 0, len(records.turns) - 1, empty=-1)
    requests["session"] = _sessions(frame["session"], records, requests["turn"])
    requests["time"] = _seconds(frame["time"], before["time"])
    requests["kind"] = _choices(frame["kind"], KINDS, before["kind"])
    requests["service"] = _choices(frame["service"], SERVICES, before["service"])
    if "thinking" in frame:
        requests["level"] = _choices(frame["thinking"], LEVELS, -1)
    requests["count"] = _numbers(frame["count"], 1, _LARGEST, before["count"])
    for name in _FLAGS:
        requests[name] = _numbers(frame[name], 0, 1, before[name])
    for name in TOKENS:
        requests[name] = _numbers(frame[name], 0, _LARGEST, empty=None)
    for name in _AMOUNTS:
        requests[name] = _numbers(frame[name], 0, _LARGEST, before[name])
    requests["long_write"] = np.minimum(requests["long_write"], requests["cache_write"])
    # What a request read twice, around a call to an advisor, stays the same share of its input.
    read, read_before = (contexts(each) + each["reread"] for each in (requests, before))
    requests["reread"] = (before["reread"] * (read / np.maximum(read_before, 1))).round()
    is_loose = (requests["turn"] < 0) & (requests["kind"] == MAIN)
    _refuse(is_loose, frame["turn"], 'is not allowed where the kind is "turn"')
    return models, requests


def _order(requests: Array, origins: Array) -> Array:
    """The order of records: by turn, and then as logged. An added request follows the one before it in time."""
    by_time = pd.DataFrame({"turn": requests["turn"], "time": requests["time"], "origin": origins})
    by_time = by_time.sort_values(["turn", "time"], kind="stable")
    place = by_time["origin"].where(by_time["origin"] >= 0).groupby(by_time["turn"]).ffill().fillna(-1).sort_index()
    return np.lexsort((origins < 0, requests["time"], place.to_numpy(), requests["turn"]))


def _long_caches(requests: Array) -> Array:
    """For each request, whether the latest cache write of its conversation was for an hour."""
    is_own = requests["kind"] == MAIN
    write = latest(differs(requests["session"]) | (is_own & (requests["cache_write"] > 0)))
    long_caches: Array = is_own & is_own[write] & (requests["long_write"][write] > 0)
    return long_caches


def _left_behind(records: Records, requests: Array) -> tuple[Array, Array]:
    """For each turn, the context that its conversation's latest request left, or -1; and whether its cache is long."""
    own = requests.compress(requests["kind"] == MAIN)
    last = np.searchsorted(own["turn"], np.arange(len(records.turns))) - 1
    last[np.append(own["session"], -1)[last] != records.session] = -1
    return np.append(contexts(own) + own["output"], -1)[last], np.append(own["long_cache"], False)[last]


def _retold(records: Records, requests: Array) -> list[Turn]:
    """The turns, with what the router is told of the context brought in line with the new requests."""
    old_sizes, old_caches = _left_behind(records, records.requests)
    sizes, caches = _left_behind(records, requests)
    turns = list(records.turns)
    for row in np.flatnonzero((sizes != old_sizes) | (caches != old_caches)):
        facts = turns[row].facts
        was_compacted = facts.context_tokens is None and old_sizes[row] >= 0
        size = None if was_compacted or sizes[row] < 0 else int(sizes[row])
        facts = msgspec.structs.replace(facts, context_tokens=size, long_cache=bool(caches[row]))
        turns[row] = msgspec.structs.replace(turns[row], facts=facts)
    return turns


def _with_all_columns(frame: object) -> pd.DataFrame:
    """The frame, with any column that was made its index given back. One that was dropped is empty."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"with_requests takes a changed copy of history.requests, not a {type(frame).__name__}")
    if frame.columns.nlevels > 1 or frame.columns.has_duplicates:
        raise InputError("requests: each column must have one name of its own, as in history.requests")
    levels = [str(name) for name in frame.index.names if isinstance(name, str) and name not in frame]
    whole = frame.assign(**{name: frame.index.get_level_values(name) for name in levels})
    if missing := [name for name in _NEEDED if name not in whole]:
        raise InputError(f"requests: no column named {', '.join(missing)}; start from a copy of history.requests")
    return whole.assign(**{name: None for name in _OPTIONAL if name not in whole})


def with_requests(usage: PricedRecords, frame: pd.DataFrame) -> Records:
    """The same turns with these requests. The `request` column says which logged request a row stands for."""
    records = usage.records
    frame = _with_all_columns(frame)
    origins = _numbers(frame["request"], 0, len(records.requests) - 1, empty=-1)
    before = np.append(records.requests, pack([Request()])).take(origins)
    models, requests = _read(frame, before, usage)

    # What the log says was paid holds only for the request as it was logged, and only once.
    is_changed = np.any([requests[name] != before[name] for name in _PRICED], axis=0)
    requests["recorded_cost"][is_changed | pd.Index(origins).duplicated()] = np.nan

    order = _order(requests, origins)
    requests, origins = requests.take(order), origins[order]
    long_caches = _long_caches(requests)
    has_moved = long_caches != np.append(_long_caches(records.requests), False)[origins]
    requests["long_cache"][has_moved] = long_caches[has_moved]
    return replace(records, turns=_retold(records, requests), requests=requests, models=models)
