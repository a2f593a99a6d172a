"""The logged work of a history, with the run that each part of it ran on."""

from collections.abc import Sequence

import numpy as np

from routerlib.catalogue.agents import agent_named
from routerlib.catalogue.measured import ModelAtLevel, measured, run_of
from routerlib.choosing.moves import Moves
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
        self.ran = self._logged_runs(thinking)
        self.is_priced: Array = np.array([bool(model.tiers) for model in history.models])[spending.ran_on]

    def _numbers(self, runs: Sequence[ModelAtLevel]) -> Array:
        self.runs += [run for run in dict.fromkeys(runs) if run not in self.runs]
        return np.array([self.runs.index(run) for run in runs], int)

    def _logged_runs(self, thinking: Level | None) -> Array:
        spending = self.spending
        agents, agent = np.unique([session.agent for session in self.history.records.sessions], return_inverse=True)
        kinds, kind = _distinct(spending.ran_on, spending.ran_level, agent[spending.conversation])
        runs = []
        for model_index, level_index, agent_index in kinds:
            model = self.history.models[model_index]
            level = LEVELS[level_index] if level_index >= 0 else assumed_level(model, agents[agent_index], thinking)
            runs.append(run_of(model, level))
        numbers: Array = self._numbers(runs)[kind]
        return numbers

    def new_runs(self) -> Array:
        """The run that the spending moves each row to. A sub-agent that it moves keeps its level."""
        spending = self.spending
        moved = spending.model >= 0
        kinds, kind = _distinct(spending.model[moved], spending.level[moved], self.ran[moved])
        new = [
            run_of(spending.models[model], LEVELS[level] if level >= 0 else self.runs[ran].level)
            for model, level, ran in kinds
        ]
        runs = self.ran.copy()
        runs[moved] = self._numbers(new)[kind]
        return runs

    def heavy_turns(self, own: Array) -> Array:
        """How much of a heavy turn each of these rows is; 0 for the others. With no heavy turn, every turn counts."""
        heavy = own & (self.history.heavy[self.spending.turn] == 1) if own.any() else own
        counted = heavy if heavy.any() else own
        turn = self.spending.turn[counted]
        shares = np.zeros(len(own))
        shares[counted] = 1 / np.bincount(turn)[turn]
        return shares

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
        return sum(usd * measured().use(old, new).value for (old, new), usd in dollars.items())


def _distinct(*columns: Array) -> tuple[list[tuple[int, ...]], Array]:
    """The distinct rows of columns of small integers from -1 up, and which of them each row is."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        keys = keys * (int(column.max(initial=0)) + 2) + column + 1
    _, firsts, kind = np.unique(keys, return_index=True, return_inverse=True)
    return [tuple(int(column[first]) for column in columns) for first in firsts], kind
