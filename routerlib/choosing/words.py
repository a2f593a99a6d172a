"""The recommendation of a model and a thinking level, in sentences."""

from routerlib.catalogue.measured import Estimate
from routerlib.catalogue.names import family_name, model_id
from routerlib.choosing.pricing import Alternative, Option
from routerlib.choosing.reasons import cost_against_today, option_name
from routerlib.choosing.recommend import Advice, Recommendation
from routerlib.choosing.verdict import LEAST_SAVING, Verdict
from routerlib.plumbing.amounts import is_known, listed, rough_money
from routerlib.plumbing.blocks import Block, Code
from routerlib.plumbing.display import counted

_KEY = (
    "Further left is cheaper, higher up solves more, and the dotted lines cross at today. Each other line is a model, "
    "and its dots are its thinking levels."
)


def verdict(advice: Advice) -> str:
    """What to do, as part of a sentence."""
    return {
        "switch": f"switch to {option_name(advice.option)}",
        "try": f"try {option_name(advice.option)}",
        "keep": "keep what you run today",
        "none": "no available model can be advised",
    }[advice.action]


def in_short(advice: Advice) -> str:
    """For a family whose advice is given in full further on."""
    cost = f"cost {rough_money(advice.spent_overall)}" if is_known(advice.today.expected) else "has no price"
    work = f"Your {family_name(advice.family)} work {cost}. There, {verdict(advice)}"
    return f"{work}, which should cost {cost_against_today(advice.saving)}." if advice.saving else f"{work}."


def tasks_solved(quality: Estimate) -> str:
    """A change of quality, as tasks in 100."""
    if not is_known(quality.value):
        return "not measured"
    return f"{100 * quality.value:+z.0f} ({100 * quality.low:+z.0f} to {100 * quality.high:+z.0f})"


def evidence(option: Option) -> str:
    """Whose runs an option's figures rest on: the team's with any published ones, or only the latter."""
    if option.borrowed_from:
        return "borrowed"
    if option.own_tasks:
        return counted(option.own_tasks, "own task")
    return counted(option.sources, "source")


def shortlist(found: Verdict) -> dict[str, Alternative]:
    """The advised option and those to name beside it, by their role. One that has two roles keeps the first."""
    roles = {
        "advised": found.chosen,
        "looks better": found.passed_over,
        "better known": found.better_known,
        "same tier": found.same_tier,
        "cheaper": found.next_best,
        "same model": found.other_level,
    }
    named: dict[str, tuple[str, Alternative]] = {}
    for role, other in roles.items():
        if other:
            named.setdefault(option_name(other.option), (role, other))
    return dict(named.values())


def _why_not(advice: Advice) -> str:
    """Why the options that look better than the advised one are not the advice."""
    if advice.tested:
        return "The other rows are only estimates."
    if not (advice.saving and any(each.saving.value > advice.saving.value for each in advice.verdict.cheaper)):
        return ""
    general = "What saves still more is less sure to solve as much as today."
    rival = advice.verdict.passed_over
    if rival is None:
        return general
    option = rival.option
    why = "its quality is less sure"
    if option.borrowed_from:
        why = "its figures are borrowed"
    elif not advice.verdict.is_trusted(rival):
        why = "it rests on one source, and may have been lucky"
    elif option.thinking == "max":
        why = "that level is slow, and its cost the hardest to predict"
    return f"{option_name(option)} looks better, but is not advised, as {why}. {general}"


def _basis(recommendation: Recommendation, advice: Advice) -> str:
    whose = "other people's tasks and on yours" if advice.evidence.by_task else "other people's tasks"
    text = (
        f"These are forecasts from runs on {whose}, at the list prices of {recommendation.history.price_day}. "
        "On published runs, such ranges hold the true figure 8 times in 10."
    )
    if recommendation.trade:
        text += f" As you asked, solving up to {100 * recommendation.trade:g} fewer tasks in 100 counts as no worse."
    if ruled_out := [model_id(name) for name in recommendation.ruled_out]:
        text += f" You ruled out {listed(ruled_out, most=4)}."
    return text


def caption(recommendation: Recommendation, advice: Advice, has_picture: bool) -> str:
    """How to read the picture, why what looks better is not advised, and what the figures rest on."""
    sentences = _KEY if has_picture else "", _why_not(advice), _basis(recommendation, advice), advice.assumed_level
    return " ".join(filter(None, sentences))


def how_to_act(advice: Advice) -> list[Block]:
    """The lines to put into each agent's settings. Nothing is needed to keep what runs."""
    shown: list[Block] = []
    for step in advice.steps:
        shown += [step.sentence, Code(step.lines)]
    return shown


def does_routing_pay(recommendation: Recommendation) -> str:
    """One sentence with one figure, on the dearest family's work of today. There must be advice."""
    advice = recommendation.advice[0]
    routed = advice.verdict.today.routed
    work = f"{family_name(advice.family)} work"
    if not (is_known(routed.saving.value) and advice.conversations):
        return f"That is not known, as the router cannot be compared with your {work}."
    if not routed.option.available:
        return "No: the router needs a model that you ruled out."
    cost = f"the router should cost about {rough_money(routed.option.expected)} on the same {work}"
    if advice.option.option == "routed":
        return f"Yes: {cost}."
    if routed.saving.value <= max(LEAST_SAVING, advice.saving.value if advice.saving else 0):
        return f"No: {cost}, which is no less than {'the advised model alone' if advice.saving else 'today'}."
    return f"No: {cost}, but is not as sure to solve as much."
