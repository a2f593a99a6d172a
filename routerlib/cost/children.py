"""Which models delegation would have given the logged sub-agents.

A sub-agent starts with an empty cache, so only its prices change.
"""

from typing import cast

import numpy as np
import pandas as pd

from routerlib.catalogue.bundled import full_catalogue
from routerlib.catalogue.names import canonical
from routerlib.catalogue.prices import priced
from routerlib.history.bill import costs_of
from routerlib.history.frames import named
from routerlib.history.history import History
from routerlib.history.records import SUBAGENT
from routerlib.plumbing.arrays import Array
from routerlib.router.delegation.child import delegate
from routerlib.router.delegation.targets import ROLES, role_of
from routerlib.router.models import Model, as_models, exact
from routerlib.router.settings import Settings


def _child_model(history: History, parent: Model, role: str, settings: Settings) -> Model | None:
    """The model that `delegate` picks among those of the parent's provider. None if the child stays."""
    known = as_models([*full_catalogue(), *history.prices])
    reachable = [model for model in known if model.provider == parent.provider]
    decision = delegate(parent, role, models=reachable, config=settings)
    chosen = None if decision.retained else exact(decision.model, reachable)
    if chosen is None:
        return None
    chosen = priced(chosen, history.prices)
    return chosen if chosen.tiers else None


def _children(history: History, settings: Settings) -> pd.DataFrame:
    """The requests of the sub-agents that have a turn and a price, by their index in `Records.requests`."""
    requests = history.records.requests
    rows = np.flatnonzero((requests["kind"] == SUBAGENT) & (requests["turn"] >= 0) & ~np.isnan(history.comparable_cost))
    # Any other role acts as a worker, and its name is the user's own.
    roles = {child: role_of(name, settings) for child, name in history.records.agents.items()}
    roles = {child: role for child, role in roles.items() if role in ROLES}
    # One that ran on another model than its parent was pinned to that model, and stays there.
    names = [canonical(model.id) for model in history.models]
    logged = requests["model"][rows]
    is_pinned = named(names, history.first_models[requests["turn"][rows]]) != named(names, logged)
    count = requests["count"][rows].astype(int)
    columns = {
        "role": np.array([roles.get(child, "worker") for child in requests["child"][rows].tolist()], object),
        "model": logged,
        "requests": count,
        "pinned": count * is_pinned,
        "cost": history.comparable_cost[rows],
    }
    return pd.DataFrame(columns, rows)


def child_models(history: History, settings: Settings) -> list[tuple[Model, Array]]:
    """Each model that delegation would give to sub-agents, with their requests, whether or not `delegation` is on."""
    children = _children(history, settings)
    moved = []
    for (role, logged), alike in children[children["pinned"] == 0].groupby(["role", "model"]):
        if model := _child_model(history, history.models[cast(int, logged)], str(role), settings):
            moved.append((model, alike.index.to_numpy()))
    return moved


def delegated(history: History, settings: Settings) -> pd.DataFrame:
    """By role, the sub-agents' requests, how many were pinned, their cost, and their cost under delegation."""
    children = _children(history, settings).drop(columns="model")
    children["delegated_cost"] = children["cost"]
    for model, rows in child_models(history, settings):
        children.loc[rows, "delegated_cost"] = costs_of(model, history.records.requests.take(rows))
    return children.groupby("role").sum()
