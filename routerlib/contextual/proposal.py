"""The part of the agent's last reply that a short answer accepts."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from routerlib.contextual.words import BREAKS, LISTS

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


def _before_alternatives(text: str) -> str:
    return re.split(_ALTERNATIVE, text)[0]


def _is_offer(sentence: str) -> bool:
    return sentence.endswith(("?", "？", "か。")) or re.search(_OFFER, sentence) is not None


def proposals(reply: str, label: str | None) -> Iterator[tuple[str, bool]]:
    """The parts of a reply that a short answer may accept, likeliest first, each with whether it is an offer.

    That is the option with this label if there is one. Otherwise it is the last offers, and then what led up to them.
    """
    reply = reply[-_OPTION_CHARS:].lower().replace("’", "'")
    options = re.findall(_LABEL_OPENS + label + _LABEL_CLOSES + _OPTION, reply, re.MULTILINE) if label else []
    if options:
        yield _before_alternatives(options[-1]), True
        return
    reply = reply[-_OFFER_CHARS:]
    offers = [sentence for sentence in re.finditer(_SENTENCE, reply) if _is_offer(sentence[0])]
    for sentence in reversed(offers[-3:]):
        offered = re.split(_OFFER, sentence[0], maxsplit=1)[-1]
        if offered.rstrip("* ").endswith(":"):  # a list follows
            offered += reply[sentence.end() :]
        yield _before_alternatives(offered), True
    if offers:
        paragraph_before = reply[: offers[-1].start()].rstrip().rpartition("\n\n")[2]
        yield paragraph_before[-_LEAD_CHARS:], False
