"""Which models delegation would have given the logged sub-agents.

A sub-agent starts with an empty cache, so only its prices change.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from routerlib.catalogue.names import canonical
from routerlib.catalogue.prices import full_catalogue, priced
from routerlib.history.bill import costs_of
from routerlib.history.frames import named
from routerlib.history.history import History
from routerlib.history.records import SUBAGENT
from routerlib.plumbing.arrays import Array
from routerlib.router.delegation.child import delegate
from routerlib.router.delegation.targets import ROLES, role_of
from routerlib.router.models import Model, as_models, catalogue, exact
from routerlib.router.settings import Settings


class Children(NamedTuple):
    """The requests of the sub-agents that have a turn and a price. The arrays have a row for each."""

    request: Array  # an index of `Records.requests`
    role: Array
    is_pinned: Array  # it ran on another model than its parent, so it was pinned to that one and stays there
    model: Array  # the model that delegation gives it, as an index of `models`; -1 if it stays
    models: list[Model]


def _child_model(history: History, parent: Model, role: str, settings: Settings) -> Model | None:
    """The model that `delegate` picks among those of the parent's provider. None if the child stays."""
    known = as_models([*full_catalogue(), *catalogue(), *history.prices])
    reachable = [model for model in known if model.provider == parent.provider]
    decision = delegate(parent, role, models=reachable, config=settings)
    chosen = None if decision.retained else exact(decision.model, reachable)
    if chosen is None:
        return None
    chosen = priced(chosen, history.prices)
    return chosen if chosen.tiers else None


def children_of(history: History, settings: Settings) -> Children:
    """The logged sub-agents under these settings, whether or not `delegation` is on."""
    requests = history.records.requests
    has_price = ~np.isnan(history.comparable_cost)
    rows = np.flatnonzero((requests["kind"] == SUBAGENT) & (requests["turn"] >= 0) & has_price)

    # Any other role acts as a worker, and its name is the user's own.
    roles = {child: role_of(name, settings) for child, name in history.records.agents.items()}
    roles = {child: role for child, role in roles.items() if role in ROLES}
    role = np.array([roles.get(child, "worker") for child in requests["child"][rows].tolist()], object)

    logged = requests["model"][rows]
    parent = history.first_models[requests["turn"][rows]]
    names = [canonical(model.id) for model in history.models]
    is_pinned = named(names, parent) != named(names, logged)

    models: list[Model] = []
    model = np.full(len(rows), -1)
    for own_role, own_model in sorted(set(zip(role[~is_pinned], logged[~is_pinned].tolist(), strict=True))):
        chosen = _child_model(history, history.models[own_model], own_role, settings)
        if chosen:
            model[~is_pinned & (role == own_role) & (logged == own_model)] = len(models)
            models.append(chosen)
    return Children(rows, role, is_pinned, model, models)


def delegated(history: History, settings: Settings) -> pd.DataFrame:
    """By role, the sub-agents' requests, how many were pinned, their cost, and their cost under delegation."""
    children = children_of(history, settings)
    requests = history.records.requests
    cost = history.comparable_cost[children.request]
    new_cost = cost.copy()
    for index, model in enumerate(children.models):
        moved = children.model == index
        new_cost[moved] = costs_of(model, requests.take(children.request[moved]))
    count = requests["count"][children.request].astype(int)
    columns = {
        "role": children.role,
        "requests": count,
        "pinned": count * children.is_pinned,
        "cost": cost,
        "delegated_cost": new_cost,
    }
    return pd.DataFrame(columns).groupby("role").sum()
