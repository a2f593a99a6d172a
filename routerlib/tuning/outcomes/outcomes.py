"""Routing judged by what each model really solved, against routing at random."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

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


def _attempts(history: History) -> pd.DataFrame:
    """A row for each outcome of each turn."""
    rows = [
        (position, name, outcome.solved, outcome.cost)
        for position, turn in enumerate(history.records.turns)
        for name, outcome in (turn.outcomes or {}).items()
    ]
    return pd.DataFrame(rows, columns=["turn", "model", "solved", "cost"]).astype({"solved": float, "cost": float})


def single_models(history: History) -> pd.DataFrame:
    """Each outcome column's share solved and mean cost, weakest first. Empty if the table has no outcomes."""
    return _attempts(history).groupby("model")[["solved", "cost"]].mean().sort_values("solved", kind="stable")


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


def _resampled_means(values: Array, conversation: Array) -> Array:
    """The column means of values that have a row for each task, and then those of each resample."""
    sums = resampled_sums(pd.DataFrame(values).assign(tasks=1).groupby(conversation).sum().to_numpy())
    means: Array = sums[:, :-1] / sums[:, -1:]
    return means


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


def _curve(solved: Array, cost: Array, score: Array, conversation: Array) -> tuple[pd.DataFrame, Array]:
    """The curve as tasks move from a weak model to a strong one, highest score first; and each resample's area."""
    has_moved = score[:, None] >= [np.inf, *np.unique(score)[::-1]]  # (tasks, steps); equal scores move together
    strong_share = _resampled_means(has_moved, conversation)
    won = _resampled_means(has_moved * np.diff(solved), conversation)
    gap_recovered = won / np.where(won[:, -1:] > 0, won[:, -1:], np.nan)
    curve = {
        "strong_share": strong_share[0],
        "gap_recovered": gap_recovered[0],
        "solved": solved[:, 0].mean() + won[0],
        "cost": np.where(has_moved, cost[:, 1:], cost[:, :1]).mean(axis=0),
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

    used = [*columns, weak, strong]
    tasks = _attempts(history).pivot(index="turn", columns="model")
    tasks = tasks[~np.isnan(tasks["solved"][used].to_numpy()).any(axis=1) & (profile[tasks.index] >= 0)]
    if tasks.empty:
        return None
    turns = tasks.index.to_numpy()
    conversation = history.records.session[turns]
    # Both have a column for each profile, and then one for the weak model and one for the strong.
    solved, cost = (tasks[name][used].to_numpy() for name in ("solved", "cost"))
    routed = np.arange(len(turns)), profile[turns]
    router_solved, router_cost = _resampled_means(np.column_stack([solved[routed], cost[routed]]), conversation).T
    solved_alone, cost_alone = (_resampled_means(each[:, :-2], conversation) for each in (solved, cost))
    random = (
        router_solved * np.nan if np.isnan(cost[:, :-2]).any() else _best_mix(solved_alone, cost_alone, router_cost)
    )
    curve, areas = _curve(solved[:, -2:], cost[:, -2:], score[turns], conversation)

    def estimate(values: Array) -> Interval | None:
        return interval(values) if len(set(conversation)) >= MIN_CONVERSATIONS and not np.isnan(values[0]) else None

    return Outcomes(
        history=history,
        singles=singles,
        columns=columns,
        assumed=None in named,
        tasks=len(turns),
        solved=float(router_solved[0]),
        cost=float(cost[routed].mean()),
        random_solved=float(random[0]),
        gain=estimate(router_solved - random),
        weak=weak,
        strong=strong,
        apgr=estimate(areas),
        curve=curve,
    )
