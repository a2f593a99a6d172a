"""All of a replay that the swept settings do not change, worked out once for any number of them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from routerlib.cost.children import children_of
from routerlib.cost.ledger import Ledger, Runs
from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.memo import Memo
from routerlib.router.models import FAST
from routerlib.router.settings import Settings
from routerlib.router.stability import outlook
from routerlib.tuning._arrays.ceiling import worth_fast
from routerlib.tuning._arrays.grid import as_grid, without_swept
from routerlib.tuning._arrays.scores import scores_of
from routerlib.tuning._arrays.situations import distinct_situations
from routerlib.tuning._arrays.table import NO_ROUTE, table_of
from routerlib.tuning.plain.decisions import ladder_for, unknown_models
from routerlib.tuning.plain.ladders import BASELINES

REFERENCES = [*BASELINES, "ceiling", "logged models"]  # what the router is set against


class Plan:
    """A history's scores, the router's table of decisions for it, and the ledger that prices them.

    Histories that differ only in their labels share a plan, so nothing here may depend on a label.
    """

    def __init__(self, history: History, settings: Settings, unavailable: Sequence[str]) -> None:
        self.history = history
        self.settings = settings
        self.ladder = ladder_for(history, settings)
        self.scores = scores_of(history, settings)
        self._costs = Memo()

        examples, situation = distinct_situations(history, settings, unavailable, self.scores.level)
        self.situation = situation  # (turns,): an index of the table's situations
        self.own_values = as_grid(example.own_values for example in examples)  # (situations,): NaN where not set
        self.ladders = [example.ladder for example in examples]  # by situation; empty where turns stay as logged
        self.table = table_of(examples, settings, history.prices)
        self.routes = self.table.routes
        self.models = self.table.models

        turns = [example.situation for example in examples]
        self.has_cache_facts = any(outlook(model, turn) for turn in turns for model in turn.models)
        self.warnings = unknown_models(history, settings)
        self.warnings += [warning for turn in turns for warning in turn.settings.warnings]

    @cached_property
    def ledger(self) -> Ledger:
        """The prices of `models`, and of sub-agents under delegation if that is on. The history must have usage."""
        history, settings = self.history, self.settings
        if settings.delegation:
            return Ledger(
                history, self.models, settings.cache_seconds, settings.escalate_after, children_of(history, settings)
            )
        key = "ledger", self.models, settings.cache_seconds, settings.escalate_after
        return history.remembered(
            key, lambda: Ledger(history, self.models, settings.cache_seconds, settings.escalate_after)
        )

    def ledger_for(self, reference: str) -> Ledger:
        """The ledger of one of REFERENCES. Delegation applies to them all, except to the logged models."""
        if reference == "logged models" and self.settings.delegation:
            return Ledger(self.history, self.models, self.settings.cache_seconds, self.settings.escalate_after)
        return self.ledger

    @cached_property
    def stays_as_logged(self) -> Array:
        """Whether each turn is left alone, because its conversation's family has no ladder."""
        stays: Array = np.array([not ladder for ladder in self.ladders], bool)[self.situation]
        return stays

    def runs(self, routes: Array) -> Runs:
        """The models and levels on which these routes are priced."""
        return Runs(self.routes.priced_on[routes], self.routes.level[routes])

    def runs_once_stuck(self, turns: Array, routes: Array) -> Runs | None:
        """What these turns move to from these routes if they get stuck. None unless `escalateAfter` is set."""
        if not self.settings.escalate_after:
            return None
        return self.runs(self.table.once_stuck[routes, self.situation[turns]])

    @cached_property
    def _ceiling(self) -> Array:
        """The routes with light turns on fast where that pays, and the rest on balanced."""
        balanced, fast = self.reference("always balanced"), self.reference("always fast")
        on_fast = (self.history.heavy == 0) & (self.routes.profile[fast] == FAST)
        if self.history.has_usage:
            unpriced = [index for index, model in enumerate(self.models) if not model.tiers]
            on_fast &= ~np.isin(self.routes.model[fast], unpriced)  # an unknown price is no saving
            conversation = self.history.records.session
            on_fast = worth_fast(self.ledger, self.runs(balanced), self.runs(fast), on_fast, conversation)
        return np.where(on_fast, fast, balanced)

    def reference(self, name: str) -> Array:
        """The route of each turn under one of REFERENCES."""
        if name == "ceiling":
            return self._ceiling
        if name == "logged models":
            return np.full(len(self.situation), NO_ROUTE, np.int16)
        routes: Array = self.table.baseline[self.situation, BASELINES.index(name)]
        return routes

    def reference_cost(self, name: str) -> Array:
        """USD for each turn under one of REFERENCES. None of them moves a stuck turn up."""
        turns = np.arange(len(self.situation))
        return self._costs.get(name, lambda: self.ledger_for(name).turn_costs(turns, self.runs(self.reference(name))))


def plan_for(history: History, settings: Settings, unavailable: Sequence[str] = ()) -> Plan:
    """The plan for these settings. The history keeps it, for all settings that differ only in the swept ones."""
    fixed = without_swept(settings)
    return history.remembered(("plan", fixed, unavailable), lambda: Plan(history, fixed, unavailable))
