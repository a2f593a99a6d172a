"""Cutting records to the time between two dates."""

import calendar
import math
import re
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, available_timezones

import msgspec
import numpy as np

from routerlib.errors import InputError, quote
from routerlib.history.records import MAIN, OTHER, Records, Turn
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.display import counted

Date = str | date | None
TimeZone = str | tzinfo
_DAY_OR_MONTH = re.compile(r"(\d{4})[-/](\d\d?)(?:[-/](\d\d?))?")
_LATEST = 9e9  # epoch seconds; a logged time beyond this is a mistake


def zone_of(name: TimeZone) -> tzinfo:
    """A time zone by its IANA name, in any letter case."""
    if isinstance(name, tzinfo):
        return name
    wanted = str(name).strip().lower()
    if wanted == "utc":
        return UTC
    for known in available_timezones():
        if known.lower() == wanted:
            return ZoneInfo(known)
    raise InputError(f"{quote(name)} is not a time zone; give a name such as UTC, Europe/Berlin or America/New_York")


def known_times(seconds: Array) -> Array:
    """Epoch seconds, with NaN for those that cannot be true."""
    return np.where(np.abs(seconds) < _LATEST, seconds, np.nan)


def _span(value: object, zone: tzinfo) -> tuple[float, float]:
    """The epoch seconds at which a day or a month starts and ends. A moment ends where it starts."""
    if isinstance(value, np.datetime64):
        value = str(value)
    if isinstance(value, str) and (match := _DAY_OR_MONTH.fullmatch(value.strip())):
        year, month = int(match[1]), int(match[2])
        first = date(year, month, int(match[3] or 1))
        last = first if match[3] else first.replace(day=calendar.monthrange(year, month)[1])
    elif isinstance(value, str) and ":" in value:
        return _span(datetime.fromisoformat(value.strip()), zone)
    elif isinstance(value, datetime):
        moment = datetime.timestamp(value.replace(tzinfo=value.tzinfo or zone))
        return moment, moment
    elif isinstance(value, str) and re.fullmatch(r"\d{8}", value):
        first = last = date.fromisoformat(value)
    elif isinstance(value, date):
        first = last = value
    else:
        raise ValueError(value)
    start = datetime.combine(first, time(), zone)
    if last == date.max:
        return start.timestamp(), math.inf
    end = datetime.combine(last + timedelta(days=1), time(), zone)
    return start.timestamp(), end.timestamp()


def span_of(value: object, name: str, zone: tzinfo) -> tuple[float, float]:
    """The start and the end of a date as a user gave it, in epoch seconds."""
    try:
        if value != value:  # pandas' missing time
            raise ValueError(value)
        return _span(value, zone)
    except (ValueError, OverflowError, TypeError):
        forms = "a day as 2026-03-31, a month as 2026-03, or a moment as 2026-03-31T14:00"
        raise InputError(f"{name}: {quote(value)} is not a date; write {forms}") from None


def bounds(since: Date, until: Date, zone: tzinfo) -> tuple[float, float]:
    """The epoch seconds from the start of `since` to the end of `until`."""
    start = -math.inf if since is None else span_of(since, "since", zone)[0]
    end = math.inf if until is None else span_of(until, "until", zone)[1]
    if start >= end:
        raise InputError(f"since ({since}) must come before until ({until})")
    return start, end


def time_of(turn: Turn, zone: tzinfo) -> float:
    """When a turn was sent, by its log or by the `time` column of its table; NaN if neither says."""
    for name, value in (turn.other or {}).items():
        if name.strip().lower() == "time":
            try:
                return span_of(value, name, zone)[0]
            except InputError:
                break
    return turn.time


def period_of(records: Records) -> tuple[datetime, datetime] | None:
    """The times of the first and the last turn or request, in UTC."""
    times = known_times(np.append(records.requests["time"], [turn.time for turn in records.turns]))
    if np.isnan(times).all():
        return None
    return datetime.fromtimestamp(np.nanmin(times), UTC), datetime.fromtimestamp(np.nanmax(times), UTC)


def _request_times(records: Records, turn_times: Array) -> Array:
    """A request whose log gives no time takes that of its turn."""
    logged = known_times(records.requests["time"])
    of_turn = np.append(turn_times, np.nan)[records.requests["turn"]]
    return np.where(np.isnan(logged), of_turn, logged)


def _part(records: Records, has_turn: Array, has_request: Array, remarks: list[str]) -> Records:
    """The chosen turns and requests, numbered afresh."""
    rows = np.flatnonzero(has_turn).tolist()
    requests = records.requests.compress(has_request)
    turn_number = np.append(np.where(has_turn, has_turn.cumsum() - 1, -1), -1)
    requests["turn"] = turn_number[requests["turn"]]
    requests["kind"][(requests["turn"] < 0) & (requests["kind"] == MAIN)] = OTHER

    with_turns = np.unique(records.session[has_turn])
    sessions = np.append(with_turns, np.setdiff1d(requests["session"], with_turns))
    session_number = np.full(len(records.sessions), -1)
    session_number[sessions] = np.arange(len(sessions))
    requests["session"] = session_number[requests["session"]]

    lost = np.union1d(records.session[~has_turn], records.requests["session"][~has_request])
    cut = {records.sessions[index].trunk for index in lost}
    kept = [records.sessions[index] for index in sessions]
    turns = [records.turns[row] for row in rows]
    return replace(
        records,
        turns=[msgspec.structs.replace(turn, session=int(session_number[turn.session])) for turn in turns],
        requests=requests.take(np.argsort(requests["turn"], kind="stable")),
        sessions=[each._replace(is_cut=True) if each.trunk in cut else each for each in kept],
        omissions=replace(records.omissions, remarks=[*records.omissions.remarks, *remarks]),
        kept_keys=[records.keys[row] for row in rows],
    )


def between(records: Records, start: float, end: float, zone: tzinfo) -> Records:
    """The turns that were sent, and the requests that were made, from `start` up to but not at `end`."""
    turn_times = known_times(np.array([time_of(turn, zone) for turn in records.turns], float))
    request_times = _request_times(records, turn_times)
    times = np.append(turn_times, request_times)
    if np.isnan(times).all():
        raise InputError("dates need agent logs, or a prompt table with a `time` column such as 2026-03-31T14:00")
    has_turn = (start <= turn_times) & (turn_times < end)
    has_request = (start <= request_times) & (request_times < end)
    if not has_turn.any() and not has_request.any():
        first, last = (datetime.fromtimestamp(each, zone).date() for each in (np.nanmin(times), np.nanmax(times)))
        raise InputError(f"nothing happened between those dates; the data runs from {first} to {last}")

    remarks = []
    if undated := np.isnan(turn_times).sum():
        remarks.append(f"Left out {counted(undated, 'turn')} with no time to compare with the dates.")
    kept = np.bincount(records.session[has_turn], minlength=len(records.starts) - 1)
    if cut := ((kept > 0) & (kept < np.diff(records.starts))).sum():
        remarks.append(f"The dates cut through {counted(cut, 'conversation')}. Only what lies between them is counted.")
    return _part(records, has_turn, has_request, remarks)
