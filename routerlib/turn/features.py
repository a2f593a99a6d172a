"""What the contextual classifier sees in a prompt and in the reply before it, apart from any weight."""

import re
from itertools import filterfalse, pairwise
from math import log2

import msgspec

from routerlib.turn.cues import HEAVY, LIGHT, OPENING, ROLES, find
from routerlib.turn.proposal import choice, proposals
from routerlib.turn.text import Text
from routerlib.turn.words import LISTS, ends, split

_KNOWN = (LISTS["known"] | LISTS["fillers"] | {form for form in OPENING if form.isalpha()}) - LISTS["ambiguous"]
_FOREIGN, _UNSCORED = LISTS["foreign"], LISTS["unscored"]
_NAMES_WORK = (HEAVY | LIGHT) - {"question"}
_FIRST_CJK = "\u3040"
_MARKDOWN = re.compile(r"\.mdx?\b")
_REPLY_CHARS = 600


class Seen(msgspec.Struct, gc=False):
    words: list[str]
    pieces: list[str]  # see `words.ends`
    found: dict[str, tuple[int, int]]  # the range of words that shows each cue
    roles: set[str]
    amounts: dict[str, float]  # how much of each cue's weight applies
    terms: list[str]  # words and pairs of words, for the learned vocabulary
    size: float  # in words
    readable: bool
    follows: bool = False  # it only tells the agent to get on with it
    accepts: bool = False  # and the reply says with what, so `amounts` and `terms` are those of that proposal
    reply_terms: list[str] = []
    reply_share: float = 0  # how much the rest of the reply counts


def _scored(words: list[str]) -> list[str]:
    return [word for word in words if word not in _UNSCORED and (word.isalpha() or word == "?")]


def _is_readable(words: set[str], other_letters: list[str]) -> bool:
    """Whether enough words are known: a few, or most where there is a sign of code or of another spaced language."""
    cjk = {word for word in other_letters if word >= _FIRST_CJK}
    foreign = len(_FOREIGN.intersection(words).union(other_letters) - cjk)
    return len(words & _KNOWN | cjk) >= max(1, len(words) * (0.6 if 10 * foreign > len(words) else 0.2))


def _amounts(cues: list[str], roles: set[str], size: float) -> dict[str, float]:
    """A word says less the more words surround it, and a light one less again beside a sign of real work."""
    heavy = not roles.isdisjoint(HEAVY)
    share = 1.0 if size <= 20 else (20 / size) ** 0.7
    light = (1.0 if size <= 12 else (12 / size) ** 0.7) * (0 if "hard" in roles else 0.8 if heavy else 1)
    amounts = {"base": 1.0}
    for name in cues:
        role = ROLES[name]
        if role == "chat":
            amounts[name] = 0 if heavy else 6 / max(size, 6)
        else:
            amounts[name] = light if role in LIGHT else 1.0 if role == "failure" else share
    if "risk" in roles and "inquiry" in roles and "hard" not in roles:
        amounts["high stakes"] = share
    if size > 12:
        amounts["long prompt"] = log2(size / 12)
    return amounts


def read(text: Text) -> Seen:
    """One text on its own."""
    words, pieces = ends(text.spoken)
    found, affirmed = find(words)
    # Further on in a prompt, "yes" answers something else, and "which" or "is" needs a question mark.
    for name in ("agreement",) if "?" in words else ("agreement", "quick question"):
        if name in found and found[name][0] > 2:
            del found[name]
    cues = [*found, "documentation file"] if ".md" in text.typed and _MARKDOWN.search(text.typed) else [*found]
    roles = {ROLES[name] for name in cues}
    letters = list(filter(str.isalpha, words))
    other_letters = [] if text.spoken.isascii() else list(filterfalse(str.isascii, letters))
    size = len(letters) - len(other_letters) / 2  # two characters make a word of Chinese
    scored = _scored(affirmed)
    terms = [*scored, *map(" ".join, pairwise(["^", *scored]))]
    readable = not roles.isdisjoint(("hard", "failure")) or _is_readable(set(words), other_letters)
    return Seen(words, pieces, found, roles, _amounts(cues, roles, size), terms, size, readable)


def see(text: Text, reply: str | None) -> Seen:
    """A prompt, with what it accepts from the reply."""
    seen = read(text)
    roles, label = seen.roles, choice(text.spoken) if seen.size <= 20 else None
    if label:
        seen.readable, seen.amounts["choice"] = True, 1.0
    if label or "go-ahead" in roles:
        seen.follows = seen.size <= 20 and "hard" not in roles and roles.isdisjoint(LIGHT)
    elif "agreement" in roles:
        seen.follows = seen.size <= 6 and roles <= {"agreement", "hint"}
    if not reply or "hard" in roles or (roles.isdisjoint(HEAVY) and ("chore" in roles or "chat" in roles)):
        return seen  # no reply makes a redesign easy or a commit hard
    for offer in map(read, map(Text, proposals(reply, label))) if seen.follows else ():
        if not offer.roles.isdisjoint(_NAMES_WORK):
            asked = {name: amount for name, amount in seen.amounts.items() if ROLES[name] in HEAVY}
            offered = {name: amount for name, amount in offer.amounts.items() if ROLES[name] != "question"}
            seen.accepts, seen.terms, seen.amounts = True, offer.terms, offered | asked | {"proposal": 1.0}
            break
    seen.reply_share = 0.5 if seen.accepts else 1 if seen.follows else 0.7
    seen.reply_terms = list(dict.fromkeys(_scored(split(reply[-_REPLY_CHARS:].lower()))))
    seen.amounts["long reply"] = seen.reply_share * log2(min(max(len(reply), 100), 2000) / 100)
    return seen
