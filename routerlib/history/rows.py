"""One row of a prompt table to a turn. Names and values are read as people type them."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from routerlib.errors import InputError, checked, quote
from routerlib.files import parse_json
from routerlib.history.turns import Outcome, Turn
from routerlib.models import LEVELS, PROFILES, Amount, as_models
from routerlib.turn.router import as_override, check_prompt
from routerlib.turn.signals import Repo

_ABSENT = {"", "na", "n/a", "#n/a", "null", "none", "nan", "-"}
_BOOLEANS = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "no", "n", "0", "0.0"), False
)
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'’ \u00a0\u202f])\d{3}(?:\1\d{3})*")


def _absent(value: object) -> bool:
    # A value that differs from itself is the NaN that pandas writes for an empty cell.
    return value is None or value != value or (isinstance(value, str) and value.strip().lower() in _ABSENT)


def _boolean(value: object, name: str) -> bool:
    if (word := str(value).strip().lower()) not in _BOOLEANS:
        raise InputError(f"{name}: {quote(value)} is not true or false")
    return _BOOLEANS[word]


def _number(value: object, name: str) -> float:
    if isinstance(value, str):
        if "," in value and _GROUPED.fullmatch(value.strip()):
            raise InputError(f"{name}: {quote(value)} could mean two numbers; write it with no thousands separator")
        try:
            value = float(value.replace(",", "."))
        except ValueError:
            raise InputError(f"{name}: {quote(value)} is not a plain number") from None
    return float(checked(value, Amount, name))


def _count(value: object, name: str) -> float:
    """A whole number, so a separator before three digits can only group thousands."""
    grouped = isinstance(value, str) and _GROUPED.fullmatch(value.strip())
    return _number(re.sub(r"\D", "", str(value)) if grouped else value, name)


def _nested(value: object, name: str) -> Any:
    """A CSV cell holds an object or a list as JSON."""
    try:
        return parse_json(value) if isinstance(value, str) and value.lstrip().startswith(("{", "[")) else value
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _object(value: object, name: str) -> dict[str, Any]:
    return checked(_nested(value, name), dict[str, Any], name)


def _repo(value: object, name: str) -> Repo:
    counts = {_squashed(key): count for key, count in _object(value, name).items() if not _absent(count)}
    return Repo(*(_count(counts.get(_squashed(key), 0), f"{name}.{key}") for key in Repo.__struct_fields__))


def _outcomes(value: object, name: str) -> dict[str, Outcome]:
    outcomes = {}
    for model, entry in _object(value, name).items():
        if not _absent(entry):
            place = f"{name}.{model}"
            result = {_squashed(key): item for key, item in _object(entry, place).items()}
            cost = None if _absent(result.get("cost")) else _number(result["cost"], f"{place}.cost")
            outcomes[model] = Outcome(_boolean(result.get("solved"), f"{place}.solved"), cost)
    return outcomes


_READERS: dict[str, Callable[[Any, str], object]] = {
    "task_boundary": _boolean,
    "has_images": _boolean,
    "context_tokens": _count,
    "idle_seconds": _number,
    "repo": _repo,
    "outcomes": _outcomes,
    "config": _object,
    "current_model": lambda value, name: checked(value, str, name).strip(),
    "override": lambda value, name: as_override(_nested(value, name)),
    "models": lambda value, name: as_models(_nested(value, name)),
}
_RANGES = [f"{end}{name}" for name in ("profile", "thinking") for end in ("", "min_", "max_")]
COLUMNS = ("prompt", "session", *_RANGES, *_READERS)


def _squashed(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


@lru_cache(maxsize=1024)
def column(name: str) -> tuple[str, ...]:
    """The field that a column fills: `Min Profile` gives ("min_profile",) and `repo.files` ("repo", "files")."""
    known = {_squashed(field): field for field in COLUMNS}
    if field := known.get(_squashed(name)):
        return (field,)
    head, _, rest = name.strip().partition(".")
    if rest and head.lower() in ("repo", "override"):
        return (head.lower(), rest.lower())
    if "." in rest and head.lower() == "outcomes":
        return ("outcomes", *rest.rsplit(".", 1))
    return ()


def _range(fields: Mapping[str, Any], name: str, scale: Sequence[str]) -> tuple[int, int] | None:
    """An end that is not given is open."""
    given = {}
    for key in (name, f"min_{name}", f"max_{name}"):
        if key in fields:
            if (word := str(fields[key]).strip().lower()) not in scale:
                raise InputError(f"{key}: {quote(fields[key])} is not one of {', '.join(scale)}")
            given[key] = scale.index(word)
    low, high = given.get(f"min_{name}", given.get(name, 0)), given.get(f"max_{name}", given.get(name, len(scale) - 1))
    if low > high:
        raise InputError(f"min_{name} {scale[low]} is above max_{name} {scale[high]}")
    return (low, high) if given else None


def as_turn(row: object, source: str, line: int) -> tuple[str | None, Turn]:
    """The name of a row's session, and its turn, which is yet to be given a session and a stamp."""
    if not isinstance(row, dict):
        raise InputError('a row must be an object such as {"prompt": "..."}')
    fields: dict[str, Any] = {}
    other = {}
    for name, value in row.items():
        path = column(name)
        if not path:
            other[name] = value
        elif path[0] in ("prompt", "session") or not _absent(value):
            into = fields
            for key in path[:-1]:
                into = into.setdefault(key, {})
                if not isinstance(into, dict):
                    raise InputError(f"{key} is given twice")
            if path[-1] in into:
                raise InputError(f"{'.'.join(path)} is given twice")
            into[path[-1]] = value
    if fields.get("prompt") is None:
        raise InputError("the row has no prompt; give it one, or delete the row")
    prompt = check_prompt(fields["prompt"])
    values: dict[str, Any] = {name: _READERS[name](value, name) for name, value in fields.items() if name in _READERS}
    ranges = _range(fields, "profile", PROFILES), _range(fields, "thinking", LEVELS)
    session = fields.get("session")
    name = None if session is None or session != session else str(session).strip() or None
    return name, Turn(prompt.replace("\r\n", "\n"), -1, source, line, "", *ranges, other=other or None, **values)
