"""The part of the agent's last reply that a short answer accepts."""

import re
from collections.abc import Iterator

from routerlib.turn.words import LISTS

_OPTION_CHARS, _OFFER_CHARS, _LEAD_CHARS = 2000, 600, 300  # how far back each is looked for
_NUMBERS = dict(entry.split("=") for entry in LISTS["numbers"])
_CHOICE = re.compile(
    r"(?:(?:yes|ok|okay|let'?s|please|go|with|do|use|take|pick|the|option|approach)\b|[ ,#好的，用选選项項第方案])*+"
    rf"([1-9a-h]|{'|'.join(_NUMBERS)})(?: one| option| please)*+(?:$|[,.:)!，。](?!\d)| [—-]|\s?[个個番번でを吧])"
)
_OFFER = re.compile(
    r"\b(?:(?:want|like) (?:me )?to|(?:shall|should|can|may) (?:i|we)|ready (?:to|for)|next(?: step)?(?: is to|:)"
    r"|i(?: would|'d)? (?:recommend|suggest|propose)|i(?: can| could|'ll| will))\b|要不要|是否|要我"
)
_SENTENCE = re.compile(r"(?:[^.!?。？！\n]|\.(?=\w))++[.!?。？！]?")
_ALTERNATIVE = re.compile(r", or |[还還]是|それとも|아니면|[?？]")


def choice(prompt: str) -> str | None:
    """The label of the option that a prompt picks: "2" for "the second one"."""
    picked = _CHOICE.match(prompt[:60].strip().lower())
    return _NUMBERS.get(picked[1], picked[1]) if picked else None


def proposals(reply: str, label: str | None) -> Iterator[str]:
    """What may have been accepted, likeliest first: the chosen option, the last offers, or what led up to them."""
    reply = reply[-_OPTION_CHARS:].lower().replace("’", "'")
    mark = rf"(?:^[-*#| \[(]*+|option |方案 ?| \(|[:,] (?:or )?){label}(?:[.):\]、：]|\*\*| [—|-])"
    if label and (options := re.findall(rf"{mark}[*. ]*+(.+?)(?= \(?\w\)| option \w\b|$)", reply, re.MULTILINE)):
        yield options[-1]
        return
    reply = reply[-_OFFER_CHARS:]
    asking = [s for s in _SENTENCE.finditer(reply) if s[0].endswith(("?", "？", "か。")) or _OFFER.search(s[0])]
    for sentence in reversed(asking[-3:]):
        offered = _OFFER.split(sentence[0], 1)[-1]
        listed = reply[sentence.end() :] if offered.rstrip("* ").endswith(":") else ""
        yield _ALTERNATIVE.split(offered + listed)[0]
    if asking:
        yield reply[: asking[-1].start()].rstrip().rpartition("\n\n")[2][-_LEAD_CHARS:]
