"""A text as the words that the contextual classifier reads. The word lists are in words.json."""

import re
from pathlib import Path

import msgspec

from routerlib.turn.text import lower

_LISTED = msgspec.json.decode(Path(__file__).with_name("words.json").read_bytes(), type=dict[str, list[str]])
LISTS = {name: frozenset(" ".join(lines).split()) for name, lines in _LISTED.items()}
_VARIANTS = {pair[0]: pair[1] for pair in LISTS["variants"]}  # of traditional characters and full-width punctuation
# A path, flag, call or identifier stays in one piece, so it matches no term. Chinese, Japanese and Korean come a
# character at a time, as does punctuation.
_WORD = re.compile(r"([a-z0-9ß-ɏа-џ_/@-]++(?:[.'\\=]++[a-z0-9_/@-]++)*+\(?|[^ \t\r\0\xa0])")
_SLASH_COMMAND = re.compile(r"\s{0,9}/[\w:-]{1,60}(?!\S)")
_HEAD_WORDS, _TAIL_CHARS = 70, 120


def split(text: str) -> list[str]:
    """Every word of a short, lower-case text."""
    words = _WORD.findall(text)
    return list(map(_VARIANTS.get, words, words))


def ends(text: str) -> tuple[list[str], list[str]]:
    """The first and the last words of a text; and the text in pieces, which are gaps and those words by turns."""
    text = lower(text).replace("’", "'")
    if command := _SLASH_COMMAND.match(text):  # its name is read as words
        text = re.sub("[/:_-]", " ", command[0]) + text[command.end() :]
    pieces = _WORD.split(text, _HEAD_WORDS)
    rest = pieces.pop().rstrip("\0 \n")
    if len(rest) > _TAIL_CHARS:
        gap, *tail = _WORD.split(rest[-_TAIL_CHARS:])
        # The first of these may be half a word, so the end of a clause takes its place.
        pieces += [rest[: -_TAIL_CHARS - 1] + gap + "".join(tail[:1]), "\n", *tail[1:]]
    elif rest:
        pieces += _WORD.split(rest)
    words = pieces[1::2]
    return words if text.isascii() else list(map(_VARIANTS.get, words, words)), pieces


def span(pieces: list[str], first: int, after: int) -> tuple[int, int]:
    """Where a range of words lies in the text."""
    start = len("".join(pieces[: 2 * first + 1]))
    return start, start + len("".join(pieces[2 * first + 1 : 2 * after]))
