"""The logged work of a history, with the run that each part of it ran on."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from routerlib.catalogue.agents import agent_named
from routerlib.catalogue.measured import ModelAtLevel, measured, run_of
from routerlib.choosing.moves import Moves, expected_cost
from routerlib.cost.spending import Spending
from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.router.models import LEVELS, Level, Model, clamp


def assumed_level(model: Model, agent: str, stated: Level | None = None) -> Level:
    """The level of a request whose log names none: the one that the user stated, or else the agent's default."""
    level = stated or agent_named(agent).default_level(model.id)
    at_most = [each for each in model.levels if LEVELS.index(each) <= LEVELS.index(level)]
    return at_most[-1] if at_most else clamp(level, model.levels)


class Work:
    """Arrays with a row for each row of a `Spending`. A run is held as its index in `runs`."""

    def __init__(self, history: History, spending: Spending, thinking: Level | None) -> None:
        self.history, self.spending, self.thinking = history, spending, thinking
        self.runs: list[ModelAtLevel] = []
        agents = np.array([session.agent for session in history.records.sessions], object)[spending.conversation]
        self.ran = self._numbered(self._logged_run, spending.ran_on, spending.ran_level, agents)
        self.is_priced: Array = np.array([bool(model.tiers) for model in history.models])[spending.ran_on]

    def _numbered(self, run_for: Callable[..., ModelAtLevel], *columns: Array) -> Array:
        """The number of each row's run. `run_for` is asked once for each distinct row of the columns."""
        kinds = pd.Series(columns[0]).groupby(list(columns))
        runs = [run_for(*kind) for kind in kinds.size().index]
        self.runs += [run for run in dict.fromkeys(runs) if run not in self.runs]
        numbers: Array = np.array([self.runs.index(run) for run in runs])[kinds.ngroup()]
        return numbers

    def _logged_run(self, model_index: int, level: int, agent: str) -> ModelAtLevel:
        model = self.history.models[model_index]
        return run_of(model, LEVELS[level] if level >= 0 else assumed_level(model, agent, self.thinking))

    def _new_run(self, model: int, level: int, ran: int) -> ModelAtLevel:
        old = self.runs[ran]
        return run_of(self.spending.models[model], LEVELS[level] if level >= 0 else old.level) if model >= 0 else old

    def new_runs(self) -> Array:
        """The run that the spending moves each row to. A sub-agent that it moves keeps its level."""
        return self._numbered(self._new_run, self.spending.model, self.spending.level, self.ran)

    def heavy_turns(self, new: Array, own: Array) -> Moves:
        """How many heavy turns of these rows make each move. With no heavy turn, every turn counts."""
        heavy = own & (self.history.heavy[self.spending.turn] == 1) if own.any() else own
        counted = heavy if heavy.any() else own
        turn = self.spending.turn[counted]
        shares = np.zeros(len(own))
        shares[counted] = 1 / np.bincount(turn)[turn]
        return self.moves(new, shares, counted)

    def by_run(self, amounts: Array, rows: Array) -> dict[ModelAtLevel, float]:
        """The sums of these rows' amounts, by the run that they ran on."""
        return {old: amount for (old, _), amount in self.moves(self.ran, amounts, rows).items()}

    def moves(self, new: Array, amounts: Array, rows: Array) -> Moves:
        """The sums of these rows' amounts, by the run that they ran on and the `new` run that they would have."""
        count = len(self.runs)
        pair = self.ran[rows] * count + new[rows]
        sums = np.bincount(pair, amounts[rows])
        present = np.flatnonzero(np.bincount(pair))
        return {(self.runs[n // count], self.runs[n % count]): float(sums[n]) for n in present}

    def expected_cost(self) -> float:
        """USD of the turns' work under the spending, at the use that published runs measured."""
        has_turns = self.spending.conversation < self.history.conversation_count
        dollars = self.moves(self.new_runs(), self.spending.cost, has_turns)
        return expected_cost(dollars, measured().log_use, 0).value
