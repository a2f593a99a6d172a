"""The logged work of a history, with the run that each part of it ran on."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from routerlib.catalogue.default_levels import default_level
from routerlib.catalogue.measured import ModelAtLevel, measured, run_of
from routerlib.catalogue.names import canonical
from routerlib.choosing.moves import Moves
from routerlib.cost.spending import Spending
from routerlib.plumbing.arrays import Array
from routerlib.router.models import LEVELS, Level, Model, clamp
from routerlib.tuning.replaying.replay import Replay


def assumed_level(model: Model, agent: str, stated: Level | None) -> Level:
    """The level of a request whose log names none: the one that the user stated, or else the agent's default."""
    level = stated or default_level(canonical(model.id), agent)
    at_most = [each for each in model.levels if LEVELS.index(each) <= LEVELS.index(level)]
    return at_most[-1] if at_most else clamp(level, model.levels)


class Work:
    """Arrays with a row for each row of a replay's `Spending`. A run is held as its index in `runs`."""

    def __init__(self, now: Replay, thinking: Level | None = None) -> None:
        self.history = now.history
        self.logged = now.spending_on(None)
        self.runs: list[ModelAtLevel] = []
        self.ran = self._logged_runs(thinking)
        self.is_priced: Array = np.array([bool(model.tiers) for model in self.history.models])[self.logged.ran_on]

    def _numbers(self, runs: Sequence[ModelAtLevel]) -> Array:
        self.runs += [run for run in dict.fromkeys(runs) if run not in self.runs]
        return np.array([self.runs.index(run) for run in runs], int)

    def _logged_runs(self, thinking: Level | None) -> Array:
        agents, agent = np.unique([session.agent for session in self.history.records.sessions], return_inverse=True)
        kinds, kind = _distinct(self.logged.ran_on, self.logged.ran_level, agent[self.logged.conversation])
        runs = []
        for model_index, level_index, agent_index in kinds:
            model = self.history.models[model_index]
            level = LEVELS[level_index] if level_index >= 0 else assumed_level(model, agents[agent_index], thinking)
            runs.append(run_of(model, level))
        numbers: Array = self._numbers(runs)[kind]
        return numbers

    def routed_runs(self, routed: Spending) -> Array:
        """The run that each row would have under the router. A sub-agent that it moves keeps its level."""
        moved = routed.model >= 0
        kinds, kind = _distinct(routed.model[moved], routed.level[moved], self.ran[moved])
        new = [
            run_of(routed.models[model], LEVELS[level] if level >= 0 else self.runs[ran].level)
            for model, level, ran in kinds
        ]
        runs = self.ran.copy()
        runs[moved] = self._numbers(new)[kind]
        return runs

    @cached_property
    def families(self) -> dict[str, Array]:
        """Which rows belong to each family's conversations, the dearest family first."""
        names, family = np.unique(self.history.families, return_inverse=True)
        rows = {str(name): family[self.logged.conversation] == index for index, name in enumerate(names)}
        present = [name for name in rows if rows[name].any()]
        return {name: rows[name] for name in sorted(present, key=lambda name: -self.logged.cost[rows[name]].sum())}

    def heavy_turns(self, rows: Array) -> Array:
        """How much of a heavy turn each of these rows is; 0 for the others. With no heavy turn, every turn counts."""
        own = rows & self.logged.follows
        heavy = own & (self.history.heavy[self.logged.turn] == 1) if own.any() else own
        counted = heavy if heavy.any() else own
        turn = self.logged.turn[counted]
        shares = np.zeros(len(rows))
        shares[counted] = 1 / np.bincount(turn)[turn]
        return shares

    def by_run(self, amounts: Array) -> dict[ModelAtLevel, float]:
        """The sums of amounts, by the run that their rows ran on."""
        sums = np.bincount(self.ran, amounts)
        return {self.runs[number]: float(sums[number]) for number in np.flatnonzero(sums)}

    def moves(self, new: Array, amounts: Array) -> Moves:
        """The sums of amounts, by the run that their rows ran on and the `new` run that they would have."""
        count = len(self.runs)
        sums = np.bincount(self.ran * count + new, amounts)
        return {(self.runs[n // count], self.runs[n % count]): float(sums[n]) for n in np.flatnonzero(sums)}


def _distinct(*columns: Array) -> tuple[list[tuple[int, ...]], Array]:
    """The distinct rows of columns of small integers from -1 up, and which of them each row is."""
    keys = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        keys = keys * (int(column.max(initial=0)) + 2) + column + 1
    _, firsts, kind = np.unique(keys, return_index=True, return_inverse=True)
    return [tuple(int(column[first]) for column in columns) for first in firsts], kind


def expected_by_conversation(now: Replay, thinking: Level | None = None) -> Array:
    """USD at measured use under the router, for each conversation that has turns. The history must have usage."""
    work, routed = Work(now, thinking), now.spending()
    pairs, pair = _distinct(work.ran, work.routed_runs(routed))
    factors = np.array([measured().use(work.runs[old], work.runs[new]).value for old, new in pairs])
    count = now.history.conversation_count
    return np.bincount(routed.conversation, routed.cost * factors[pair], count)[:count]
