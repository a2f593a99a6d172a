"""Each logged request as it would have been under a replay, by the plain statement of the cost rule."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pandas as pd

from routerlib.cost import rule
from routerlib.cost.children import children_of
from routerlib.cost.ledger import AS_LOGGED
from routerlib.history.bill import price
from routerlib.history.history import History
from routerlib.history.records import TOKENS, Request
from routerlib.plumbing.arrays import Array
from routerlib.router.settings import Settings
from routerlib.tuning._arrays import Plan

_AMOUNTS = (*TOKENS, "long_write")


def _unrouted(history: History, settings: Settings) -> Iterator[tuple[Request, rule.Run]]:
    """Each request with what it runs on before routing: its logged model, or the one that delegation gives it."""
    moved = {}
    if settings.delegation:
        children = children_of(history, settings)
        pairs = zip(children.request.tolist(), children.model.tolist(), strict=True)
        moved = {index: children.models[model] for index, model in pairs if model >= 0}
    for index, row in enumerate(history.records.requests.tolist()):
        request = Request(*row)
        yield request, rule.Run(moved.get(index) or history.models[request.model], request.level)


def replayed_requests(history: History, plan: Plan, routes: Array) -> pd.DataFrame:
    """`History.requests` with the model, the tokens and the cost that these routes give each."""
    runs = plan.runs(routes)
    once_stuck = plan.runs_once_stuck(np.arange(len(routes)), routes) or runs

    def run_of(request: Request, is_stuck: bool) -> rule.Run | None:
        model, level = once_stuck if is_stuck else runs
        if request.turn < 0 or model[request.turn] == AS_LOGGED:
            return None
        return rule.Run(plan.models[model[request.turn]], int(level[request.turn]))

    rows = []
    for _, logged in groupby(_unrouted(history, plan.settings), lambda pair: (pair[0].session, pair[0].turn < 0)):
        for request, run in rule.replayed(logged, run_of, plan.settings.cache_seconds, plan.settings.escalate_after):
            amounts = [getattr(request, name) for name in _AMOUNTS]
            rows.append((run.model.identity, *amounts, price(run.model, request)))
    replayed = pd.DataFrame(rows, columns=["model", *_AMOUNTS, "cost"]).astype({"cost": float})
    return history.requests[["turn", "time", "session", "project", "kind"]].join(replayed)
