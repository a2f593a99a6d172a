"""What a history holds and what it cost, in sentences."""

import numpy as np

from routerlib.catalogue.names import model_name
from routerlib.history.frames import bill_of
from routerlib.history.history import History
from routerlib.plumbing.amounts import listed, money
from routerlib.plumbing.display import counted


def _size(history: History) -> str:
    return f"{counted(history.turn_count, 'turn')} in {counted(history.conversation_count, 'conversation')}"


def size(history: History) -> str:
    return f"{_size(history)}, {history.expected.labelled.sum():,} labelled"


def whose(history: History) -> str:
    """Whose data a result shows, how much of it there is, and the days that it covers."""
    owner = "routerlib's sample data" if history.is_sample else "your data"
    parts = [size(history) if history.expected.labelled.any() else _size(history)]
    if history.period:
        first, last = (time.astimezone(history.time_zone).date() for time in history.period)
        parts.append(f"on {first}" if first == last else f"from {first} to {last}")
    return f"This is {owner}: {', '.join(parts)}."


def _recorded(history: History) -> str:
    """What the logs themselves say was paid, where they say so, beside the list price of the same requests."""
    is_recorded = ~np.isnan(history.records.requests["recorded_cost"])
    sums = bill_of(history, ["model"], history.time_zone, is_recorded).sort_index().fillna(0)
    text = f"The logs record {money(sums['recorded_cost'].sum())} as paid"
    if sums["requests"].sum() < history.bill()["requests"].sum():
        text += f" for {counted(sums['requests'].sum(), 'request')}, which list at {money(sums['cost'].sum())}"
    differing = sums[~np.isclose(sums["recorded_cost"], sums["cost"], rtol=0.01)]
    if differing.empty:
        return f"{text}."
    models = [
        f"{model_name(name)} ({money(paid)} paid, {money(cost or None)} listed)"
        for name, paid, cost in differing[["recorded_cost", "cost"]].itertuples()
    ]
    return f"{text}. The two differ on {listed(models)}."


def _bill(history: History) -> str:
    table = history.bill()
    total = table["cost"].sum(min_count=1)
    if table["unpriced_requests"].all() and not total > 0:
        text = "The cost of the logged work is unknown."
    else:
        least = "at least " if table["unpriced_requests"].any() else ""
        text = f"The logged work cost {least}{money(total)} at list prices, which subscribers do not pay."
    return f"{text} {_recorded(history)}" if table["recorded_cost"].notna().any() else text


def bill(history: History) -> str:
    """What the logged work cost, and all that qualifies the figure."""
    return history.remembered("the bill in words", lambda: _bill(history))
