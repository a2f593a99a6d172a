"""A comparison of two groups of real conversations, in sentences, tables and JSON."""

import math

from routerlib.checking.observed import REAL_TROUBLE, Observed
from routerlib.history.signs import TROUBLE_MEANS
from routerlib.plumbing.amounts import about, duration, is_known, listed, money, percent
from routerlib.plumbing.as_json import Json
from routerlib.plumbing.blocks import Block, Lead, Note, Table
from routerlib.plumbing.canvas import Plot
from routerlib.plumbing.display import counted
from routerlib.plumbing.intervals import MIN_CONVERSATIONS, Interval

_BELONGING = {
    "date": "{}",
    "model": "on {}",
    "experiment": 'in the arm "{}"',
    "project": 'in the project "{}"',
    "source": 'from the source "{}"',
    "groups": 'in the group "{}"',
}
_KEYS = (
    *("by", "names", "conversations", "randomised", "verdict", "cost", "within", "price", "use", "table", "signs"),
    *("more_conversations", "more_days", "needs_experiment", "cost_within_projects", "notes"),
)
_UNBOUNDED = (0, math.inf)  # the interval of a ratio while the conversations are too few
_ANY_TIME = "The intervals allow for looking as often as you like, and for stopping at the first verdict."
_TRAITS = {
    "project": "The projects differ: {} were in {}",
    "agent": "The agents differ: {} ran in {}",
    "model": "The models differ: {} began on {}",
    "time": "The dates differ: {} had begun by {}",
}
_MEASURES = {
    "minutes": "minutes at work",
    "interrupted": "interrupted turns",
    "escalated": "escalated turns",
    "manual_switch": "turns followed by a manual switch",
    "complaint": "turns followed by a complaint",
    "trouble": "turns with any such trouble",
}


def _belonging(result: Observed) -> list[str]:
    """For each group, the words that follow "conversations" to name it."""
    return [_BELONGING[result.by].format(name) for name in result.names]


def relative(ratio: float) -> str:
    """A ratio as a reader would say it."""
    if not math.isfinite(ratio):
        return "unknown" if math.isnan(ratio) else "any amount more"
    if ratio >= 2:
        return f"{ratio:,.1f} times as much"
    if abs(ratio - 1) < 0.005:
        return "the same"
    return f"{abs(ratio - 1):.0%} {'more' if ratio > 1 else 'less'}"


def _with_interval(ratio: Interval) -> str:
    if (ratio.low, ratio.high) == _UNBOUNDED:
        return f"{relative(ratio.value)} (an interval needs {MIN_CONVERSATIONS} conversations in each group)"
    return f"{relative(ratio.value)} (95% interval: {relative(ratio.low)} to {relative(ratio.high)})"


def _who_had_trouble(result: Observed) -> list[str]:
    """A sentence, if either group had clearly more."""
    first, second = _belonging(result)
    if result.trouble.low > REAL_TROUBLE:
        return [f"Conversations {second} went badly more often than those {first}."]
    if result.trouble.high < -REAL_TROUBLE:
        return [f"Conversations {first} went badly more often than those {second}."]
    return []


def _headline(result: Observed) -> str:
    first, second = _belonging(result)
    sentences = [f"The {'experiment' if result.by == 'experiment' else 'comparison'} says: {result.verdict}."]
    sentences += _who_had_trouble(result)
    if result.verdict == "too early":
        sentences.append(f"It cannot yet tell whether conversations {second} cost more or less than those {first}.")
    elif result.verdict == "no real difference":
        sentences.append(f"Conversations {second} cost about as much as those {first}.")
    elif not result.cost.low <= 1 <= result.cost.high:
        change = relative(result.cost.value)
        link = "than" if change.endswith(("more", "less")) else "as"
        sentences.append(f"Conversations {second} cost {change} {link} those {first}.")
    return " ".join(sentences)


def _what_it_needs(result: Observed) -> str:
    count = about(result.more_conversations)
    pace = f", or about {duration(result.more_days)} at your recent pace" if result.more_days else ""
    if result.needs_experiment:
        return (
            "Waiting is unlikely to settle this, as too few conversations came before the date. A randomised "
            f"experiment would need about {counted(count, 'conversation')} in all{pace}."
        )
    return f"A verdict needs about {counted(count, 'more conversation')} in all{pace}."


def _on_cost(result: Observed) -> list[str]:
    first, second = _belonging(result)
    first_count, second_count = result.conversations.values()
    if not first_count or not second_count:
        return [f"So far the logs hold {counted(first_count, 'conversation')} {first} and {second_count:,} {second}."]
    mean = result.table.loc["cost"]
    so = f"Within each {listed(result.within)}, that" if result.within else "That"
    sentences = [
        f"The {counted(second_count, 'conversation')} {second} cost {money(mean['second'])} on average, against "
        f"{money(mean['first'])} for the {first_count:,} {first}. {so} is {_with_interval(result.cost)}."
    ]
    if relative(result.price) == "the same":
        sentences.append("Both groups paid the same prices, so any difference lies in how many tokens they used.")
    elif is_known(result.use.value):
        sentences.append(
            f"The price list alone makes the same tokens cost {relative(result.price)}, which is exact. The rest "
            f"is use: at equal prices, the cost would be {_with_interval(result.use)}."
        )
    return sentences


def _on_trouble(result: Observed) -> list[str]:
    first, second = _belonging(result)
    share = result.signs.loc["trouble"]
    if not is_known(share["difference"]):
        return []
    judgement = "That is more than chance would explain." if _who_had_trouble(result) else "Neither had clearly more."
    return [
        f"There was a sign of trouble ({TROUBLE_MEANS}) in {percent(share['second'])} of the turns {second}, and in "
        f"{percent(share['first'])} of those {first}. {judgement}"
    ]


def _on_cause(result: Observed) -> list[str]:
    if result.by == "experiment":
        return [
            "The groups were randomised: Pi drew each conversation's arm, so only the arm and chance set them apart."
        ]
    if result.randomised:
        return ["You say that the groups were randomised. If so, only your change and chance set them apart."]
    first, second = _belonging(result)
    sentences = [
        "The groups were not randomised, as far as the logs show. The work itself may have differed, so these "
        "figures do not show what caused a difference."
    ]
    for trait, value, of_first, of_second in result.differences:
        opening = _TRAITS[trait].format(f"{of_second:.0%} of the conversations {second}", value or "one project")
        sentences.append(f"{opening}, and {of_first:.0%} of those {first}.")
    return sentences


def finding(result: Observed) -> Lead:
    """The verdict and the reasons for it."""
    details = [_what_it_needs(result)] if result.verdict == "too early" else []
    details += [*_on_cost(result), *_on_trouble(result), *_on_cause(result)]
    return Lead(_headline(result), details)


def signed(ratio: float) -> str:
    return f"{ratio - 1:+z,.0%}" if math.isfinite(ratio) else "any rise"


def table(result: Observed) -> Table:
    """The mean conversation of each group."""
    rows = []
    for name, first, second, ratio, low, high in result.table.itertuples():
        means = [money(mean) if name == "cost" or not is_known(mean) else f"{mean:,.1f}" for mean in (first, second)]
        interval = f"{signed(low)} to {signed(high)}" if (low, high) != _UNBOUNDED else None
        rows.append([_MEASURES.get(name, name), *means, signed(ratio) if math.isfinite(ratio) else None, interval])

    for name, first, second, difference, low, high in result.signs.itertuples():
        if name == "trouble" or first > 0 or second > 0:
            change = f"{100 * difference:+z.1f} points" if is_known(difference) else None
            interval = f"{100 * low:+z.1f} to {100 * high:+z.1f}" if is_known(low) else None
            rows.append([_MEASURES[name], percent(first), percent(second), change, interval])

    # The headings are the keys of a row, so they must differ from ours whatever the groups are called.
    groups = [f"{name} ({count:,})" for name, count in result.conversations.items()]
    headings = ["in a conversation", *groups, "change", "95% interval"]
    within = f". Changes are within each {listed(result.within)}" if result.within else ""
    title = f"The two groups, with the number of conversations in each{within}"
    return Table(title, [dict(zip(headings, row, strict=True)) for row in rows])


def blocks(result: Observed, *drawn: Plot) -> list[Block]:
    notes = [*result.notes, f"Both groups are priced at the list prices of {result.price_day}.", _ANY_TIME]
    return [finding(result), *drawn, table(result), *map(Note, notes)]


def as_json(result: Observed) -> Json:
    lead = finding(result)
    return {key: getattr(result, key) for key in _KEYS} | {
        "reason": " ".join([lead.verdict, *lead.details]),
        "differences": [difference._asdict() for difference in result.differences],
        "price_day": str(result.price_day),
    }
