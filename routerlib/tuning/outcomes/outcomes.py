"""Routing judged by what each model really solved, against routing at random."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from routerlib.errors import InputError, quote
from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.blocks import Block
from routerlib.plumbing.canvas import Plot
from routerlib.plumbing.drawn import Drawn
from routerlib.plumbing.intervals import MIN_CONVERSATIONS, Interval, interval, resampled_sums
from routerlib.router.models import Model, resolve


@dataclass(frozen=True, eq=False, repr=False)
class Outcomes(Drawn):
    """How many tasks the router's models solved, beside each single model and beside routing at random."""

    history: History
    singles: pd.DataFrame  # `solved` and mean `cost` of each outcome column
    columns: list[str]  # the one that stands for each profile
    assumed: bool  # whether the settings failed to name them
    tasks: int  # the routed turns that have an outcome in every column that is used
    solved: float  # the share of them that the router solves
    cost: float  # and its mean cost
    random_solved: float  # the best random mix of the profiles' models at the router's cost
    gain: Interval | None  # `solved` less `random_solved`
    weak: str  # the two columns between which `apgr` and `curve` route by score
    strong: str
    apgr: Interval | None  # the average performance gap recovered; random routing gives 0.5
    curve: pd.DataFrame  # `strong_share`, `gap_recovered`, `solved` and `cost` as the cut falls

    def whose(self) -> str:
        return self.history.whose()

    def blocks(self, *drawn: Plot) -> list[Block]:
        from routerlib.tuning.outcomes import words

        return [words.on_outcomes(self), *drawn, words.single_models(self)]

    def picture(self) -> Plot:
        from routerlib.tuning.outcomes import pictures

        return pictures.solved_against_cost(self)


class _Tasks(NamedTuple):
    """The outcomes of some tasks on some models."""

    solved: Array  # (tasks, models)
    cost: Array  # (tasks, models), NaN if unknown
    conversation: Array  # (tasks,)

    def resampled(self, values: Array) -> Array:
        """The column sums of values that have a row for each task, and then those of each resample."""
        return resampled_sums(pd.DataFrame(values).groupby(self.conversation).sum().to_numpy())


def single_models(history: History) -> pd.DataFrame:
    """Each outcome column's share solved and mean cost, weakest first. Empty if the table has no outcomes."""
    rows = [
        (name, outcome.solved, outcome.cost)
        for turn in history.records.turns
        for name, outcome in (turn.outcomes or {}).items()
    ]
    table = pd.DataFrame(rows, columns=["model", "solved", "cost"]).astype({"solved": float, "cost": float})
    return table.groupby("model").mean().sort_values("solved", kind="stable")


def _column(name: str, columns: Sequence[str]) -> str | None:
    """The outcome column that a model's name means, if any."""
    if name in columns:
        return name
    found = resolve(name.rpartition("/")[2], [Model("", column) for column in columns])
    return found.id if found else None


def _chosen_column(name: str | None, columns: Sequence[str], default: str) -> str:
    if not name:
        return default
    found = _column(name, columns)
    if not found:
        raise InputError(f"{quote(name)} is not one of the outcome columns: {', '.join(columns)}")
    return found


def _tasks(history: History, positions: list[int], columns: Sequence[str]) -> _Tasks:
    outcomes = [history.turn(position).outcomes or {} for position in positions]
    solved = np.array([[each[name].solved for name in columns] for each in outcomes], float)
    cost = np.array([[each[name].cost for name in columns] for each in outcomes], float)
    return _Tasks(solved, cost, history.records.session[positions])


def _best_mix(solved: Array, cost: Array, budget: Array) -> Array:
    """For each row, the most that a random mix of two models (columns) solves at a cost equal to its budget."""
    budget = np.clip(budget, cost.min(axis=1), cost.max(axis=1))
    best = np.full(len(budget), np.nan)
    for cheap, dear in product(range(cost.shape[1]), repeat=2):
        spread = cost[:, dear] - cost[:, cheap]
        dear_share = np.divide(budget - cost[:, cheap], spread, out=np.zeros(len(budget)), where=spread > 0)
        mixed = solved[:, cheap] + dear_share * (solved[:, dear] - solved[:, cheap])
        fits_budget = (cost[:, cheap] <= budget) & (budget <= cost[:, dear])
        best = np.fmax(best, np.where(fits_budget, mixed, np.nan))
    return best


def _against_random(tasks: _Tasks, profile: Array) -> tuple[Array, Array]:
    """In each resample, the share that the router solves, and that the best random mix of equal cost does."""
    count = tasks.resampled(np.ones((len(profile), 1)))

    def mean(values: Array) -> Array:
        means: Array = tasks.resampled(values) / count
        return means

    routed = np.arange(len(profile)), profile
    router_solved = mean(tasks.solved[routed])[:, 0]
    if np.isnan(tasks.cost).any():
        return router_solved, np.full(len(router_solved), np.nan)
    router_cost = mean(tasks.cost[routed])[:, 0]
    return router_solved, _best_mix(mean(tasks.solved), mean(tasks.cost), router_cost)


def _curve(tasks: _Tasks, score: Array) -> tuple[pd.DataFrame, Array]:
    """The curve as tasks move from a weak model to a strong one, highest score first; and each resample's area."""
    weak_solved, strong_solved = tasks.solved.T
    weak_cost, strong_cost = tasks.cost.T
    _, rank = np.unique(-score, return_inverse=True)  # tasks with one score move together
    is_at_rank = np.eye(rank.max() + 1, dtype=np.float32)[rank]

    def so_far(values: Array) -> Array:
        """(resamples, ranks + 1): the sum over the tasks that have moved, starting with none."""
        sums = tasks.resampled(is_at_rank * values[:, None]).cumsum(axis=1)
        return np.pad(sums, ((0, 0), (1, 0)))

    moved = so_far(np.ones(len(rank), np.float32))
    won = so_far(strong_solved - weak_solved)
    whole_gap = np.where(won[:, -1:] > 0, won[:, -1:], np.nan)
    strong_share = moved / moved[:, -1:]
    gap_recovered = won / whole_gap
    spent = np.append(0, np.bincount(rank, strong_cost - weak_cost).cumsum())
    curve = {
        "strong_share": strong_share[0],
        "gap_recovered": gap_recovered[0],
        "solved": weak_solved.mean() + won[0] / len(rank),
        "cost": weak_cost.mean() + spent / len(rank),
    }
    return pd.DataFrame(curve), np.asarray(np.trapezoid(gap_recovered, strong_share, axis=1))


def judge(
    history: History, profile: Array, score: Array, models: Sequence[str], weak: str | None, strong: str | None
) -> Outcomes | None:
    """Judge each turn's profile and score by its outcomes, if there are any.

    `models` name the column of each profile, and `weak` and `strong` default to the first and the last of those.
    """
    singles = single_models(history)
    if singles.empty:
        return None
    names = list(singles.index)
    named = [_column(name, names) for name in models]
    guesses = names[0], names[(len(names) - 1) // 2], names[-1]
    columns = [name or guess for name, guess in zip(named, guesses, strict=True)]
    weak = _chosen_column(weak, names, default=columns[0])
    strong = _chosen_column(strong, names, default=columns[-1])

    needed = {*columns, weak, strong}
    positions = [
        position
        for position, turn in enumerate(history.records.turns)
        if profile[position] >= 0 and needed.issubset(turn.outcomes or ())
    ]
    if not positions:
        return None
    tasks = _tasks(history, positions, columns)
    router, random = _against_random(tasks, profile[positions])
    curve, areas = _curve(_tasks(history, positions, [weak, strong]), score[positions])
    enough = len(set(tasks.conversation)) >= MIN_CONVERSATIONS
    return Outcomes(
        history=history,
        singles=singles,
        columns=columns,
        assumed=None in named,
        tasks=len(positions),
        solved=float(router[0]),
        cost=float(tasks.cost[np.arange(len(positions)), profile[positions]].mean()),
        random_solved=float(random[0]),
        gain=interval(router - random) if enough and not np.isnan(random[0]) else None,
        weak=weak,
        strong=strong,
        apgr=interval(areas) if enough and not np.isnan(areas[0]) else None,
        curve=curve,
    )
