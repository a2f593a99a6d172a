"""Cues, the named groups of terms in cues.json, and where a text uses them.

That file gives each cue a role, a starting weight, bounds for the weight, and its terms. In a term, `fix{,es}` stands
for two forms, `^` ties it to the start of a clause, and `$` to the end. The role says what a cue does beside others:

    hard, inquiry, work, failure, repeat    is a sign of real work
    chore, explanation, question, light     is a sign of light work
    go-ahead, agreement                     marks a prompt that only follows up
    subject                                 weakens a `light` cue
    negation, condition                     cancels what follows
    risk, chat, hint                        only adds its points
    shape                                   is a measure, and has no terms
"""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from routerlib.contextual.words import BREAKS, LISTS, data, split
from routerlib.router.text import forms_of

CUES = data("cues.json", dict[str, dict[str, Any]])
ROLES: dict[str, str] = {name: cue["role"] for name, cue in CUES.items()}
HEAVY = {"hard", "failure", "repeat", "inquiry", "work"}
LIGHT = {"chore", "explanation", "question", "light"}
# What a cue silences in its clause: "commit the redesign" asks for no redesign; "if it still fails" reports no failure.
_SILENCES = {"chore": HEAVY - {"failure"}, "explanation": HEAVY, "question": {"failure"}, "condition": {"failure"}}
_PADDING = LISTS["fillers"] | BREAKS  # may stand before or after a request
Tree = dict[str, Any]  # each word leads to a tree of the words that may follow it
_CUE, _CLOSING_CUE = " cue", " cue at the end of a clause"  # the keys where a term is complete; no word has a space


def _trees() -> tuple[Tree, Tree]:
    """The terms that count anywhere, and those that must open a clause."""
    anywhere, opening = Tree(), Tree()
    for name, cue in CUES.items():
        for term in (term for line in cue.get("terms", ()) for term in line.split(" | ")):
            for form in forms_of(term.strip("^$")):
                node = opening if term[0] == "^" else anywhere
                for word in form.split() if form.isascii() else split(form)[0]:
                    node = node.setdefault(word, {})
                node[_CLOSING_CUE if term[-1] == "$" else _CUE] = name
    return anywhere, opening


ANYWHERE, OPENING = _trees()


def _longest(node: Tree | None, words: list[str], after: int) -> tuple[int, str]:
    """Follow the words down from a node. Gives the index after the longest term, and its cue; or 0 and no name."""
    longest = 0, ""
    while node:
        if _CLOSING_CUE in node and words[after] in _PADDING:
            longest = after, node[_CLOSING_CUE]
        elif _CUE in node:
            longest = after, node[_CUE]
        node, after = node.get(words[after]), after + 1
    return longest


def _terms(words: list[str]) -> Iterator[tuple[str, int, int, int, bool]]:
    """Each term's cue, range of words and clause, and whether it opens that clause. The longest term wins."""
    clause, opens, after = 0, True, 0
    for first, word in enumerate(words):
        if (word in ANYWHERE or (opens and word in OPENING)) and first >= after:
            after, name = _longest(ANYWHERE.get(word), words, first + 1)
            if opens and word in OPENING and (opener := _longest(OPENING[word], words, first + 1))[0] >= after:
                after, name = opener
            if name:
                yield name, first, after, clause, opens
        if word not in _PADDING:
            opens = False
        elif word in BREAKS:
            clause, opens = clause + 1, True


def find(words: list[str]) -> dict[str, tuple[int, int]]:
    """The range of the first telling use of each cue. The words must end with a break; negated ones become blank."""
    found: dict[str, tuple[int, int]] = {}
    silenced: dict[int, set[str]] = {}  # the roles, by clause
    for name, first, after, clause, opens in _terms(words):
        role = ROLES[name]
        if role == "negation":
            reach = words[after : after + (4 if "or" in words[after : after + 3] else 2)]
            blanks = ["" for _ in takewhile(lambda word: word not in BREAKS, reach)]
            words[after : after + len(blanks)] = blanks
        elif clause in silenced and role in silenced[clause]:
            if role == "hard":
                found.setdefault("hard topic", (first, after))
        # Further on in a prompt, "yes" answers something else, and "which" or "is" needs a question mark.
        elif first <= 2 or (role != "agreement" and (role != "question" or "?" in words)):
            found.setdefault(name, (first, after))
            if opens and role in _SILENCES:
                silenced.setdefault(clause, _SILENCES[role])
    return found
