"""The user's own groups: a mapping from session to name, a table with the columns `session` and `group`, or JSON."""

from pathlib import Path
from typing import Any

import pandas as pd

from routerlib.errors import InputError, checked, quote
from routerlib.history.readers.log import Log
from routerlib.history.readers.tables import table_rows
from routerlib.plumbing.display import squashed
from routerlib.plumbing.files import located, read_json


def _column(heading: str) -> tuple[str, ...]:
    return (squashed(heading),) if squashed(heading) in ("session", "group") else ()


def _pairs_in(path: Path) -> list[tuple[Any, Any]]:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.suffix.lower() == ".json":
        return list(checked(read_json(path), dict[str, str], str(path)).items())
    with path.open("rb") as stream:
        rows: list[Any] = [row for _, row in table_rows(stream, Log(str(path)), "group", _column)]
    cells = [{squashed(heading): cell for heading, cell in row.items()} for row in rows]
    return [(row["session"], row.get("group")) for row in cells if "session" in row]


def own_groups(given: Any) -> "pd.Series[str]":
    """The name of each session's group, indexed by session. Names that differ only in case or spaces are one."""
    pairs = given.items() if hasattr(given, "items") else _pairs_in(located(given))
    spellings: dict[str, str] = {}
    groups: dict[str, str] = {}
    for session, group in pairs:
        name = " ".join(str(group).split())
        if name and pd.isna(group) is not True:
            name = spellings.setdefault(name.casefold(), name)
            if groups.setdefault(str(session).strip(), name) != name:
                raise InputError(f"by: the session {quote(session)} is in both groups")
    return pd.Series(groups, dtype=object)
