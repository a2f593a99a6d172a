"""Pricing all that one could run on a family's conversations."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from routerlib.catalogue.agents import AGENTS
from routerlib.catalogue.measured import UNKNOWN, Estimate, ModelAtLevel, measured, run_of
from routerlib.catalogue.names import canonical
from routerlib.choosing.family import Family
from routerlib.choosing.moves import Change, Moves, expected_cost, expected_quality, with_doubt_of_level
from routerlib.choosing.runs.combined import LEAST_TASKS, Combined
from routerlib.choosing.runs.models import models_run
from routerlib.choosing.work import assumed_level
from routerlib.history.ladders import family_name
from routerlib.plumbing.arrays import Array
from routerlib.router.models import LEVELS, Level, Model

Kind = Literal["as run", "routed", "fixed", "today"]
_NO_COST = dict.fromkeys(("cost", "expected", "low", "high"), math.nan)


class Option(NamedTuple):
    """A row of the table of options. docs/choosing.md describes the columns."""

    family: str
    option: Kind
    model: str | None
    thinking: Level | None
    cost: float
    expected: float
    low: float
    high: float
    quality: float
    quality_low: float
    quality_high: float
    sources: int
    available: bool
    measured: bool
    own_tasks: int
    borrowed_from: str | None
    cost_per_solved: float


class Alternative(NamedTuple):
    """An option against what ran: the share of the cost that it saves, and its change in quality."""

    option: Option
    saving: Estimate
    quality: Estimate
    runs: list[ModelAtLevel]  # all that it runs on, the one with the most dollars first

    def but(self, **columns: Any) -> "Alternative":
        """The same, with other values in these columns of its option."""
        return self._replace(option=self.option._replace(**columns))


def _was_measured(run: ModelAtLevel) -> bool:
    return run.model in measured().models and run.level in measured().models[run.model].levels


def _saving(total: Estimate, now: float) -> Estimate:
    if not now:
        return Estimate(0, 0, 0) if total.high == 0 else UNKNOWN
    return Estimate(1 - total.value / now, 1 - total.high / now, 1 - total.low / now)


class FamilyPrices:
    """The options for some `sessions` of a family: all for the table, and today's for the advice.

    `runs` are the team's own, and `allowed` the canonical ids of the models that may be advised, if there is a limit.
    """

    def __init__(self, family: Family, sessions: Array, runs: pd.DataFrame, allowed: set[str] | None) -> None:
        self.family, self.sessions, self.runs, self.allowed = family, sessions, runs, allowed
        work, self.history = family.logged, family.history
        self.requests: Array = sessions[self.history.records.requests["session"]]
        """Which of the history's requests are in these sessions."""
        self.billed = float(np.nansum(self.history.cost[self.requests]))
        """Their USD, each at the prices of its day."""
        rows = sessions[work.spending.conversation]
        self.own: Array = rows & family.own
        # What has no price as it ran is left out of every option, unless that would leave nothing.
        self.is_priced = bool(work.is_priced[self.own if self.own.any() else rows].any())
        self.compared: Array = self.own & (work.is_priced | (not self.is_priced))
        self.spent = work.by_run(family.weights, self.compared)
        """USD on each run that the turns ran on."""
        self.staying = float(work.spending.cost[rows & ~self.own].sum())
        """USD of the requests that do not follow a turn's model: sub-agents, advisors and those with no turn."""
        self._heavy = work.heavy_turns(work.ran, self.own)
        models = *family.candidates, *models_run(runs, family.candidates, self.history.prices)
        self.models = {canonical(model.id): model for model in models if self.compared.any()}

    def is_on_offer(self, name: str) -> bool:
        """A model that the team's agents do not offer must have been run against another. None may be retired."""
        is_retired = any(agent.is_retired(self.models[name]) for agent in self.family.records)
        return (name in self.family.offered or name in self.evidence.models) and not is_retired

    def is_ruled_out(self, name: str) -> bool:
        return self.allowed is not None and name not in self.allowed

    @cached_property
    def barred(self) -> set[str]:
        """The models that are ruled out, or not on offer."""
        return {name for name in self.models if self.is_ruled_out(name) or not self.is_on_offer(name)}

    def _dollars_on(self, model: Model) -> dict[ModelAtLevel, float]:
        """By the run that it ran on, the cost of the work on a model. With no price, only own runs can scale it."""
        family = self.family
        return family.logged.by_run(family.cost_on(model), self.compared) if model.tiers else self.spent

    @cached_property
    def unnamed(self) -> dict[ModelAtLevel, float]:
        """USD on each run in requests whose logs name no level."""
        work = self.family.logged
        return work.by_run(self.family.weights, self.compared & (work.spending.ran_level < 0))

    def _level_in_runs(self, model: Model) -> Level:
        """Where they state none. One maker's agent does not run another's models, so those ran in their own."""
        agent = self.family.records[0]
        makers = (each for each in AGENTS if agent.family and each.family == family_name(model))
        return assumed_level(model, next(makers, agent).name)

    @cached_property
    def evidence(self) -> Combined:
        """The published runs, with the team's own."""
        prices = {name: sum(self._dollars_on(model).values()) for name, model in self.models.items()}
        runs = self.runs if self.models else self.runs[:0]
        return Combined(runs, list(self.models.values()), prices, self._level_in_runs)

    @cached_property
    def _in_doubt(self) -> list[Change]:
        """Use and quality, if a level was assumed. One that the team ran its own tasks at is taken to be right."""
        evidence = self.evidence
        unnamed = {} if self.family.logged.thinking else self.unnamed
        assumed = {run: usd / self.spent[run] for run, usd in unnamed.items() if usd and not evidence.was_run(run)}
        return [with_doubt_of_level(change, assumed) for change in (evidence.log_use, evidence.quality)]

    def _priced(self, kind: Kind, dollars: Moves, turns: Moves, staying: float) -> Alternative:
        """An option that makes these moves, and leaves `staying` USD of requests as they ran.

        It has as many sources as the least measured model that it runs on. A level that the logs do not name is in
        doubt only where the option sets another in its place.
        """
        by_dollars = sorted(dollars, key=lambda move: -dollars[move])
        runs = list(dict.fromkeys(new for _, new in by_dollars))
        evidence = self.evidence
        sets_level = kind == "fixed" or any(old != new for old, new in dollars)
        use, solved = self._in_doubt if sets_level else (evidence.log_use, evidence.quality)
        total = expected_cost(dollars, use, staying)
        expected = total if self.is_priced else expected_cost(dollars, measured().log_use, staying)
        quality = expected_quality(turns, solved)
        own_tasks = evidence.paired(*by_dollars[0]).tasks if dollars else 0
        option = Option(
            family=self.family.name,
            option=kind,
            model=None,
            thinking=None,
            cost=staying + sum(dollars.values()),
            expected=expected.value,
            low=expected.low,
            high=expected.high,
            quality=quality.value,
            quality_low=quality.low,
            quality_high=quality.high,
            sources=min((measured().sources(run.model) for run in runs), default=0) + (own_tasks >= LEAST_TASKS),
            available=kind == "as run" or not any(self.is_ruled_out(run.model) for run in runs),
            measured=bool(runs) and all(_was_measured(run) or evidence.was_run(run) for run in runs),
            own_tasks=own_tasks,
            borrowed_from=measured().borrowed_from(runs[0].model) if runs and not own_tasks else None,
            cost_per_solved=evidence.cost_per_solved(runs[0]) if len(runs) == 1 else math.nan,
        )
        return Alternative(option, _saving(total, self.staying + sum(self.spent.values())), quality, runs)

    @cached_property
    def as_run(self) -> Alternative:
        dollars = {(run, run): usd for run, usd in self.spent.items()}
        priced = self._priced("as run", dollars, self._heavy, self.staying)
        return priced if self.is_priced else priced.but(**_NO_COST)

    @cached_property
    def routed(self) -> Alternative:
        """With `delegation` on, the router moves sub-agents too."""
        work = self.family.routed
        spending, new = work.spending, work.new_runs()
        rows = self.sessions[spending.conversation]
        own = rows & spending.follows
        delegated = rows & ~own & (spending.model >= 0) & work.is_priced
        moved = own & (work.is_priced | (not self.is_priced)) | delegated
        staying = self.staying - float(spending.ran_cost[delegated].sum())
        priced = self._priced("routed", work.moves(new, spending.cost, moved), work.heavy_turns(new, own), staying)

        taken = np.unique(spending.model[moved]) if moved.any() else [-1]
        is_priced = all(spending.models[index].tiers if index >= 0 else self.is_priced for index in taken)
        return priced if is_priced else priced.but(**_NO_COST)._replace(saving=UNKNOWN)

    def _on_one_model(self, model: Model) -> Iterator[Alternative]:
        """All turns on one model, at each level that it lists or ran at. At equal tokens the level changes nothing."""
        dollars, fits = self._dollars_on(model), self.family.fits(model)
        known_runs = *dollars, *self.evidence.by_task
        levels = {*model.levels, *(run.level for run in known_runs if run.model == canonical(model.id))}
        for level in sorted(levels, key=LEVELS.index):
            new = run_of(model, level)
            moved_dollars = {(old, new): usd for old, usd in dollars.items()}
            moved_turns = {(old, new): count for (old, _), count in self._heavy.items()}
            priced = self._priced("fixed", moved_dollars, moved_turns, self.staying)
            available = fits and new.model not in self.barred
            priced = priced.but(model=model.identity, thinking=level, available=available)
            if not model.tiers:
                priced = priced.but(cost=math.nan) if self.is_priced else priced.but(**_NO_COST)
            yield priced

    @cached_property
    def fixed(self) -> list[Alternative]:
        return [priced for model in self.models.values() for priced in self._on_one_model(model)]

    @property
    def options(self) -> list[Option]:
        return [priced.option for priced in (self.as_run, self.routed, *self.fixed)]
