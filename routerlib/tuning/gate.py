"""Guarding routing in CI, with limits or against a saved baseline."""

from collections import defaultdict
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from routerlib.errors import InputError, checked
from routerlib.history.frames import named
from routerlib.history.history import History
from routerlib.history.labels import range_name
from routerlib.history.records import Turn
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.as_json import Json
from routerlib.plumbing.display import counted
from routerlib.plumbing.files import read_json
from routerlib.plumbing.writing import Kind, start_of, write_json
from routerlib.router.models import PROFILES, Profile
from routerlib.tuning.replaying.replay import Replay
from routerlib.tuning.replaying.routing import share

_ABSENT = -2  # the profile of a turn that the baseline lacks, beside -1 for unrouted
_PROFILE_NAMES = (*PROFILES, "unrouted")
_NEEDS = {"cost": "usage and prices", "heavy_on_fast": "heavy turns in agent logs", "changed": "--baseline"}


class _Baseline(msgspec.Struct):
    version: Literal[1]
    routes: dict[str, Profile | None]  # by `Records.keys`


class GateResult(NamedTuple):
    """What a check found."""

    failures: list[str]
    blamed: list[tuple[Turn, str]]  # each failing turn, with words such as "was fast, now balanced, expected fast"
    changed: float | None  # the share of the baseline's turns whose profile differs
    blames_baseline: bool  # whether a new baseline would end some of the failures

    def to_json(self) -> Json:
        turns = [{"file": turn.source, "line": turn.line, "what": what} for turn, what in self.blamed]
        return {"changed": self.changed, "failures": self.failures, "failed_turns": turns}


def _read(path: Path) -> dict[str, Profile | None]:
    return checked(read_json(path), _Baseline, f"{path} is not a file from --save-baseline").routes


BASELINE = Kind("a baseline", lambda path: '"routes"' in start_of(path) and _read(path) is not None)


def save_baseline(now: Replay, path: Path) -> None:
    """Write each turn's profile to a file, under a hash of the turn."""
    BASELINE.check(path, now.history.files)
    names = named(PROFILES, now.profile)
    routes = {keys[0]: name for keys, name in zip(now.history.label_keys, names, strict=True)}
    write_json(path, {"version": 1, "routes": routes})


def _profiles_in(saved: dict[str, Profile | None], now: Replay) -> Array:
    """Each turn's profile in a baseline."""
    sharing = defaultdict(list)
    for position, keys in enumerate(now.history.label_keys):
        known = [key for key in keys if key in saved]
        if known:
            sharing[known[0]].append(position)

    before = np.full(len(now.profile), _ABSENT)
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


def _what_happened(now: Replay, before: int, position: int) -> str:
    profile = now.profile[position]
    expected = now.history.expected
    what = f"now {_PROFILE_NAMES[profile]}"
    if before not in (_ABSENT, profile):
        what = f"was {_PROFILE_NAMES[before]}, {what}"
    if expected.labelled[position]:
        what += f", expected {range_name(expected.low[position], expected.high[position])}"
    return what


def check(now: Replay, limits: dict[str, float], baseline: Path | None) -> GateResult:
    """Check a replay against limits and a baseline. `limits` holds the least `in_range` and the most of the others."""
    history = now.history
    before = _profiles_in(_read(baseline), now) if baseline else np.full(history.turn_count, _ABSENT)
    is_shared = before != _ABSENT
    is_judged = is_shared & history.expected.labelled
    if baseline and not is_shared.any():
        raise InputError(f"{baseline} shares no turn with this data")
    if baseline and not is_judged.any() and "changed" not in limits:
        raise InputError(f"{baseline} shares no labelled turn with this data; without labels, give --max-changed")

    changed = is_shared & (before != now.profile)
    out_of_range = history.expected.labelled & ~now.counts["in_range"]
    figures = now.figures["router"] | {"changed": share(changed, is_shared)}
    to_blame = now.counts | {"changed": changed, "in_range": out_of_range, "cost": False}
    failures = {}
    is_blamed = np.zeros(history.turn_count, bool)
    for name, limit in limits.items():
        value = figures[name]
        # A cost that leaves requests out can show that the limit is passed, but not that it is kept.
        if value is None or (name == "cost" and not now.is_priced and value <= limit):
            raise InputError(f"cannot check {name}: it needs {_NEEDS.get(name, 'labels')}")
        side, fails = ("under", value < limit) if name == "in_range" else ("over", value > limit)
        if fails:
            failures[name] = f"{name} is {value:.4g}, {side} the limit of {limit:g}"
            is_blamed |= to_blame[name]

    further = is_judged * (_distance(history, now.profile) - _distance(history, before))
    worse = further > 0
    if worse.any():
        failures["worse"] = (
            f"{worse.sum():,} of {counted(is_judged.sum(), 'turn')} got worse than in the baseline, "
            f"and {(further < 0).sum():,} got better"
        )
    positions = np.flatnonzero(is_blamed | worse).tolist()
    blamed = [(history.turn(position), _what_happened(now, before[position], position)) for position in positions]
    return GateResult(list(failures.values()), blamed, figures["changed"], "changed" in failures or bool(worse.any()))
