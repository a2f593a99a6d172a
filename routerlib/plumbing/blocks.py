"""What a view is made of, and how each piece looks in a terminal and in a page. Users' text stays text in both."""

import base64
import html
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from routerlib.plumbing.amounts import is_known, number
from routerlib.plumbing.canvas import MISSED, Canvas, Plot
from routerlib.plumbing.display import escape, one_line

# A notebook has no style sheet of ours, so each element carries its own style.
_CELL = "text-align:left;padding:2px 14px 2px 0;vertical-align:top;border-bottom:1px solid #8883"
_CODE = "background:#8881;padding:6px 10px;margin:6px 0;white-space:pre-wrap;overflow-wrap:anywhere;font-size:.85em"
_ALERT = f"border-left:4px solid {MISSED};padding:2px 8px;background:{MISSED}22"
_ASIDE = "opacity:.75;font-size:.92em"
_BOLD = "font-weight:600"
_LONGEST_UNBROKEN_CELL = 40  # characters


class Lead(NamedTuple):
    """A verdict, and the figures behind it, one to a line."""

    verdict: str
    details: Sequence[str] = ()


class Heading(NamedTuple):
    text: str


class Note(NamedTuple):
    text: str
    is_alert: bool = False


class Code(NamedTuple):
    """Lines to be copied into a file or a shell."""

    text: str


class Column(NamedTuple):
    """How a table heads a column, and writes the numbers in it."""

    heading: str
    format: Callable[[Any], str] = number


class Table(NamedTuple):
    """Rows of named values. Text is shown as it is, and a column in which nothing is known is left out."""

    title: str
    rows: Sequence[Mapping[str, Any]]
    most: int = 12  # the rows after these are folded away
    columns: Mapping[str, Column] = {}  # any other column is headed by its name, and holds plain numbers


class Fold(NamedTuple):
    """Details that a page opens on a click, and that a terminal shows only when they are asked for."""

    summary: str
    blocks: Sequence["Block"]


Block = Lead | Heading | Note | Code | Table | Fold | Plot | str


def _cell(column: Column, value: Any) -> str:
    if isinstance(value, str):
        return value
    return column.format(value) if is_known(value) else ""


def _cells(table: Table) -> tuple[list[str], list[list[str]]]:
    """The headings and the rows of a table, as text."""
    names = [name for name in table.rows[0] if any(is_known(row[name]) for row in table.rows)]
    columns = {name: table.columns.get(name) or Column(name.replace("_", " ")) for name in names}
    rows = [[_cell(column, row[name]) for name, column in columns.items()] for row in table.rows]
    return [column.heading for column in columns.values()], rows


def _table_lines(table: Table, details: bool) -> list[str]:
    headings, rows = _cells(table)
    shown = rows if details else rows[: table.most]
    grid = [[one_line(cell) for cell in row] for row in (headings, *shown)]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = [table.title] if table.title else []
    lines += ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in grid]
    if len(shown) < len(rows):
        lines.append(f"  ... and {len(rows) - len(shown):,} more")
    return lines


def _wrapped(sentences: Iterable[str], width: int | None) -> list[str]:
    """Break between words, but never within a model's name or a flag."""
    if width is None:
        return list(sentences)
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return [line for text in sentences for line in wrapper.wrap(one_line(text))]


def _lines(block: Block, details: bool, width: int | None) -> list[str]:
    match block:
        case Lead():
            return _wrapped([block.verdict, *block.details], width)
        case Heading():
            return [block.text, "-" * len(block.text)]
        case Note():
            return _wrapped([f"Note: {block.text}"], width)
        case Code():
            return [f"    {line}" for line in block.text.split("\n")]
        case Table() if block.rows:
            return _table_lines(block, details)
        case Fold() if details:
            return as_text(block.blocks, details=True, width=width).splitlines()
        case str() if block:
            return _wrapped([block], width)
    return []


def as_text(blocks: Iterable[Block], *, details: bool = False, width: int | None = None) -> str:
    """Blocks for a terminal, which shows no plots.

    `details` opens every fold and shows whole tables. Sentences are wrapped at `width`; tables and code never are.
    """
    lines: list[str] = []
    previous: Block | None = None
    for block in blocks:
        own = _lines(block, details, width)
        if not own:
            continue
        continues_notes = isinstance(previous, Note) and isinstance(block, Note)
        if lines and not continues_notes and not isinstance(previous, Heading):
            lines.append("")
        lines += own
        previous = block
    return "\n".join(map(one_line, lines))


def paragraph(text: str, style: str = "") -> str:
    if not text:
        return ""
    return f'<p style="line-height:1.45;margin:6px 0;white-space:pre-wrap;{style}">{escape(text)}</p>'


def _sentences(text: str, style: str = "") -> str:
    """A paragraph of our own words, which put a command between backticks. Users' prompts go in cells or code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", paragraph(text, style))


def _html_row(tag: str, cells: list[str]) -> str:
    elements = []
    for cell in cells:
        style = _CELL
        if tag == "td":
            style += ";white-space:nowrap" if len(cell) < _LONGEST_UNBROKEN_CELL else ";min-width:16em"
        elements.append(f'<{tag} style="{style}">{escape(cell)}</{tag}>')
    return f"<tr>{''.join(elements)}</tr>"


def _html_grid(headings: list[str], rows: list[list[str]]) -> str:
    body = _html_row("th", headings) + "".join(_html_row("td", row) for row in rows)
    table = f'<table style="line-height:1.35;border-collapse:collapse;margin-left:0">{body}</table>'
    return f'<div style="overflow-x:auto;margin-bottom:8px">{table}</div>'


def _folded(summary: str, content: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>{content}</details>" if content else ""


def _html_table(table: Table) -> str:
    headings, rows = _cells(table)
    page = paragraph(table.title, _BOLD) + _html_grid(headings, rows[: table.most])
    rest = rows[table.most :]
    if rest:
        page += _folded(f"{len(rest):,} more", _html_grid(headings, rest))
    return page


def data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def image(plot: Plot, dpi: int = 100) -> str:
    """A plot as an element of a page."""
    source = data_url(Canvas(dpi).png(plot))
    return f'<img src="{source}" alt="{html.escape(plot.description)}" style="width:920px;max-width:100%">'


def _html(block: Block, draw: Callable[[Plot], str]) -> str:
    match block:
        case Lead():
            return _sentences(block.verdict, _BOLD) + "".join(map(_sentences, block.details))
        case Heading():
            return f"<h3>{escape(block.text)}</h3>"
        case Note():
            return _sentences(block.text, _ALERT if block.is_alert else _ASIDE)
        case Code():
            return f'<pre style="{_CODE}">{escape(block.text)}</pre>'
        case Table():
            return _html_table(block) if block.rows else ""
        case Fold():
            return _folded(block.summary, as_html(block.blocks, draw))
        case Plot():
            return draw(block)
    return _sentences(block)


def as_html(blocks: Iterable[Block], draw: Callable[[Plot], str] = image) -> str:
    """Blocks for a page. `draw` turns each plot into an element."""
    return "".join(_html(block, draw) for block in blocks)
