"""Guarding routing in CI, with limits or against a saved baseline."""

from collections import defaultdict
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from routerlib.errors import InputError, checked
from routerlib.history.frames import named
from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.files import read_json
from routerlib.plumbing.writing import Kind, start_of, write_json
from routerlib.router.models import PROFILES, Profile
from routerlib.tuning.replaying.figures import share
from routerlib.tuning.replaying.replay import Replay

ABSENT = -2  # beside -1 for unrouted
_NEEDS = {"cost": "usage and prices", "heavy_on_fast": "heavy turns in agent logs", "changed": "--baseline"}


class _Baseline(msgspec.Struct):
    version: Literal[1]
    routes: dict[str, Profile | None]  # by `Records.keys`


class Breach(NamedTuple):
    """A figure past its limit, and the turns to blame. `worse` is the number of turns worse than in the baseline."""

    name: str
    value: float
    limit: float
    turns: Array


class GateResult(NamedTuple):
    """What a check found."""

    breaches: list[Breach]
    before: Array  # each turn's profile in the baseline; -1 if it was unrouted, and ABSENT if it is not there
    changed: float | None  # the share of the baseline's turns whose profile differs


def _read(path: Path) -> dict[str, Profile | None]:
    return checked(read_json(path), _Baseline, f"{path} is not a file from --save-baseline").routes


def _is_baseline(path: Path) -> bool:
    return '"routes"' in start_of(path) and _read(path) is not None


BASELINE = Kind("a baseline", _is_baseline)


def save_baseline(now: Replay, path: Path) -> None:
    """Write each turn's profile to a file, under a hash of the turn."""
    BASELINE.check(path, now.history.files)
    names = named(PROFILES, now.profile)
    routes = {keys[0]: name for keys, name in zip(now.history.label_keys, names, strict=True)}
    write_json(path, {"version": 1, "routes": routes})


def _profiles_in(path: Path, now: Replay) -> Array:
    """Each turn's profile in a baseline file."""
    saved = _read(path)
    sharing = defaultdict(list)
    for position, keys in enumerate(now.history.label_keys):
        known = [key for key in keys if key in saved]
        if known:
            sharing[known[0]].append(position)

    before = np.full(len(now.profile), ABSENT)
    for key, positions in sharing.items():
        name = saved[key]
        profile = PROFILES.index(name) if name else -1
        # Turns that share a key have one entry between them. It stands for whichever of them still have that route.
        unchanged = [position for position in positions if now.profile[position] == profile]
        before[unchanged or positions] = profile
    return before


def _distance(history: History, profile: Array) -> Array:
    """How many profiles lie between each route and its range. Unrouted is the furthest."""
    below = history.expected.low - profile
    above = profile - history.expected.high
    return np.where(profile < 0, len(PROFILES), np.maximum(below, above).clip(min=0))


def _check_overlap(baseline: Path, is_shared: Array, is_labelled: Array, limits: dict[str, float]) -> None:
    """Refuse a baseline against which nothing could fail."""
    if not is_shared.any():
        raise InputError(f"{baseline} shares no turn with this data")
    if "changed" not in limits and not (is_shared & is_labelled).any():
        raise InputError(f"{baseline} shares no labelled turn with this data; without labels, give --max-changed")


def _breach(now: Replay, name: str, value: float | None, limit: float, changed: Array) -> Breach | None:
    """The breach of one limit, if there is one."""
    # A cost that leaves requests out can show that the limit is passed, but not that it is kept.
    if value is None or (name == "cost" and not now.is_priced and value <= limit):
        raise InputError(f"cannot check {name}: it needs {_NEEDS.get(name, 'labels')}")
    if name == "in_range":
        out_of_range = now.history.expected.labelled & ~now.counts["in_range"]
        return Breach(name, value, limit, np.flatnonzero(out_of_range)) if value < limit else None
    blamed = now.counts | {"changed": changed, "cost": np.zeros(0)}
    return Breach(name, value, limit, np.flatnonzero(blamed[name])) if value > limit else None


def check(now: Replay, limits: dict[str, float], baseline: Path | None) -> GateResult:
    """Check a replay against limits and a baseline. `limits` holds the least `in_range` and the most of the others."""
    history = now.history
    before = _profiles_in(baseline, now) if baseline else np.full(history.turn_count, ABSENT)
    is_shared = before != ABSENT
    if baseline:
        _check_overlap(baseline, is_shared, history.expected.labelled, limits)
    changed = is_shared & (before != now.profile)
    figures = now.figures["router"] | {"changed": share(changed, is_shared)}
    found = (_breach(now, name, figures[name], limit, changed) for name, limit in limits.items())
    breaches = [breach for breach in found if breach]

    is_judged = is_shared & history.expected.labelled
    worse = is_judged & (_distance(history, now.profile) > _distance(history, before))
    if worse.any():
        breaches.append(Breach("worse", worse.sum(), is_judged.sum(), np.flatnonzero(worse)))
    return GateResult(breaches, before, figures["changed"])
