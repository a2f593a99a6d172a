"""One row of a table to the attempts that it records. Names and values are read as people type them."""

import hashlib
import math
from functools import lru_cache
from typing import Any

from routerlib.choosing.runs.harbor import is_trial, trial_row
from routerlib.errors import InputError, checked, quote
from routerlib.history.readers.rows import as_boolean, as_number, as_object, is_absent, sorted_cells
from routerlib.plumbing.display import squashed
from routerlib.router.models import Level, as_level

COLUMNS = ["task", "model", "thinking", "solved", "cost"]
Attempt = dict[str, Any]  # the COLUMNS, and Harbor's `version` of the task. It is empty for a run with no result
_OTHER_NAMES = {"taskname": "task", "taskid": "task", "costusd": "cost", "reward": "solved"}
_OTHER_NAMES |= dict.fromkeys(("level", "thinkinglevel", "effort", "reasoningeffort"), "thinking")


@lru_cache(maxsize=1024)
def column(name: str) -> tuple[str, ...]:
    """The field that a column fills, if any: `Cost (USD)` gives ("cost",)."""
    field = _OTHER_NAMES.get(squashed(name), squashed(name))
    return (field,) if field in COLUMNS else ()


def _name(value: object, field: str) -> str:
    """Any text is a name, even "NA"."""
    if value is None or not str(value).strip():
        raise InputError(f"the row has no {field}; give it one, or delete the row")
    return str(value).strip()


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
        return as_boolean(text, "solved")
    share = as_number(text.removesuffix("%"), "solved") / (100 if text.endswith("%") else 1)
    if share > 1:
        raise InputError(f"solved: {quote(value)} is not a share from 0 to 1")
    return share


def _cost(value: object) -> float:
    """Harnesses record 0 for a model that they have no price for, so that is unknown too."""
    amount = str(value).strip("$ \u00a0")
    return math.nan if is_absent(amount) else as_number(amount, "cost") or math.nan


def _attempt(row: dict[str, Any]) -> Attempt:
    cells = {field: value for name, value in row.items() for field in column(name)}
    solved, cost = _solved(cells.get("solved")), _cost(cells.get("cost"))
    if math.isnan(solved) and math.isnan(cost):
        return {}
    return {
        "task": _name(cells.get("task"), "task").removesuffix(".0"),  # a spreadsheet may have turned 7 into 7.0
        "model": _name(cells.get("model"), "model"),
        "thinking": _level(cells.get("thinking")),
        "solved": solved,
        "cost": cost,
        "version": row.get("task_checksum"),
    }


def attempts_in(row: object) -> list[Attempt]:
    """The one attempt in a row of runs or a trial, or one for each of the `outcomes` in a row of a prompt table.

    A digest of a prompt names its task, so that the text is not kept.
    """
    if is_trial(row):
        return [_attempt(trial_row(row))]
    cells = checked(row, dict[str, Any], "a row")
    names = {squashed(name.partition(".")[0]) for name in cells}
    if "prompt" not in names or ("model" in names and "outcomes" not in names):
        return [_attempt(cells)]

    cells, _ = sorted_cells(cells)
    task = hashlib.sha256(ascii(str(cells.get("prompt")).split()).encode()).hexdigest()[:12]
    return [
        _attempt({**as_object(outcome, f"outcomes.{model}"), "task": task, "model": model})
        for model, outcome in as_object(cells.get("outcomes", {}), "outcomes").items()
        if not is_absent(outcome)
    ]
