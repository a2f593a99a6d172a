"""The contextual classifier: a prompt's cues, weighed in the light of the conversation. See docs/classifier.md."""

from pathlib import Path

import msgspec

from routerlib.config import Settings, Weights
from routerlib.models import ADVANCED, BALANCED, FAST, LEVELS, Level
from routerlib.turn.cues import K, CUES, HEAVY, LIGHT, Seen, own_terms, see
from routerlib.turn.reading import Evidence, Memory, Reading, capped
from routerlib.turn.text import Text

SHIPPED = msgspec.json.decode(Path(__file__).with_name("weights.json").read_bytes(), type=Weights)
_POINTS = {name: SHIPPED.points.get(name, cue.prior) for name, cue in CUES.items()}
_ORDINARY, _UNREADABLE = 45, 50  # scores: of everyday work, and of text that gives no evidence
_REPOSITORY_SCALE = 5  # the documented 30 points become 6
_CATEGORIES = {name: (rank, cue.category) for rank, (name, cue) in enumerate(CUES.items()) if cue.category}
_CLOSING = frozenset(("chore", "chat"))
_OWN_REQUEST = LIGHT | {"hard"}


class Turn(msgspec.Struct, frozen=True, gc=False):
    """A prompt in its conversation. `inherited` is the part of `score` that comes from the task and not from cues."""

    amounts: dict[str, float]
    steps: dict[str, int]
    inherited: int
    follows: bool
    score: int
    memory: Memory


def _held(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def _follows(seen: Seen) -> bool:
    """Whether a prompt only tells the agent to get on with it."""
    if "go-ahead" in seen.roles:
        return seen.words <= 20 and seen.roles.isdisjoint(_OWN_REQUEST)
    return "agreement" in seen.roles and seen.words <= 6 and seen.roles <= {"agreement", "hint"}


def weigh(seen: Seen, points: dict[str, float], memory: Memory, extra: int = 0) -> Turn:
    """Score the cues, with `extra` points from the user's terms.

    The memory holds the score of the `last` prompt, that of the `task` in hand, and a fading count of `failures`.
    """
    amounts, roles = seen.amounts.copy(), seen.roles
    heavy, closing, follows = not roles.isdisjoint(HEAVY), not roles.isdisjoint(_CLOSING), _follows(seen)
    if "last" not in memory:
        amounts["opens the conversation"] = 1.0
    elif not closing and not (K["close"] and not heavy and not roles.isdisjoint(LIGHT) and memory["last"] > 45):
        amounts["recent work"] = _held((memory["last"] - _ORDINARY) / 20, 0 if heavy else -1, 1)
    failures = _held(memory.get("failures", 0), 0, 2)
    if "failure" in roles:
        amounts["repeated failure"] = failures
        failures += 1
    else:
        failures = max(0 if closing else 0.7 * failures, 0.5 if "fault" in amounts else 0)

    steps = {name: round(amount * points.get(name, _POINTS[name])) for name, amount in amounts.items()}
    if sum(steps.values()) < 35:
        steps["stretch"] = -round(min(K["cap"], K["stretch"] * (35 - sum(steps.values()))))
    own, inherited = sum(steps.values()), 0
    task = round(_held(memory.get("task", 0), 0, 100))
    if "task" in memory and (follows or "failure" in roles):
        inherited = max(0, task - own) if heavy else task - own
    score = own + inherited + extra
    last = _held(score, 0, 100)
    # A question or a courtesy leaves the task standing, and what is agreed after one is at least ordinary work.
    aside = not (follows or heavy or "chore" in roles) and not roles.isdisjoint(("explanation", "question", "chat"))
    memory = {"last": last, "task": max(last, _ORDINARY, task - 4) if aside else last, "failures": round(failures, 2)}
    return Turn(amounts, steps, inherited, follows, score, memory)


def after_unreadable(memory: Memory, extra: int = 0) -> Memory:
    """Text that cannot be read, such as a pasted log, leaves a harder task standing."""
    last = _held(_UNREADABLE + extra, 0, 100)
    task = last if extra else _held(memory.get("task", 0), last, 100)
    return {"last": last, "task": task, "failures": _held(memory.get("failures", 0), 0, 2)}


def _category(seen: Seen, turn: Turn) -> str:
    """That of the strongest cue; of equals, the first in cues.json."""
    if turn.follows:
        return "follow-up"
    best, name = (-1, 0), "feature"
    for cue in seen.amounts:
        if cue in _CATEGORIES and (strength := (abs(turn.steps[cue]), -_CATEGORIES[cue][0])) > best:
            best, name = strength, _CATEGORIES[cue][1]
    return name


def _thinking(score: int, middle: Level) -> Level:
    """Few levels, because each change of level rewrites the cache."""
    if score < 35:
        return min(middle, "low", key=LEVELS.index)
    return middle if score < 70 else max(middle, "xhigh" if score > 90 else "high", key=LEVELS.index)


def classify(text: Text, signals: list[Evidence], settings: Settings, memory: Memory) -> Reading:
    seen = see(text)
    terms = own_terms(text, settings.terms) if settings.terms else []
    extra = sum(item.points for item in terms) if terms else 0
    if seen is None:
        category, score = "unreadable", _UNREADABLE + extra
        evidence = [Evidence("category", "unreadable text", _UNREADABLE)]
        memory = after_unreadable(memory, extra)
    else:
        turn = weigh(seen, settings.weights.points if settings.weights else _POINTS, memory, extra)
        category, score, memory, evidence = _category(seen, turn), turn.score, turn.memory, []
        for name, step in turn.steps.items():
            if name in seen.spans:
                start, end = seen.spans[name]
                evidence.append(Evidence("cue", name, step, start, end, text.spoken[start:end]))
            elif step:
                evidence.append(Evidence("category" if name == "base" else "cue", name, step))
        if turn.inherited:
            evidence.append(Evidence("cue", "continues the task", turn.inherited))
    evidence += terms
    for signal in signals:
        label = "repository cap" if signal.kind == "cap" else signal.label
        evidence.append(Evidence(signal.kind, label, round(signal.points / _REPOSITORY_SCALE)))
        score += evidence[-1].points
    score = capped(evidence, score, 100, "final")
    if score < 0:
        evidence.append(Evidence("cap", "floor of 0", -score))
        score = 0
    lowest = BALANCED if seen is None and not terms else FAST
    return Reading(
        category, score, _thinking(score, settings.default_thinking), lowest, ADVANCED, tuple(evidence), memory
    )
