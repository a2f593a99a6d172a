"""The documented keyword classifier. Its terms, points and levels are in rules.json."""

from functools import cache
from pathlib import Path

import msgspec

from routerlib.router.facts import Facts
from routerlib.router.grammar import is_action, is_negated, orders_work
from routerlib.router.models import PROFILES, Level, Profile
from routerlib.router.reading import Evidence, Memory, Reading, capped
from routerlib.router.settings import Settings
from routerlib.router.signals import repository_evidence
from routerlib.router.text import Lexicon, Text, fold, forms_of


class _Group(msgspec.Struct):
    points: int
    terms: list[str]


class _Category(_Group):
    lowest: Profile
    highest: Profile
    thinking: dict[int, Level]  # each level from its score upwards; none means `defaultThinking`


class _Rules(msgspec.Struct, rename="camel"):
    categories: dict[str, _Category]
    risks: dict[str, _Group]
    only_as_actions: list[str]
    look_alikes: list[str]


_RULES = msgspec.json.decode(Path(__file__).with_name("rules.json").read_bytes(), type=_Rules)
_ONLY_AS_ACTIONS = {fold(form) for term in _RULES.only_as_actions for form in forms_of(term)}
_ROW = {name: row for row, name in enumerate(_RULES.categories)}


@cache
def _lexicon() -> Lexicon:
    terms = [(name, term) for name, group in (_RULES.categories | _RULES.risks).items() for term in group.terms]
    return Lexicon([*terms, *(("", term) for term in _RULES.look_alikes)])


def _hits(text: Text) -> tuple[list[tuple[str, int, int]], list[tuple[str, int, int]]]:
    """The category and the risk evidence: the label and span of the first telling use of each form."""
    lexicon = _lexicon()
    categories, risks, settled = [], [], set()
    for form, start, end in lexicon.find(text.folded):
        if form in settled or not text.is_prose(start, end):
            continue
        counts = not is_negated(text, start) and (form not in _ONLY_AS_ACTIONS or is_action(text, start, end))
        if counts:
            settled.add(form)
        for label in lexicon.labels[form]:
            if label in _RULES.risks:
                risks.append((label, start, end))  # a negated risk is still a risk
            elif label and counts:
                categories.append((label, start, end))
    return categories, risks


def classify(facts: Facts, settings: Settings, memory: Memory) -> Reading:
    text = Text(facts.prompt)
    categories, risks = _hits(text)
    named = {label for label, _, _ in categories}
    if "explanation" in named and not orders_work(text):
        name = "explanation"
    else:
        name = min(named - {"explanation"}, key=_ROW.__getitem__, default="feature")
    category = _RULES.categories[name]

    # Only the first span of the winning category and of each risk scores; the others are shown with no points.
    score = category.points
    evidence = [] if name in named else [Evidence("category", name, score)]
    unpaid = {name: score}
    for label, start, end in sorted(categories, key=lambda hit: hit[0] != name):
        evidence.append(Evidence("category", label, unpaid.pop(label, 0), start, end, text.spoken[start:end]))
    paid = set()
    for label, start, end in risks:
        points = 0 if label in paid else _RULES.risks[label].points
        paid.add(label)
        score += points
        evidence.append(Evidence("risk", label, points, start, end, text.spoken[start:end]))
    score = capped(evidence, score, 95, "prompt")
    if signals := repository_evidence(text, facts.repo):
        evidence += signals
        score = capped(evidence, score + sum(item.points for item in signals), 100, "final")

    thinking = settings.default_thinking
    for floor, level in category.thinking.items():
        if score >= floor:
            thinking = level
    lowest, highest = PROFILES.index(category.lowest), PROFILES.index(category.highest)
    return Reading(name, score, thinking, lowest, highest, tuple(evidence))
