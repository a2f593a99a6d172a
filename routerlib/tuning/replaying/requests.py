"""Each logged request as it would have been under a replay, by the plain statement of the cost rule."""

import pandas as pd

from routerlib.cost.rule import MovedRequest, replayed
from routerlib.cost.spending import Spending
from routerlib.history.bill import price
from routerlib.history.history import History
from routerlib.history.records import TOKENS, Request

_AMOUNTS = (*TOKENS, "long_write")


def replayed_requests(history: History, spending: Spending, cache_seconds: float | None) -> pd.DataFrame:
    """`History.requests` with the model, the tokens and the cost that each has in this spending."""
    moved = []
    for fields, row in zip(history.records.requests.tolist(), spending.row_of_request, strict=True):
        request = Request(*fields)
        logged = history.models[request.model]
        if spending.model[row] < 0:
            moved.append(MovedRequest(request, logged, logged, request.level))
        else:
            moved.append(MovedRequest(request, logged, spending.models[spending.model[row]], spending.level[row]))
    rows = [
        (each.model.identity, *(getattr(request, name) for name in _AMOUNTS), price(each.model, request))
        for each, request in zip(moved, replayed(moved, cache_seconds), strict=True)
    ]
    table = pd.DataFrame(rows, columns=["model", *_AMOUNTS, "cost"]).astype({"cost": float})
    return history.requests[["turn", "time", "session", "project", "kind"]].join(table)
