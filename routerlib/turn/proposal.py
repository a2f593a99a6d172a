"""The part of the agent's last reply that a short answer accepts."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from routerlib.turn.words import BREAKS, LISTS

# These are compiled when first used, so that a prompt with no reply does not wait for them.
_OFFER = (
    r"\b(?:(?:want|like) (?:me )?to|(?:shall|should|can|may) (?:i|we)|ready (?:to|for)|next(?: step)?(?: is to|:)"
    r"|i(?: would|'d)? (?:recommend|suggest|propose)|i(?: can| could|'ll| will))\b|要不要|是否|要我"
)
_SENTENCE = r"(?:[^.!?。？！\n]|\.(?=\w))++[.!?。？！]?"
_ALTERNATIVE = r", or |[还還]是|それとも|아니면|[?？]"
_LABEL_OPENS, _LABEL_CLOSES = r"(?:^[-*#| \[(]*+|option |方案 ?| \(|[:,] (?:or )?)", r"(?:[.):\]、：]|\*\*| [—|-])"
_OPTION = r"[*. ]*+(.+?)(?= \(?\w\)| option \w\b|$)"  # to the next label or the end of the line
_OPTION_CHARS, _OFFER_CHARS, _LEAD_CHARS = 2000, 600, 300  # how far back each is looked for
_LABELS = dict(entry.split("=") for entry in LISTS["labels"])


def choice(words: list[str]) -> str | None:
    """The label of the option that a prompt's words pick: "2" for "go with the second one"."""
    rest = dropwhile(LISTS["choosing"].__contains__, words)
    label = _LABELS.get(next(rest))
    return label if label and next(rest) in BREAKS | LISTS["chosen"] else None


def proposals(reply: str, label: str | None) -> Iterator[tuple[str, bool]]:
    """The chosen option; or the last offers, latest first, and then what led up to them. True marks what is offered."""
    reply = reply[-_OPTION_CHARS:].lower().replace("’", "'")
    if label and (options := re.findall(_LABEL_OPENS + label + _LABEL_CLOSES + _OPTION, reply, re.MULTILINE)):
        yield re.split(_ALTERNATIVE, options[-1])[0], True
        return
    reply = reply[-_OFFER_CHARS:]
    asks = [s for s in re.finditer(_SENTENCE, reply) if s[0].endswith(("?", "？", "か。")) or re.search(_OFFER, s[0])]
    for sentence in reversed(asks[-3:]):
        offered = re.split(_OFFER, sentence[0], maxsplit=1)[-1]
        listed = reply[sentence.end() :] if offered.rstrip("* ").endswith(":") else ""
        yield re.split(_ALTERNATIVE, offered + listed)[0], True
    if asks:
        yield reply[: asks[-1].start()].rstrip().rpartition("\n\n")[2][-_LEAD_CHARS:], False
