"""Whether a prompt complains of the turn before it."""

import re

from routerlib.contextual.cues import ROLES, find
from routerlib.contextual.words import split
from routerlib.router.text import Text

_OPENING = 200  # characters; a complaint comes first in a prompt

# The classifier counts only the phrases that are sure to mean failure. A count of complaints can afford looser ones.
_SUBJECT = r"\b(?:it|it'?s|this|that|i|i'?m|am|we|is) "
_NOT_ASKING = r"(?<!if )(?<!\bis )(?<!are )"  # "if it still fails" and "is it still failing?" report nothing
_SYMPTOM = r"(?:\w+ing|no|not|goes|gets?|sees?|shows?|says|\w+n'?t|have an?)\b"
_STILL_WRONG = re.compile(rf"(?:^\W*|{_NOT_ASKING}{_SUBJECT})still (?:\w+ly )?{_SYMPTOM}")
_NOT_WORKING = re.compile(r"\b(?:isn'?t|not) working\b(?! on)")


def is_complaint(prompt: str) -> bool:
    """Whether the user's own words, without quotations and code, say that the last turn's work failed."""
    spoken = Text(prompt).spoken
    opening = spoken[:_OPENING].lower().replace("’", "'")
    # Looking for the word first is much faster than the pattern alone.
    if "still" in opening and _STILL_WRONG.search(opening):
        return True
    if "working" in opening and _NOT_WORKING.search(opening):
        return True
    words = split(spoken)[0]
    cues = find([*words, "\n"])
    return any(ROLES.get(cue) == "failure" for cue in cues)
