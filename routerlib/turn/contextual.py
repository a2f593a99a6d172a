"""The contextual classifier: a prompt's cues and wording, weighed in their conversation. See docs/classifier.md."""

from itertools import repeat
from math import sqrt
from pathlib import Path
from zlib import crc32

import msgspec

from routerlib.config import Settings, Weights
from routerlib.models import ADVANCED, BALANCED, FAST, LEVELS, Level
from routerlib.turn.cues import CUES, HEAVY
from routerlib.turn.facts import Facts
from routerlib.turn.features import Seen, read, see
from routerlib.turn.reading import Evidence, Memory, Reading, capped
from routerlib.turn.signals import repository_evidence
from routerlib.turn.terms import own_terms
from routerlib.turn.text import Text
from routerlib.turn.words import span

Points = dict[str, float]
Vocabulary = dict[str, Points]  # the points of the terms of a prompt ("wording") and of a reply ("reply wording")
SHIPPED = msgspec.json.decode(Path(__file__).with_name("weights.json").read_bytes(), type=Weights)
VOCABULARY = msgspec.json.decode(Path(__file__).with_name("vocabulary.json").read_bytes(), type=Vocabulary)
_CATEGORIES = {name: cue.category for name, cue in CUES.items() if cue.category}
_LIGHT_BELOW, _HARD_FROM = 35, 70  # the default thresholds; the user's own have no effect on a reading
_ORDINARY, _UNREADABLE = 45, 50  # the scores of everyday work, and of text that gives no evidence
_REPOSITORY_SCALE = 5  # the documented 30 points become 6


def is_complaint(prompt: str) -> bool:
    """Whether a prompt says that the last turn's work was wrong or did not work."""
    return "failure" in read(Text(prompt)).roles


def buckets(terms: list[str]) -> list[str]:
    """A refit weighs a team's own terms in buckets, so few that they give no word away."""
    return [f"#{crc32(term.encode()) % 256}" for term in terms]


def _wording(terms: list[str], points: Points) -> float:
    """In tens of points, so that a weight of 10 counts it in full."""
    return sum(map(points.get, terms, repeat(0))) / sqrt(len(terms)) / 10 if terms else 0


def _held(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def weigh(
    seen: Seen, points: Points, vocabulary: Vocabulary, memory: Memory, extra: int = 0
) -> tuple[Points, dict[str, int], Memory]:
    """The amount of each cue, the steps of the score, and the next memory. `extra` comes from the user's terms.

    The memory holds the score of the `last` prompt, that of the `task` in hand, and a fading count of `failures`.
    """
    task, failures = round(_held(memory.get("task", 0), 0, 100)), _held(memory.get("failures", 0), 0, 2)
    if not seen.readable:  # it may be a pasted log, so a harder task stands
        last = _held(_UNREADABLE + extra, 0, 100)
        memory = {"last": last, "task": last if extra else max(last, task), "failures": failures}
        return {}, {"unreadable text": _UNREADABLE}, memory
    roles, continues = seen.roles, seen.follows and not seen.accepts and "task" in memory
    heavy, closing = not roles.isdisjoint(HEAVY), "chore" in roles or "chat" in roles
    amounts = seen.amounts | {"wording": _wording(seen.terms, vocabulary["wording"])}
    if seen.reply_share:
        amounts["reply wording"] = seen.reply_share * _wording(seen.reply_terms, vocabulary["reply wording"])
    if points["your wording"]:
        amounts["your wording"] = _wording(buckets(seen.terms), points)
    if "last" not in memory:
        amounts["opens the conversation"] = 1.0
    elif continues:
        amounts["task in hand"] = (task - _ORDINARY) / 20
    elif not closing and not seen.accepts:
        amounts["recent work"] = _held((memory["last"] - _ORDINARY) / 20, 0 if heavy else -1, 1)
    if "failure" in roles:
        amounts["repeated failure"] = failures
        failures += 1
    else:
        failures = 0.5 if "fault" in amounts and failures < 1 else 0 if closing else failures * 0.7

    steps = {name: round(amount * points[name]) for name, amount in amounts.items()}
    score = sum(steps.values())
    if score < _LIGHT_BELOW:  # spread the low scores out, or hysteresis would hold most of them on balanced
        steps["light overall"] = max(score - _LIGHT_BELOW, -8)
        score += steps["light overall"]
    inherits = continues and (task >= _HARD_FROM or not seen.reply_share)  # a reply tells more, but not of hard work
    if (inherits and not heavy) or (task > score and (inherits or "failure" in roles or "repeat" in roles)):
        steps["continues the task"], score = task - score, task
    last = _held(score + extra, 0, 100)
    # A question or a courtesy leaves the task standing, and what is agreed after one is at least ordinary work.
    aside = not (seen.follows or heavy or "chore" in roles or roles.isdisjoint(("explanation", "question", "chat")))
    memory = {"last": last, "task": max(last, _ORDINARY, task - 4) if aside else last, "failures": failures}
    return amounts, steps, memory


def _category(seen: Seen, steps: dict[str, int]) -> str:
    """That of the cue which pulls hardest the way that the prompt went."""
    if seen.follows or not seen.readable:
        return "follow-up" if seen.readable else "unreadable"
    strongest = min if "light overall" in steps else max
    named = [name for name in steps if name in _CATEGORIES]
    return _CATEGORIES[strongest(named, key=steps.__getitem__)] if named else "feature"


def _evidence(text: Text, seen: Seen, steps: dict[str, int], wording: Points) -> list[Evidence]:
    """The wording is shown at the word that pulls hardest. A proposal's words are not the prompt's, so have no span."""
    found, evidence = seen.found, []
    offered = [name for name in seen.amounts if CUES[name].terms] if seen.accepts else ()
    if steps.get("wording") and not seen.accepts:
        term = (max if steps["wording"] > 0 else min)(filter(wording.get, seen.terms), key=wording.__getitem__)
        index = seen.words.index(term.rpartition(" ")[2])
        found = found | {"wording": (index, index + 1)}
    for name, step in steps.items():
        if step and name in found:
            start, end = span(seen.pieces, *found[name])
            evidence.append(Evidence("cue", name, step, start, end, text.spoken[start:end]))
        elif step:
            evidence.append(Evidence("cue", f"proposed: {name}" if name in offered else name, step))
    return evidence


def _thinking(score: int, middle: Level) -> Level:
    """Few levels, because each change of level rewrites the cache."""
    if score < _LIGHT_BELOW:
        return min(middle, "low", key=LEVELS.index)
    return middle if score < _HARD_FROM else max(middle, "xhigh" if score > 90 else "high", key=LEVELS.index)


def classify(facts: Facts, settings: Settings, memory: Memory, vocabulary: Vocabulary = VOCABULARY) -> Reading:
    text, points = Text(facts.prompt), SHIPPED.points
    if settings.weights:  # a base that was fitted without the wording already allows for it
        unworded = dict.fromkeys(vocabulary, 0.0) if "base" in settings.weights.points else {}
        points = points | unworded | settings.weights.points
    seen = see(text, facts.previous_reply)
    terms = own_terms(text, settings.terms) if settings.terms else []
    extra = sum(item.points for item in terms) if terms else 0
    _, steps, memory = weigh(seen, points, vocabulary, memory, extra)
    score, evidence = sum(steps.values()) + extra, _evidence(text, seen, steps, vocabulary["wording"]) + terms
    for signal in repository_evidence(text, facts.repo):
        label = "repository cap" if signal.kind == "cap" else signal.label
        evidence.append(Evidence(signal.kind, label, round(signal.points / _REPOSITORY_SCALE)))
        score += evidence[-1].points
    score = capped(evidence, score, 100, "final")
    if score < 0:
        evidence.append(Evidence("cap", "floor of 0", -score))
        score = 0
    lowest, thinking = FAST if seen.readable or terms else BALANCED, _thinking(score, settings.default_thinking)
    return Reading(_category(seen, steps), score, thinking, lowest, ADVANCED, tuple(evidence), memory)
