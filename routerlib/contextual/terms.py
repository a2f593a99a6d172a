"""The user's own terms, found in a prompt."""

from collections.abc import Iterator
from unicodedata import category, name, normalize

from routerlib.router.grammar import is_negated
from routerlib.router.reading import Evidence
from routerlib.router.text import Text, lower

_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")


def _joins(character: str) -> bool:
    """Whether a character is part of a word in a script that puts spaces around words."""
    wordlike = character == "_" or (character != "" and category(character)[0] in "LMN")
    return wordlike and not name(character, "").startswith(_UNSPACED)


def _tells(text: Text, start: int, end: int) -> bool:
    """Whether a match is whole words, in prose and not negated."""
    left, right = text.spoken[max(0, start - 40) : start], text.spoken[end : end + 40]
    opens, closes = _joins(text.spoken[start]), _joins(text.spoken[end - 1])
    if (opens and _joins(left[-1:])) or (closes and _joins(right[:1])) or is_negated(text, start):
        return False
    # The user may name an identifier or a path, so only what surrounds the match has to be prose.
    return not (opens and closes) or Text(f"{left}word{right}").is_prose(len(left), len(left) + 4)


def _uses(lowered: str, words: list[str]) -> Iterator[tuple[int, int]]:
    """The spans of these words with white space between them. No pattern is compiled, so no cache can overflow."""
    start = -1
    while (start := lowered.find(words[0], start + 1)) >= 0:
        end = start + len(words[0])
        for word in words[1:]:
            ahead = lowered[end : end + 200]
            gap = len(ahead) - len(ahead.lstrip())
            end = end + gap + len(word) if end and gap and lowered.startswith(word, end + gap) else 0
        if end:
            yield start, end


def own_terms(text: Text, terms: dict[str, float]) -> Iterator[Evidence]:
    """The first telling use of each term, anywhere in the prompt."""
    lowered = lower(text.spoken)
    for term, points in terms.items():
        forms = {term} if term.isascii() else {term.casefold(), normalize("NFC", term), normalize("NFD", term)}
        uses = (use for form in sorted(forms) for use in _uses(lowered, lower(form).split()) if _tells(text, *use))
        if use := next(uses, None):
            yield Evidence("cue", "your term", round(points), *use, text.spoken[slice(*use)])
