"""Several settings on one history, each paired against the first: what `routerlib.compare` returns."""

from collections.abc import Iterable, Mapping
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from pandas.plotting import PlotAccessor

from routerlib.errors import InputError
from routerlib.history.history import History
from routerlib.plumbing.blocks import Block, Note
from routerlib.plumbing.canvas import Plot
from routerlib.plumbing.drawn import Drawn
from routerlib.plumbing.intervals import Interval, ratio
from routerlib.router.models import PROFILES
from routerlib.tuning.plain.decisions import Config
from routerlib.tuning.replaying.notes import IN_SAMPLE, is_optimistic
from routerlib.tuning.replaying.replay import Replay, as_history, as_names, replay
from routerlib.tuning.replaying.routing import WHOLES
from routerlib.tuning.replaying.warning import warn

_PROFILE_NAMES = dict(enumerate(("unrouted", *PROFILES), start=-1))
_FIGURES = ("cost", "unpriced_requests", "in_range", "heavy_on_fast", "switches")
MEASURES = ("cost", "in_range", "heavy_on_fast")  # those that get a change and an interval
MOVES = {f"{_PROFILE_NAMES[old]}_to_{_PROFILE_NAMES[new]}": (old, new) for old, new in permutations(_PROFILE_NAMES, 2)}


class _Plots(PlotAccessor):
    """`table.plot(ax)` draws the differences. `table.plot.bar()` and `table.plot(y=...)` are pandas's."""

    _parent: "Comparison"

    def __call__(self, ax: Any = None, **options: Any) -> Any:
        return super().__call__(ax=ax, **options) if options else self._parent.picture().on(ax)


class Comparison(Drawn, pd.DataFrame):
    """A DataFrame with a row for each setting, which draws their differences. docs/api.md describes the columns.

    Its slices and copies are plain DataFrames. It shows as one too, once the user has changed its rows or columns.
    """

    plot = property(_Plots)

    def _shown_by(self) -> Any:
        return Drawn if self.attrs["labels"] == [list(axis) for axis in self.axes] else pd.DataFrame

    def _repr_html_(self) -> str:
        return str(self._shown_by()._repr_html_(self))

    def __repr__(self) -> str:
        return str(self._shown_by().__repr__(self))

    def whose(self) -> str:
        return str(self.attrs["whose"])

    def blocks(self, *drawn: Plot) -> list[Block]:
        from routerlib.tuning.comparing import tables

        return [*tables.comparison(self), *drawn, *map(Note, self.attrs["notes"])]

    def picture(self) -> Plot:
        from routerlib.tuning.comparing import pictures

        return pictures.comparison(self)


def difference(row: "pd.Series[Any]", measure: str) -> Interval:
    """One of MEASURES in a row of a comparison, against the first row. What is unknown is NaN."""
    return Interval(*(row[f"{measure}_{end}"] for end in ("change", "low", "high")))


def _change(first: Replay, other: Replay, name: str) -> dict[str, float]:
    """The columns for one of MEASURES: its change from the first replay, with an interval."""
    old, new = first.router.by_conversation, other.router.by_conversation
    added = new[name] - old[name]
    whole = old["cost"] * other.is_priced if name == "cost" else old[WHOLES[name]]
    _, low, high = ratio(added, whole) or (np.nan,) * 3
    return {f"{name}_change": added.sum() / (whole.sum() or np.nan), f"{name}_low": low, f"{name}_high": high}


def _row(first: Replay, other: Replay) -> dict[str, Any]:
    figures = other.router.figures
    row = {name: np.nan if figures[name] is None else figures[name] for name in _FIGURES}
    for name in ("in_range", "heavy_on_fast", "cost"):
        row |= _change(first, other, name)
    moves = {name: int(((first.profile == old) & (other.profile == new)).sum()) for name, (old, new) in MOVES.items()}
    return row | {"moved": sum(moves.values())} | moves | other.ladder


def compare(
    history: History | pd.DataFrame, configs: Mapping[Any, Config], *, unavailable: Iterable[str] = ()
) -> Comparison:
    """Replay each of these named settings, and give its differences from the first, with 95% intervals.

    `unavailable` names profiles or models to take away from the router, under all of the settings.
    """
    if not isinstance(configs, Mapping) or not configs:
        raise InputError('configs: expected settings by name, such as {"now": None, "new": {"hysteresis": 5}}')
    history = as_history(history)
    gone = as_names(unavailable)
    replays = [replay(history, config, unavailable=gone) for config in configs.values()]
    names = pd.Index(list(configs), name="name", tupleize_cols=False)
    table = Comparison([_row(replays[0], each) for each in replays], names)
    table.attrs["labels"] = [list(axis) for axis in table.axes]
    table.attrs["warnings"] = list(dict.fromkeys(warning for each in replays for warning in each.warnings))
    table.attrs["notes"] = [IN_SAMPLE] if any(map(is_optimistic, replays)) else []
    for note in table.attrs["notes"]:
        warn(note)  # a column or a slice of the table shows no note
    table.attrs["whose"] = history.whose()
    return table
