"""The tables of a comparison."""

from typing import Any

import pandas as pd

from routerlib.catalogue.names import model_name
from routerlib.plumbing.amounts import is_known
from routerlib.plumbing.blocks import Table
from routerlib.plumbing.tables import figure_table, rows_of
from routerlib.router.models import PROFILES
from routerlib.tuning.comparing.compare import MEASURES, MOVES, difference


def _difference(row: "pd.Series[Any]", measure: str) -> str | None:
    """One measure of a comparison's row against the first row, with its interval."""
    value, low, high = difference(row, measure).times(100)
    if not is_known(value):
        return None
    unit = "%" if measure == "cost" else " points"
    interval = f"{low:+z.1f} to {high:+z.1f}" if is_known(low) else "no interval"
    return f"{value:+z.1f}{unit} ({interval})"


def comparison(frame: pd.DataFrame) -> list[Table]:
    """The figures of each setting, its differences from the first, and the turns that move."""
    frame = frame.set_axis(pd.Index([str(name) for name in frame.index], name="name"))
    figures = frame[[*MEASURES, "switches", "unpriced_requests"]].copy()
    has_cost = frame["cost"].notna().any()
    if has_cost:
        figures["models"] = [", ".join(map(model_name, names)) for names in frame[list(PROFILES)].to_numpy()]
    differences = []
    moves = []
    for name, row in frame.iloc[1:].iterrows():
        measures = {measure: _difference(row, measure) for measure in MEASURES}
        differences.append({"name": name, **measures, "turns moved": row["moved"]})
        moves += [{"name": name, "move": move.replace("_", " "), "turns": row[move]} for move in MOVES if row[move]]
    title = "Each setting (cost at equal tokens)" if has_cost else "Each setting"
    return [
        figure_table(title, rows_of(figures.reset_index()), 50),
        figure_table(f"Against {frame.index[0]}, with 95% intervals", differences, 50),
        figure_table("Turns that move", moves, 50),
    ]
