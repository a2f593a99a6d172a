"""The tables of a replay, each stated once for the terminal, the notebooks and the report."""

from collections import Counter

import numpy as np
import pandas as pd

from routerlib.plumbing.amounts import money
from routerlib.plumbing.blocks import Table
from routerlib.plumbing.display import excerpt
from routerlib.plumbing.tables import Row, figure_table, rows_of
from routerlib.tuning.plain.ladders import BASELINES
from routerlib.tuning.replaying.replay import Replay
from routerlib.tuning.replaying.routing import SHARES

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
