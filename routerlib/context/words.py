"""The cost of context, in sentences and tables."""

from routerlib.context.advice import LEAST_SAVING, Saving
from routerlib.context.causes import OPENING_STEP
from routerlib.context.replay import ContextReplay, spanned
from routerlib.context.result import ContextCost
from routerlib.plumbing.amounts import money, rough_money
from routerlib.plumbing.blocks import Block, Code, Lead, Note
from routerlib.plumbing.display import counted
from routerlib.plumbing.tables import figure_table

_NOTHING_TO_GAIN = f"No threshold, cache life or change of speed surely saves {LEAST_SAVING:.0%} of the bill."


def _with_range(*usd: float) -> str:
    value, low, high = map(rough_money, usd)
    return value if low == high else f"about {value} ({low} to {high})"


def would_save(change: Saving, bill: float) -> str:
    amount = _with_range(change.saving, change.low, change.high)
    return f"{change.name}: it would have saved {amount}, or {change.saving / bill:.0%} of {rough_money(bill)}."


def how(change: Saving) -> list[Block]:
    """What a figure assumes, and the lines for each agent."""
    blocks: list[Block] = [change.assumes]
    for step in change.steps:
        blocks += [step.sentence, Code(step.lines)]
    return blocks


def advice(cost: ContextCost) -> list[Block]:
    blocks = [block for each in cost.advice for block in (Lead(would_save(each, cost.bill)), *how(each))]
    if cost.together and len(cost.advice) > 1:
        blocks.append(Lead(would_save(cost.together, cost.bill), [cost.together.assumes]))
    return blocks or [Lead(_NOTHING_TO_GAIN if cost.bill else "The logged work has no known cost to lower.")]


def causes(cost: ContextCost) -> list[Block]:
    rows = [{"cause": cause, "cost": usd, "share": usd / cost.bill} for cause, usd in cost.causes.items() if usd > 1e-9]
    opening = (
        f"Every {OPENING_STEP:,} tokens of opening context, such as instructions and tools, cost about"
        f" {money(cost.opening_cost)} of that, if they are written to the cache whenever most of a context is."
    )
    prices = "All figures are at the list prices of each request's own day, and leave out requests with no known price."
    return [figure_table("Where the money went, exactly", rows), opening, Note(prices)]


def spent_above(cost: ContextCost, tokens: int) -> str:
    usd = cost.threads.cost[cost.threads.context > tokens].sum()
    return f"Of {rough_money(cost.bill)}, {rough_money(usd)} went on requests with over {tokens:,} tokens of context."


def at_threshold(replay: ContextReplay, bill: float) -> str:
    costs, compactions = replay.compacted()
    return (
        f"Compacting at {replay.threshold:,} tokens adds {counted(compactions, 'compaction')}. The work would have cost"
        f" {_with_range(*spanned(costs))}, against {rough_money(bill)} as it ran."
    )
