"""Reading the user's own groups from a file: a table with the columns `session` and `group`, or a JSON object."""

import csv
import re
from pathlib import Path
from typing import Any

import pandas as pd

from routerlib.errors import InputError, checked
from routerlib.plumbing.display import squashed
from routerlib.plumbing.files import read_json

_SEPARATOR = re.compile(r"[,;\t|]")


def _from_table(path: Path) -> "pd.Series[Any]":
    lines = path.read_text("utf-8-sig").splitlines()
    for number, line in enumerate(lines):  # a title may stand above the header
        header = [squashed(cell) for cell in _SEPARATOR.split(line)]
        if "session" in header and "group" in header:
            separator = _SEPARATOR.findall(line)[0]
            rows = csv.DictReader(lines[number + 1 :], header, restval="", delimiter=separator, skipinitialspace=True)
            pairs = [(row["session"].strip(), row["group"].strip()) for row in rows]
            filled = [pair for pair in pairs if all(pair) and squashed(pair[0]) != "session"]
            return pd.DataFrame(filled, columns=["session", "group"]).set_index("session")["group"]
    raise InputError(f"{path}: no line names the columns `session` and `group`")


def read_groups(path: Path) -> "pd.Series[Any]":
    """The name of each session's group, indexed by session."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.suffix.lower() == ".json":
        return pd.Series(checked(read_json(path), dict[str, str], str(path)), dtype=object)
    try:
        return _from_table(path)
    except UnicodeDecodeError:
        raise InputError(f"{path}: the file is not UTF-8 text; save it as CSV in UTF-8") from None
    except (OSError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
