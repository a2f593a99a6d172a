"""How a recommendation is shown: what to run and why, the picture, how to act, and how to check."""

from typing import Any

from routerlib.catalogue.measured import Estimate
from routerlib.catalogue.names import family_name
from routerlib.choosing import words
from routerlib.choosing.how_to_check import how_to_check
from routerlib.choosing.pricing import Option
from routerlib.choosing.reasons import cost_against_today, option_name
from routerlib.choosing.recommend import Advice, Recommendation
from routerlib.choosing.runs import words as on_runs
from routerlib.choosing.verdict import ALREADY_RUNS, Alternative, against
from routerlib.plumbing.amounts import is_known, money, rough_money
from routerlib.plumbing.blocks import Block, Column, Heading, Lead, Note, Table
from routerlib.plumbing.canvas import Plot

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
    others = words.runners_up(advice)
    if advice.saving and advice.quality:
        others = {"advised": Alternative(advice.option, advice.saving, advice.quality)} | others
    rows = [_main_row(role, other) for role, other in others.items()]
    if advice.tested:
        rows[0]["evidence"] = "your randomised test"
    if today.router_running and advice.option.option != "routed":
        rows.append(_main_row("these settings", against(today, today.prices.routed)))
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
    evidence = next((advice.evidence for advice in recommendation.advice if advice.evidence.by_task), None)
    return [*on_runs.table(evidence), *map(Note, on_runs.notes(evidence))] if evidence else []


def lead(recommendation: Recommendation, advice: Advice) -> Lead:
    """What to run, what was spent, what the advice should cost, and how sure that is."""
    return Lead(words.headline(advice, names_family=len(recommendation.advice) > 1), advice.reasons)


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


def _alternative_json(alternative: Alternative) -> dict[str, Any]:
    return {name: part._asdict() for name, part in alternative._asdict().items()}


def _advice_json(advice: Advice) -> dict[str, Any]:
    return {
        "family": advice.family,
        "action": advice.action,
        "option": advice.option._asdict(),
        "reason": advice.reason,
        "today": advice.today._asdict(),
        "saving": advice.saving and advice.saving._asdict(),
        "quality": advice.quality and advice.quality._asdict(),
        "next_best": advice.next_best and _alternative_json(advice.next_best),
        "same_tier": advice.same_tier and _alternative_json(advice.same_tier),
        "better_known": advice.better_known and _alternative_json(advice.better_known),
        "other_level": advice.other_level and _alternative_json(advice.other_level),
        "successor": advice.successor,
        "period": advice.period and [day.isoformat() for day in advice.period],
        "spent": advice.spent,
        "saved": advice.saved and advice.saved._asdict(),
        "steps": [step._asdict() for step in advice.steps],
        "assumptions": advice.assumptions,
    }


def as_json(recommendation: Recommendation) -> dict[str, Any]:
    return {
        "options": [option._asdict() for option in recommendation.rows],
        "advice": [_advice_json(advice) for advice in recommendation.advice],
    }
