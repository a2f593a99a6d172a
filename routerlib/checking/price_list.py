"""How much of the difference in cost between two groups is only the price list."""

import numpy as np

from routerlib.history.bill import RATES, rates_of
from routerlib.history.history import History
from routerlib.plumbing.arrays import Array


def _tokens_and_rates(history: History, sessions: Array) -> tuple[Array, Array]:
    """Both are (requests, RATES), for the priced requests of these sessions. A token is counted once."""
    requests = history.records.requests
    requests = requests.compress(np.isin(requests["session"], sessions) & ~np.isnan(history.comparable_cost))
    tokens = np.column_stack([requests[kind] for kind in RATES]).astype(float)
    tokens[:, RATES.index("cache_write")] -= requests["long_write"]
    rates = np.zeros_like(tokens)
    for index, model in enumerate(history.models):
        rows = requests["model"] == index
        rates[rows] = rates_of(model, requests.compress(rows))
    return tokens, rates


@np.errstate(all="ignore")
def price_factor(history: History, first: Array, second: Array) -> float:
    """What the second sessions cost, over what the same tokens would have cost at the prices that the first paid."""
    tokens, rates = _tokens_and_rates(history, first)
    # For a kind of token that the first never bought, take what they would have paid.
    weights = np.where(tokens.any(axis=0), tokens, tokens.sum(axis=1, keepdims=True))
    first_rates = (rates * weights).sum(axis=0) / weights.sum(axis=0)

    tokens, rates = _tokens_and_rates(history, second)
    factor = float((tokens * rates).sum() / (tokens * first_rates).sum())
    return factor if 0 < factor < np.inf else 1.0
