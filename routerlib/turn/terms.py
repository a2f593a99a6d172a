"""The user's own terms, found in a prompt."""

import re
import unicodedata

from routerlib.turn.grammar import is_negated
from routerlib.turn.reading import Evidence
from routerlib.turn.text import Text, lower

_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")


def _forms(term: str) -> list[str]:
    """The ways in which a term may be written in lower case, with single spaces."""
    term = " ".join(term.split())
    if term.isascii():
        return [term.lower()]
    return sorted(
        {lower(form) for form in (term.casefold(), *(unicodedata.normalize(f, term) for f in ("NFC", "NFD")))}
    )


def _joins(character: str) -> bool:
    """Whether a character is part of a word in a script that puts spaces around words."""
    wordlike = character == "_" or (character != "" and unicodedata.category(character)[0] in "LMN")
    return wordlike and not unicodedata.name(character, "").startswith(_UNSPACED)


def _tells(text: Text, start: int, end: int) -> bool:
    """Whether a match is whole words, in prose and not negated."""
    left, right = text.spoken[max(0, start - 40) : start], text.spoken[end : end + 40]
    opens, closes = _joins(text.spoken[start]), _joins(text.spoken[end - 1])
    if (opens and _joins(left[-1:])) or (closes and _joins(right[:1])) or is_negated(text, start):
        return False
    # The user may name an identifier or a path, so only what surrounds the match has to be prose.
    return not (opens and closes) or Text(f"{left}word{right}").is_prose(len(left), len(left) + 4)


def own_terms(text: Text, terms: dict[str, float]) -> list[Evidence]:
    """The first telling use of each term, anywhere in the prompt."""
    lowered, evidence = lower(text.spoken), []
    squeezed = " ".join(lowered.split())
    for term, points in terms.items():
        # Only a term that is there is worth a pattern, so no cache has to hold them all.
        if forms := [form for form in _forms(term) if form in squeezed]:
            pattern = "|".join(r"\s++".join(map(re.escape, form.split())) for form in forms)
            for match in re.finditer(pattern, lowered):
                start, end = match.span()
                if _tells(text, start, end):
                    evidence.append(Evidence("cue", "your term", round(points), start, end, text.spoken[start:end]))
                    break
    return evidence
