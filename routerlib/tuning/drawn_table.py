"""A result that is an ordinary DataFrame, and that also shows and draws itself as the other results do."""

from typing import Any, ClassVar

import pandas as pd
from pandas.plotting import PlotAccessor

from routerlib.plumbing.drawn import Drawn


class _Plots(PlotAccessor):
    """`table.plot(ax)` draws the result's own picture. `table.plot.bar()` and `table.plot(y=...)` are pandas's."""

    def __init__(self, table: "DrawnTable") -> None:
        super().__init__(table)
        self._table = table

    def __call__(self, *args: Any, **options: Any) -> Any:
        given = [*args, *options.values()]
        names_only_axes = len(given) <= 1 and options.keys() <= {"ax"}
        if names_only_axes and all(each is None or hasattr(each, "figure") for each in given):
            return Drawn.plot(self._table, *given)
        return super().__call__(*args, **options)


class DrawnTable(Drawn, pd.DataFrame):
    """Subclass this, and give it the methods of `Drawn`.

    The words and the picture describe the table as it was made. Once the user has changed it, it shows as any
    DataFrame does, and so do its slices and copies.
    """

    _metadata: ClassVar[list[str]] = ["_as_made"]  # pandas stores and pickles these attributes

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._as_made = pd.DataFrame(self, copy=True)

    @property
    def plot(self) -> _Plots:
        return _Plots(self)

    def _repr_html_(self) -> str:
        return super()._repr_html_() if self.equals(self._as_made) else str(pd.DataFrame(self)._repr_html_())  # type: ignore[operator]

    def __repr__(self) -> str:
        return super().__repr__() if self.equals(self._as_made) else repr(pd.DataFrame(self))
