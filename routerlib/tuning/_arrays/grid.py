"""Many settings as one array, a *grid*: a row for each setting, and a column for each of SWEPT."""

import math
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np
from msgspec.structs import replace

from routerlib.plumbing.arrays import Array
from routerlib.router.settings import DEFAULTS, POLICIES, Settings

SWEPT = ("switch_policy", "fast_threshold", "advanced_threshold", "hysteresis")


def row_of(settings: Settings) -> tuple[int, ...]:
    """The policy is an index of POLICIES. Scores are whole numbers, so this rounding changes no decision."""
    policy = POLICIES.index(settings.switch_policy)
    return policy, math.ceil(settings.fast_threshold), math.ceil(settings.advanced_threshold), int(settings.hysteresis)


def grid_of(settings: Iterable[Settings]) -> Array:
    return np.array(list(map(row_of, settings)), np.int8)


def grid_over(
    policies: Sequence[str], fast: Sequence[int], advanced: Sequence[int], hysteresis: Sequence[int]
) -> Array:
    """Every combination of these values. The last argument varies fastest."""
    return np.array(list(product(map(POLICIES.index, policies), fast, advanced, hysteresis)), np.int8)


def without_swept(settings: Settings) -> Settings:
    """The settings with each of SWEPT at its default. This is the part that a plan depends on."""
    defaults = {name: getattr(DEFAULTS, name) for name in SWEPT}
    return replace(settings, **defaults, warnings=())
