"""The headline figures of the router and of what it is set against. None is what the data cannot say."""

from functools import lru_cache
from typing import Any

import numpy as np

from routerlib.cost.ledger import AS_LOGGED
from routerlib.history.history import History
from routerlib.history.records import WARMING
from routerlib.plumbing.arrays import Array
from routerlib.tuning._arrays import REFERENCES, Plan, judged, tally
from routerlib.tuning.plain.ladders import BASELINES

SHARES = ("in_range", "false_escalation", "missed_escalation")  # of the labelled turns
Figures = dict[str, Any]


def share(part: Array, whole: Array) -> float | None:
    """The share of the turns marked in `whole` that those marked in `part` make up."""
    return int(part.sum()) / int(whole.sum()) if whole.any() else None


def unpriced_by_turn(plan: Plan, routes: Array) -> Array:
    """For each turn, the requests that its route puts on a model with no price."""
    unpriced = [index for index, model in enumerate(plan.models) if not model.tiers]
    if not unpriced:
        return np.zeros(len(routes), int)
    records = plan.history.records
    following = records.by_turn(records.requests["count"], records.requests["kind"] <= WARMING)
    return np.where(np.isin(plan.runs(routes).model, unpriced), following, 0)


def _unpriced_requests(plan: Plan, routes: Array) -> int:
    """The requests that these routes put on a model with no price, or leave on one."""
    unpriced = plan.history.records.requests.compress(np.isnan(plan.history.comparable_cost))
    follows = (unpriced["kind"] <= WARMING) & (unpriced["turn"] >= 0)
    moves = np.zeros(len(unpriced), bool)
    moves[follows] = plan.runs(routes[unpriced["turn"][follows]]).model != AS_LOGGED
    return int(unpriced_by_turn(plan, routes).sum() + unpriced["count"][~moves].sum())


def _costs(plan: Plan, name: str, routes: Array) -> Figures:
    if not plan.history.has_usage:
        return {"cost": None, "cost_parts": None, "unpriced_requests": None}
    once_stuck = plan.runs_once_stuck(np.arange(len(routes)), routes) if name == "router" else None
    parts = plan.ledger_for(name).cost_parts(plan.runs(routes), once_stuck)
    usd = sum(amount for part, amount in parts.items() if part != "switching")
    unpriced = _unpriced_requests(plan, routes)
    is_unknown = unpriced and not usd
    return {"cost": None if is_unknown else usd, "cost_parts": parts, "unpriced_requests": unpriced}


def _thinking_in_range(history: History, plan: Plan, routes: Array) -> float | None:
    """Among the turns whose label gives a range of levels, the share that are routed within it."""
    expected = history.expected
    level = plan.routes.level[routes]
    has_range = expected.low_level >= 0
    is_routed = plan.routes.model[routes] >= 0
    return share(has_range & is_routed & (level >= expected.low_level) & (level <= expected.high_level), has_range)


def figures_of(history: History, plan: Plan, name: str, routes: Array) -> Figures:
    """The figures of a route for each turn. `name` is "router" or one of REFERENCES."""
    turns = np.arange(len(routes))
    counts = tally(history, plan, turns, routes, priced=False)
    if name in BASELINES:  # a baseline is judged on the profile that it asks for, even where it falls back
        counts |= judged(history, turns, np.where(plan.stays_as_logged, -1, BASELINES.index(name)))
    return {
        **{key: share(counts[key], history.expected.labelled) for key in SHARES},
        "thinking_in_range": _thinking_in_range(history, plan, routes),
        "heavy_on_fast": share(counts["heavy_on_fast"], history.heavy == 1),
        "switches": int(counts["switches"].sum()),
        **_costs(plan, name, routes),
    }


@lru_cache(maxsize=2)
def reference_figures(history: History, plan: Plan) -> dict[str, Figures]:
    """The figures of each of REFERENCES. They are kept, since no slider moves them."""
    return {name: figures_of(history, plan, name, plan.reference(name)) for name in REFERENCES}
