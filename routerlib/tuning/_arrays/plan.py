"""All of a replay that the swept settings do not change, worked out once for any number of them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from routerlib.cost.spending import Ledger
from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.router.models import BALANCED, FAST
from routerlib.router.settings import Settings
from routerlib.router.stability import outlook
from routerlib.tuning._arrays.ceiling import cheapest
from routerlib.tuning._arrays.grid import SWEPT, without_swept
from routerlib.tuning._arrays.scores import scores_of
from routerlib.tuning._arrays.situations import distinct_situations
from routerlib.tuning._arrays.table import DecisionTable
from routerlib.tuning.plain.decisions import ladder_for, unknown_models


class Plan:
    """A history's scores, the router's table of decisions for it, and the ledger that prices them.

    Histories that differ only in their labels share a plan, so nothing here may depend on a label.
    """

    def __init__(self, history: History, settings: Settings, unavailable: Sequence[str]) -> None:
        self.history = history
        self.settings = settings
        self.ladder = ladder_for(history, settings)
        self.scores = scores_of(history, settings)

        examples, situation = distinct_situations(history, settings, unavailable, self.scores.level)
        self.situation = situation  # (turns,): an index of the table's situations
        self.ladders = [example.ladder for example in examples]  # by situation; empty where turns stay as logged
        self.stays_as_logged = np.array([not ladder for ladder in self.ladders], bool)[situation]  # (turns,)
        self.table = DecisionTable(examples, settings, history.prices)
        self.has_price = np.array([not each.model or bool(each.model.tiers) for each in self.table.choices])  # by route

        # A grid of what the `config` column sets, with -1 for the rest, and each turn's row of it.
        own_values = np.array([example.own_values for example in examples], np.int8).reshape(-1, len(SWEPT))
        self.own_values, row = np.unique(own_values, axis=0, return_inverse=True)
        self.own_row = row.ravel()[situation]

        turns = [example.situation for example in examples]
        self.has_cache_facts = any(outlook(model, turn) for turn in turns for model in turn.models)
        self.warnings = unknown_models(history, settings)
        self.warnings += [warning for turn in turns for warning in turn.settings.warnings]

    @cached_property
    def ledger(self) -> Ledger:
        """The prices of the routes. The history must have usage."""
        return Ledger(self.history, self.table.choices, self.settings)

    def once_stuck(self, turns: Array, routes: Array) -> Array:
        """What these turns move to from these routes, if `escalateAfter` finds them stuck."""
        return self.table.once_stuck[routes, self.situation[turns]] if self.settings.escalate_after else routes

    def always(self, profile: int) -> Array:
        """The route of each turn under a baseline, which always asks for one profile."""
        routes: Array = self.table.baseline[self.situation, profile]
        return routes

    @cached_property
    def ceiling(self) -> Array:
        """The routes with light turns on fast where that pays, and the rest on balanced."""
        balanced, fast = self.always(BALANCED), self.always(FAST)
        may_be_fast = (self.history.heavy == 0) & (self.table.profile[fast] == FAST)
        if not self.history.has_usage:
            return np.where(may_be_fast, fast, balanced)
        may_be_fast &= self.has_price[fast]  # an unknown price is no saving
        return cheapest(self.ledger, balanced, fast, may_be_fast, self.history.records.session)


def plan_for(history: History, settings: Settings, unavailable: Sequence[str] = ()) -> Plan:
    """The plan for these settings. The history keeps it, for all settings that differ only in the swept ones."""
    fixed = without_swept(settings)
    return history.remembered(("plan", fixed, unavailable), lambda: Plan(history, fixed, unavailable))
