"""The recommendation of a model and a thinking level, in sentences."""

from collections.abc import Sequence

from routerlib.catalogue.measured import Estimate
from routerlib.catalogue.names import family_name, model_id
from routerlib.choosing.pricing import Option
from routerlib.choosing.reasons import option_name
from routerlib.choosing.recommend import Advice, Recommendation
from routerlib.choosing.verdict import LEAST_SAVING, Alternative, against, is_no_worse
from routerlib.plumbing.amounts import is_known, listed, rough_money
from routerlib.plumbing.blocks import Block, Code, Lead
from routerlib.plumbing.display import counted

_KEY = (
    "In the picture, further left is cheaper and higher up solves more. Each line is a model, and its dots are its "
    "thinking levels."
)
_SAVES_MORE = "Options that save more than the advised one are less sure to solve as much as today."


def verdict(advice: Advice) -> str:
    """What to do, as part of a sentence."""
    return {
        "switch": f"switch to {option_name(advice.option)}",
        "try": f"try {option_name(advice.option)}",
        "keep": "keep what you run today",
        "none": "no available model can be advised",
    }[advice.action]


def _headline(advice: Advice, names_family: bool) -> str:
    action = verdict(advice)
    if names_family:
        return f"For your {family_name(advice.family)} work, {action}."
    return f"{action[0].upper()}{action[1:]}."


def tasks_solved(quality: Estimate) -> str:
    """A change of quality, as tasks in 100."""
    if not is_known(quality.value):
        return "not measured"
    return f"{100 * quality.value:+z.0f} ({100 * quality.low:+z.0f} to {100 * quality.high:+z.0f})"


def evidence(option: Option) -> str:
    """Whose runs an option's figures rest on."""
    if option.borrowed_from:
        return f"borrowed from {option.borrowed_from}"
    sources = counted(option.sources, "source")
    return f"{sources}, with {counted(option.own_tasks, 'own task')}" if option.own_tasks else sources


def _for_family(advice: Advice, text: str, names_family: bool) -> str:
    return f"{family_name(advice.family)}: {text}" if names_family else text


def lead(recommendation: Recommendation, advice: Sequence[Advice]) -> Lead:
    """What to run and why, for the families that this advice is for."""
    headline = " ".join(_headline(each, names_family=len(recommendation.advice) > 1) for each in advice)
    if len(advice) == 1:
        return Lead(headline, advice[0].reasons)
    return Lead(headline, [_for_family(each, each.reason, names_family=True) for each in advice])


def runners_up(advice: Advice) -> dict[str, Alternative]:
    """The options to name beside the advice, by their role. One that has two roles keeps the first."""
    roles = {
        "looks better": advice.verdict.passed_over,
        "better known": advice.better_known,
        "same tier": advice.same_tier,
        "cheaper, weaker": advice.next_best,
        "same model": advice.other_level,
    }
    named: dict[str, Alternative] = {}
    for role, other in roles.items():
        if other and option_name(other.option) != option_name(advice.option) and other not in named.values():
            named[role] = other
    return named


def _why_not(advice: Advice) -> str:
    """Why an option that is cheaper than the advised one, and solves no less, is not the advice."""
    if advice.verdict.passed_over is None:
        return ""
    option = advice.verdict.passed_over.option
    why = "its quality is less sure"
    if advice.tested:
        why = "your test did not measure it"
    elif not advice.verdict.is_trusted(option):
        why = "it rests on one source, and the best of many estimates is often a lucky one"
        why = why if option.sources else "its figures are borrowed"
    elif option.thinking == "max":
        why = "that level is slow, and its cost the hardest to predict"
    return f"{option_name(option)} looks better, but is not advised, as {why}."


def _basis(recommendation: Recommendation) -> str:
    text = (
        "These are forecasts from how models did on other people's tasks, at the list prices of "
        f"{recommendation.history.price_day}. A range in brackets should hold the true figure 8 times in 10."
    )
    if any(each.evidence.by_task for each in recommendation.advice):
        text = text.replace("other people's tasks", "other people's tasks and on yours")
    if recommendation.trade:
        text += f" As you asked, solving up to {100 * recommendation.trade:g} fewer tasks in 100 counts as no worse."
    if ruled_out := [model_id(name) for name in recommendation.ruled_out]:
        text += f" You ruled out {listed(ruled_out, most=4)}."
    return text


def caption(recommendation: Recommendation, advice: Sequence[Advice], has_picture: bool) -> list[str]:
    """How to read the picture, why what looks better is not advised, and what the figures rest on."""
    key = [_KEY] if has_picture else []
    if any(each.saving and each.today_allowed and not each.tested for each in advice):
        key.append(_SAVES_MORE)
    levels = [_for_family(each, each.assumed_level, len(advice) > 1) for each in advice if each.assumed_level]
    paragraphs = [*key, *map(_why_not, advice)], [_basis(recommendation), *levels]
    return [" ".join(filter(None, sentences)) for sentences in paragraphs if any(sentences)]


def how_to_act(advice: Advice) -> list[Block]:
    """The lines to put into each agent's settings. Nothing is needed to keep what runs."""
    shown: list[Block] = []
    for step in advice.steps:
        shown += [f"In {step.agent}, edit {step.file}. {step.note}".strip(), Code(step.lines)]
    return shown


def does_routing_pay(recommendation: Recommendation) -> str:
    """One sentence with one figure, on the dearest family's work of today. There must be advice."""
    advice = recommendation.advice[0]
    routed = against(advice.verdict.today, advice.verdict.today.prices.routed)
    work = f"{family_name(advice.family)} work"
    if not (is_known(routed.saving.value) and advice.conversations):
        return f"That is not known, as the router cannot be compared with your {work}."
    cost = f"the router should cost about {rough_money(routed.option.expected)} on the same {work}"
    if advice.option.option == "routed":
        return f"Yes: {cost}."
    if routed.saving.value <= LEAST_SAVING:
        return f"No: {cost}, which is no less than today."
    if advice.saving and routed.saving.value <= advice.saving.value:
        return f"No: {cost}, which is more than the advised model alone."
    if is_no_worse(routed, recommendation.trade):
        return f"Not surely: {cost}, but it is the less certain choice."
    return (
        f"No: {cost}, but {'solve fewer hard tasks' if is_known(routed.quality.value) else 'its quality is unknown'}."
    )


def routing_at_measured_use(recommendation: Recommendation, advice: Advice) -> str:
    return does_routing_pay(recommendation) if advice is recommendation.advice[0] else ""


def in_short(advice: Advice) -> str:
    """For a family that is a small part of the work."""
    return f"{_headline(advice, names_family=True)} {advice.reason}"


def assumptions(recommendation: Recommendation, advice: Sequence[Advice]) -> list[str]:
    """What else there is to know of these families' advice, beyond `lead` and `caption`."""
    names_family = len(recommendation.advice) > 1
    return [
        _for_family(each, sentence, names_family)
        for each in advice
        for sentence in each.assumptions
        if sentence != each.assumed_level
    ]
