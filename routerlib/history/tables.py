"""Prompt tables: JSON Lines, JSON or CSV, one turn a row."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice

from routerlib.errors import MAX_LINE_BYTES, InputError, quote
from routerlib.files import NOT_UTF8, parse_json, within_nesting
from routerlib.history.rows import COLUMNS, as_turn, column
from routerlib.history.turns import History, Turn

HEADER_WITHIN = 30  # lines
_JSON_OPENS = re.compile(r'^[ \t]*+(\{|\[\s*+[\[\]{"])', re.MULTILINE)
_GAP = re.compile(r"[\s,]*")
_END = re.compile(r"\s*\Z")
_CLOSED = re.compile(r"\]\s*\Z")


class NotATable(InputError):
    """A file with no prompt column. Found in a folder, it is passed over."""


def _json_rows(text: str, start: int, source: str) -> Iterator[tuple[int, object]]:
    """Each object with its line, whether they stand one to a line, one after another or in a list."""
    decoder = json.JSONDecoder()
    listed = text.startswith("[", start)
    counted, position, line = 0, start + listed, 1
    while (gap := _GAP.match(text, position)) and (position := gap.end()) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        if listed and _CLOSED.match(text, position):
            return
        try:
            try:
                row, position = decoder.raw_decode(text, position)
            except (ValueError, RecursionError) as error:
                position = text.find("\n", getattr(error, "pos", position)) % (len(text) + 1)
                row = parse_json(text[counted:position])  # fails again, in our own words
            within_nesting(row)
        except InputError as error:
            raise InputError(f"{source}, line {line}: {error}") from None
        lists = [value for value in row.values() if isinstance(value, list)] if isinstance(row, dict) else []
        if len(lists) == 1 and ("prompt",) not in map(column, row) and _END.match(text, position):
            yield from ((line, item) for item in lists[0])  # the whole file is {"rows": [...]}
        elif row != {}:
            yield line, row
    if listed:
        raise InputError(f"{source}, line {line}: the list has no closing bracket; is the file cut short?")


def _header(top: list[str]) -> tuple[int, str] | None:
    """The number of lines above the header, and the separator: the pair that finds the most known columns."""
    best, found = 0, None
    for above, line in enumerate(top):
        # The first separator is none at all: in a table of one column, a comma belongs to the prompt.
        for separator in "\x1f,;\t|":
            known = {column(cell) for cell in line[:100_000].split(separator)} - {()}
            if ("prompt",) in known and len(known) > best and (separator != "\x1f" or not re.search(r"[,;\t|]", line)):
                best, found = len(known), (above, separator)
    return found


def _csv_rows(text: str, above: int, separator: str, source: str) -> Iterator[tuple[int, object]]:
    csv.field_size_limit(MAX_LINE_BYTES)
    lines = islice(io.StringIO(text, newline=""), above, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        header = [name.strip() for name in next(reader)]
        if twice := [path for path, count in Counter(map(column, header)).items() if path and count > 1]:
            raise csv.Error(f"the column {'.'.join(twice[0])} appears twice")
        line = above + reader.line_num + 1
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise csv.Error(f"{len(cells)} cells under {len(header)} columns; quote text that holds {separator!r}")
            row = {name: cell for name, cell in zip(header, cells, strict=False) if cell.strip()}
            if row and [cell.strip() for cell in cells] != header:
                yield line, row
            line = above + reader.line_num + 1
    except csv.Error as error:
        hint = "; check its quotation marks" if "expected" in str(error) else ""
        raise InputError(f"{source}, line {line}: {error}{hint}") from None


def _rows(text: str, source: str) -> Iterator[tuple[int, object]]:
    """Each row with its line. A title may stand above the header, or above the first JSON value."""
    top = list(islice(io.StringIO(text, newline=""), HEADER_WITHIN))
    opening = _JSON_OPENS.search("".join(top))
    if (not opening or text[: opening.start()].strip()) and (header := _header(top)):
        return _csv_rows(text, *header, source)
    if opening:
        return _json_rows(text, opening.start(1), source)
    if not text.strip():
        raise NotATable(f"{source}: the file is empty")
    raise NotATable(f"{source}: not an agent log, and its first {HEADER_WITHIN} lines name no `prompt` column")


def read_table(content: bytes, source: str, history: History) -> None:
    """Add a table's turns to the history. A bad row is an InputError that names its file and line."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise NotATable(f"{source}, line {line}: {NOT_UTF8} (CSV, JSON or JSON Lines)") from None
    sessions: dict[str | int, list[Turn]] = {}
    seen, others = Counter[tuple[str | None, str]](), set[str]()
    for number, (line, row) in enumerate(_rows(text, source)):
        try:
            name, turn = as_turn(row, source, line)
        except InputError as error:
            if number or not _JSON_OPENS.match(text) or re.search(r'(?i)"\s*prompt\s*"\s*:', text):
                raise InputError(f"{source}, line {line}: {error}") from None
            neither = "neither a table with a `prompt` key nor an agent log with one record a line"
            raise NotATable(f"{source}, line {line}: {neither}") from None
        seen[name, turn.prompt] += 1
        turn.stamp = f"{name or ''}#{seen[name, turn.prompt]}"
        sessions.setdefault(name or number, []).append(turn)
        others.update(turn.other or ())
    if not sessions:
        raise NotATable(f"{source}: the table has no rows")
    for session, turns in sessions.items():
        for turn in turns:
            turn.session = len(history.sessions)
        history.sessions.append(session if isinstance(session, str) else f"line {turns[0].line}")
        history.turns += turns
    for other in sorted(others)[:200]:
        if near := get_close_matches(other[:40].lower(), COLUMNS, n=1, cutoff=0.8):
            history.notes.append(f"The column {quote(other)} is not read; rename it if it means {near[0]}.")
