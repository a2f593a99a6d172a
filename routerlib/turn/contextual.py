"""The contextual classifier: weighted cues, read in the light of the conversation."""

from pathlib import Path

import msgspec

from routerlib.config import Settings, Weights
from routerlib.models import ADVANCED, BALANCED, FAST, Level
from routerlib.turn.cues import CUES, Seen, own_terms, see
from routerlib.turn.reading import Evidence, Memory, Reading, capped
from routerlib.turn.text import Text

SHIPPED = msgspec.json.decode(Path(__file__).with_name("weights.json").read_bytes(), type=Weights)
MIDDLE = 50


def classify(text: Text, signals: list[Evidence], settings: Settings, memory: Memory) -> Reading:
    seen: Seen | None = see(text)
    points = settings.weights.points if settings.weights else SHIPPED.points
    evidence = [] if seen else [Evidence("category", "unreadable text", MIDDLE)]
    for name, (amount, start, end) in (seen or {}).items():
        step = round(amount * points.get(name, SHIPPED.points.get(name, CUES[name].prior)))
        evidence.append(Evidence("cue", name, step, start, end, text.spoken[start:end] if end else ""))
    terms = own_terms(text, settings.terms) if settings.terms else []
    evidence += terms
    score = sum(item.points for item in evidence)
    category = next((cue.category for name, cue in CUES.items() if name in (seen or ()) and cue.category), "feature")
    task = round(min(100, max(0, memory.get("task", 0))))
    if category == "follow-up" and task > score:
        evidence.append(Evidence("cue", "continues the task", task - score))
        score = task
    memory = {"task": min(100, max(0, score))}
    if signals:
        evidence.append(Evidence("repository", "repository", round(sum(item.points for item in signals) / 5)))
        score += evidence[-1].points
    score = capped(evidence, score, 100, "final")
    if score < 0:
        evidence.append(Evidence("cap", "floor of 0", -score))
        score = 0
    thinking: Level = "low" if score < 35 else "medium" if score < 70 else "high"
    return Reading(category, score, thinking, FAST if seen or terms else BALANCED, ADVANCED, tuple(evidence), memory)
