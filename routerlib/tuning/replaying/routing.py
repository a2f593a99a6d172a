"""A route for each turn, and the figures that come of it. None is what the data cannot say."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from routerlib.cost.spending import Spending, spending_on
from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.tuning._arrays import Plan, judged, tally
from routerlib.tuning.plain.ladders import BASELINES

REFERENCES = (*BASELINES, "ceiling", "logged models")  # what the router is set against
SHARES = ("in_range", "false_escalation", "missed_escalation")  # of the labelled turns
WHOLES = dict.fromkeys(SHARES, "labelled") | {"thinking_in_range": "with_levels", "heavy_on_fast": "heavy"}
"""Each figure that is a share, with the turns of which it is a share."""
Figures = dict[str, Any]


def share(part: Array, whole: Array) -> float | None:
    """The share of the turns marked in `whole` that those marked in `part` make up."""
    return int(part.sum()) / int(whole.sum()) if whole.any() else None


class Routing:
    """The routes of the "router", or of one of REFERENCES."""

    def __init__(self, name: str, history: History, plan: Plan, routes: Array) -> None:
        self._name = name
        self._history = history
        self._plan = plan
        self._turns = np.arange(len(routes))
        self.routes = routes
        self.profile: Array = plan.table.profile[routes]  # an index of PROFILES, or -1 for an unrouted turn

    def spending(self) -> Spending:
        """Only the router moves a stuck turn up. Delegation applies to all but the logged models."""
        if self._name == "logged models":
            return spending_on(self._history, None, self._plan.settings.cache_seconds)
        once_stuck = self._plan.once_stuck(self._turns, self.routes) if self._name == "router" else self.routes
        return self._plan.ledger.spending(self.routes, once_stuck)

    @cached_property
    def _spent(self) -> tuple[Array, Figures]:
        """USD for each turn, and the figures of cost."""
        if not self._history.has_usage:
            return np.zeros(len(self.routes)), dict.fromkeys(("cost", "cost_parts", "unpriced_requests"))
        spending = self.spending()
        usd, unpriced = float(spending.cost.sum()), int(spending.unpriced.sum())
        figures = {
            "cost": None if unpriced and not usd else usd,
            "cost_parts": spending.parts,
            "unpriced_requests": unpriced,
        }
        return np.bincount(spending.turn + 1, spending.cost, len(self.routes) + 1)[1:], figures

    @cached_property
    def counts(self) -> dict[str, Array]:
        """What each turn adds to each figure, and to each of their WHOLES."""
        history, plan, expected = self._history, self._plan, self._history.expected
        counts = tally(history, plan, self._turns, self.routes)
        if self._name in BASELINES:  # a baseline is judged on the profile that it asks for, even where it falls back
            counts |= judged(history, self._turns, np.where(plan.stays_as_logged, -1, BASELINES.index(self._name)))
        level = plan.table.level[self.routes]
        with_levels = expected.low_level >= 0
        return counts | {
            "thinking_in_range": with_levels & (level >= expected.low_level) & (level <= expected.high_level),
            "with_levels": with_levels,
            "labelled": expected.labelled,
            "heavy": history.heavy == 1,
            "cost": self._spent[0],
        }

    @cached_property
    def figures(self) -> Figures:
        shares = {name: share(self.counts[name], self.counts[whole]) for name, whole in WHOLES.items()}
        return shares | {"switches": int(self.counts["switches"].sum())} | self._spent[1]

    @cached_property
    def by_conversation(self) -> dict[str, Array]:
        """The sums of `counts`. "cost" is 0 where it cannot be compared, and else adds up to the whole cost."""
        sums = {name: self._history.by_conversation(values) for name, values in self.counts.items()}
        has_cost = sums["cost"] > 0
        turnless = (self.figures["cost"] or 0) - sums["cost"].sum()
        sums["cost"] = (sums["cost"] + has_cost * turnless / max(has_cost.sum(), 1)) * self._plan.has_price.all()
        return sums


@lru_cache(maxsize=2 * len(REFERENCES))
def reference(name: str, history: History, plan: Plan) -> Routing:
    """One of REFERENCES. They are kept, since no slider moves them."""
    if name in BASELINES:
        return Routing(name, history, plan, plan.always(BASELINES.index(name)))
    return Routing(name, history, plan, plan.ceiling if name == "ceiling" else np.zeros(history.turn_count, int))
