"""Prompt tables: JSON Lines, JSON or CSV, one turn a row."""

import codecs
import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from itertools import chain, islice, pairwise
from typing import IO

from routerlib.errors import MAX_LINE_BYTES, MAX_TABLE_BYTES, MAX_TABLE_ROWS, InputError
from routerlib.history.readers.exports import FROM_LOGS, is_export, is_from_logs, restored
from routerlib.history.readers.log import Log
from routerlib.history.readers.rows import COLUMNS, OBJECTS, WORK, as_turn, column, work_column
from routerlib.plumbing.display import counted
from routerlib.plumbing.files import NOT_UTF8, parse_json, within_nesting

HEADER_WITHIN = 30  # lines
_JSON_OPENS = re.compile(r'^[ \t]*+(\{|\[\s*+[\[\]{"])', re.MULTILINE)
_NEXT_VALUE = re.compile(r"[^\s,]")
_END = re.compile(r"\s*\Z")
_CLOSED = re.compile(r"\]\s*\Z")
_FENCE = re.compile(r"\n(?:```|~~~)[,;|\s]*+\Z")
_TOTAL = re.compile(r"(?i)\s*(?:(?:grand|sub) ?)?(?:totals?|sum):?\s*")
_OTHER_JSON = re.compile(rb'"(?:type|compilerOptions|\$schema|name)"\s*:')  # or a cut-off log; both may say "prompt"
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # for a table of one column, where a comma belongs to the prompt
_DECODER = json.JSONDecoder()
_RECOGNISED_WITHIN = 2**20  # bytes
_Row = tuple[int, dict[str, str]]  # its line, and its cells
Column = Callable[[str], tuple[str, ...]]  # from the name of a column to the field that it fills, if any


class NotATable(InputError):
    """A file with no prompt column. Found in a folder, it is passed over."""


def _json_value(text: str, start: int) -> tuple[object, int]:
    """The JSON value that begins at a place in the text, and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError) as error:
        line_end = text.find("\n", getattr(error, "pos", start))
        end = len(text) if line_end < 0 else line_end
        return parse_json(text[start:end]), end  # fails again, in our own words
    return within_nesting(value), end


def _wrapped_rows(value: object, key: str, column: Column) -> list[object] | None:
    """The rows of a file that is a single object, such as {"rows": [...]}."""
    if not isinstance(value, dict) or (key,) in map(column, value):
        return None
    lists = [item for item in value.values() if isinstance(item, list)]
    return lists[0] if len(lists) == 1 else None


def _json_rows(text: str, opening: int, source: str, key: str, column: Column) -> Iterator[tuple[int, object]]:
    """Each object with its line, whether they stand one to a line, one after another or in a list."""
    is_list = text.startswith("[", opening)
    end = opening + 1 if is_list else opening
    start = 0
    line = 1
    is_first = True
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        if is_list and _CLOSED.match(text, start):
            return
        try:
            value, end = _json_value(text, start)
        except InputError as error:
            raise InputError(f"{source}, line {line}: {error}") from None
        wrapped = _wrapped_rows(value, key, column) if is_first and _END.match(text, end) else None
        if wrapped is not None:
            yield from ((line, row) for row in wrapped)
        elif value != {}:
            yield line, value
        is_first = False
    if is_list:
        raise InputError(f"{source}, line {line}: the list has no closing bracket; is the file cut short?")


def _header(top: list[str], key: str, column: Column) -> tuple[int, str] | None:
    """The number of lines above the header, and the separator: the pair that finds the most known columns."""
    most = 0
    best = None
    for above, line in enumerate(top):
        for separator in [each for each in _SEPARATORS if each in line] or [_NO_SEPARATOR]:
            known = {column(cell) for cell in line[:100_000].split(separator)} - {()}
            if (key,) in known and len(known) > most:
                most = len(known)
                best = above, separator
    return best


def refuse_repeats(fields: Iterable[tuple[str, ...]], place: str) -> None:
    """Two columns may not fill one field."""
    for field, count in Counter(fields).items():
        if field and count > 1:
            raise InputError(f"{place}: the column {'.'.join(field)} appears twice")


def _csv_rows(text: str, above: int, separator: str, source: str, column: Column) -> Iterator[_Row]:
    """Each row with its line, without its empty cells. Empty rows and repeats of the header are left out."""
    csv.field_size_limit(MAX_LINE_BYTES)
    lines = islice(io.StringIO(text, newline=""), above, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        header = [name.strip() for name in next(reader)]
        refuse_repeats(map(column, header), f"{source}, line {line}")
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


def _without_total(rows: Iterable[_Row], log: Log) -> Iterator[_Row]:
    """A last row that opens with "Total" is a spreadsheet's sum, and no turn."""
    for (line, row), (following, _) in pairwise(chain(rows, [(0, {})])):
        if following or not _TOTAL.fullmatch(next(iter(row.values()))):
            yield line, restored(row)
        else:
            log.omissions.remarks.append("Left out 1 Total row at the end of a table.")


def _why_no_table(start: str, is_json: bool, key: str) -> str:
    if not start.strip():
        return "the file is empty"
    if "\0" in start:
        return NOT_UTF8
    if is_export(set(re.findall(r"\w+", start[:2000]))):
        return "this export holds no prompts, so it cannot be read back; export with --include-prompts"
    if key != "prompt":
        return f"its first {HEADER_WITHIN} lines name no `{key}` column"
    if is_json:
        return "neither a table with a `prompt` key nor an agent log with one record a line"
    return f"not an agent log, and its first {HEADER_WITHIN} lines name no `prompt` column"


def _whole_text(head: bytes, stream: IO[bytes], source: str) -> str:
    """All of a table, without the Markdown fence that may close it."""
    content = head + stream.read(MAX_TABLE_BYTES + 1 - len(head))
    if len(content) > MAX_TABLE_BYTES:
        raise InputError(f"{source}: a table is limited to {MAX_TABLE_BYTES // 2**20} MB; split it into several files")
    try:
        return _FENCE.sub("", content.decode("utf-8"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise NotATable(f"{source}, line {line}: {NOT_UTF8}") from None


def table_rows(
    stream: IO[bytes], log: Log, key: str = "prompt", column: Column = column, head: bytes = b""
) -> Iterator[tuple[int, object]]:
    """Each row of a table that has the column `key`, with its line. `head` is what was already read of the stream.

    A title may stand above the header, or above the first JSON value.
    """
    head += stream.read(max(_RECOGNISED_WITHIN - len(head), 0))
    head = head.removeprefix(codecs.BOM_UTF8)
    start = head.decode("utf-8", "replace")
    top = list(islice(io.StringIO(start[:_RECOGNISED_WITHIN], newline=""), HEADER_WITHIN))
    opening = _JSON_OPENS.search("".join(top))
    opens_with_json = opening and not start[: opening.start()].strip()

    if not opens_with_json and (header := _header(top, key, column)):
        text = _whole_text(head, stream, log.source)
        return _without_total(_csv_rows(text, *header, log.source, column), log)
    if opening and re.search(rf'(?i)"\s*{key}\s*"\s*:', start):
        return _json_rows(_whole_text(head, stream, log.source), opening.start(1), log.source, key, column)
    raise NotATable(f"{log.source}: {_why_no_table(start, bool(opening), key)}")


def read_table(head: bytes, stream: IO[bytes], log: Log) -> None:
    """Read the prompt table that opens with `head`."""
    head += stream.read(_RECOGNISED_WITHIN)
    rows = table_rows(stream, log, head=head)
    try:
        add_rows(rows, log)
    except InputError as error:
        if log.turns or not _OTHER_JSON.search(head):
            raise
        raise NotATable(str(error)) from None


def _on_line(line: int) -> str:
    return f"line {line}"


def add_rows(rows: Iterable[tuple[int, object]], log: Log, place: Callable[[int], str] = _on_line) -> None:
    """Add a turn for each row. A bad one is an InputError that names its file and its `place`."""
    sessions: dict[str | int, int] = {}
    seen = Counter[tuple[str | None, str]]()
    for number, (line, row) in enumerate(rows):
        try:
            if number == MAX_TABLE_ROWS:
                raise InputError(f"a table is limited to {MAX_TABLE_ROWS:,} rows; split it into several files")
            name, turn = as_turn(row, log.source, line)
        except InputError as error:
            raise InputError(f"{log.source}, {place(line)}: {error}") from None
        seen[name, turn.facts.prompt] += 1
        turn.stamp = f"{name or ''}#{seen[name, turn.facts.prompt]}"
        turn.session = sessions.setdefault(name or number, len(sessions))
        if turn.session == len(log.session_names):
            log.session_names.append(name or _on_line(line))
        log.turns.append(turn)
    if not sessions:
        raise NotATable(f"{log.source}: the table has no rows")
    _note_other_columns(log)


def _meant(name: str) -> str | None:
    """The known column that a name may stand for. A part of an object, such as `repo.size`, always has one."""
    known = [*COLUMNS, *WORK]
    head = name.lower().partition(".")[0]
    if head in OBJECTS:
        known = [each for each in known if each.partition(".")[0] == head]
    near = get_close_matches(name[:40].lower(), known, n=1, cutoff=0 if head in OBJECTS else 0.8)
    return near[0] if near else None


def _note_other_columns(log: Log) -> None:
    """Point out what the user may expect to be read, though it is not."""
    others = {name for turn in log.turns for name in turn.other}
    if is_from_logs(others):
        log.omissions.remarks.append(FROM_LOGS)
    if is_from_logs(others) or is_export(others):
        others -= {"model", "routed_model", "routed_profile", "routed_thinking"}
    for other in sorted(others)[:200]:
        if not work_column(other) and (meant := _meant(other)):
            log.omissions.columns[other] = meant
    unread = Counter(name for turn in log.turns for name, count in turn.work.items() if math.isnan(count))
    for name, cells in sorted(unread.items()):
        log.omissions.remarks.append(f"The column {name} has no number in {counted(cells, 'cell')}, taken as empty.")
