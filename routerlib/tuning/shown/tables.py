"""Each table, stated once for the terminal, the notebooks and the report."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from routerlib.catalogue.names import model_name
from routerlib.plumbing.amounts import is_known, money
from routerlib.plumbing.blocks import Table
from routerlib.plumbing.display import excerpt
from routerlib.plumbing.tables import Row, figure_table, rows_of
from routerlib.router.models import PROFILES
from routerlib.tuning.plain.ladders import BASELINES
from routerlib.tuning.replaying.compare import MEASURES, MOVES
from routerlib.tuning.replaying.figures import SHARES
from routerlib.tuning.replaying.outcomes import Outcomes
from routerlib.tuning.replaying.replay import Replay
from routerlib.tuning.searching import Tuning

_OF_A_POLICY = (*SHARES, "thinking_in_range", "on_fast", "heavy_on_fast", "switches", "cost", "unpriced_requests")


def baselines(now: Replay) -> Table:
    rows = []
    for name in ("router", *BASELINES):
        on_fast = now.turns_by_profile(name)["fast"] / (now.history.turn_count or np.nan)
        figures = now.figures[name] | {"on_fast": on_fast}
        rows.append({"policy": name} | {column: figures[column] for column in _OF_A_POLICY})
    title = "The router against the baselines, which each ask for one model"
    return figure_table(f"{title} (cost at equal tokens)" if now.has_usage else title, rows)


def costs(now: Replay) -> Table:
    figures = now.figures if now.has_usage else {}
    rows = [{"policy": name, "cost": each["cost"], **each["cost_parts"]} for name, each in figures.items()]
    return figure_table("Cost by part, at equal tokens", rows)


def by_kind(errors: pd.DataFrame) -> list[Row]:
    """Errors counted by kind, category and direction, commonest first."""
    columns = ["kind", "category", "expected", "routed"]
    counts = Counter(zip(*(errors[name].tolist() for name in columns), strict=True))
    return [dict(zip(columns, values, strict=True)) | {"turns": count} for values, count in counts.most_common()]


def errors(now: Replay) -> Table:
    return figure_table("Errors by kind, with the current settings", by_kind(now.errors))


def misrouted(now: Replay, most: int, width: int) -> Table:
    """The first misrouted turns of each kind, with the start of their text."""
    first = now.errors.groupby("kind", sort=False).head(most)
    prompts = [excerpt(now.history.prompts[position], width) for position in first["position"]]
    shown = first[["kind", "category", "expected", "routed", "score"]].assign(prompt=prompts)
    return figure_table("Misrouted prompts", rows_of(shown))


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


def single_models(outcomes: Outcomes) -> Table:
    profiles = pd.Series(PROFILES, outcomes.columns).groupby(level=0).agg(", ".join)
    frame = outcomes.singles.assign(profile=profiles).rename(index=model_name)
    return figure_table("Single models", rows_of(frame.reset_index()))


def delegation(now: Replay) -> Table:
    """What the logged sub-agents cost, and what their tokens would on the models that `delegate` picks."""
    logged, delegated = now.delegation[["cost", "delegated_cost"]].sum()
    if money(logged) == money(delegated):
        effect = "would not change that"
    else:
        effect = f"would make that {money(delegated)} at equal tokens"
    return figure_table(
        f"Sub-agents cost {money(logged)}, and delegation {effect}", rows_of(now.delegation.reset_index())
    )


def _difference(row: "pd.Series[Any]", measure: str) -> str | None:
    """One measure of a comparison's row against the first row, with its interval."""
    value, low, high = (100 * row[f"{measure}_{end}"] for end in ("change", "low", "high"))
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
