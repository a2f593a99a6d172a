"""How a recommendation is shown: what to run and why, the picture, how to act, and how to check."""

import math
from collections.abc import Sequence
from typing import Any

from routerlib.catalogue.measured import Estimate
from routerlib.catalogue.names import family_name
from routerlib.choosing import words
from routerlib.choosing.how_to_check import how_to_check
from routerlib.choosing.pricing import Option
from routerlib.choosing.recommend import Advice, Recommendation
from routerlib.choosing.verdict import Alternative
from routerlib.plumbing.amounts import is_known, rough_money
from routerlib.plumbing.blocks import Block, Column, Heading, Note, Table
from routerlib.plumbing.canvas import Plot

_LINES = "Each line is a model, and its dots are its thinking levels."
_COLUMNS = {"expected": Column("expected cost", rough_money), "cost": Column("at equal tokens", rough_money)}


def _options_of(recommendation: Recommendation, advice: Advice) -> list[Option]:
    return [option for option in recommendation.rows if option.family == advice.family]


def _against_today(option: Option, today: Option) -> Alternative:
    """A row of the options table against today. Its ranges are against what ran, so they hold only if that is today."""
    saving = Estimate(*(1 - usd / (today.expected or math.nan) for usd in (option.expected, option.high, option.low)))
    quality = Estimate(option.quality - today.quality, option.quality_low, option.quality_high)
    if today.option == "as run":
        return Alternative(option, saving, quality)
    no_range = {"low": math.nan, "high": math.nan}
    return Alternative(option, saving._replace(**no_range), quality._replace(**no_range))


def _main_row(name: str, option: Option, compared: Alternative | None = None) -> dict[str, Any]:
    row = {"option": name, "expected": option.expected, "change": None, "hard tasks in 100": None}
    if compared and is_known(compared.saving.value):
        row["change"] = words.cost_against_today(compared.saving)
    if compared:
        is_measured = is_known(compared.quality.value)
        row["hard tasks in 100"] = words.tasks_solved(compared.quality) if is_measured else "not measured"
    return row


def main_options(recommendation: Recommendation, advice: Advice) -> Table:
    """The options that the picture marks, each against what runs today. It is empty if that has no price."""
    today = advice.today
    if not today.expected > 0:
        return Table("", [])
    rows = [_main_row("today (what ran)" if today.option == "as run" else "today", today)]
    if advice.saving and advice.quality:
        advised = Alternative(advice.option, advice.saving, advice.quality)
        rows.append(_main_row(f"advised: {words.option_name(advice.option)}", advice.option, advised))
    for role, other in words.runners_up(advice).items():
        rows.append(_main_row(f"{role}: {words.option_name(other.option)}", other.option, other))
    for option in _options_of(recommendation, advice):
        if option.option not in ("fixed", today.option):
            rows.append(_main_row(words.option_name(option), option, _against_today(option, today)))
    title = f"Your logged {family_name(advice.family)} work on each option, against today, with 80% ranges"
    return Table(title, rows, columns=_COLUMNS)


def _full_row(option: Option) -> dict[str, Any]:
    quality = Estimate(option.quality, option.quality_low, option.quality_high)
    return {
        "option": words.option_name(option),
        "expected": option.expected,
        "80% range": f"{rough_money(option.low)} to {rough_money(option.high)}" if is_known(option.low) else None,
        "tasks in 100, against what ran": words.tasks_solved(quality) if is_known(quality.value) else "not measured",
        "cost": option.cost,
        "sources": option.sources,
    }


def all_options(recommendation: Recommendation, advice: Advice) -> Table:
    """Every model and level that is available, the cheapest first."""
    options = [each for each in _options_of(recommendation, advice) if each.option == "fixed" and each.available]
    rows = [_full_row(option) for option in sorted(options, key=lambda option: option.expected)]
    return Table(f"Every option for your {family_name(advice.family)} work", rows, len(rows), _COLUMNS)


def _how_to_act(advice: Sequence[Advice]) -> list[Block]:
    steps = [block for each in advice for block in words.how_to_act(each)]
    return [Heading("How to act"), *steps] if steps else []


def _how_to_check(recommendation: Recommendation, advice: Advice) -> list[Block]:
    steps = how_to_check(recommendation.history, advice)
    whose = f" your {family_name(advice.family)} work" if len(recommendation.advice) > 1 else ""
    return [Heading(f"How to check{whose}"), *steps] if steps else []


def _changes_first(advice: Sequence[Advice]) -> list[Advice]:
    return sorted(advice, key=lambda each: each.action == "keep")


def further_checks(recommendation: Recommendation, advice: Sequence[Advice]) -> list[Block]:
    """How to check the changes that `opening` has no room for."""
    changes = [each for each in _changes_first(advice)[1:] if each.action != "keep"]
    return [block for each in changes for block in _how_to_check(recommendation, each)]


def opening(recommendation: Recommendation, advice: Sequence[Advice], *drawn: Plot) -> list[Block]:
    """All that is needed to decide and to act. Without a picture, a short table takes its place."""
    figures: list[Block] = [*drawn, Note(_LINES)] if drawn else [main_options(recommendation, each) for each in advice]
    caption = words.caption(recommendation, advice)
    check = _how_to_check(recommendation, _changes_first(advice)[0])
    return [words.lead(recommendation, advice), *figures, *caption, *_how_to_act(advice), *check]


def blocks(recommendation: Recommendation, *drawn: Plot, family: str | None = None) -> list[Block]:
    """The advice for one family, or for all."""
    advice = [each for each in recommendation.advice if family in (None, each.family)]
    if not advice:
        return ["Only agent logs show what work costs, so this data cannot say which model to run."]
    remarks = map(Note, words.assumptions(recommendation, advice))
    return [*opening(recommendation, advice, *drawn), *further_checks(recommendation, advice), *remarks]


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
        "steps": [step._asdict() for step in advice.steps],
        "assumptions": advice.assumptions,
    }


def as_json(recommendation: Recommendation) -> dict[str, Any]:
    return {
        "options": [option._asdict() for option in recommendation.rows],
        "advice": [_advice_json(advice) for advice in recommendation.advice],
    }
