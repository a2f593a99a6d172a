"""The evidence for the advice, as tables."""

from routerlib.plumbing.blocks import Table
from routerlib.plumbing.tables import Row, figure_table, rows_of
from routerlib.tuning.replaying.routing import SHARES
from routerlib.tuning.replaying.tables import by_kind
from routerlib.tuning.searching import Tuning


def repeated_errors(tuning: Tuning) -> list[Table]:
    """What a change that rests on labels removes and adds."""
    if not tuning.change or tuning.objective.by_cost:
        return []
    removed, added = map(by_kind, tuning.errors_moved())
    repeated = [row for row in removed if row["turns"] > 1]
    return [
        figure_table("Repeated errors that the change removes", repeated, 8),
        figure_table("Errors that it adds", added, 8),
    ]


def compared_alternatives(tuning: Tuning) -> list[Row]:
    """The main figures of each classifier and switch policy, at the current thresholds."""
    frame = tuning.alternatives
    columns = ("classifier", "switchPolicy", *SHARES, "heavy_on_fast", "switches", "cost")
    return rows_of(frame[[name for name in columns if name in frame]])


def alternatives(tuning: Tuning) -> Table:
    current = rows_of(tuning.alternatives)[0]
    thresholds = "thresholds {fastThreshold} and {advancedThreshold}, hysteresis {hysteresis}".format(**current)
    return figure_table(f"Each classifier and switch policy at {thresholds}", compared_alternatives(tuning))
