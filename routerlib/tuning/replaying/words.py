"""What a replay shows, in sentences. A term is defined where it is first used."""

import numpy as np

from routerlib.catalogue.names import family_name, mixes_tokenizers, model_id, model_name
from routerlib.history.heavy import HEAVY_LINES, HEAVY_REQUESTS
from routerlib.history.words import bill
from routerlib.plumbing.amounts import change, listed, money, percent, points, spread
from routerlib.plumbing.blocks import Lead
from routerlib.plumbing.display import counted
from routerlib.router.models import PROFILES
from routerlib.tuning.outcomes.outcomes import Outcomes
from routerlib.tuning.outcomes.words import on_outcomes
from routerlib.tuning.replaying.replay import Replay

_BALANCED = "always using the balanced model"
_NOTICEABLE = 0.005  # a smaller change of cost would be written as 0%

EQUAL_TOKENS = (
    '"Equal tokens" means that the logged tokens are priced on other models, as if every model and thinking level '
    "used the same number. In real runs they do not."
)
TOKENIZERS = (
    "These figures also cross Claude's two tokenizers: from Opus 4.7 on, the same text counts as about 30% more tokens."
)
HEAVY = f"A turn is heavy if it made over {HEAVY_REQUESTS} requests or edited over {HEAVY_LINES} lines."
IN_RANGE = (
    "A label gives the range of profiles (fast, balanced, advanced) that suit a turn. A route above that range is a "
    "false escalation, and one below it is a missed escalation."
)


def sent(now: Replay) -> str:
    """How many turns go to each profile."""
    turns = now.history.turn_count
    counts = now.turns_by_profile()
    names: dict[str, str] = {profile: profile for profile in PROFILES}
    if counts["unrouted"]:
        names["unrouted"] = "no profile"
    parts = [f"{counts[key]:,} ({counts[key] / (turns or 1):.0%}) to {name}" for key, name in names.items()]
    return f"Of {counted(turns, 'turn')}, the router sends {listed(parts)}."


def _three_models(models: dict[str, str]) -> str:
    return listed([f"{model_name(name)} ({profile})" for profile, name in models.items()])


def ladder(now: Replay) -> str:
    """The models that the router chooses among, and why those."""
    if now.settings.names_models or not now.history.ladder:
        return f"The router chooses among {_three_models(now.ladder)}."
    sentences = ["Your settings name no models, so the work stays in the family that it ran on."]
    for family, models in now.ladders.items():
        sentences.append(f"For {family_name(family)}, the router chooses among {_three_models(models)}.")
    for family, usd in now.left_as_logged.items():
        sentences.append(f"Your {family_name(family)} work ({money(usd)}) has no such three, and stays as it ran.")
    return " ".join(sentences)


def _cost_verdict(now: Replay, share: float) -> str:
    if abs(share) < _NOTICEABLE:
        return f"At equal tokens, routing costs about as much as {_BALANCED}."
    direction = "more" if share > 0 else "less"
    doubt = ", which could be chance" if now.saving and now.saving.low <= 0 <= now.saving.high else ""
    return f"At equal tokens, routing costs {abs(share):.0%} {direction} than {_BALANCED}{doubt}."


def _on_the_price_day(now: Replay) -> str:
    """The figures after the bill are all at one day's prices, at which the logged work may come to another sum."""
    history = now.history
    text = f"The figures below use the list prices of {history.price_day}"
    repriced = money(now.figures["logged models"]["cost"])
    if repriced == money(np.nansum(history.cost)):
        return f"{text}."
    return f"{text}, at which that work comes to {repriced}."


def _on_balanced_alone(now: Replay, balanced: float) -> str:
    text = (
        f"The same tokens on the balanced model alone are priced at {money(balanced)}. "
        "That is no forecast of what the model would cost, and no effect of routing."
    )
    routed = [model_id(name) for models in (now.ladder, *now.ladders.values()) for name in models.values()]
    models = [*(model.id for model in now.history.models), *routed]
    return f"{text} {TOKENIZERS}" if mixes_tokenizers(models) else text


def _routing_step(now: Replay, router: float, balanced: float) -> str:
    if money(router) == money(balanced):
        return f"Routing leaves that at {money(router)}."
    doubt = spread(now.saving.times(-1)) if now.saving else "too few conversations for an interval"
    direction = "raises" if router > balanced else "lowers"
    return f"Routing {direction} that to {money(router)} ({router / balanced - 1:+.1%}, {doubt})."


def _ceiling(now: Replay, router: float, balanced: float, ceiling: float) -> str:
    text = "The ceiling is the most that routing could save with no heavy turn on the fast model. "
    if money(ceiling) == money(balanced):
        text += "Here it saves nothing."
    else:
        text += f"It comes to {money(ceiling)} ({change(ceiling / balanced - 1)})."
    heavy = (now.history.heavy == 1).sum()
    if heavy:
        text += f" {HEAVY} These settings put {percent(now.heavy_on_fast)} of the"
        text += f" {counted(heavy, 'heavy turn')} on fast."
    if router < min(ceiling, balanced) and now.heavy_on_fast:
        text += " That is how they save more than the ceiling."
    return text


def _without_a_price(now: Replay) -> Lead:
    names = listed([model_name(name) for name in now.unpriced_models]) or "the logged models"
    missing = counted(now.figures["router"]["unpriced_requests"], "request")
    partial = f"No price is known for {names}. Without {missing}, the router's cost is {money(now.cost)}."
    return Lead("Routing cannot be compared on cost, as a price is missing.", [bill(now.history), partial, ladder(now)])


def on_cost(now: Replay) -> Lead | None:
    """What routing does to the price of the logged tokens, in four steps. None without usage."""
    history = now.history
    if not now.has_usage:
        return None
    if not history.turn_count:
        return Lead("These logs hold no typed prompt, so there is nothing to route.", [bill(history)])
    router = now.cost or 0
    balanced = now.figures["always balanced"]["cost"] or 0
    if not now.is_priced or not balanced:
        return _without_a_price(now)
    details = [
        EQUAL_TOKENS,
        ladder(now),
        f"1. {bill(history)} {_on_the_price_day(now)}",
        f"2. {_on_balanced_alone(now, balanced)}",
        f"3. {_routing_step(now, router, balanced)}",
        f"4. {_ceiling(now, router, balanced, now.ceiling or 0)}",
    ]
    return Lead(_cost_verdict(now, router / balanced - 1), details)


def on_labels(now: Replay) -> Lead | None:
    """How often the router picks a profile that the labels allow. None without labels."""
    if now.in_range is None:
        return None
    labelled = counted(now.history.expected.labelled.sum(), "labelled turn")
    figures = (
        f"The router is in range on {percent(now.in_range)} of {labelled}, "
        f"and the balanced model alone on {percent(now.figures['always balanced']['in_range'])}"
    )
    gain = now.gain
    if gain is None:
        verdict = "There are too few labelled conversations to say whether routing helps."
        return Lead(verdict, [f"{figures}.", IN_RANGE])
    if gain.low > 0:
        judgement = "does better than"
    elif gain.high < 0:
        judgement = "does worse than"
    else:
        judgement = "does no better than"
    verdict = f"With these settings, routing {judgement} {_BALANCED}."
    return Lead(verdict, [f"{figures} ({points(gain)}).", IN_RANGE])


def findings(now: Replay, outcomes: Outcomes | None = None) -> list[Lead]:
    """All that a replay can say about routing, the weightiest first."""
    found = [on_cost(now), on_outcomes(outcomes) if outcomes else None, on_labels(now)]
    nothing = Lead("This data has no labels, usage or outcomes, so it cannot show whether routing helps.")
    return [lead for lead in found if lead] or [nothing]
