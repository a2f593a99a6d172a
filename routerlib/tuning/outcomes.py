"""Routing judged by what each model really solved, against routing at random."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from routerlib.errors import InputError, quote
from routerlib.history.turns import History
from routerlib.models import PROFILES, Model, resolve
from routerlib.tuning import Array
from routerlib.tuning.bootstrap import MIN_CONVERSATIONS, Interval, interval, resampled_sums
from routerlib.tuning.evaluation import Evaluation, known


@dataclass(frozen=True)
class Outcomes:
    singles: pd.DataFrame  # `solved` and mean `cost` of each outcome column
    columns: list[str]  # the one that stands for each profile
    assumed: bool  # whether the settings failed to name them
    tasks: int
    solved: float
    cost: float
    random_solved: float  # the best random mix of the profiles' models at the router's cost
    gain: Interval | None
    weak: str
    strong: str
    apgr: Interval | None
    curve: pd.DataFrame  # `strong_share`, `gap_recovered`, `solved` and `cost` as the cut falls

    def to_json(self) -> dict[str, Any]:
        return {
            "tasks": self.tasks,
            "models": {
                name: {key: known(value) for key, value in row.items()} for name, row in self.singles.iterrows()
            },
            "profiles": dict(zip(PROFILES, self.columns, strict=True)),
            "profiles_assumed": self.assumed,
            "solved": self.solved,
            "cost": known(self.cost),
            "random_solved": known(self.random_solved),
            "gain_over_random": self.gain and self.gain._asdict(),
            "weak": self.weak,
            "strong": self.strong,
            "apgr": self.apgr and self.apgr._asdict(),
        }


def single_models(history: History) -> pd.DataFrame:
    """Each outcome column's share solved and mean cost, weakest first. Empty if the table has no outcomes."""
    rows = [(name, o.solved, o.cost) for turn in history.turns for name, o in (turn.outcomes or {}).items()]
    table = pd.DataFrame(rows, columns=["model", "solved", "cost"]).astype({"solved": float, "cost": float})
    return table.groupby("model").mean().sort_values("solved", kind="stable")


def _column(name: str, columns: Sequence[str]) -> str | None:
    found = resolve(name.rpartition("/")[2], [Model("", column) for column in columns])
    return name if name in columns else found.id if found else None


def _best_mix(solved: Array, cost: Array, budget: Array) -> Array:
    """The most that a random mix of two models solves at a cost equal to `budget`, for each row."""
    budget = np.clip(budget, cost.min(axis=1), cost.max(axis=1))
    best = np.full(len(budget), np.nan)
    for one, other in product(range(cost.shape[1]), repeat=2):
        spread = cost[:, other] - cost[:, one]
        share = np.divide(budget - cost[:, one], spread, out=np.zeros(len(budget)), where=spread > 0)
        between = (cost[:, one] <= budget) & (budget <= cost[:, other])
        best = np.fmax(best, np.where(between, solved[:, one] + share * (solved[:, other] - solved[:, one]), np.nan))
    return best


def outcomes(
    evaluation: Evaluation, columns: Sequence[str] | None = None, weak: str | None = None, strong: str | None = None
) -> Outcomes | None:
    """None without outcomes. `columns` default to the `models` setting, `weak` and `strong` to its two ends."""
    plan, turns = evaluation.plan, evaluation.plan.history.turns
    singles = single_models(plan.history)
    if singles.empty:
        return None
    names = list(singles.index)
    named = [_column(name, names) for name in columns or evaluation.settings.models.values()]
    ranked = names[0], names[(len(names) - 1) // 2], names[-1]
    chosen = [name or default for name, default in zip(named, ranked, strict=True)]
    for name in (weak, strong):
        if name and not _column(name, names):
            raise InputError(f"{quote(name)} is not one of the outcome columns: {', '.join(names)}")
    used = [*chosen, _column(weak, names) if weak else chosen[0], _column(strong, names) if strong else chosen[2]]
    rows = [i for i, turn in enumerate(turns) if turn.outcomes and set(used) <= turn.outcomes.keys()]
    rows = [row for row in rows if evaluation.profile[row] >= 0]
    if not rows:
        return None
    results = [[(turns[row].outcomes or {})[str(name)] for name in used] for row in rows]
    solved = np.array([[result.solved for result in row] for row in results], float)
    cost = np.array([[result.cost for result in row] for row in results], float)
    session = np.unique([turns[row].session for row in rows], return_inverse=True)[1]
    enough = session.max() + 1 >= MIN_CONVERSATIONS

    def resampled(values: Array) -> Array:
        return resampled_sums(pd.DataFrame(values).groupby(session).sum().to_numpy())

    routed = np.arange(len(rows)), evaluation.profile[rows]
    sums = resampled(np.column_stack([np.ones(len(rows)), solved[routed], cost[routed], solved[:, :3], cost[:, :3]]))
    means = sums[:, 1:] / sums[:, :1]
    priced = not np.isnan(cost[:, :3]).any()
    random = _best_mix(means[:, 2:5], means[:, 5:], means[:, 1]) if priced else np.array([np.nan])

    # The cut falls from the highest score; prompts with one score move together.
    rank = np.unique(-plan.score[rows], return_inverse=True)[1]
    at_rank, gained = np.eye(rank.max() + 1, dtype=np.float32)[rank], solved[:, 4] - solved[:, 3]
    moved, won = (
        np.pad(part.cumsum(axis=1), ((0, 0), (1, 0)))
        for part in np.hsplit(resampled(np.hstack([at_rank, at_rank * gained[:, None].astype(np.float32)])), 2)
    )
    share, gap = moved / moved[:, -1:], won / np.where(won[:, -1:] > 0, won[:, -1:], np.nan)
    curve = {
        "strong_share": share[0],
        "gap_recovered": gap[0],
        "solved": solved[:, 3].mean() + won[0] / len(rows),
        "cost": cost[:, 3].mean() + np.append(0, np.bincount(rank, cost[:, 4] - cost[:, 3]).cumsum()) / len(rows),
    }
    return Outcomes(
        singles=singles,
        columns=chosen,
        assumed=None in named,
        tasks=len(rows),
        solved=float(means[0, 0]),
        cost=float(cost[routed].mean()),
        random_solved=float(random[0]),
        gain=interval(means[:, 0] - random) if enough and priced else None,
        weak=str(used[3]),
        strong=str(used[4]),
        apgr=interval(np.trapezoid(gap, share, axis=1)) if enough and won[0, -1] > 0 else None,
        curve=pd.DataFrame(curve),
    )
