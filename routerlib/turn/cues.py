"""What the contextual classifier sees in one prompt, before any weight. The vocabulary is in cues.json."""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate
from math import log2
from pathlib import Path
from typing import Literal

import msgspec

from routerlib.turn.grammar import is_negated
from routerlib.turn.reading import Evidence
from routerlib.turn.text import Text, fold, lower, spellings

Role = Literal[
    "shape",  # has no terms
    "hint",  # a nudge either way
    "subject",  # program logic, beside which a light word says less
    "risk",
    "work",
    "inquiry",  # open-ended work
    "hard",
    "failure",  # the last attempt did not work
    "go-ahead",
    "agreement",
    "chore",  # this and the next govern their clause: "commit the redesign" asks for no redesign
    "explanation",
    "question",
    "light",
    "topic",  # a noun that suggests light work; many are the same in other languages
    "chat",
]
HEAVY: frozenset[Role] = frozenset(("hard", "failure", "inquiry", "work"))
LIGHT: frozenset[Role] = frozenset(("chore", "explanation", "question", "light", "topic"))


class Cue(msgspec.Struct, frozen=True):
    """A group of terms, or a measure, with one weight. A fit from scratch starts at `prior` and keeps in `bounds`.

    Terms are separated by ` | `. `fix{,es}` stands for two forms; `^` ties a term to the start of a clause and `$`
    to its end.
    """

    role: Role
    prior: float
    bounds: tuple[float, float]
    category: str = ""
    terms: list[str] = []


class _Vocabulary(msgspec.Struct):
    cues: dict[str, Cue]
    words: dict[Literal["fillers", "english", "ambiguous", "foreign"], list[str]]


class Seen(msgspec.Struct, frozen=True, gc=False):
    """The cues of a prompt: how much of each one's weight applies, and where it was found."""

    amounts: dict[str, float]
    spans: dict[str, tuple[int, int]]
    roles: set[Role]
    words: int


_VOCABULARY = msgspec.json.decode(Path(__file__).with_name("cues.json").read_bytes(), type=_Vocabulary)
CUES = _VOCABULARY.cues
_WORDS = {kind: frozenset(fold(" ".join(lines)).split()) for kind, lines in _VOCABULARY.words.items()}
_FILLERS = _WORDS["fillers"]  # may stand before the verb of a request
_FOREIGN = _WORDS["foreign"]
_CONJUNCTIONS = frozenset((b"and", b"then", b"but"))
_TOKEN = re.compile(rb"(\w++(?:\.\w++)*+|\.++)")  # in folded text: a word, a contraction or a path; or punctuation
_DOT = ord(".")
_HEAD_TOKENS, _TAIL_BYTES = 130, 200
_ASKS = re.compile(r"(?:[^.!?\n]|\.\w){0,200}+\?")
_SLASH_COMMAND = re.compile(r"\s{0,9}/[\w-]{1,40}(?!\S)")
_OTHER_SCRIPT = re.compile(r"[À-ÖØ-öø-ɏ]\w*+|[^\W\0-ɏ]{1,3}")  # an accented word, or a little of another script
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")
_Use = tuple[str, Role, bool, bool]  # the cue, its role, and whether the form must open and must close a clause


def _phrases(*, openers: bool) -> dict[bytes, list[_Use]]:
    """The uses of each form. The first words of a form are keys too, so a search can grow a word at a time."""
    phrases: dict[bytes, list[_Use]] = {}
    for name, cue in CUES.items():
        for term in (term for line in cue.terms for term in line.split(" | ") if openers or term[0] != "^"):
            for form in spellings(term.strip("^$")):
                phrases.setdefault(form, []).append((name, cue.role, term[0] == "^", term[-1] == "$"))
                while (form := form.rpartition(b" ")[0]) and form not in phrases:
                    phrases[form] = []
    return phrases


_PHRASES, _MID_CLAUSE = _phrases(openers=True), _phrases(openers=False)
_FIRST_WORDS = {form.partition(b" ")[0] for form, uses in _PHRASES.items() for use in uses if use[1] != "topic"}
_KNOWN = (_WORDS["english"] | _FIRST_WORDS) - _WORDS["ambiguous"]


def _tokens(folded: bytes) -> tuple[list[bytes], list[int]]:
    """The first and the last tokens, and where each ends."""
    parts = _TOKEN.split(folded, _HEAD_TOKENS)  # gaps and tokens by turns
    if rest := parts.pop().rstrip(b". "):
        gap, *tail = _TOKEN.split(rest[-_TAIL_BYTES:])
        parts += [rest[:-_TAIL_BYTES] + gap, *tail]
    return parts[1::2], list(accumulate(map(len, parts)))[1::2]


def _is_english(text: Text, words: list[bytes], size: int) -> bool:
    start = text.spoken.replace("\0", "")[:600]
    english = len([word for word in words if word in _KNOWN])
    foreign = 0 if _FOREIGN.isdisjoint(words) else len([word for word in words if word in _FOREIGN])
    if not start.isascii():
        foreign += len(_OTHER_SCRIPT.findall(start))
    code = start.count(";") + start.count("=") + start.count("{")
    return english > 2 * foreign and 5 * english >= size and (code < 2 or 4 * code < size)


def _tells(text: Text, start: int, end: int, first: bool) -> bool:
    """Whether a match is evidence. The name of a slash command is read as words."""
    return bool(text.is_prose(start, end) or (first and _SLASH_COMMAND.match(text.spoken))) and not is_negated(
        text, start
    )


def _spans(text: Text, words: list[bytes], ends: list[int]) -> dict[str, tuple[int, int]]:
    """The first telling use of each cue. Where terms overlap, the first and then the longest wins."""
    spans: dict[str, tuple[int, int]] = {}
    spoken, words = text.spoken, [*words, b"."]
    first = opening = True  # nothing but fillers so far: in the prompt, and in this clause
    governed, resume, line_end = False, 0, spoken.find("\n")
    for index, end in enumerate(ends):
        word = words[index]
        if 0 <= line_end < end:
            opening, governed, line_end = True, False, spoken.find("\n", end)
        phrases = _PHRASES if opening else _MID_CLAUSE
        if word in phrases and index >= resume:
            form, after, found = word, index, None
            while form in phrases:
                after += 1
                for name, role, opens, closes in phrases[form]:
                    # Further on in a prompt, "which" or "is" needs a question mark, and "yes" answers something else.
                    placed = first or not opens or role != "agreement"
                    if role == "question" and placed and not first:
                        placed = _ASKS.match(spoken, end) is not None
                    if placed and (not closes or words[after][0] == _DOT or words[after] in _FILLERS):
                        found, resume = (name, role), after
                        break
                form += b" " + words[after]
            if found:
                name, role = found
                if governed and role in HEAVY:
                    name = "hard topic" if role == "hard" else ""
                span = end - len(word), ends[resume - 1]
                if name and name not in spans and _tells(text, *span, first):
                    spans[name] = span
                    governed = governed or (opening and role in ("chore", "explanation"))
        if word in _CONJUNCTIONS or (word[0] == _DOT and text.typed[end - 1] in ".!?:;,*"):
            opening, governed = True, False
        elif opening and word not in _FILLERS and (word[0] != _DOT or text.typed[end - 1] in '`"”'):
            first = opening = False
    return spans


def see(text: Text) -> Seen | None:
    """The cues in the start and the end of a prompt, or None if it is not English prose."""
    words, ends = _tokens(text.folded)
    size = len([word for word in words if word[0] != _DOT])
    if not _is_english(text, words, size):
        return None
    spans = _spans(text, words, ends)
    cues = {name: CUES[name].role for name in spans}
    if ".md" in text.typed:
        cues["documentation file"] = "topic"
    roles = set(cues.values())

    # A word says less the more words surround it, and a light one less again beside a sign of real work.
    heavy = not roles.isdisjoint(HEAVY)
    share = 1.0 if size <= 20 else (20 / size) ** 0.3
    light = (1.0 if size <= 16 else (16 / size) ** 0.7) * (0.6 if heavy else 1)
    amounts = {"base": 1.0}
    for name, role in cues.items():
        if role == "light" or role == "topic":
            amounts[name] = 0 if role == "light" and "hard" in roles else light * (0.3 if "subject" in roles else 1)
        elif role == "chat":
            amounts[name] = 0 if heavy else min(1.0, 6 / size)
        else:
            amounts[name] = light if role in LIGHT else 1.0 if role == "failure" else share
    if heavy and "risk" in roles and "hard" not in roles and ("inquiry" in roles or [*cues.values()].count("risk") > 1):
        amounts["high stakes"] = min(1.0, 20 / size)
    if size > 12:
        amounts["long prompt"] = log2(size / 12)
    return Seen(amounts, spans, roles, size)


@lru_cache(maxsize=4096)
def _term_pattern(term: str) -> re.Pattern[str]:
    forms = {lower(form) for form in (term.casefold(), *(unicodedata.normalize(f, term) for f in ("NFC", "NFD")))}
    return re.compile("|".join(r"\s++".join(map(re.escape, form.split())) for form in sorted(forms)))


@lru_cache(maxsize=4096)
def _joins(character: str) -> bool:
    """Whether a character is part of a word in a script that puts spaces around words."""
    wordlike = character == "_" or (character != "" and unicodedata.category(character)[0] in "LMN")
    return wordlike and not unicodedata.name(character, "").startswith(_UNSPACED)


def own_terms(text: Text, terms: dict[str, float]) -> list[Evidence]:
    """The first telling use of each of the user's terms, anywhere in the prompt."""
    spoken, lowered, evidence = text.spoken, lower(text.spoken), []
    for term, points in terms.items():
        for match in _term_pattern(term).finditer(lowered):
            start, end = match.span()
            left, found, right = spoken[max(0, start - 40) : start], spoken[start:end], spoken[end : end + 40]
            opens, closes = _joins(found[:1]), _joins(found[-1:])
            if (opens and _joins(left[-1:])) or (closes and _joins(right[:1])) or is_negated(text, start):
                continue
            # The user may name an identifier or a path, so only what surrounds the match has to be prose.
            if not (opens and closes) or Text(f"{left}word{right}").is_prose(len(left), len(left) + 4):
                evidence.append(Evidence("cue", "your term", round(points), start, end, found))
                break
    return evidence
