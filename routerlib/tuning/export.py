"""The turns with their routes, as a file for a spreadsheet or another program."""

import hashlib
import io
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from routerlib.catalogue.names import model_name
from routerlib.errors import InputError
from routerlib.history.frames import RARE_COLUMNS, set_apart
from routerlib.history.history import History
from routerlib.history.readers.exports import guarded
from routerlib.plumbing.writing import Kind, locked, start_of, write_text
from routerlib.tuning.replaying.replay import Replay

_OPENING = re.compile(r'turn,session,task_boundary,|\{"turn":0,"session":|\s*\Z')
EXPORT = Kind("an export", lambda path: _OPENING.match(start_of(path)))
# `profile` and `thinking` would be read back as labels.
_ROUTED = {name: f"routed_{name}" for name in ("profile", "model", "thinking", "cost")}
_LABELS = ["min_profile", "max_profile", "min_thinking", "max_thinking"]
_BLANK_CHECKSUM = "routerlib:" + "0" * 16
_CHECKSUM = re.compile(r"routerlib:[0-9a-f]{16}")


def check_target(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".jsonl", ".ndjson"):
        raise InputError(f"{path}: an export's name must end in .csv or .jsonl")
    EXPORT.check(path)


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def _table(now: Replay, prompts: bool, names: bool) -> pd.DataFrame:
    """A table's other columns and settings may hold anything, so they go with the prompts."""
    turns = now.history.turns.reset_index(drop=True)
    given = turns.columns[len(turns.columns) - len(now.history.other_columns().columns) :]
    private = ["prompt", *turns.columns.intersection(list(RARE_COLUMNS)), *given]
    routes = now.turns.reset_index(drop=True).rename(columns=_ROUTED)

    table = turns.drop(columns=[*private, "previous_reply", "reply", "heavy"], errors="ignore")
    table = table.join(routes).reset_index(names="turn")
    if not names:
        for name in table.columns.intersection(["session", "project"]):
            table[name] = pd.factorize(table[name])[0] + 1
        for name in table.columns.intersection(["model", "routed_model"]):
            table[name] = table[name].map(model_name, na_action="ignore")
    if prompts:
        table = table.join(set_apart(turns[private], [*table.columns, "checksum"]))
    table["checksum"] = np.where(table["turn"] == 0, _BLANK_CHECKSUM, "")
    return table


def _text(table: pd.DataFrame, path: Path) -> str:
    if _is_csv(path):
        cells = table.map(guarded).rename(columns=guarded)
        return "\ufeff" + cells.to_csv(index=False, lineterminator="\r\n")
    return table.to_json(orient="records", lines=True, date_format="iso", default_handler=str) if len(table) else ""


def _checksum(text: str) -> str:
    """Of all that a person could change. It tells an export that may be replaced from one that holds their work."""
    plain = _CHECKSUM.sub("", text).replace("\r", "").strip("\ufeff\n")
    return "routerlib:" + hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:16]


def _adds_to(old: pd.DataFrame, new: pd.DataFrame) -> bool:
    """Whether an export from before checksums holds a column or a label that the new one lacks."""
    if not set(old.columns) <= {*new.columns, *map(guarded, new.columns), "prompt"}:
        return True
    old_labels = old.reindex(columns=_LABELS).astype(object).fillna("")
    new_labels = new[_LABELS].reindex(old.index).astype(object)
    return bool(((old_labels != "") & (old_labels != new_labels)).any(axis=None))


def _was_changed(path: Path, new: pd.DataFrame) -> bool:
    """Whether the export at a path holds anything that routerlib did not write."""
    text = path.read_bytes().decode("utf-8-sig", "replace")
    if checksums := _CHECKSUM.findall(text):
        return _checksum(text) not in checksums
    if not text.strip():
        return False
    try:
        old = (
            pd.read_csv(io.StringIO(text), dtype=str) if _is_csv(path) else pd.read_json(io.StringIO(text), lines=True)
        )
    except ValueError:
        return True
    return len(old) > 0 and ("checksum" in old or _adds_to(old, new))


def _losses(history: History) -> Iterator[str]:
    """What the routes may depend on, and an export does not hold."""
    if any(turn.facts.previous_reply for turn in history.records.turns):
        yield "the agent's replies, which the contextual classifier reads"
    if history.has_usage:
        yield "the requests, which tell what family of models to route on"


def write_export(now: Replay, path: Path, *, prompts: bool, names: bool) -> list[str]:
    """Write the export, and return any warning about reading it back. Replies are never written."""
    check_target(path)
    table = _table(now, prompts, names)
    text = _text(table, path)
    with locked(path) as target:
        EXPORT.check(path, now.history.files)
        if target.exists() and _was_changed(target, table):
            raise InputError(
                f"{path} has changed since it was exported, as when labels are added, so it is not replaced; "
                "write to another file, or delete this one"
            )
        write_text(path, text.replace(_BLANK_CHECKSUM, _checksum(text), 1))
    losses = list(_losses(now.history)) if prompts else []
    if not losses:
        return []
    return [f"Read back as data, this export can give other routes. It lacks {', and '.join(losses)}."]
