"""Pricing all that one could run on a family's conversations."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from routerlib.catalogue.measured import Estimate, ModelAtLevel, measured, run_of
from routerlib.catalogue.names import canonical
from routerlib.choosing.candidates import Candidate, candidates_for
from routerlib.choosing.moves import Moves, destinations, expected_cost, expected_quality
from routerlib.choosing.work import Work
from routerlib.cost.spending import too_much_for
from routerlib.history.ladders import family_name
from routerlib.plumbing.arrays import Array
from routerlib.router.models import LEVELS, Level, Model
from routerlib.tuning.replaying.replay import Replay

Kind = Literal["as run", "routed", "fixed", "today"]
MOST_OUTGROWN = 0.1  # a model is not advised if a larger share of the turns open with more context than it holds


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


class Priced(NamedTuple):
    """An option, with the moves that its figures come from."""

    option: Option
    dollars: Moves  # at equal tokens
    turns: Moves  # the heavy ones
    staying: float  # USD of the requests that it leaves as they ran

    @property
    def runs(self) -> list[ModelAtLevel]:
        """All that it runs on, the one with the most dollars first."""
        shares = destinations(self.dollars)
        return sorted(shares, key=lambda run: -shares[run])


def _was_measured(run: ModelAtLevel) -> bool:
    return run.model in measured().models and run.level in measured().models[run.model].levels


def _without_cost(priced: Priced) -> Priced:
    unknown = priced.option._replace(cost=math.nan, expected=math.nan, low=math.nan, high=math.nan)
    return priced._replace(option=unknown)


class FamilyPrices:
    """The options for one family's conversations. Arrays have a row for each row of the `Work`."""

    def __init__(self, now: Replay, work: Work, family: str) -> None:
        self.family, self.work, self.rows = family, work, work.families[family]
        self.own: Array = self.rows & work.logged.follows
        self.staying = float(work.logged.cost[self.rows & ~self.own].sum())
        """USD of the requests that do not follow a turn's model: sub-agents, advisors and those with no turn."""

        # What has no price as it ran is left out of every option, unless that would leave nothing.
        self.is_priced = bool(work.is_priced[self.own if self.own.any() else self.rows].any())
        self.compared: Array = self.own & work.is_priced if self.is_priced else self.own
        self._heavy = work.heavy_turns(self.rows)
        self.agents = self._agents()
        self.used = self._used()

        self.as_run = self._as_run()
        self.routed = self._routed(now)
        candidates = candidates_for(now.history, family, self.used, self.agents) if self.used else []
        self.fixed = [priced for candidate in candidates for priced in self._fixed(now, candidate)]

    def _agents(self) -> tuple[str, ...]:
        """Those that wrote the conversations, or else those that made the requests with no turn."""
        conversations = np.unique(self.work.logged.conversation[self.own if self.own.any() else self.rows])
        sessions = self.work.history.records.sessions
        return tuple(dict.fromkeys(sessions[index].agent for index in conversations))

    def _used(self) -> list[Model]:
        """The family's models that the turns ran on, the dearest first."""
        logged, models = self.work.logged, self.work.history.models
        spent = np.bincount(logged.ran_on, logged.cost * self.own)
        ranked = sorted(np.unique(logged.ran_on[self.own]), key=lambda index: -spent[index])
        return [models[index] for index in ranked if family_name(models[index]) == self.family]

    def priced(self, kind: Kind, dollars: Moves, turns: Moves, staying: float) -> Priced:
        """An option that makes these moves. It has as many sources as the least measured model that it runs on."""
        runs = {new for _, new in dollars}
        expected = expected_cost(dollars)
        quality = expected_quality(turns) if turns else Estimate(0, 0, 0)
        option = Option(
            family=self.family,
            option=kind,
            model=None,
            thinking=None,
            cost=staying + sum(dollars.values()),
            expected=staying + expected.value,
            low=staying + expected.low,
            high=staying + expected.high,
            quality=float(quality.value),
            quality_low=float(quality.low),
            quality_high=float(quality.high),
            sources=min((measured().sources(run.model) for run in runs), default=0),
            available=True,
            measured=bool(runs) and all(map(_was_measured, runs)),
        )
        return Priced(option, dollars, turns, staying)

    def _as_run(self) -> Priced:
        work = self.work
        dollars = work.moves(work.ran, work.logged.cost * self.compared)
        priced = self.priced("as run", dollars, work.moves(work.ran, self._heavy), self.staying)
        return priced if self.is_priced else _without_cost(priced)

    def _routed(self, now: Replay) -> Priced:
        """With `delegation` on, the router moves sub-agents too."""
        work, routed = self.work, now.spending()
        delegated = self.rows & ~self.own & (routed.model >= 0) & work.is_priced
        moved = self.compared | delegated
        new = work.routed_runs(routed)
        staying = self.staying - float(work.logged.cost[delegated].sum())
        priced = self.priced("routed", work.moves(new, routed.cost * moved), work.moves(new, self._heavy), staying)

        taken = np.unique(routed.model[moved]) if moved.any() else [-1]
        is_priced = all(routed.models[index].tiers if index >= 0 else self.is_priced for index in taken)
        return priced if is_priced else _without_cost(priced)

    def _fixed(self, now: Replay, candidate: Candidate) -> Iterator[Priced]:
        """All turns on one model, at each level that it lists or ran at. At equal tokens the level changes nothing."""
        model = candidate.model
        dollars = self.work.by_run(now.spending_on(model).cost * self.compared)
        turns = self.work.by_run(self._heavy)
        outgrown = too_much_for(now.history, model)[self.work.logged.turn[self.own]].mean()
        available = candidate.is_current and bool(outgrown <= MOST_OUTGROWN)
        logged_levels = {run.level for run in dollars if run.model == canonical(model.id)}
        for level in sorted({*model.levels, *logged_levels}, key=LEVELS.index):
            new = run_of(model, level)
            moved_dollars = {(old, new): usd for old, usd in dollars.items()}
            moved_turns = {(old, new): count for old, count in turns.items()}
            priced = self.priced("fixed", moved_dollars, moved_turns, self.staying)
            option = priced.option._replace(model=model.identity, thinking=level, available=available)
            yield priced._replace(option=option)


def prices_of(now: Replay, thinking: Level | None) -> list[FamilyPrices]:
    """The options of each family in the logs, the dearest family first. There are none without usage."""

    def work_out() -> list[FamilyPrices]:
        work = Work(now, thinking)
        return [FamilyPrices(now, work, family) for family in work.families]

    return now.history.remembered(("options", now.settings, thinking), work_out) if now.history.has_usage else []
