"""What the contextual classifier sees in a prompt and in the reply before it, apart from any weight."""

from itertools import filterfalse, pairwise
from math import log2

import msgspec

from routerlib.contextual.cues import ANYWHERE, HEAVY, LIGHT, OPENING, ROLES, find
from routerlib.contextual.proposal import choice, proposals
from routerlib.contextual.words import LISTS, split
from routerlib.router.text import Text

_KNOWN = LISTS["known"].union(LISTS["fillers"], ANYWHERE, OPENING) - LISTS["ambiguous"]


class Seen(msgspec.Struct, gc=False):
    pieces: list[str]  # see `words.split`
    found: dict[str, tuple[int, int]]  # the range of words that shows each cue
    roles: set[str]
    amounts: dict[str, float]  # how much of each cue's weight applies
    terms: list[str]  # for the learned vocabulary: the words, the first again behind `^`, and pairs of CJK characters
    size: float  # in words and punctuation marks
    readable: bool
    follows: bool = False  # it only tells the agent to get on with it
    accepts: bool = False  # and the reply says with what, so `amounts` and `terms` are those of that proposal
    pulls: list[float] = []  # the points of each term, once weighed
    reply_terms: list[str] = []
    reply_share: float = 0  # how much the rest of the reply counts


def _amounts(cues: list[str], roles: set[str], size: float) -> dict[str, float]:
    """A word says less the more words surround it, and a light one less again beside a sign of real work."""
    heavy = not roles.isdisjoint(HEAVY)
    share = 1.0 if size <= 24 else (24 / size) ** 0.8
    light = (1.0 if size <= 11 else (11 / size) ** 0.7) * (0 if "hard" in roles else 0.8 if heavy else 1)
    amounts = {"base": 1.0, "long prompt": log2(size / 12)} if size > 12 else {"base": 1.0}
    for name in cues:
        if ROLES[name] == "chat":
            amounts[name] = 0 if heavy else 7 / max(size, 7)
        elif ROLES[name] == "light" and "subject" in roles:
            amounts[name] = 0 if "technology" in cues else 0.4 * light  # "change it to Postgres" is no small edit
        else:
            amounts[name] = light if ROLES[name] in LIGHT else share
    if "risk" in roles and "inquiry" in roles and "hard" not in roles:
        amounts["high stakes"] = share
    return amounts


def _is_known(words: list[str], accented: list[str], cjk: list[str]) -> bool:
    """Whether most of the words are known, or a few where they do not look foreign."""
    known, size = len(_KNOWN.intersection(words)) + len(cjk), len(words)
    if known > 0.6 * size:
        return True
    return known > 0.15 * size and 12 * (len(LISTS["foreign"].intersection(words)) + len(accented)) <= size


def read(text: Text) -> Seen:
    """One text on its own."""
    plain, pieces = split(text.spoken)
    words = [*plain, "\n", "^" + "".join(plain[:1])]
    found, accented, cjk = find(words), [], []
    markdown = ".md" in text.spoken and any(word.endswith((".md", ".mdx")) for word in words)
    cues = [*found, "documentation file"] if markdown else [*found]
    roles = {ROLES[name] for name in cues}
    if not text.spoken.isascii() and not "".join(words).isascii():
        other = list(filter(str.isalpha, filterfalse(str.isascii, words)))
        accented, cjk = [word for word in other if word < "\u3040"], [word for word in other if word >= "\u3040"]
        words += map("".join, pairwise(cjk))
    readable = "hard" in roles or "failure" in roles or _is_known(plain, accented, cjk)
    size = len(plain) - len(cjk) // 2  # two characters make a word
    return Seen(pieces, found, roles, _amounts(cues, roles, size), words, size, readable)


def see(text: Text, reply: str | None) -> Seen:
    """A prompt, with what it accepts from the reply."""
    seen = read(text)
    roles, label = seen.roles, choice(seen.terms) if seen.size <= 24 else None
    if label:
        seen.readable, seen.amounts["choice"] = True, 1.0
    if label or "go-ahead" in roles:
        seen.follows = seen.size <= 24 and "hard" not in roles and roles.isdisjoint(LIGHT)
    elif "agreement" in roles:
        seen.follows = seen.size <= 8 and roles <= {"agreement", "hint"}
    if not reply or "hard" in roles or (roles.isdisjoint(HEAVY) and ("chore" in roles or "chat" in roles)):
        return seen  # no reply makes a redesign easy or a commit hard
    for passage, offered in proposals(reply, label) if seen.follows else ():
        offer = read(Text(passage))  # what is only mentioned counts if it is plainly hard or light
        if offer.roles & (LIGHT | (HEAVY if offered else {"hard"})) and "question" not in offer.roles:
            asked = {name: amount for name, amount in seen.amounts.items() if ROLES[name] in HEAVY}
            seen.accepts, seen.terms, seen.amounts = True, offer.terms, offer.amounts | asked | {"proposal": 1.0}
            break
    seen.reply_share = 0.3 if seen.accepts else 1 if seen.follows else 0.8
    seen.reply_terms = list(dict.fromkeys(split(reply[-600:], most=600)[0]))  # all the words at its end
    seen.amounts["long reply"] = seen.reply_share * log2(min(max(len(reply), 100), 2000) / 100)
    return seen
