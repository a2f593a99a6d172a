"""The sentences of a recommendation: why it was made, and what it assumes."""

import math
from collections.abc import Iterator

from routerlib.catalogue.measured import Estimate, measured
from routerlib.catalogue.names import canonical, family_name, model_id
from routerlib.choosing.pricing import Alternative, Option
from routerlib.choosing.runs import words as own_runs
from routerlib.choosing.today import Today
from routerlib.choosing.verdict import ALREADY_RUNS, Verdict
from routerlib.plumbing.amounts import between, is_known, listed, rough_money
from routerlib.plumbing.display import counted
from routerlib.router.models import Level

FEW_CONVERSATIONS = 5
_WORTH_SAYING = 0.01  # of the spend


def at_level(model: str, level: Level | None) -> str:
    return f"{model_id(model)} with thinking off" if level == "off" else f"{model_id(model)} at {level} thinking"


def option_name(option: Option) -> str:
    if option.model is None:
        return "the router" if option.option == "routed" else "what ran"
    return at_level(option.model, option.thinking)


def _name_of_today(today: Today) -> str:
    if today.router_running:
        return "the router"
    if today.share >= ALREADY_RUNS:
        return option_name(today.option)
    first, second, *others = (at_level(*run) for run in today.mix)
    return f"a mix of {first}, {second} and others" if others else f"a mix of {first} and {second}"


def _days(today: Today) -> str:
    if today.period is None:
        return ""
    first, last = today.period
    return f", on {first}," if first == last else f", from {first} to {last},"


def _spent(today: Today) -> str:
    """What today's work really cost, in a named period."""
    family = family_name(today.family.name)
    which = f"Your {family} work"
    if today.has_changed:
        which = f"Your latest {counted(today.conversations, f'{family} conversation').removeprefix('1 ')}"
    ran = f"{which}{_days(today)} ran on {_name_of_today(today)}"
    spent, now = today.billed, today.option.expected
    if math.isnan(now):
        return f"{ran}, which has no price. `--models` can give one."
    text = f"{ran} and cost {rough_money(spent)} at list prices"
    if not math.isclose(spent, now, rel_tol=_WORTH_SAYING):
        text += f" ({rough_money(now)} at the current ones)"
    return f"{text}, out of {rough_money(today.billed_overall)} in all." if today.has_changed else f"{text}."


def cost_against_today(saving: Estimate) -> str:
    if not is_known(saving.value):
        return "unknown"
    if not any(saving):
        return "the same"
    text = f"{abs(saving.value):,.0%} {'less' if saving.value >= 0 else 'more'}"
    return f"{text} ({between(-saving.high, -saving.low, decimals=0)})" if saving.low < saving.high else text


def _more_or_fewer(share: float) -> str:
    tasks = round(100 * share)
    return f"{abs(tasks)} {'more' if tasks >= 0 else 'fewer'}"


def _forecast(chosen: Alternative) -> Iterator[str]:
    option = chosen.option
    costs = [f"about {rough_money(option.expected)}"] if is_known(option.expected) else []
    if is_known(chosen.saving.value):
        costs.append(cost_against_today(chosen.saving))
    yield f"On {option_name(option)} that work should cost {', or '.join(costs) or 'an unknown amount'}."
    if not is_known(chosen.quality.value):
        yield "No run compares the quality of the two."
        return
    solved, least, most = map(_more_or_fewer, chosen.quality)
    tasks = "tasks" if option.own_tasks else "hard public tasks"
    yield f"Of 100 {tasks} it should solve {solved} ({least} to {most})."


def _how_sure(verdict: Verdict) -> str:
    if verdict.winner:
        return "It won your own randomised test, which gives this cost and its range, and outranks every estimate."
    if reservations := list(verdict.reservations()):
        opening = "It is only a try, as" if verdict.today.is_allowed else "It is the best that you may use, though"
        return f"{opening} {listed(reservations)}."
    return "The saving and the quality are both clear, and rest on at least two independent sources."


def _why_keep(verdict: Verdict) -> str:
    today = verdict.today
    if today.option.expected == 0:
        return "It is free, so nothing can cost less."
    if not all(today.evidence.has_quality(run.model) for run in today.chief):
        return "No run compares its quality with that of another model, so none is known to be as good."
    if not today.is_priced:
        return "Without a price, only its own levels can be compared with it."
    if not verdict.cheaper:
        return "No available option of measured quality is expected to cost less."
    loss = "to lose more quality than you would trade" if verdict.trade else "to solve fewer hard tasks"
    return f"Every option that should cost less is expected {loss}."


def _on_new_models(verdict: Verdict) -> Iterator[str]:
    """Which figures are borrowed, and what has succeeded the advised model."""
    were_run = verdict.today.evidence.models
    was_compared = verdict.chosen and verdict.chosen.option.own_tasks
    for model in dict.fromkeys(run.model for run in (*verdict.today.chief, *verdict.runs)):
        if (lender := measured().borrowed_from(model)) and not (was_compared and model in were_run):
            yield f"{model_id(model)} is not yet measured, so it borrows the figures of {lender}, with a wider range."
    if newer := verdict.successor:
        advised = model_id(verdict.runs[0].model)
        unmeasured = "" if canonical(newer.id) in {*measured().models, *were_run} else ", but has not been measured yet"
        yield f"{advised} has a successor, {model_id(newer.id)}, which lists no higher{unmeasured}."


def _must_go(model: str, today: Today) -> str:
    why = "is not among your available models" if today.is_ruled_out(model) else "is retired, or soon will be"
    return f"You cannot go on with {model_id(model)}, which {why}."


def reasons(verdict: Verdict) -> Iterator[str]:
    """Short paragraphs: what was spent, what the advice should cost, and how sure that is."""
    today, chosen = verdict.today, verdict.chosen
    if today.main is None:
        yield "None of this work belongs to a turn that a person started, so it was not priced on other models."
        return
    yield " ".join([_spent(today), *(_must_go(model, today) for model in today.must_go)])
    if chosen:
        yield " ".join(_forecast(chosen))
        yield " ".join([_how_sure(verdict), *_on_new_models(verdict)])
    elif today.is_allowed:
        yield " ".join([_why_keep(verdict), *_on_new_models(verdict)])
    else:
        yield f"No other {family_name(today.family.name)} model is available. `--models` or `--runs` can add one."
    if verdict.runs and not verdict.winner:
        yield own_runs.on_evidence(today.evidence, today.main, verdict.runs[0])


def assumed_level(today: Today) -> str:
    """What is assumed where the logs name no level, or nothing if they nearly always do."""
    unnamed = today.unnamed
    share = sum(unnamed.values()) / (sum(today.spent.values()) or math.inf)
    if share < _WORTH_SAYING:
        return ""
    text = f"The logs name no thinking level for {share:.0%} of this work"
    if stated := today.family.logged.thinking:
        return f"{text}, so it is taken to have run at {stated}, as you stated."
    dearest = sorted(unnamed, key=lambda run: -unnamed[run])[:3]
    levels = ", ".join(f"{run.level} for {model_id(run.model)}" for run in dearest)
    return f"{text}, so the default is assumed ({levels}). The ranges allow for that; see `--thinking`."


def assumptions(today: Today) -> Iterator[str]:
    """What the figures of one family rest on, beyond the method."""
    if today.main is None:
        return
    if level := assumed_level(today):
        yield level
    if today.staying > _WORTH_SAYING * today.option.cost:
        share = today.staying / today.option.cost
        yield f"Sub-agents and scripted runs are {share:.0%} of the cost. They stay as they ran on every fixed model."
    if today.is_priced and (today.compared != today.own).any():
        yield "Requests on a model with no price are left out of every option."
    if today.conversations < FEW_CONVERSATIONS:
        yield f"This rests on only {counted(today.conversations, 'conversation')}, which may not be typical."
    yield from own_runs.notes(today.evidence)
