"""How a recommendation is shown: what to run and why, the picture, how to act, and how to check."""

from datetime import date
from typing import Any

from routerlib.catalogue.measured import Estimate
from routerlib.catalogue.names import family_name
from routerlib.choosing import words
from routerlib.choosing.how_to_check import how_to_check
from routerlib.choosing.pricing import Alternative, Option
from routerlib.choosing.reasons import cost_against_today, option_name
from routerlib.choosing.recommend import Advice, Recommendation
from routerlib.choosing.runs import words as on_runs
from routerlib.choosing.verdict import ALREADY_RUNS
from routerlib.plumbing.amounts import is_known, money, rough_money
from routerlib.plumbing.blocks import Block, Column, Heading, Lead, Note, Table
from routerlib.plumbing.canvas import Plot

_IN_JSON = (
    "family",
    "action",
    "option",
    "reason",
    "today",
    "saving",
    "quality",
    "next_best",
    "same_tier",
    "better_known",
    "other_level",
    "successor",
    "period",
    "spent",
    "saved",
    "steps",
    "assumptions",
)
_COLUMNS = {
    "role": Column(""),
    "expected": Column("cost", rough_money),
    "cost": Column("at equal tokens", rough_money),
    "per_solved": Column("each solved task", money),
}


def _main_row(role: str, other: Alternative) -> dict[str, Any]:
    return {
        "role": role,
        "option": option_name(other.option).removesuffix(" thinking"),
        "expected": other.option.expected,
        "against today": cost_against_today(other.saving),
        "solved in 100": words.tasks_solved(other.quality),
        "evidence": words.evidence(other.option),
    }


def _main_options(advice: Advice) -> Table:
    """What runs today, the advice and its runners-up, all on the work of today's period. Today alone gives no rows."""
    today = advice.verdict.today
    rows = [_main_row(role, other) for role, other in words.shortlist(advice.verdict).items()]
    if advice.tested:
        rows[0]["evidence"] = "your randomised test"
    if today.router_running and advice.option.option != "routed":
        rows.append(_main_row("these settings", today.routed))
    if not rows:
        return Table("", [])
    name = "a mix" if today.share < ALREADY_RUNS else option_name(advice.today).removesuffix(" thinking")
    first: dict[str, Any] = {"role": "today", "option": "the router" if today.router_running else name}
    first |= {"expected": advice.today.expected, "evidence": "your logs"}
    return Table("", [dict.fromkeys(rows[0]) | first, *rows], columns=_COLUMNS)


def _full_row(option: Option) -> dict[str, Any]:
    quality = Estimate(option.quality, option.quality_low, option.quality_high)
    return {
        "option": option_name(option),
        "expected": option.expected,
        "80% range": f"{rough_money(option.low)} to {rough_money(option.high)}" if is_known(option.low) else None,
        "solved in 100, against what ran": words.tasks_solved(quality),
        "cost": option.cost,
        "per_solved": option.cost_per_solved,
        "evidence": words.evidence(option),
    }


def all_options(recommendation: Recommendation, advice: Advice) -> Table:
    """Every model and level that is available, on all of the family's logged work, the cheapest first."""
    fixed = [each for each in recommendation.rows if each.family == advice.family and each.option == "fixed"]
    rows = [_full_row(option) for option in sorted(fixed, key=lambda option: option.expected) if option.available]
    return Table(f"Every option, on all of your logged {family_name(advice.family)} work", rows, len(rows), _COLUMNS)


def own_runs(recommendation: Recommendation) -> list[Block]:
    """The table of the team's own runs, with the cost for each solved task, and what was left out of them."""
    with_turns = (advice.evidence for advice in recommendation.advice if advice.conversations)
    evidence = next(with_turns, None)
    return [*on_runs.table(evidence), *map(Note, on_runs.notes(evidence))] if evidence else []


def lead(recommendation: Recommendation, advice: Advice) -> Lead:
    """What to run, what was spent, what the advice should cost, and how sure that is."""
    headline = f"{words.verdict(advice)}."
    if len(recommendation.advice) > 1:
        headline = f"for your {family_name(advice.family)} work, {headline}"
    return Lead(headline[0].upper() + headline[1:], advice.reasons)


def figures(recommendation: Recommendation, advice: Advice, *drawn: Plot) -> list[Block]:
    """The table of the advice and its runners-up, any picture, and how to read them."""
    return [_main_options(advice), *drawn, words.caption(recommendation, advice, has_picture=bool(drawn))]


def next_steps(recommendation: Recommendation, advice: Advice) -> list[Block]:
    """How to act and how to check, each under its heading if there is anything to say."""
    check = [] if advice.tested else how_to_check(recommendation.history, advice)
    parts = {"How to act": words.how_to_act(advice), "How to check": check}
    return [block for heading, part in parts.items() if part for block in (Heading(heading), *part)]


def notes(advice: Advice) -> list[Block]:
    """What the figures assume, beyond what `figures` and `own_runs` say."""
    said = advice.assumed_level, *on_runs.notes(advice.evidence)
    return [Note(sentence) for sentence in advice.assumptions if sentence not in said]


def blocks(recommendation: Recommendation, *drawn: Plot, family: str | None = None) -> list[Block]:
    """The whole advice for one family, or for each in turn. The pictures go to the families in their order."""
    shown: list[Block] = []
    for number, advice in enumerate(each for each in recommendation.advice if family in (None, each.family)):
        shown += [lead(recommendation, advice), *figures(recommendation, advice, *drawn[number : number + 1])]
        shown += [*next_steps(recommendation, advice), *notes(advice)]
    return shown or ["Only agent logs show what work costs, so this data cannot say which model to run."]


def _plain(value: Any) -> Any:
    """Named tuples as objects, and days as text. An alternative's `runs` only serve to reach the advice."""
    if hasattr(value, "_asdict"):
        return {name: _plain(part) for name, part in value._asdict().items() if name != "runs"}
    if isinstance(value, tuple):
        return [_plain(part) for part in value]
    return value.isoformat() if isinstance(value, date) else value


def as_json(recommendation: Recommendation) -> dict[str, Any]:
    advice = [{name: _plain(getattr(each, name)) for name in _IN_JSON} for each in recommendation.advice]
    return {"options": _plain(recommendation.rows), "advice": advice}
