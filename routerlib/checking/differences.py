"""What else sets two groups of conversations apart, and so may be the cause of a difference in cost."""

from collections import Counter
from datetime import UTC, datetime
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from routerlib.checking.groups import Groups
from routerlib.cost.planning import DAY
from routerlib.plumbing.arrays import Array

_NOTABLE = 0.15  # the share of a group's conversations that differ from the other group's, beyond what chance gives

Trait = Literal["project", "agent", "model", "time"]


class Difference(NamedTuple):
    """A trait in which the groups differ, by the value of it in which they differ most."""

    trait: Trait
    value: str  # a project, an agent, or a model and level; for `time`, the day by which half had begun
    first: float  # the share of the first group's conversations that have this value, or had begun by that day
    second: float


def _stand_apart(first: Array, second: Array) -> bool:
    """Whether two groups' counts of some values are notably further apart than chance would usually put them."""
    gaps = np.abs(first / first.sum() - second / second.sum())
    overall = (first + second) / (first.sum() + second.sum())
    variances = overall * (1 - overall) * (1 / first.sum() + 1 / second.sum())
    usual_gaps = np.sqrt(variances * 2 / np.pi)  # the mean size of a normal error
    return bool((gaps - usual_gaps).sum() / 2 >= _NOTABLE)


def _in_values(trait: Trait, first: "pd.Series[str]", second: "pd.Series[str]") -> Difference | None:
    of_first, of_second = Counter(first.dropna()), Counter(second.dropna())
    if not of_first or not of_second:
        return None
    values = sorted(of_first | of_second)
    first_counts = np.array([of_first[value] for value in values])
    second_counts = np.array([of_second[value] for value in values])
    if not _stand_apart(first_counts, second_counts):
        return None
    first_shares = first_counts / first_counts.sum()
    second_shares = second_counts / second_counts.sum()
    widest = np.abs(first_shares - second_shares).argmax()
    return Difference(trait, values[widest], float(first_shares[widest]), float(second_shares[widest]))


def _in_time(first: "pd.Series[float]", second: "pd.Series[float]") -> Difference | None:
    first_days = first.dropna().to_numpy() // DAY
    second_days = second.dropna().to_numpy() // DAY
    if not len(first_days) or not len(second_days):
        return None
    middle = np.floor(np.median(np.append(first_days, second_days)))
    first_is_early = first_days <= middle
    second_is_early = second_days <= middle
    if not _stand_apart(np.bincount(first_is_early, minlength=2), np.bincount(second_is_early, minlength=2)):
        return None
    day = datetime.fromtimestamp(middle * DAY, UTC).date()
    return Difference("time", str(day), float(first_is_early.mean()), float(second_is_early.mean()))


def differences(groups: Groups) -> tuple[Difference, ...]:
    """How the groups differ, apart from the trait that defines them."""
    first, second = groups.first, groups.second
    found = [
        _in_values("project", first["project"], second["project"]),
        _in_values("agent", first["agent"], second["agent"]),
    ]
    if groups.by != "model":
        found.append(_in_values("model", first["began_on"], second["began_on"]))
    if groups.by != "date":
        found.append(_in_time(first["began"], second["began"]))
    return tuple(difference for difference in found if difference)
