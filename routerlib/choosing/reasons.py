"""The sentences of a recommendation: why it was made, and what it assumes."""

import math
from collections.abc import Iterator
from pathlib import PureWindowsPath

from routerlib.catalogue.measured import Estimate, measured
from routerlib.catalogue.names import mixes_tokenizers
from routerlib.choosing.pricing import FamilyPrices, Option
from routerlib.choosing.today import Today
from routerlib.choosing.verdict import ALREADY_RUNS, Alternative, Verdict, holds_clearly
from routerlib.plumbing.display import counted, one_line
from routerlib.router.models import Level

FEW_CONVERSATIONS = 5
_WORTH_SAYING = 0.01  # of the spend


def _short(model: str) -> str:
    """A model's name alone. A local model may be named by its path, which must not reach a report."""
    return one_line(PureWindowsPath(model).name)  # this class splits at both kinds of slash


def at_level(model: str, level: Level | None) -> str:
    return f"{_short(model)} with thinking off" if level == "off" else f"{_short(model)} at {level} thinking"


def _name(option: Option) -> str:
    return at_level(option.model, option.thinking) if option.model else "the router"


def _name_of_today(today: Today) -> str:
    if today.router_running:
        return "the router that you run today"
    if today.main is None:
        return "what you run today"
    if today.share >= ALREADY_RUNS:
        return f"what you run today ({_name(today.priced.option)})"
    first, second, *others = (at_level(*run) for run in today.spent)
    mix = f"{first}, {second} and others" if others else f"{first} and {second}"
    return f"what you run today (a mix of {mix})"


def _less(share: float) -> str:
    return f"{share:.0%} less" if share >= 0 else f"{-share:.0%} more"


def _more(share: float) -> str:
    return f"{abs(100 * share):.0f} {'more' if share >= 0 else 'fewer'}"


def _range(saving: Estimate) -> str:
    if saving.low >= 0:
        return f"{saving.low:.0%} to {saving.high:.0%} less"
    return f"{_less(saving.high)} to {_less(saving.low)}"


def _on_cost(chosen: Alternative, today: Today) -> str:
    return (
        f"Running {_name(chosen.option)} should cost {_less(chosen.saving.value)} than {_name_of_today(today)}, "
        f"with an 80% range of {_range(chosen.saving)}."
    )


def _on_quality(chosen: Alternative, trade: float) -> str:
    quality = chosen.quality
    solved = f"{_more(quality.value)} ({_more(quality.low)} to {_more(quality.high)})"
    source = ", by the one source that measured it" if chosen.option.sources == 1 else ""
    is_close = quality.low >= -trade and not holds_clearly(chosen, trade)
    caution = ", which leaves too thin a margin to be sure" if is_close else ""
    return f"Of 100 hard public tasks, which are not your own, it should solve {solved}{source}{caution}."


def _why_keep(prices: FamilyPrices, today: Today, has_cheaper: bool, trade: float) -> str:
    if not prices.own.any():
        return "None of this work belongs to a turn that a person started, so it was not priced on other models."
    if math.isnan(today.priced.option.expected):
        return (
            "The models that ran have no price, so nothing can be compared with them. Give their prices with --models."
        )
    if not any(measured().has_quality(run.model) for run in today.mix):
        return f"No published run measured the quality of {_name_of_today(today)}, so nothing is known to be as good."
    if not has_cheaper:
        return f"No available option of measured quality is expected to cost less than {_name_of_today(today)}."
    loss = "to lose more quality than you would trade" if trade else "to solve fewer hard public tasks"
    return f"Every option that should cost less than {_name_of_today(today)} is expected {loss}."


def reason(verdict: Verdict, prices: FamilyPrices, today: Today, trade: float) -> str:
    if verdict.chosen is None:
        return _why_keep(prices, today, verdict.has_cheaper, trade)
    return f"{_on_cost(verdict.chosen, today)} {_on_quality(verdict.chosen, trade)}"


def assumed_level(prices: FamilyPrices, stated: Level | None) -> str:
    """What is assumed where the logs name no level, or nothing if they nearly always do."""
    work = prices.work
    spent = work.logged.cost * prices.own
    unnamed = work.by_run(spent * (work.logged.ran_level < 0))
    if not unnamed or sum(unnamed.values()) < _WORTH_SAYING * spent.sum():
        return ""
    share = f"The logs name no thinking level for {sum(unnamed.values()) / spent.sum():.0%} of this work"
    if stated:
        return f"{share}, so it is taken to have run at {stated}, as you stated."
    dearest = sorted(unnamed, key=lambda run: -unnamed[run])[:3]
    levels = ", ".join(f"{run.level} for {_short(run.model)}" for run in dearest)
    return f"{share}, so the agent's default is assumed ({levels}). You can state another with `--thinking`."


def assumptions(
    prices: FamilyPrices, today: Today, verdict: Verdict, stated: Level | None, conversations: int
) -> Iterator[str]:
    """What the figures of one family rest on, beyond the method."""
    if not prices.own.any():
        return
    chosen, passed_over = verdict.chosen, verdict.passed_over
    if level := assumed_level(prices, stated):
        yield level
    if today.priced.option.option == "today":
        yield "Your latest conversations ran on other models or levels than the rest, so the advice is against those."
    if passed_over:
        yield (
            f"One published source suggests that {_name(passed_over.option)} is promising too, at "
            f"{_less(passed_over.saving.value)}. No second source has measured it, so it is not the advice."
        )
    if prices.staying > _WORTH_SAYING * prices.as_run.option.cost:
        share = prices.staying / prices.as_run.option.cost
        yield f"Sub-agents and scripted runs are {share:.0%} of the cost. They stay as they ran on every fixed model."
    if prices.is_priced and (prices.compared != prices.own).any():
        yield "Requests on a model with no price are left out of every option."
    if chosen and chosen.option.model and mixes_tokenizers([chosen.option.model, *(m.id for m in prices.used)]):
        yield (
            "Newer Claude models count about 30% more tokens for the same text. The expected cost allows for that, "
            "and the cost at equal tokens does not."
        )
    if conversations < FEW_CONVERSATIONS:
        yield f"This rests on only {counted(conversations, 'conversation')}, which may not be typical of your work."
