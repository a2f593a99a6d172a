"""Choosing settings on some conversations, scoring them on the others, and saying whether to change."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy  # loads its submodules on first use

from routerlib.config import Settings, save_settings
from routerlib.errors import InputError
from routerlib.tuning import Array
from routerlib.tuning.bootstrap import MIN_CONVERSATIONS, Interval, ratio
from routerlib.tuning.evaluation import IN_SAMPLE, SHARES, Evaluation, errors_by_kind, known
from routerlib.tuning.metrics import by_conversation
from routerlib.tuning.space import AXES, FOLDS, Point, Space, moved

MIN_LABELS = 30
MISS_WEIGHT = 2.0
_POLICY = AXES.index("switchPolicy")


@dataclass(frozen=True)
class Objective:
    """The fewest errors, a missed escalation counting `miss_weight` times, perhaps within `budget` USD in all."""

    miss_weight: float
    budget: float | None = None

    def loss(self, counts: dict[str, Array], labelled: Array | float) -> Array:
        loss: Array = labelled - counts["in_range"] + (self.miss_weight - 1) * counts["missed_escalation"]
        return loss

    def __str__(self) -> str:
        within = "" if self.budget is None else f" within ${self.budget:,.2f}"
        return f"the fewest errors{within}, a missed escalation counting as {self.miss_weight:g} false ones"


def objective_of(miss_weight: float | None, budget: float | None) -> Objective:
    if miss_weight is not None and not 0 < miss_weight <= 1000:
        raise InputError("the weight of a missed escalation must be above 0 and at most 1000")
    if budget is not None and not 0 < budget < np.inf:
        raise InputError("the budget must be an amount above 0")
    return Objective(miss_weight or (MISS_WEIGHT if budget is None else 1), budget)


def choose(loss: Array, current: Point) -> Point:
    """The middle of the widest plateau of nearly least loss, changing no setting that need not change."""
    least = loss.min()
    near = loss <= least + np.sqrt(max(least, 0)) / 2 + 1e-9  # half the noise of a count of that size
    if near[current]:
        return current
    modes = [mode for mode in np.ndindex(near.shape[:2]) if near[mode].any()]
    mode = min(modes, key=lambda m: (m[0] != current[0], m[1] != current[1], -near[m].sum()))
    plateaus = scipy.ndimage.label(near[mode])[0]
    cells = np.argwhere(plateaus == 1 + np.bincount(plateaus.ravel())[1:].argmax())
    point: Point = (*mode, *cells[np.square(cells - cells.mean(axis=0)).sum(axis=1).argmin()].tolist())
    for axis in reversed(range(len(point))):
        if near[unchanged := moved(point, axis, current[axis])]:
            point = unchanged
    return point


@dataclass(frozen=True)
class Tuning:
    space: Space
    objective: Objective
    change: bool
    reason: str
    candidate: Point  # the best setting found, recommended only if `change`
    before: Evaluation
    after: Evaluation  # of the candidate, on the data that chose it
    gain: Interval | None  # weighted errors saved for each labelled turn, held out
    saving: Interval | None  # the share of the cost saved, held out

    @property
    def point(self) -> Point:
        return self.candidate if self.change else self.space.current

    @property
    def settings(self) -> Settings:
        return self.space.settings_at(self.point)

    def save(self, path: Path) -> None:
        save_settings(path, self.settings, AXES)

    def changes(self) -> dict[str, tuple[Any, Any]]:
        """The current and the candidate's value of each setting in which they differ."""
        old, new = self.space.values_at(self.space.current), self.space.values_at(self.candidate)
        return {name: (old[name], new[name]) for name in AXES if old[name] != new[name]}

    def removed_and_added(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The errors that the candidate removes and adds, by kind."""
        old, new = self.before.errors(), self.after.errors()
        return errors_by_kind(old[~old.index.isin(new.index)]), errors_by_kind(new[~new.index.isin(old.index)])

    def alternatives(self) -> pd.DataFrame:
        """Each classifier and switch policy at the current thresholds. Nothing was searched for these figures."""
        space, rows = self.space, []
        for mode in np.ndindex(space.sensible.shape[:2]):
            point = (*mode, *space.current[2:])
            shares = {name: space.total[name][point] / (space.labelled.sum() or np.nan) for name in SHARES}
            rest = {name: space.total[name][point] for name in ("switches", "cost") if name in space.total}
            rows.append({name: space.values_at(point)[name] for name in AXES[:2]} | shares | rest)
        return pd.DataFrame(rows).astype({"switches": int})

    def notes(self) -> list[str]:
        notes = [f"{name} has no effect on this data." for name in self.space.without_effect(self.point)]
        if self.gain is None and "cost" in (table := self.alternatives()) and table["cost"].notna().all():
            cheapest = table.iloc[table["cost"].argmin()]
            notes.append(
                f"At your thresholds the cheapest pair is {cheapest['classifier']} with {cheapest['switchPolicy']}, at "
                f"${cheapest['cost']:,.2f}. Only labels can say whether its routes would do the work."
            )
        if "cache-aware" not in self.space.axes["switchPolicy"]:
            notes.append(
                "cache-aware is not compared: it needs the context sizes, idle times and prices that logs give."
            )
        return list(dict.fromkeys([*[IN_SAMPLE] * self.before.plan.in_sample, *self.before.notes(), *notes]))

    def to_json(self) -> dict[str, Any]:
        removed, added = self.removed_and_added()

        def figures(point: Point, evaluation: Evaluation) -> dict[str, Any]:
            cost = known(self.space.total["cost"][point]) if "cost" in self.space.total else None
            return {"settings": self.space.values_at(point), **evaluation.shares(), "cost": cost}

        alternatives = self.alternatives()
        return {
            "recommendation": "change" if self.change else "keep",
            "config": self.settings.to_json(),
            "reason": self.reason,
            "objective": {"miss_weight": self.objective.miss_weight, "budget": self.objective.budget},
            "held_out_gain": self.gain and self.gain._asdict(),
            "held_out_saving": self.saving and self.saving._asdict(),
            "current": figures(self.space.current, self.before),
            "candidate": figures(self.candidate, self.after),
            "errors_removed": removed.to_dict("records"),
            "errors_added": added.to_dict("records"),
            "alternatives": alternatives.astype(object).where(alternatives.notna(), None).to_dict("records"),
            "no_effect": self.space.without_effect(self.point),
            "notes": self.notes(),
            "warnings": list(self.before.plan.warnings),
        }


def _choose_on(space: Space, objective: Objective, folds: Array) -> Point:
    """The best setting for these folds. If none is within their share of the budget, the cheapest."""
    counts = {name: values[folds].sum(axis=0) for name, values in space.by_fold.items()}
    allowed = space.sensible
    if objective.budget is not None:
        share = counts["cost"][space.current] / space.total["cost"][space.current]
        cost = np.where(allowed, np.nan_to_num(counts["cost"], nan=np.inf), np.inf)
        allowed = cost <= max(objective.budget * share, cost.min())
    return choose(np.where(allowed, objective.loss(counts, space.labelled[folds].sum()), np.inf), space.current)


def tune(space: Space, objective: Objective) -> Tuning:
    plan, current = space.plans[space.current[0]], space.current
    cost_now = space.total["cost"][current] if "cost" in space.total else np.nan
    if objective.budget is not None and not cost_now > 0:
        raise InputError("a budget needs agent logs with usage, and a price for each model")
    labelled = by_conversation(plan, plan.labelled)

    @cache
    def evaluation(point: Point) -> Evaluation:
        return Evaluation(space.plans[point[0]], space.settings_at(point))

    @cache
    def scores(point: Point) -> Array:
        """The loss and the cost of each conversation."""
        counts, costs = evaluation(point).counts, evaluation(point).turn_costs
        loss = objective.loss({name: values[:, 0] for name, values in counts.items()}, plan.labelled.astype(float))
        return by_conversation(plan, np.column_stack([loss, np.zeros(len(loss)) if costs is None else costs[:, 0]]))

    def scored_apart(picks: list[Point]) -> Array:
        """Each conversation's scores under the setting that was chosen without its fold."""
        return np.stack([scores(pick) for pick in picks])[space.fold, np.arange(len(space.fold))]

    def compared(old: Array, new: Array) -> tuple[Interval | None, Interval | None]:
        priced = np.count_nonzero(old[:, 1]) >= MIN_CONVERSATIONS and not np.isnan(old + new).any()
        gain = ratio(old[:, 0] - new[:, 0], labelled) if labelled.any() else None
        return gain, ratio(old[:, 1] - new[:, 1], old[:, 1]) if priced else None

    now = scores(current)
    candidate, change, gain, saving = current, False, None, None
    picks = [current] * FOLDS
    if labelled.sum() < MIN_LABELS or np.count_nonzero(labelled) < MIN_CONVERSATIONS:
        reason = (
            f"there is too little data: a search needs {MIN_LABELS} labelled turns in {MIN_CONVERSATIONS} "
            f"conversations, and there are {labelled.sum():,.0f} in {np.count_nonzero(labelled):,}. The history "
            "notebook of `routerlib lab` offers the turns that are most worth labelling"
        )
    else:
        candidate = _choose_on(space, objective, np.ones(FOLDS, bool))
        picks = [_choose_on(space, objective, np.arange(FOLDS) != fold) for fold in range(FOLDS)]
        gain, saving = compared(now, scored_apart(picks))
        assert gain
        change, reason = _judged(space, objective, candidate, gain, saving)

    # The cache-aware policy is for cost, which needs no labels. It is one comparison, fixed in advance.
    policies = space.axes["switchPolicy"]
    if "cache-aware" in policies and objective.budget is None:
        base, bases = (candidate, picks) if change else (current, [current] * FOLDS)
        aware = [moved(point, _POLICY, policies.index("cache-aware")) for point in (base, *bases)]
        extra_gain, extra_saving = compared(scored_apart(bases), scored_apart(aware[1:]))
        if extra_saving and extra_saving.low > 0 and (extra_gain is None or extra_gain.value >= 0):
            cheaper = f"cache-aware saves {_percent(extra_saving)} with no more labelled errors"
            candidate, reason = aware[0], f"{reason}; {cheaper}" if change else cheaper
            change, (gain, saving) = True, compared(now, scored_apart(aware[1:]))
    return Tuning(space, objective, change, reason, candidate, evaluation(current), evaluation(candidate), gain, saving)


def _percent(share: Interval) -> str:
    return f"{share.value:.1%} of the cost (95% interval {share.low:.1%} to {share.high:.1%})"


def _judged(
    space: Space, objective: Objective, candidate: Point, gain: Interval, saving: Interval | None
) -> tuple[bool, str]:
    """Whether the evidence carries a change to the candidate, and why."""
    errors = (
        f"{100 * gain.value:.1f} weighted errors per 100 labelled turns "
        f"(95% interval {100 * gain.low:.1f} to {100 * gain.high:.1f})"
    )
    if objective.budget is not None:
        cost = space.total["cost"]
        if cost[candidate] > objective.budget:
            return False, f"no setting is within the budget; the cheapest costs ${cost[candidate]:,.2f}"
        if cost[space.current] > objective.budget:
            if saving and saving.low > 0:
                return (
                    True,
                    f"the current settings are over budget; held out, these save {_percent(saving)} and {errors}",
                )
            return (
                False,
                "the current settings are over budget, but no saving is clear of zero on held-out conversations",
            )
    if candidate == space.current:
        return False, "no setting does noticeably better than the current ones"
    if gain.low <= 0:
        return False, f"on held-out conversations the search saves {errors}, which is not clear of zero"
    return True, f"on held-out conversations the search saves {errors}"
