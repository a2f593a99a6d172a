"""What the contextual classifier sees in one prompt, before any weight. The vocabulary is in cues.json."""

import re
import unicodedata
from functools import lru_cache
from itertools import islice
from math import log2
from pathlib import Path
from typing import Literal

import msgspec

from routerlib.turn.grammar import is_negated
from routerlib.turn.reading import Evidence
from routerlib.turn.text import Text, fold, spellings


class Cue(msgspec.Struct, frozen=True):
    """A group of terms, or a measure of shape, with one weight. `prior` and `bounds` owe nothing to a fit."""

    role: Literal["shape", "hard", "work", "failure", "approval", "light", "hint"]
    prior: float
    bounds: tuple[float, float]
    category: str = ""
    terms: list[str] = []


class _Vocabulary(msgspec.Struct):
    cues: dict[str, Cue]
    fillers: list[str]
    english: list[str]
    foreign: list[str]


Seen = dict[str, tuple[float, int | None, int | None]]
"""Each cue of a prompt: how much of its weight applies, and its span."""

_VOCABULARY = msgspec.json.decode(Path(__file__).with_name("cues.json").read_bytes(), type=_Vocabulary)
CUES = _VOCABULARY.cues
_FILLERS, _ENGLISH, _FOREIGN = (
    frozenset(fold(" ".join(lines)).split())
    for lines in (_VOCABULARY.fillers, _VOCABULARY.english, _VOCABULARY.foreign)
)
_TOKEN = re.compile(rb"\w++(?:\.\w++)*+|\.++")  # a word, a contraction or a path; or punctuation
_HEAD_TOKENS, _TAIL_BYTES = 160, 300


def _phrases() -> dict[bytes, list[tuple[list[bytes], str, bool, bool]]]:
    """By first word, longest first: the words, the cue, and whether they must open and must close a clause."""
    phrases: dict[bytes, list[tuple[list[bytes], str, bool, bool]]] = {}
    for name, cue in CUES.items():
        for term in " | ".join(cue.terms).split(" | ") if cue.terms else ():
            for form in spellings(term.strip("^$")):
                words = form.split()
                phrases.setdefault(words[0], []).append((words, name, term[0] == "^", term[-1] == "$"))
    for entries in phrases.values():
        entries.sort(key=lambda entry: (-len(entry[0]), -entry[2] - entry[3]))
    return phrases


_PHRASES = _phrases()
_KNOWN = _ENGLISH | _PHRASES.keys()


def see(text: Text) -> Seen | None:
    """The cues of a prompt, or None if it cannot be read."""
    folded = text.folded
    tokens = list(islice(_TOKEN.finditer(folded), _HEAD_TOKENS))
    if len(tokens) == _HEAD_TOKENS:
        tokens += _TOKEN.finditer(folded, max(tokens[-1].end(), len(folded) - _TAIL_BYTES))
    words = [token[0] for token in tokens]
    size = sum(word[0] != 46 for word in words)
    if sum(map(_KNOWN.__contains__, words)) <= sum(map(_FOREIGN.__contains__, words)):
        return None
    seen: Seen = {"base": (1, None, None)}
    opening, skip = True, 0
    for index, word in enumerate(words):
        if index >= skip:
            for phrase, name, opens, closes in _PHRASES.get(word, ()):
                after = index + len(phrase)
                if words[index:after] == phrase and (opening or not opens):
                    if closes and after < len(words) and words[after][0] != 46:
                        continue
                    start, end, skip = tokens[index].start(), tokens[after - 1].end(), after
                    if name not in seen and text.is_prose(start, end) and not is_negated(text, start):
                        seen[name] = (min(1, 12 / size) if CUES[name].role == "light" else 1, start, end)
                    break
        opening = word[0] == 46 or word in (b"and", b"then") or (opening and word in _FILLERS)
    seen["short prompt" if size < 12 else "long prompt"] = (abs(log2(size / 12)), None, None)
    return seen


@lru_cache(maxsize=4096)
def _term_pattern(term: str) -> re.Pattern[str]:
    forms = {_lower(term), term.casefold(), *(_lower(unicodedata.normalize(form, term)) for form in ("NFC", "NFD"))}
    return re.compile("|".join(r"\s++".join(map(re.escape, form.split())) for form in sorted(forms)))


def _lower(text: str) -> str:
    """Lower case with the same offsets."""
    return text.replace("İ", "I").lower().replace("ς", "σ")


def _joins(character: str) -> bool:
    """Whether a character is part of a word in a script that puts spaces around words."""
    if not character or not (character == "_" or unicodedata.category(character)[0] in "LMN"):
        return False
    return unicodedata.east_asian_width(character) not in "WH" and not "\u0e00" <= character <= "\u0eff"


def own_terms(text: Text, terms: dict[str, float]) -> list[Evidence]:
    """The first telling use of each of the user's terms, anywhere in the prompt."""
    spoken, lowered, evidence = text.spoken, _lower(text.spoken), []
    for term, points in terms.items():
        for match in _term_pattern(term).finditer(lowered):
            start, end = match.span()
            found = spoken[start:end]
            if any(_joins(spoken[edge - 1 : edge]) and _joins(spoken[edge : edge + 1]) for edge in (start, end)):
                continue
            if not is_negated(text, start):
                evidence.append(Evidence("cue", "your term", round(points), start, end, found))
                break
    return evidence
