"""Reading dates as people write them, and cutting records to the time between two."""

import math
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, tzinfo
from functools import lru_cache
from itertools import compress
from zoneinfo import ZoneInfo, available_timezones

import msgspec
import numpy as np

from routerlib.errors import InputError, quote
from routerlib.history.readers.rows import is_absent
from routerlib.history.records import MAIN, OTHER, Records, Turn
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.display import counted

Date = str | date | None
TimeZone = str | tzinfo
_FORMS = "a day as 2026-03-31, a month as 2026-03, or a moment as 2026-03-31T14:00"
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 12, 31, 23, 59, 59)  # for the parts that a date leaves out
_YEAR_LAST = re.compile(r"(?<![\d:./-])(?P<first>\d\d?)[-/. ]+(?P<second>\d\d?)[-/. ]+(?P<year>\d{2,4})(?![\d:])")
_NUMBER = re.compile(r"(?!\d{8}$)\d+(?:[.,]\d+)?")  # 20260331 is a date
_EITHER = frozenset((False, True))
_MONTHS = 12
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


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise ValueError(f"{name} may mean several time zones")
    return seconds


@lru_cache(maxsize=4096)
def _ends(text: str, day_first: bool, year_first: bool) -> tuple[datetime, datetime]:
    """The first and the last second that a date may mean, in one order of reading."""
    from dateutil.parser import parse  # most commands read no date, and need not wait for it

    first, last = (
        parse(text, default=default, dayfirst=day_first, yearfirst=year_first, tzinfos=_offset) for default in _DEFAULTS
    )
    if (first.year, first.month) != (last.year, last.month):
        raise ValueError(text)
    return first, last


def _span(text: str, zone: tzinfo, days_first: frozenset[bool]) -> tuple[float, float]:
    """`days_first` are the orders that a date such as 03/04/2026 may be in."""
    if _NUMBER.fullmatch(text):
        raise InputError(f"is not a date but a number, as a spreadsheet's count of days is; write {_FORMS}")
    readings = set()
    if ":" in text:
        with suppress(ValueError):  # most times are in this form, which is read a hundred times as fast
            readings.add((datetime.fromisoformat(text),) * 2)
    try:
        if numbers := _YEAR_LAST.search(text):
            readings = {_ends(text, day_first, False) for day_first in days_first}
            if int(numbers["first"]) > _MONTHS and len(numbers["year"]) == 2:
                readings.add(_ends(text, False, True))
        (first, last), *others = readings or {_ends(text, False, False)}
    except (ValueError, OverflowError):
        raise InputError(f"is not a date; write {_FORMS}") from None
    if others:
        raise InputError("is not a date that can be read in only one way; write the whole year first, as in 2026-03-31")
    start, end = (moment.replace(tzinfo=moment.tzinfo or zone).timestamp() for moment in (first, last))
    return start, start if first.hour == last.hour else end + 1


def span_of(value: object, name: str, zone: tzinfo, days_first: frozenset[bool] = _EITHER) -> tuple[float, float]:
    """The epoch seconds at which a day or a month starts and ends, as a user gave it. A moment ends where it starts."""
    try:
        return _span(str(value).strip(), zone, days_first)
    except InputError as error:
        raise InputError(f"{name}: {quote(value)} {error}") from None


def bounds(since: Date, until: Date, zone: tzinfo) -> tuple[float, float]:
    """The epoch seconds from the start of `since` to the end of `until`."""
    start = -math.inf if since is None else span_of(since, "since", zone)[0]
    end = math.inf if until is None else span_of(until, "until", zone)[1]
    if start >= end:
        raise InputError(f"since ({since}) must come before until ({until})")
    return start, end


def time_cell(turn: Turn) -> str:
    """What the `time` column of a turn's table holds, if anything."""
    cells = (cell for name, cell in turn.other.items() if name.strip().lower() == "time" and not is_absent(cell))
    return str(next(cells, "")).strip()


def _turn_times(turns: list[Turn], zone: tzinfo) -> Array:
    """When each turn was sent, by its log or its table; otherwise NaN. One 30/03/2026 shows how its table reads."""
    cells = list(map(time_cell, turns))
    days_first = defaultdict[str, set[bool]](set)
    for turn, numbers in zip(turns, map(_YEAR_LAST.search, cells), strict=True):
        if numbers and max(int(numbers["first"]), int(numbers["second"])) > _MONTHS:
            days_first[turn.source].add(int(numbers["first"]) > _MONTHS)
    times = np.array([turn.time for turn in turns], float)
    for row, (turn, cell) in enumerate(zip(turns, cells, strict=True)):
        if cell:
            orders = frozenset(days_first[turn.source]) or _EITHER
            times[row] = span_of(cell, f"{turn.source}, line {turn.line}: time", zone, orders)[0]
    return known_times(times)


def period_of(records: Records) -> tuple[datetime, datetime] | None:
    """The times of the first and the last turn or request, in UTC."""
    times = known_times(np.append(records.requests["time"], [turn.time for turn in records.turns]))
    if np.isnan(times).all():
        return None
    return datetime.fromtimestamp(np.nanmin(times), UTC), datetime.fromtimestamp(np.nanmax(times), UTC)


def _part(records: Records, has_turn: Array, has_request: Array, remarks: list[str]) -> Records:
    """The chosen turns and requests, numbered afresh."""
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
    turns = compress(records.turns, has_turn)
    return replace(
        records,
        turns=[msgspec.structs.replace(turn, session=int(session_number[turn.session])) for turn in turns],
        requests=requests.take(np.argsort(requests["turn"], kind="stable")),
        sessions=[each._replace(is_cut=True) if each.trunk in cut else each for each in kept],
        omissions=replace(records.omissions, remarks=[*records.omissions.remarks, *remarks]),
        kept_keys=list(compress(records.keys, has_turn)),
    )


def between(records: Records, start: float, end: float, zone: tzinfo) -> Records:
    """The turns that were sent, and the requests that were made, from `start` up to but not at `end`."""
    turn_times = _turn_times(records.turns, zone)
    logged = known_times(records.requests["time"])
    request_times = np.where(np.isnan(logged), np.append(turn_times, np.nan)[records.requests["turn"]], logged)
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
