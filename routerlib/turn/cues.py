"""Cues, the named groups of terms in cues.json, and where a text uses them. docs/classifier.md lists their roles."""

from itertools import product
from pathlib import Path

import msgspec

from routerlib.turn.words import LISTS, split


class Cue(msgspec.Struct, frozen=True):
    """A group of terms, or a measure, with one weight. Training starts at `prior` and keeps within `bounds`."""

    role: str
    prior: float
    bounds: tuple[float, float]
    category: str = ""
    terms: list[str] = []  # lines of terms, with ` | ` between them


CUES = msgspec.json.decode(Path(__file__).with_name("cues.json").read_bytes(), type=dict[str, Cue])
ROLES = {name: cue.role for name, cue in CUES.items()}
HEAVY = {"hard", "failure", "repeat", "inquiry", "work"}
LIGHT = {"chore", "explanation", "question", "light", "topic"}
# What a cue silences in its clause: "commit the redesign" asks for no redesign; "if it still fails" reports no failure.
_SILENCES = {"chore": HEAVY, "explanation": HEAVY, "question": {"failure"}, "condition": {"failure"}}
_BREAKS = LISTS["breaks"] | {"\n"}  # end a clause
_PADDING = LISTS["fillers"] | _BREAKS  # may stand before or after a request


def _forms(term: str) -> list[str]:
    """`fix{,es}` stands for `fix` and `fixes`. A form has a space between its words."""
    choices = [part.split(",") for part in term.replace("}", "{").split("{")]
    forms = list(map("".join, product(*choices)))
    return forms if term.isascii() else [" ".join(split(form)) for form in forms]


def _tables() -> tuple[dict[str, str], dict[str, str]]:
    """The cue of each form that counts anywhere, and of each that counts at the start of a clause.

    `^` ties a term to that start, and `$` to the clause's end. The first words of a form are keys too, with no cue,
    so that a search can grow a word at a time.
    """
    anywhere: dict[str, str] = {}
    opening: dict[str, str] = {}
    for name, term in ((name, term) for name, cue in CUES.items() for line in cue.terms for term in line.split(" | ")):
        table = opening if term.startswith("^") else anywhere
        for form in _forms(term.lstrip("^").replace("$", " $")):
            table[form] = name
            while (form := form.rpartition(" ")[0]) and form not in table:
                table[form] = ""
    return anywhere, anywhere | {form: name or anywhere.get(form, "") for form, name in opening.items()}


ANYWHERE, OPENING = _tables()


def _longest(words: list[str], first: int, table: dict[str, str]) -> tuple[str, int]:
    """The cue of the longest form that starts at a word, and the index after that form."""
    form, after, longest = words[first], first + 1, ("", first)
    while form in table:
        if name := (words[after] in _PADDING and table.get(f"{form} $")) or table[form]:
            longest = name, after
        form = f"{form} {words[after]}"
        after += 1
    return longest


def find(words: list[str]) -> tuple[dict[str, tuple[int, int]], list[str]]:
    """The first use of each cue, as a range of words; and the words again, with the negated ones blank."""
    words = [*words, "\n"]
    found: dict[str, tuple[int, int]] = {}
    table, silenced = OPENING, None  # in this clause
    after, negated = 0, -1  # the indexes after the last form, and after the last negation
    for index, word in enumerate(words):
        if word in table and index >= after:
            name, after = _longest(words, index, table)
            role = ROLES.get(name)
            if role == "negation" or index == negated:
                words[index:after] = [""] * (after - index)
                negated = after if role == "negation" else after + 1 if words[after] == "or" else index
            elif silenced and role in silenced:
                if role == "hard":
                    found.setdefault("hard topic", (index, after))
            elif role:
                found.setdefault(name, (index, after))
                if table is OPENING and not silenced:
                    silenced = _SILENCES.get(role)
        if word not in _PADDING:
            table = ANYWHERE
        elif word in _BREAKS:
            table, silenced = OPENING, None
        if index == negated:
            words[index] = ""
    return found, words
