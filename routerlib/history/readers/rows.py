"""One row of a prompt table to a turn. Names and values are read as people type them."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from routerlib.errors import InputError, checked, quote
from routerlib.history.records import Outcome, Turn
from routerlib.plumbing.display import squashed
from routerlib.plumbing.files import parse_json
from routerlib.router.facts import Facts, Repo
from routerlib.router.models import LEVELS, PROFILES, as_models
from routerlib.router.turn import as_override

_ABSENT = {"", "na", "n/a", "#n/a", "null", "none", "nan", "-"}
_BOOLEANS = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True)
_BOOLEANS |= dict.fromkeys(("false", "no", "n", "0", "0.0"), False)
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'’ \u00a0\u202f])\d{3}(?:\1\d{3})*")
_GROUPED_WITH_DECIMALS = re.compile(_GROUPED.pattern + r"(?!\1)[.,]\d+")
_LARGEST = 1e15


def is_absent(value: object) -> bool:
    if isinstance(value, str):
        return value.strip().lower() in _ABSENT
    return value is None or (isinstance(value, float) and math.isnan(value))  # pandas writes NaN for an empty cell


def as_boolean(value: object, name: str) -> bool:
    if (word := str(value).strip().lower()) not in _BOOLEANS:
        raise InputError(f"{name}: {quote(value)} is not true or false")
    return _BOOLEANS[word]


def _parsed(text: str, name: str) -> float:
    """A number with a decimal point or comma. Thousands may be grouped where that leaves no doubt, as in 1,300.5."""
    if "," in text and _GROUPED.fullmatch(text):
        raise InputError(f"{name}: {quote(text)} could mean two numbers; write it with no thousands separator")
    digits = text
    grouped = _GROUPED_WITH_DECIMALS.fullmatch(text)
    if grouped:
        digits = text.replace(grouped[1], "")
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        raise InputError(f"{name}: {quote(text)} is not a plain number") from None


def as_number(value: object, name: str) -> float:
    number = _parsed(value.strip(), name) if isinstance(value, str) else value
    if isinstance(number, bool) or not isinstance(number, int | float) or not 0 <= number <= _LARGEST:
        raise InputError(f"{name}: {quote(value)} is not a number from 0 to {_LARGEST:.0e}")
    return float(number)


def _count(value: object, name: str) -> float:
    """A whole number, so a separator before three digits can only group thousands."""
    grouped = isinstance(value, str) and _GROUPED.fullmatch(value.strip())
    return as_number(re.sub(r"\D", "", str(value)) if grouped else value, name)


def _text(value: object, _name: str) -> str:
    return str(value).strip()


def _nested(value: object, name: str) -> Any:
    """A CSV cell holds an object or a list as JSON."""
    try:
        return parse_json(value) if isinstance(value, str) and value.lstrip().startswith(("{", "[")) else value
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def as_object(value: object, name: str) -> dict[str, Any]:
    return checked(_nested(value, name), dict[str, Any], name)


def _repo(value: object, name: str) -> Repo:
    counts = {squashed(key): count for key, count in as_object(value, name).items() if not is_absent(count)}
    return Repo(*(_count(counts.get(squashed(key), 0), f"{name}.{key}") for key in Repo.__struct_fields__))


def _outcomes(value: object, name: str) -> dict[str, Outcome]:
    outcomes = {}
    for model, entry in as_object(value, name).items():
        if not is_absent(entry):
            place = f"{name}.{model}"
            result = {squashed(key): item for key, item in as_object(entry, place).items()}
            cost = None if is_absent(result.get("cost")) else as_number(result["cost"], f"{place}.cost")
            outcomes[model] = Outcome(as_boolean(result.get("solved"), f"{place}.solved"), cost)
    return outcomes


_Reader = Callable[[Any, str], object]
_FACTS: dict[str, _Reader] = {
    "previous_reply": _text,
    "current_model": _text,
    "repo": _repo,
    "task_boundary": as_boolean,
    "override": lambda value, name: as_override(_nested(value, name)),
    "context_tokens": _count,
    "has_images": as_boolean,
    "idle_seconds": as_number,
    "long_cache": as_boolean,
    "trial_key": _text,
    "reserve_tokens": _count,
}
_EXTRAS: dict[str, _Reader] = {
    "outcomes": _outcomes,
    "config": as_object,
    "models": lambda value, name: as_models(_nested(value, name)),
}
_RANGES = ("profile", "min_profile", "max_profile", "thinking", "min_thinking", "max_thinking")
_PARTS = ("repo.files", "repo.diff_lines", "repo.languages", "override.target", "override.thinking")
COLUMNS = ("prompt", "session", *_RANGES, *_FACTS, *_EXTRAS, *_PARTS)
OBJECTS = ("repo", "override", "outcomes", "config")  # the columns that hold an object
WORK = ("requests", "edit_lines")
_KNOWN = {squashed(name): tuple(name.split(".")) for name in COLUMNS}


@lru_cache(maxsize=1024)
def column(name: str) -> tuple[str, ...]:
    """The field that a column fills: `Min Profile` gives ("min_profile",) and `repo.files` ("repo", "files")."""
    head, _, rest = name.strip().partition(".")
    if "." in rest and head.lower() == "outcomes":
        return ("outcomes", *rest.rsplit(".", 1))
    return _KNOWN.get(squashed(name), ())


@lru_cache(maxsize=1024)
def work_column(name: str) -> str | None:
    """Which of WORK a column is, if any. These stay among a turn's other columns, since routing never reads them."""
    return next((each for each in WORK if squashed(each) == squashed(name)), None)


def _work(other: Mapping[str, Any]) -> dict[str, float]:
    """The filled cells of the WORK columns. One that holds no count is NaN."""
    work = {}
    for spelling, cell in other.items():
        if (name := work_column(spelling)) and not is_absent(cell):
            work[name] = math.nan
            with suppress(InputError):
                work[name] = _count(cell, name)
    return work


def _range(cells: Mapping[str, Any], name: str, scale: Sequence[str]) -> tuple[int, int] | None:
    """An end that is not given is open."""
    given = {}
    for key in (name, f"min_{name}", f"max_{name}"):
        if key in cells:
            if (word := str(cells[key]).strip().lower()) not in scale:
                raise InputError(f"{key}: {quote(cells[key])} is not one of {', '.join(scale)}")
            given[key] = scale.index(word)
    low, high = given.get(f"min_{name}", given.get(name, 0)), given.get(f"max_{name}", given.get(name, len(scale) - 1))
    if low > high:
        raise InputError(f"min_{name} {scale[low]} is above max_{name} {scale[high]}")
    return (low, high) if given else None


def sorted_cells(row: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The filled cells of known columns, nested by their fields; and the cells of all other columns."""
    cells: dict[str, Any] = {}
    other = {}
    for name, value in row.items():
        path = column(name)
        if not path:
            other[name] = value
        elif path[0] in ("prompt", "session") or not is_absent(value):
            into = cells
            for key in path[:-1]:
                into = into.setdefault(key, {})
                if not isinstance(into, dict):
                    raise InputError(f"{key} is given twice")
            if path[-1] in into:
                raise InputError(f"{'.'.join(path)} is given twice")
            into[path[-1]] = value
    if "repo" in cells:
        other |= {f"repo.{key}": n for key, n in as_object(cells["repo"], "repo").items() if not column(f"repo.{key}")}
    return cells, other


def _read(cells: Mapping[str, Any], readers: Mapping[str, _Reader]) -> dict[str, Any]:
    return {name: readers[name](cell, name) for name, cell in cells.items() if name in readers}


def _session(value: object) -> str | None:
    """Any text names a session, even "NA"."""
    if not isinstance(value, str) and is_absent(value):
        return None
    return str(value).strip() or None


def as_turn(row: object, source: str, line: int) -> tuple[str | None, Turn]:
    """The name of a row's session, and its turn, which is yet to be given a session and a stamp."""
    if not isinstance(row, dict):
        raise InputError('a row must be an object such as {"prompt": "..."}')
    cells, other = sorted_cells(row)
    prompt = cells.get("prompt")
    if prompt is None:
        raise InputError("the row has no prompt; give it one, or delete the row")
    if not isinstance(prompt, str):
        raise InputError("prompt: not text")
    facts: dict[str, Any] = {"task_boundary": True, **_read(cells, _FACTS)}
    turn = Turn(
        Facts(prompt.replace("\r\n", "\n"), **facts),
        source,
        line,
        expected=_range(cells, "profile", PROFILES),
        expected_thinking=_range(cells, "thinking", LEVELS),
        work=_work(other),
        other=other,
        **_read(cells, _EXTRAS),
    )
    return _session(cells.get("session")), turn
