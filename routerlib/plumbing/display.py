"""Keeping users' text as text in a terminal or a page, and letting results show themselves."""

import re
from collections.abc import Iterable

# Control characters but tab and newline, direction overrides, and halves of surrogate pairs.
_UNSAFE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def printable(text: object) -> str:
    """Text with terminal escapes and other control characters spelt out."""
    return re.sub(_UNSAFE, lambda match: ascii(match[0])[1:-1], str(text).replace("\r\n", "\n"))


def one_line(text: object) -> str:
    """Text that cannot start a line of its own."""
    return re.sub(r"[\n\u2028\u2029]", lambda match: ascii(match[0])[1:-1], printable(text))


def escape(text: object) -> str:
    """Text for a page. JupyterLab typesets `$...$` and `\\(...\\)` unless an element breaks the delimiter."""
    import html  # a live decision should not wait for its tables

    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(printable(text)))


def excerpt(text: str, width: int = 100) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: 4 * width].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def squashed(name: str) -> str:
    """A name without the case, spaces and punctuation in which people differ."""
    return re.sub(r"[\W_]", "", name).lower()


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 'es' if noun.endswith(('ch', 's')) else 's'}"


def card(title: str, rows: Iterable[tuple[str, object]]) -> str:
    """A titled table of names and values, as HTML."""
    cell = 'style="text-align:left;padding:2px 12px 2px 0;vertical-align:top"'
    body = "".join(f"<tr><th {cell}>{escape(name)}</th><td {cell}>{escape(value)}</td></tr>" for name, value in rows)
    return f'<div><b>{escape(title)}</b><table style="margin-left:0">{body}</table></div>'


def were(count: int, noun: str) -> str:
    return f"{counted(count, noun)} {'was' if count == 1 else 'were'}"
