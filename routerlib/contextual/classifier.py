"""The contextual classifier: a prompt's cues and wording, weighed in their conversation. See docs/classifier.md."""

from itertools import repeat
from zlib import crc32

import msgspec

from routerlib.contextual.cues import HEAVY
from routerlib.contextual.explanation import Steps, category_of, evidence_of
from routerlib.contextual.features import Seen, see
from routerlib.contextual.terms import own_terms
from routerlib.contextual.words import data
from routerlib.router.facts import Facts
from routerlib.router.models import ADVANCED, BALANCED, FAST, LEVELS, Level
from routerlib.router.reading import Evidence, Memory, Reading, capped
from routerlib.router.settings import Settings, Weights
from routerlib.router.signals import repository_evidence
from routerlib.router.text import Text

Points = dict[str, float]
Vocabulary = dict[str, Points]  # the points of the terms of a prompt ("wording") and of a reply ("reply wording")
SHIPPED, VOCABULARY = data("weights.json", Weights), data("vocabulary.json", Vocabulary)
_LIGHT_BELOW, _HARD_FROM = 35, 70  # the default thresholds; the user's own have no effect on a reading
_ORDINARY, _UNREADABLE = 45, 50  # the scores of everyday work, and of text that gives no evidence
_REPLY_LIFTS_TO = 60
_CLOSING, _ASIDES = ("chore", "chat"), ("explanation", "question", "chat")  # roles of cues


def buckets(terms: list[str]) -> list[str]:
    """A refit weighs a team's own terms in buckets, so few that they give no word away."""
    return [f"#{crc32(term.encode()) % 256}" if term.lstrip("^").isalpha() else "" for term in terms]


def term_share(terms: list[str]) -> float:
    """How much of each term's points applies. Up to a short sentence, one more word takes nothing from the rest."""
    return float(max(len(terms), 14) ** -0.5)


def _wording(terms: list[str], points: Points) -> tuple[float, list[float]]:
    """The amount, in tens of points so that a weight of 10 counts it in full; and the points of each term."""
    pulls = list(map(points.get, terms, repeat(0.0)))
    return sum(pulls) * term_share(terms) / 10, pulls


def _within(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


class _Before(msgspec.Struct, gc=False):
    """What the conversation's earlier prompts mean for this one."""

    last: float | None  # the score of the last prompt, if there was one
    task: int  # the score of the task in hand
    failures: float  # a fading count of reports that something still fails
    is_continued: bool  # whether this prompt only tells the agent to get on with that task


def _recall(memory: Memory, seen: Seen) -> _Before:
    return _Before(
        last=memory.get("last"),
        task=int(_within(memory.get("task", 0), 0, 100)),
        failures=_within(memory.get("failures", 0), 0, 2),
        is_continued=seen.follows and not seen.accepts and "task" in memory,
    )


def _add_wording(seen: Seen, points: Points, vocabulary: Vocabulary) -> None:
    """Add the amounts for the learned words of the prompt and the reply, and for the team's own."""
    seen.amounts["wording"], seen.pulls = _wording(seen.terms, vocabulary["wording"])
    if seen.reply_share:
        amount, _ = _wording(seen.reply_terms, vocabulary["reply wording"])
        seen.amounts["reply wording"] = seen.reply_share * amount
    if points["your wording"]:
        seen.amounts["your wording"], _ = _wording(buckets(seen.terms), points)


def _add_conversation(seen: Seen, before: _Before) -> None:
    """Add the amounts that lean the score towards the conversation so far."""
    if before.last is None:
        seen.amounts["opens the conversation"] = 1.0
    elif before.is_continued:
        seen.amounts["task in hand"] = (before.task - _ORDINARY) / 20
    elif not seen.accepts and seen.roles.isdisjoint(_CLOSING):
        lowest = -1 if seen.roles.isdisjoint(HEAVY) else 0  # light work before it does not make real work light
        seen.amounts["recent work"] = _within((before.last - _ORDINARY) / 20, lowest, 1)
    if "failure" in seen.roles:
        seen.amounts["repeated failure"] = before.failures


def _add_limits(steps: Steps, seen: Seen) -> None:
    """Add the step that corrects a low score, or a high one that the agent's reply has raised."""
    score = sum(steps.values())
    if score < _LIGHT_BELOW:  # spread the low scores out, or hysteresis would hold most of them on balanced
        steps["light overall"] = max(score - _LIGHT_BELOW, -8)
    elif score > _REPLY_LIFTS_TO and seen.reply_share:  # a long reply tells of much work, and not of hard work
        lift = max(steps.get("long reply", 0), 0) + max(steps.get("reply wording", 0), 0)
        steps["reply cap"] = -min(lift, score - _REPLY_LIFTS_TO)


def _takes_task_score(seen: Seen, before: _Before, score: int) -> bool:
    """Whether the prompt scores as the task in hand did, in place of its own `score`."""
    reply_says_more = seen.reply_share and before.task < _HARD_FROM
    if before.is_continued and not reply_says_more:
        return seen.roles.isdisjoint(HEAVY) or before.task > score
    return before.task > score and ("failure" in seen.roles or "repeat" in seen.roles)


def _failures_after(seen: Seen, failures: float) -> float:
    if "failure" in seen.roles:
        return failures + 1
    if "fault" in seen.amounts and failures < 1:
        return 0.5
    if not seen.roles.isdisjoint(_CLOSING):
        return 0
    return failures * 0.7


def _task_after(seen: Seen, task: int, score: float) -> float:
    """The score of the task in hand after this prompt.

    A question or a courtesy leaves the task standing, and what is agreed after one is at least ordinary work.
    """
    orders_work = seen.follows or "chore" in seen.roles or not seen.roles.isdisjoint(HEAVY)
    if orders_work or seen.roles.isdisjoint(_ASIDES):
        return score
    return max(score, _ORDINARY, task - 4)


def weigh(seen: Seen, points: Points, vocabulary: Vocabulary, memory: Memory, extra: int = 0) -> tuple[Steps, Memory]:
    """Turn what was seen in a prompt into named steps that add up to its score, and the memory for the next prompt.

    A step is a cue's amount times its points. This completes `seen.amounts`, which training then learns from.
    `extra` is what the user's own terms add to the score.
    """
    before = _recall(memory, seen)
    if not seen.readable:  # it may be a pasted log, so a harder task stands
        score = _within(_UNREADABLE + extra, 0, 100)
        remembered = {"last": score, "task": max(score, before.task), "failures": before.failures}
        return {"unreadable text": _UNREADABLE}, remembered

    _add_wording(seen, points, vocabulary)
    _add_conversation(seen, before)
    steps = {name: round(amount * points[name]) for name, amount in seen.amounts.items()}
    _add_limits(steps, seen)
    total = sum(steps.values())
    if _takes_task_score(seen, before, total):
        steps["continues the task"] = before.task - total
        total = before.task

    score = _within(total + extra, 0, 100)
    task = _task_after(seen, before.task, score)
    return steps, {"last": score, "task": task, "failures": _failures_after(seen, before.failures)}


def thinking_for(score: int, middle: Level) -> Level:
    """The level for a score. There are few, because each change of level rewrites the cache."""
    if score < _LIGHT_BELOW:
        return middle if middle in ("off", "minimal") else "low"
    if score < _HARD_FROM:
        return middle
    return max(middle, "xhigh" if score > 90 else "high", key=LEVELS.index)


def _points(settings: Settings, vocabulary: Vocabulary) -> Points:
    """The shipped points of each cue, with a team's refitted ones over them."""
    if not settings.weights:
        return SHIPPED.points
    refitted = settings.weights.points
    if "base" not in refitted:
        return SHIPPED.points | refitted
    without_wording = dict.fromkeys(vocabulary, 0.0)  # a base that was fitted without the wording allows for it
    return SHIPPED.points | without_wording | refitted


def classify(facts: Facts, settings: Settings, memory: Memory, vocabulary: Vocabulary = VOCABULARY) -> Reading:
    """Score a prompt by its cues, its wording and its conversation, then by the user's terms and the repository."""
    text = Text(facts.prompt)
    seen = see(text, facts.previous_reply)
    terms = list(own_terms(text, settings.terms)) if settings.terms else []
    extra = sum(item.points for item in terms) if terms else 0
    steps, memory = weigh(seen, _points(settings, vocabulary), vocabulary, memory, extra)

    score = sum(steps.values(), extra)
    evidence = evidence_of(facts.prompt, seen, steps) + terms
    for signal in repository_evidence(text, facts.repo):
        label = "repository cap" if signal.kind == "cap" else signal.label
        points = round(signal.points / 5)  # the documented 30 points become 6
        evidence.append(Evidence(signal.kind, label, points))
        score += points
    if score < 0:
        evidence.append(Evidence("cap", "floor of 0", -score))
        score = 0
    score = capped(evidence, score, 100, "final")

    lowest = FAST if seen.readable or terms else BALANCED
    thinking = thinking_for(score, settings.default_thinking)
    return Reading(category_of(seen, steps), score, thinking, lowest, ADVANCED, tuple(evidence), memory)
