"""Many settings as one array. Only the four settings in SWEPT may differ between them."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
from msgspec.structs import replace

from routerlib.router.settings import DEFAULTS, POLICIES, Settings

SWEPT = ("switch_policy", "fast_threshold", "advanced_threshold", "hysteresis")
Grid = np.recarray[Any, Any]
"""A row for each setting, with a field for each of SWEPT. All are floats; `switch_policy` is an index of POLICIES."""


def as_grid(rows: Iterable[tuple[float, ...]]) -> Grid:
    """From rows of numbers in the order of SWEPT."""
    return np.array(list(rows), [(name, float) for name in SWEPT]).view(np.recarray)


def row_of(settings: Settings) -> tuple[float, ...]:
    policy = POLICIES.index(settings.switch_policy)
    return policy, settings.fast_threshold, settings.advanced_threshold, settings.hysteresis


def grid_of(settings: Iterable[Settings]) -> Grid:
    return as_grid(map(row_of, settings))


def grid_over(
    policies: Sequence[str], fast: Sequence[float], advanced: Sequence[float], hysteresis: Sequence[float]
) -> Grid:
    """Every combination of these values. The last argument varies fastest."""
    return as_grid(product(map(POLICIES.index, policies), fast, advanced, hysteresis))


def without_swept(settings: Settings) -> Settings:
    """The settings with each of SWEPT at its default. This is the part that a plan depends on."""
    defaults = {name: getattr(DEFAULTS, name) for name in SWEPT}
    return replace(settings, **defaults, warnings=())
