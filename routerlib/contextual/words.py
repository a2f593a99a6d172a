"""A text as the words that the contextual classifier reads.

words.json lists filler words, clause breaks, known and foreign words, the ways to pick an option, and traditional
characters with their simplified forms, as OpenCC gives them.
"""

import re
from pathlib import Path

import msgspec

from routerlib.errors import T


def data(name: str, kind: type[T]) -> T:
    return msgspec.json.decode(Path(__file__).with_name(name).read_bytes(), type=kind)


LISTS = {name: set(" ".join(lines).split()) for name, lines in data("words.json", dict[str, list[str]]).items()}
BREAKS = LISTS["breaks"] | {"\n"}  # end a clause
_VARIANTS = {pair[0]: pair[1] for pair in LISTS["variants"]}  # of traditional characters and full-width punctuation
# A path, flag, call or identifier stays in one piece, so it matches no term. Chinese, Japanese and Korean come a
# character at a time, as does punctuation. Opening on one class of characters lets the search skip the gaps.
_LETTERS = r"A-Za-z0-9À-ɏЀ-џ_/@\-"
_WORD = re.compile(rf"([^ \t\r\0\xa0](?:(?<=[{_LETTERS}])[{_LETTERS}'’.\\=(]*(?<![.'’])|))")
_SLASH_COMMAND = re.compile(r"/[\w:-]{1,60}(?!\S)")
_BLANK, _TAIL_CHARS = "\0 \t\r\n\xa0", 80


def split(text: str, most: int = 56) -> tuple[list[str], list[str]]:
    """The `most` first words and the last few, in lower case; and the text in pieces, gaps and those words by turns."""
    body = text.lstrip(_BLANK)
    if body.startswith("/") and (command := _SLASH_COMMAND.match(body)):  # its name is read as words
        body = re.sub("[/:_-]", " ", command[0]) + body[command.end() :]
    pieces = _WORD.split(body.rstrip(_BLANK), most)
    pieces[0] = text[: len(text) - len(body)] + pieces[0]
    if len(pieces) > 1 and (rest := pieces.pop()):
        skipped, (gap, *tail) = rest[:-_TAIL_CHARS], _WORD.split(rest[-_TAIL_CHARS:])
        # After a cut, the first word may be half of one, so the end of a clause takes its place.
        pieces += [skipped[1:] + gap + "".join(tail[:1]), "\n", *tail[1:]] if skipped else [gap, *tail]
    lowered = " ".join(pieces[1::2]).lower().replace("’", "'")
    words = lowered.split(" ") if lowered else []
    return words if lowered.isascii() else list(map(_VARIANTS.get, words, words)), pieces
