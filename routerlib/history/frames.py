"""A history as DataFrames. docs/api.md describes the columns."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, tzinfo
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from routerlib.catalogue.prices import SERVICES
from routerlib.history.dates import known_times
from routerlib.history.heavy import work_by_turn
from routerlib.history.labels import Expected
from routerlib.history.records import KINDS, TOKENS, Records, Session
from routerlib.history.usage import PricedRecords
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.text import whole_characters
from routerlib.router.facts import Facts
from routerlib.router.models import LEVELS, PROFILES

DID = ("tool_calls", "tool_errors", "edit_lines")
PERIODS = ("month", "week", "day")
_TOLD = ("task_boundary", "context_tokens", "has_images", "idle_seconds", "long_cache")
_RARE_FACTS = tuple(name for name in Facts.__struct_fields__ if name not in ("prompt", "previous_reply", *_TOLD))
_RARE_EXTRAS = ("models", "config", "outcomes")
RARE_COLUMNS = (*_RARE_FACTS, *_RARE_EXTRAS)
"""The columns of a prompt table that `turns` has only if some turn has a value for them."""


def named(names: Sequence[Any], indexes: Array) -> Array:
    """The name at each index, and None at -1."""
    found: Array = np.array([*names, None], object)[indexes]
    return found


def storable(value: Any) -> Any:
    """A cell that pandas can store, and write to a file."""
    if isinstance(value, str):
        return whole_characters(value)
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [storable(item) for item in value]
    return value


def of_sessions(records: Records, column: str) -> list[str]:
    """For each session: its name, which is the column `session`, or its `project` or `source`."""
    return [storable(getattr(session, "name" if column == "session" else column)) for session in records.sessions]


def _times(seconds: Array) -> Any:
    return pd.to_datetime((known_times(seconds) * 1000).round(), unit="ms", utc=True)


def _periods(seconds: Array, by: str, zone: tzinfo) -> tuple[Sequence[str], Array]:
    """The months, weeks or days, and the index of each time's. A week is named by its Monday."""
    days = _times(seconds).tz_convert(zone).tz_localize(None).to_numpy().astype("datetime64[D]")
    if by == "month":
        days = days.astype("datetime64[M]")
    elif by == "week":
        days = np.busday_offset(days, 0, roll="backward", weekmask="Mon")
    periods, indexes = np.unique(days, return_inverse=True)
    return ["unknown" if np.isnat(period) else str(period) for period in periods], indexes


def names_of(usage: PricedRecords, by: str, zone: tzinfo = UTC) -> "pd.Index[str]":
    """The name of each request's group."""
    records, requests = usage.records, usage.records.requests
    groups: dict[str, tuple[Sequence[str], Array]] = {
        "model": ([model.identity for model in usage.models], requests["model"]),
        "thinking": ([*LEVELS, "unknown"], requests["level"]),
        "kind": (KINDS, requests["kind"]),
    }
    if by in PERIODS:
        names, indexes = _periods(requests["time"], by, zone)
    else:
        names, indexes = groups.get(by) or (of_sessions(records, by), requests["session"])
    return pd.Index(names, name=by).take(indexes)


def requests_of(usage: PricedRecords) -> pd.DataFrame:
    requests = usage.records.requests
    columns = {
        "turn": pd.Series(requests["turn"], dtype="Int64").mask(requests["turn"] < 0),
        "time": _times(requests["time"]),
        **{by: names_of(usage, by) for by in ("session", "project", "kind", "model")},
        "thinking": named(LEVELS, requests["level"]),
        "service": named(SERVICES, requests["service"]),
        **{name: requests[name].astype(np.int64) for name in ("count", *TOKENS, "long_write", *DID)},
        "interrupted": requests["interrupted"],
        "cost": usage.cost,
        "recorded_cost": requests["recorded_cost"],
        "searches": requests["searches"].astype(np.int64),
        "us_only": requests["us_only"],
        "request": np.arange(len(requests)),
        "source": names_of(usage, "source"),
    }
    return pd.DataFrame(columns)


def bill_of(usage: PricedRecords, by: Sequence[str], zone: tzinfo, rows: Array | slice = slice(None)) -> pd.DataFrame:
    """The sums of these requests. Periods stand in order of time, and other groups with the dearest first."""
    requests = usage.records.requests
    columns = {
        "cost": usage.cost,
        "requests": requests["count"].astype(np.int64),
        "unpriced_requests": np.isnan(usage.cost) * requests["count"].astype(np.int64),
        **{name: requests[name].astype(np.int64) for name in TOKENS},
        "recorded_cost": requests["recorded_cost"],
    }
    groups = [names_of(usage, key, zone)[rows] for key in by]
    table = pd.DataFrame(columns, copy=False).iloc[rows].groupby(groups).sum(min_count=1)
    if any(key in PERIODS for key in by):
        return table
    return table.sort_values("cost", ascending=False, kind="stable")


def conversations_of(records: Records) -> pd.DataFrame:
    sessions = [tuple(map(storable, session)) for session in records.sessions[: len(records.starts) - 1]]
    table = pd.DataFrame(sessions, columns=Session._fields).rename(columns={"name": "session"})
    table["began"] = _times(table["began"].to_numpy(float))
    return table.assign(first_turn=records.starts[:-1], turns=np.diff(records.starts))


def set_apart(table: pd.DataFrame, taken: Iterable[str]) -> pd.DataFrame:
    """A table whose columns are marked as "(given)" where their names are taken."""
    used = {*taken, *table.columns}
    names = {}
    for name in table.columns.intersection(list(taken)):
        names[name] = name
        while names[name] in used:
            names[name] += " (given)"
        used.add(names[name])
    return table.rename(columns=names)


def other_columns(records: Records, taken: Iterable[str]) -> pd.DataFrame:
    """The columns of prompt tables that routing does not read."""
    rows = [storable(turn.other) for turn in records.turns]
    return set_apart(pd.DataFrame(rows), list(taken))


def _as_cell(value: object) -> Any:
    """An object becomes JSON text, which comes back whole from CSV and Parquet alike."""
    if value is None or isinstance(value, str):
        return storable(value)
    try:
        return json.dumps(msgspec.to_builtins(value))
    except TypeError:  # settings that hold a function
        return value


def _rare_columns(records: Records) -> dict[str, list[Any]]:
    columns = {}
    for name in RARE_COLUMNS:
        values = list(map(attrgetter(f"facts.{name}" if name in _RARE_FACTS else name), records.turns))
        if values.count(None) < len(values):
            columns[name] = [_as_cell(value) for value in values]
    return columns


def _whole_if_known(counts: Array) -> Array:
    return counts if np.isnan(counts).any() else counts.astype(int)


def _logged_columns(usage: PricedRecords) -> dict[str, Any]:
    """What only logs tell of a turn."""
    records = usage.records
    requests, lines = work_by_turn(records)
    cost = pd.Series(usage.cost).groupby(records.requests["turn"]).sum(min_count=1)
    return {
        "project": named(of_sessions(records, "project"), records.session),
        "time": _times(np.array([turn.time for turn in records.turns], float)),
        "kind": [turn.kind for turn in records.turns],
        "model": named([model.identity for model in usage.models], usage.first_models),
        "requests": _whole_if_known(requests),
        "tool_calls": usage.own("tool_calls"),
        "tool_errors": usage.own("tool_errors"),
        "edit_lines": _whole_if_known(lines),
        "interrupted": [turn.interrupted for turn in records.turns],
        "heavy": usage.heavy == 1,
        "cost": cost.reindex(range(usage.turn_count), fill_value=0).to_numpy(),
        "reply": [storable(turn.reply) for turn in records.turns],
    }


def turns_of(usage: PricedRecords, expected: Expected) -> pd.DataFrame:
    records = usage.records
    columns: dict[str, Any] = {
        "session": named(of_sessions(records, "session"), records.session),
        "prompt": [storable(prompt) for prompt in records.prompts],
        "previous_reply": [storable(turn.facts.previous_reply) for turn in records.turns],
        **{name: [getattr(turn.facts, name) for turn in records.turns] for name in _TOLD},
        "min_profile": named(PROFILES, expected.low),
        "max_profile": named(PROFILES, expected.high),
        "min_thinking": named(LEVELS, expected.low_level),
        "max_thinking": named(LEVELS, expected.high_level),
    }
    if any(session.is_logged for session in records.sessions):
        columns |= _logged_columns(usage)
    columns |= _rare_columns(records)
    return pd.DataFrame(columns).join(other_columns(records, columns))
