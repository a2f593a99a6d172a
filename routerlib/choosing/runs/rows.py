"""One row of a table to the attempts that it records. Names and values are read as people type them."""

import hashlib
import math
from typing import Any, NamedTuple

from routerlib.errors import InputError, quote
from routerlib.history.readers.rows import as_boolean, as_number, as_object, is_absent, sorted_cells
from routerlib.plumbing.display import squashed
from routerlib.router.models import Level, as_level

_COLUMNS = {name: name for name in ("task", "model", "thinking", "solved", "cost")}
_COLUMNS |= {"taskname": "task", "taskid": "task", "costusd": "cost", "reward": "solved"}
_COLUMNS |= dict.fromkeys(("level", "thinkinglevel", "effort", "reasoningeffort"), "thinking")


class Attempt(NamedTuple):
    """A row of runs. What is not known is NaN."""

    task: str
    model: str
    thinking: Level | None
    solved: float
    cost: float
    version: str | None  # of the task, where Harbor gives one


def column(name: str) -> tuple[str, ...]:
    """The field that a column fills, if any: `Cost (USD)` gives ("cost",)."""
    field = _COLUMNS.get(squashed(name))
    return (field,) if field else ()


def _name(value: object, field: str) -> str:
    """Any text is a name, even "NA". A spreadsheet may have turned the task 7 into 7.0."""
    name = "" if is_absent(value) and not isinstance(value, str) else str(value).strip()
    if not name:
        raise InputError(f"the row has no {field}; give it one, or delete the row")
    return name.removesuffix(".0") if field == "task" else name


def _level(value: object) -> Level | None:
    word = str(value).strip().lower()
    if word == "none" and value is not None:  # Codex's name for it
        return "off"
    return None if is_absent(value) or word == "default" else as_level(word, "thinking")


def _solved(value: object) -> float:
    if is_absent(value):
        return math.nan
    text = str(value).strip()
    if text.isalpha():
        return float(as_boolean(text, "solved"))
    share = as_number(text.removesuffix("%"), "solved") / (100 if text.endswith("%") else 1)
    if share > 1:
        raise InputError(f"solved: {quote(value)} is not a share from 0 to 1")
    return share


def _cost(value: object) -> float:
    """Harnesses record 0 for a model that they have no price for, so that is unknown too."""
    amount = value.strip("$ \u00a0") if isinstance(value, str) else value
    return math.nan if is_absent(amount) else as_number(amount, "cost") or math.nan


def _attempt(row: dict[str, Any]) -> Attempt:
    cells = {field: value for name, value in row.items() for field in column(name)}
    return Attempt(
        task=_name(cells.get("task"), "task"),
        model=_name(cells.get("model"), "model"),
        thinking=_level(cells.get("thinking")),
        solved=_solved(cells.get("solved")),
        cost=_cost(cells.get("cost")),
        version=row.get("task_checksum"),
    )


def _outcomes(row: dict[str, Any]) -> list[Attempt]:
    """A digest of the prompt names its task, so that the text is not kept."""
    cells, _ = sorted_cells(row)
    prompt = str(cells.get("prompt")).replace("\r\n", "\n")
    task = hashlib.sha256(prompt.encode(errors="replace")).hexdigest()[:12]
    return [
        _attempt({**as_object(outcome, f"outcomes.{model}"), "task": task, "model": model})
        for model, outcome in as_object(cells.get("outcomes", {}), "outcomes").items()
        if not is_absent(outcome)
    ]


def attempts_in(row: object) -> list[Attempt]:
    """The one attempt in a row of runs, or one for each of the `outcomes` in a row of a prompt table."""
    if not isinstance(row, dict):
        raise InputError('a row must be an object such as {"task": "...", "model": "...", "solved": 1, "cost": 0.5}')
    cells = {str(name): value for name, value in row.items()}
    names = {squashed(name.partition(".")[0]) for name in cells}
    is_of_prompts = "prompt" in names and ("outcomes" in names or "model" not in names)
    return _outcomes(cells) if is_of_prompts else [_attempt(cells)]
