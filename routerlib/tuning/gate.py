"""Guarding routing in CI, with limits or against a saved baseline."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from routerlib.errors import InputError, checked
from routerlib.files import read_json, write_json
from routerlib.models import PROFILES, Profile
from routerlib.tuning import Array
from routerlib.tuning.evaluation import Evaluation, range_name


class _Baseline(msgspec.Struct):
    version: Literal[1]
    routes: dict[str, Profile | None]  # by Turn.key


class Verdict(NamedTuple):
    """Why the gate failed, if it did, and the turns to blame, as indexes with what happened to each."""

    failures: list[str]
    turns: dict[int, str]


def _name(profile: int) -> Profile | None:
    return PROFILES[profile] if profile >= 0 else None


def save_baseline(evaluation: Evaluation, path: Path) -> None:
    turns = zip(evaluation.plan.history.turns, evaluation.profile.tolist(), strict=True)
    write_json(path, msgspec.to_builtins(_Baseline(1, {turn.key: _name(profile) for turn, profile in turns})))


def _distance(evaluation: Evaluation, profile: Array) -> Array:
    """How many profiles lie between a route and its range. Unrouted is the furthest."""
    plan = evaluation.plan
    return np.where(profile < 0, len(PROFILES), np.maximum(np.maximum(plan.low - profile, profile - plan.high), 0))


def check(evaluation: Evaluation, figures: dict[str, Any], limits: dict[str, float], baseline: Path | None) -> Verdict:
    """`limits` holds the least `in_range` and the most of any other figure."""
    plan, verdict = evaluation.plan, Verdict([], {})

    def blame(rows: Array, before: Array | None = None) -> None:
        for row in np.flatnonzero(rows & plan.labelled).tolist():
            was = "" if before is None else f"was {_name(before[row]) or 'unrouted'}, "
            now, expected = _name(evaluation.profile[row]) or "unrouted", range_name(plan.low[row], plan.high[row])
            verdict.turns[row] = f"{was}now {now}, expected {expected}"

    for name, limit in limits.items():
        if figures[name] is None:
            raise InputError(f"cannot check {name}: it needs {'usage and prices' if name == 'cost' else 'labels'}")
        if name == "in_range" and figures[name] < limit:
            verdict.failures.append(f"in_range is {figures[name]:.4g}, under the limit of {limit:g}")
            blame(~evaluation.counts[name][:, 0])
        elif name != "in_range" and figures[name] > limit:
            verdict.failures.append(f"{name} is {figures[name]:.4g}, over the limit of {limit:g}")
            if name in evaluation.counts:
                blame(evaluation.counts[name][:, 0])
    if baseline:
        saved = checked(read_json(baseline), _Baseline, f"{baseline} is not a file from --save-baseline").routes
        keys = [turn.key for turn in plan.history.turns]
        compared = plan.labelled & np.array([key in saved for key in keys], bool)
        if not compared.any():
            raise InputError(f"{baseline} shares no labelled turn with this data")
        before = np.array([PROFILES.index(profile) if (profile := saved.get(key)) else -1 for key in keys])
        worse = compared & (_distance(evaluation, evaluation.profile) > _distance(evaluation, before))
        if worse.any():
            verdict.failures.append(f"{worse.sum():,} of {compared.sum():,} turns got worse than in the baseline")
            blame(worse, before)
    return verdict
