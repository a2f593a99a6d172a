"""What else sets two groups of conversations apart, and so may be the cause of a difference in cost."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from routerlib.cost.planning import DAY
from routerlib.plumbing.arrays import Array

_NOTABLE = 0.15  # the share of a group's conversations that differ from the other group's, beyond what chance gives


class Difference(NamedTuple):
    """A trait in which the groups differ, by the value of it in which they differ most."""

    trait: str  # "project", "agent", "model" or "time"
    value: str | None  # a project, an agent, or a model and level; for `time`, the day by which half had begun
    first: float  # the share of the first group's conversations that have this value, or had begun by that day
    second: float


def _difference(trait: str, values: "pd.Series[Any]", is_second: Array) -> Difference | None:
    """The groups' shares of some value, if they are notably further apart than chance would usually put them."""
    has_value = pd.get_dummies(values)
    first, second = has_value[~is_second].mean(), has_value[is_second].mean()
    gaps = abs(first - second)
    variances = has_value.var() * (1 / is_second.sum() + 1 / (~is_second).sum())
    usual_gaps = np.sqrt(variances * 2 / np.pi)  # the mean size of a normal error
    if (gaps - usual_gaps).sum() / 2 < _NOTABLE:
        return None
    widest = str(gaps.round(9).idxmax())  # of two values, the first
    return Difference(trait, widest, first[widest], second[widest])


def differences(conversations: pd.DataFrame, is_second: Array, by: str) -> tuple[Difference, ...]:
    """How the groups differ, apart from the trait that defines them."""
    traits = conversations[["project", "agent"]].assign(model=conversations["began_on"])
    days = conversations["began"] // DAY
    if by != "date" and days.notna().all():
        middle = int(days.median())
        traits["time"] = (days <= middle).map({True: str(np.datetime64(middle, "D")), False: "later"})
    found = (_difference(trait, traits[trait], is_second) for trait in traits.columns if trait != by)
    return tuple(filter(None, found))
