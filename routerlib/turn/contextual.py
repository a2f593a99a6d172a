"""The contextual classifier: a prompt's cues, weighed in the light of the conversation. See docs/classifier.md."""

from pathlib import Path

import msgspec

from routerlib.config import Settings, Weights
from routerlib.models import ADVANCED, BALANCED, FAST, LEVELS, Level
from routerlib.turn.cues import CUES, HEAVY, LIGHT, Seen, own_terms, see
from routerlib.turn.reading import Evidence, Memory, Reading, capped
from routerlib.turn.text import Text

SHIPPED = msgspec.json.decode(Path(__file__).with_name("weights.json").read_bytes(), type=Weights)
_POINTS = {name: SHIPPED.points.get(name, cue.prior) for name, cue in CUES.items()}
_CATEGORIES = {name: cue.category for name, cue in CUES.items() if cue.category}
_LIGHT_BELOW, _HARD_FROM = 35, 70  # the default thresholds; the user's own have no effect on a reading
_ORDINARY, _UNREADABLE = 45, 50  # the scores of everyday work, and of text that gives no evidence
_REPOSITORY_SCALE = 5  # the documented 30 points become 6
_MOST_STEPS = 8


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
        return seen.words <= 20 and "hard" not in seen.roles and seen.roles.isdisjoint(LIGHT)
    return "agreement" in seen.roles and seen.words <= 6 and seen.roles <= {"agreement", "hint"}


def weigh(seen: Seen | None, points: dict[str, float], memory: Memory, extra: int = 0) -> Turn:
    """Score the cues, with `extra` points from the user's terms.

    The memory holds the score of the `last` prompt, that of the `task` in hand, and a fading count of `failures`.
    """
    task, failures = round(_held(memory.get("task", 0), 0, 100)), _held(memory.get("failures", 0), 0, 2)
    if seen is None:  # it may be a pasted log, so a harder task stands
        last = _held(_UNREADABLE + extra, 0, 100)
        memory = {"last": last, "task": last if extra else max(last, task), "failures": failures}
        return Turn({}, {"unreadable text": _UNREADABLE}, 0, False, _UNREADABLE + extra, memory)
    amounts, roles, follows = seen.amounts.copy(), seen.roles, _follows(seen)
    heavy, closing = not roles.isdisjoint(HEAVY), "chore" in roles or "chat" in roles
    if "last" not in memory:
        amounts["opens the conversation"] = 1.0
    elif not closing:
        amounts["recent work"] = _held((memory["last"] - _ORDINARY) / 20, 0 if heavy else -1, 1)
    if "failure" in roles:
        amounts["repeated failure"] = failures
        failures += 1
    else:
        failures = max(0 if closing else failures * 0.7, 0.5 if "fault" in amounts else 0)

    steps = {name: round(amount * points.get(name, _POINTS[name])) for name, amount in amounts.items()}
    own, inherited = sum(steps.values()), 0
    if own < _LIGHT_BELOW:  # spread the low scores out, or hysteresis would hold most of them on balanced
        steps["light overall"] = max(own - _LIGHT_BELOW, -8)
        own += steps["light overall"]
    if "task" in memory and (follows or "failure" in roles):
        inherited = max(0, task - own) if heavy else task - own
    score = own + inherited + extra
    last = _held(score, 0, 100)
    # A question or a courtesy leaves the task standing, and what is agreed after one is at least ordinary work.
    aside = not (follows or heavy or "chore" in roles or roles.isdisjoint(("explanation", "question", "chat")))
    memory = {"last": last, "task": max(last, _ORDINARY, task - 4) if aside else last, "failures": failures}
    return Turn(amounts, steps, inherited, follows, score, memory)


def _category(turn: Turn) -> str:
    """That of the cue which pulls hardest the way that the prompt went."""
    if turn.follows:
        return "follow-up"
    named = [name for name in turn.steps if name in _CATEGORIES]
    strongest = min if "light overall" in turn.steps else max
    return _CATEGORIES[strongest(named, key=turn.steps.__getitem__)] if named else "feature"


def _evidence(text: Text, spans: dict[str, tuple[int, int]], turn: Turn) -> list[Evidence]:
    steps, evidence = turn.steps, []
    lesser = sorted(steps, key=lambda name: -abs(steps[name]))[_MOST_STEPS - 1 :] if len(steps) > _MOST_STEPS else []
    for name, step in steps.items():
        if step and name not in lesser:
            start, end = spans.get(name, (None, None))
            evidence.append(Evidence("cue", name, step, start, end, text.spoken[start:end] if end else ""))
    if lesser and (rest := sum(steps[name] for name in lesser)):
        evidence.append(Evidence("cue", "lesser cues", rest))
    if turn.inherited:
        evidence.append(Evidence("cue", "continues the task", turn.inherited))
    return evidence


def _thinking(score: int, middle: Level) -> Level:
    """Few levels, because each change of level rewrites the cache."""
    if score < _LIGHT_BELOW:
        return min(middle, "low", key=LEVELS.index)
    return middle if score < _HARD_FROM else max(middle, "xhigh" if score > 90 else "high", key=LEVELS.index)


def classify(text: Text, signals: list[Evidence], settings: Settings, memory: Memory) -> Reading:
    seen = see(text)
    terms = own_terms(text, settings.terms) if settings.terms else []
    points = settings.weights.points if settings.weights else _POINTS
    turn = weigh(seen, points, memory, sum(item.points for item in terms) if terms else 0)
    score, evidence = turn.score, _evidence(text, seen.spans if seen else {}, turn) + terms
    for signal in signals:
        label = "repository cap" if signal.kind == "cap" else signal.label
        evidence.append(Evidence(signal.kind, label, round(signal.points / _REPOSITORY_SCALE)))
        score += evidence[-1].points
    score = capped(evidence, score, 100, "final")
    if score < 0:
        evidence.append(Evidence("cap", "floor of 0", -score))
        score = 0
    category, lowest = (_category(turn), FAST) if seen else ("unreadable", FAST if terms else BALANCED)
    thinking = _thinking(score, settings.default_thinking)
    return Reading(category, score, thinking, lowest, ADVANCED, tuple(evidence), turn.memory)
