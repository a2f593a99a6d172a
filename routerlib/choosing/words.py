"""The recommendation of a model and a thinking level, in sentences."""

from collections.abc import Sequence

from routerlib.catalogue.measured import Estimate
from routerlib.catalogue.names import family_name, model_id
from routerlib.choosing.pricing import Option
from routerlib.choosing.reasons import at_level
from routerlib.choosing.recommend import Advice, Recommendation
from routerlib.choosing.verdict import Alternative
from routerlib.plumbing.amounts import between, is_known, listed, rough_money
from routerlib.plumbing.blocks import Block, Code, Lead

_QUALITY = "Quality means hard public tasks solved in published runs, not your own tasks."
_RUNNERS_UP = {
    "next best": "The next best trade of quality for money is",
    "same tier": "To stay in the tier of today's model, the best option is",
    "better known": "Of the options that several sources measured, the best is",
}


def option_name(option: Option) -> str:
    if option.option == "as run":
        return "what ran"
    if option.model is None:
        return "the router"
    return at_level(model_id(option.model), option.thinking)


def _verdict(advice: Advice, names_family: bool) -> str:
    actions = {
        "switch": f"switch to {option_name(advice.option)}",
        "try": f"try {option_name(advice.option)}",
        "keep": "keep what you run today",
    }
    action = actions[advice.action]
    if names_family:
        return f"For your {family_name(advice.family)} work, {action}."
    return f"{action[0].upper()}{action[1:]}."


def cost_against_today(saving: Estimate) -> str:
    if saving.value == 0 and not saving.low < saving.high:
        return "the same"
    direction = "less" if saving.value >= 0 else "more"
    text = f"{abs(saving.value):,.0%} {direction}"
    return f"{text} ({between(-saving.high, -saving.low, decimals=0)})" if is_known(saving.low) else text


def tasks_solved(quality: Estimate) -> str:
    """A change of quality, as tasks in 100."""
    text = f"{100 * quality.value:+z.0f}"
    return f"{text} ({100 * quality.low:+z.0f} to {100 * quality.high:+z.0f})" if is_known(quality.low) else text


def _more_or_fewer(share: float) -> str:
    tasks = round(100 * share)
    return f"{abs(tasks)} {'more' if tasks >= 0 else 'fewer'}"


def _alternative(alternative: Alternative) -> str:
    solved, least, most = map(_more_or_fewer, alternative.quality)
    source = ", by one source" if alternative.option.sources == 1 else ""
    return (
        f"{option_name(alternative.option)}: against today it should cost {cost_against_today(alternative.saving)} "
        f"and solve {solved} in 100 ({least} to {most}){source}."
    )


def _for_family(advice: Advice, text: str, names_family: bool) -> str:
    return f"{family_name(advice.family)}: {text}" if names_family else text


def lead(recommendation: Recommendation, advice: Sequence[Advice]) -> Lead:
    """What to run and why, for the families that this advice is for."""
    verdicts = [_verdict(each, names_family=len(recommendation.advice) > 1) for each in advice]
    reasons = [_for_family(each, each.reason, names_family=len(advice) > 1) for each in advice]
    if all(each.action == "keep" for each in advice):  # the reason for a change says this itself
        reasons.append(_QUALITY)
    return Lead(" ".join(verdicts), reasons)


def runners_up(advice: Advice) -> dict[str, Alternative]:
    """The options to name beside the advice, by their role. One that has two roles keeps the first."""
    named: dict[str, Alternative] = {}
    for role, other in zip(_RUNNERS_UP, (advice.next_best, advice.same_tier, advice.better_known), strict=True):
        if other and other not in named.values():
            named[role] = other
    return named


def _qualifiers(advice: Advice) -> str:
    sentences = [f"{_RUNNERS_UP[role]} {_alternative(other)}" for role, other in runners_up(advice).items()]
    if advice.assumed_level:
        sentences.append(advice.assumed_level)
    return " ".join(sentences)


def _basis(recommendation: Recommendation) -> str:
    text = (
        "Costs allow for the tokens that each model and level used in published runs, at the list prices of "
        f"{recommendation.history.price_day}. A range should hold the true figure 8 times in 10."
    )
    if recommendation.trade:
        text += f" You would give up {100 * recommendation.trade:g} points of quality to save money."
    ruled_out = [model_id(name) for name in recommendation.ruled_out]
    if ruled_out:
        text += f" These models were taken away, as you cannot use them: {listed(ruled_out, most=6)}."
    return text


def caption(recommendation: Recommendation, advice: Sequence[Advice]) -> list[str]:
    """What follows the picture: the runners-up, any level that was assumed, and what the figures rest on."""
    qualified = [each for each in advice if _qualifiers(each)]
    lines = [_for_family(each, _qualifiers(each), names_family=len(advice) > 1) for each in qualified]
    return [*lines, _basis(recommendation)]


def how_to_act(advice: Advice) -> list[Block]:
    """The lines to put into each agent's settings. Nothing is needed to keep what runs."""
    shown: list[Block] = []
    for step in advice.steps:
        shown += [f"In {step.agent}, edit {step.file}. {step.note}".strip(), Code(step.lines)]
    return shown


def routing_at_measured_use(recommendation: Recommendation, advice: Advice) -> str:
    """The router against its balanced model alone, by expected cost. Empty if either has none."""
    now = recommendation.replay
    balanced = now.ladders.get(advice.family, now.ladder)["balanced"]
    options = [option for option in recommendation.rows if option.family == advice.family and option.expected > 0]
    routed = [option for option in options if option.option == "routed"]
    alone = [
        option
        for option in options
        if option.model and model_id(option.model) == model_id(balanced)
        if option.thinking == now.settings.default_thinking
    ]
    if not routed or not alone:
        return ""
    return (
        f"Allowing for what each model and level really uses, routing your {family_name(advice.family)} work should "
        f"cost roughly {rough_money(routed[0].expected)}, against {rough_money(alone[0].expected)} on "
        f"{option_name(alone[0])} alone."
    )


def in_short(advice: Advice) -> str:
    """For a family that is a small part of the work."""
    return f"{_verdict(advice, names_family=True)} {advice.reason}"


def assumptions(recommendation: Recommendation, advice: Sequence[Advice]) -> list[str]:
    """What else there is to know of these families' advice, beyond `lead` and `caption`."""
    names_family = len(recommendation.advice) > 1
    return [
        _for_family(each, sentence, names_family)
        for each in advice
        for sentence in each.assumptions
        if sentence != each.assumed_level
    ]
