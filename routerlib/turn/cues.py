"""What the contextual classifier sees in one prompt, before any weight. The vocabulary is in cues.json."""

import re
import unicodedata
from functools import lru_cache
from itertools import islice
from math import log2, sqrt
from pathlib import Path
from typing import Literal

import msgspec

from routerlib.turn.grammar import is_negated
from routerlib.turn.reading import Evidence
from routerlib.turn.text import Text, fold, spellings


Role = Literal[
    "shape",  # a measure of the prompt or the conversation, with no terms
    "hint",  # a nudge either way
    "subject",  # program logic, beside which a light word says less
    "work",
    "hard",
    "failure",  # the last attempt did not work
    "go-ahead",
    "agreement",
    "chore",  # this and the next govern their clause: in "commit the redesign", no redesign is asked for
    "explanation",
    "question",
    "light",
    "topic",  # a noun that suggests light work; many are the same in other languages
    "chat",
]
HEAVY: frozenset[Role] = frozenset(("hard", "failure", "work"))
LIGHT: frozenset[Role] = frozenset(("chore", "explanation", "question", "light", "topic"))
K = dict(
    fade=16,
    pw=0.7,
    top=1,
    mix=0.6,
    smix=0.3,
    stretch=0,
    cap=8,
    close=0,
    hfade=20,
    hp=0.5,
    wfade=20,
    wp=0.5,
    chat=6,
    ln=0,
    cmix=0.6,
    l0=12,
)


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
    fillers: list[str]  # words that may stand before the verb of a request
    english: list[str]
    ambiguous: list[str]  # English words that are as common in other languages
    foreign: list[str]


class Seen(msgspec.Struct, frozen=True, gc=False):
    """The cues of a prompt: how much of each one's weight applies, and where it was found."""

    amounts: dict[str, float]
    spans: dict[str, tuple[int, int]]
    roles: set[Role]
    words: int


_VOCABULARY = msgspec.json.decode(Path(__file__).with_name("cues.json").read_bytes(), type=_Vocabulary)
CUES = _VOCABULARY.cues
_FILLERS, _ENGLISH, _AMBIGUOUS, _FOREIGN = (
    frozenset(fold(" ".join(lines)).split())
    for lines in (_VOCABULARY.fillers, _VOCABULARY.english, _VOCABULARY.ambiguous, _VOCABULARY.foreign)
)
_TOKEN = re.compile(rb"\w++(?:\.\w++)*+|\.++")  # in folded text: a word, a contraction or a path; or punctuation
_DOT = ord(".")
_HEAD_TOKENS, _TAIL_BYTES = 160, 300
_ASKS = re.compile(r"(?:[^.!?\n]|\.\w){0,200}+\?")
_SLASH_COMMAND = re.compile(r"\s*+/[\w-]++(?!\S)")
_OTHER_SCRIPT = re.compile(r"[À-ÖØ-öø-ɏ]\w*+|(?![\0-ɏ])\w{1,3}")  # an accented word, or a little of another script


def _phrases() -> dict[bytes, list[tuple[str, Role, bool, bool]]]:
    """For each form: its cue and role, and whether it must open and must close a clause. Its beginnings are keys too."""
    phrases: dict[bytes, list[tuple[str, Role, bool, bool]]] = {}
    for name, cue in CUES.items():
        for term in (term for line in cue.terms for term in line.split(" | ")):
            for form in spellings(term.strip("^$")):
                phrases.setdefault(form, []).append((name, cue.role, term[0] == "^", term[-1] == "$"))
                while (form := form.rpartition(b" ")[0]) and form not in phrases:
                    phrases[form] = []
    return phrases


_PHRASES = _phrases()
_KNOWN = (
    _ENGLISH
    | {form.partition(b" ")[0] for form, cues in _PHRASES.items() if any(role != "topic" for _, role, _, _ in cues)}
    - _AMBIGUOUS
)


def _is_english(text: Text, words: list[bytes], size: int) -> bool:
    english, foreign = sum(map(_KNOWN.__contains__, words)), sum(map(_FOREIGN.__contains__, words))
    start = text.spoken.lstrip("\0")[:1000]
    if not start.isascii():
        foreign += len(_OTHER_SCRIPT.findall(start))
    code = start.count(";") + start.count("=") + start.count("{")
    return english > 2 * foreign and 5 * english >= size and (code < 2 or 4 * code < size)


def _spans(text: Text, tokens: list[re.Match[bytes]], words: list[bytes]) -> dict[str, tuple[int, int]]:
    """The first telling use of each cue. Where terms overlap, the first and then the longest wins."""
    spans: dict[str, tuple[int, int]] = {}
    spoken, multiline = text.spoken, "\n" in text.spoken
    command = _SLASH_COMMAND.match(spoken)
    first = opening = True  # nothing but fillers so far: in the prompt, and in this clause
    governed = False
    resume, words = 0, [*words, b"."]
    for index, token in enumerate(tokens):
        word = words[index]
        if word[0] == _DOT:
            mark = text.typed[token.end() - 1]
            if mark in ".!?:;,*":
                opening, governed = True, False
            elif mark in '`"”':
                first = opening = False
            continue
        if multiline and index and spoken.find("\n", tokens[index - 1].end(), token.start()) >= 0:
            opening, governed = True, False
        if word in _PHRASES and index >= resume:
            form, after, found = word, index + 1, None
            while form in _PHRASES:
                for name, role, opens, closes in _PHRASES[form]:
                    if closes and words[after][0] != _DOT and words[after] not in _FILLERS:
                        continue
                    if (
                        not opens
                        or first
                        or (
                            opening
                            and role != "agreement"
                            and (
                                role != "question"
                                and word not in (b"what", b"how", b"where")
                                or _ASKS.match(spoken, token.end())
                            )
                        )
                    ):
                        found, resume = (name, role), after
                        break
                form, after = form + b" " + words[after], after + 1
            if found:
                name, role = found
                if governed and role in HEAVY:
                    name = "hard topic" if role == "hard" else ""
                start, end = token.start(), tokens[resume - 1].end()
                if (
                    name
                    and name not in spans
                    and (text.is_prose(start, end) or (command and first))
                    and not is_negated(text, start)
                ):
                    spans[name] = start, end
                    governed = governed or (opening and role in ("chore", "explanation"))
        if word in (b"and", b"then", b"but"):
            opening, governed = True, False
        elif word not in _FILLERS:
            first = opening = False
    return spans


def see(text: Text) -> Seen | None:
    """The cues in the start and the end of a prompt, or None if it is not English prose."""
    folded = text.folded
    tokens = list(islice(_TOKEN.finditer(folded), _HEAD_TOKENS))
    if len(tokens) == _HEAD_TOKENS:
        tokens += _TOKEN.finditer(folded, max(tokens[-1].end(), len(folded.rstrip(b". ")) - _TAIL_BYTES))
    words = [token[0] for token in tokens]
    size = len([word for word in words if word[0] != _DOT])
    if not _is_english(text, words, size):
        return None
    spans = _spans(text, tokens, words)
    names = [*spans, "documentation file"] if ".md" in text.typed else spans
    roles = {CUES[name].role for name in names}
    # A word says less the more words surround it, and a light one less again beside a sign of real work.
    light = min(K["top"], (K["fade"] / size) ** K["pw"]) / max(1, sum(CUES[n].role in LIGHT for n in names)) ** K["ln"]
    heavy = not roles.isdisjoint(HEAVY)
    amounts = {"base": 1.0}
    for name in names:
        role = CUES[name].role
        if role == "chat":  # a courtesy says little about the request that follows it
            amounts[name] = 0 if heavy else min(1.0, K["chat"] / size)
        elif role == "light" and "hard" in roles:
            amounts[name] = 0
        elif role in ("light", "topic"):
            amounts[name] = light * (K["mix"] if heavy else 1) * (K["smix"] if "subject" in roles else 1)
        elif role in LIGHT:
            amounts[name] = light * (K["cmix"] if heavy else 1)
        else:
            amounts[name] = (
                1.0
                if role == "failure"
                else min(1, (K["hfade"] / size) ** K["hp"])
                if role == "hard"
                else min(1, (K["wfade"] / size) ** K["wp"])
            )
    if size > K["l0"]:
        amounts["long prompt"] = log2(size / K["l0"])
    return Seen(amounts, spans, roles, size)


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
            if any(
                _joins(spoken[edge - 1 : edge]) and _joins(spoken[edge]) for edge in (start, end) if edge < len(spoken)
            ):
                continue
            # The user may name an identifier or a path, so only what surrounds the match has to be prose.
            left, right = spoken[max(0, start - 40) : start], spoken[end : end + 40]
            if _joins(found[0]) and not Text(f"{left}word{right}").is_prose(len(left), len(left) + 4):
                continue
            if not is_negated(text, start):
                evidence.append(Evidence("cue", "your term", round(points), start, end, found))
                break
    return evidence
