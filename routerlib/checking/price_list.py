"""How much of the difference in cost between two groups is only the price list."""

import numpy as np

from routerlib.history.bill import RATES, rates_of
from routerlib.history.history import History
from routerlib.plumbing.arrays import Array


def _tokens_and_rates(history: History) -> tuple[Array, Array]:
    """Both are (requests, RATES). A token is counted once, and the rates of an unpriced model are NaN."""
    requests = history.records.requests
    tokens = np.column_stack([requests[kind] for kind in RATES]).astype(float)
    tokens[:, RATES.index("cache_write")] -= requests["long_write"]
    rates = np.zeros_like(tokens)
    for index, model in enumerate(history.models):
        rows = requests["model"] == index
        rates[rows] = rates_of(model, requests.compress(rows))
    return tokens, rates


def _mean_rates(tokens: Array, rates: Array) -> Array:
    """What these requests paid for a token of each kind. For a kind that they never bought, what they would have."""
    all_kinds = tokens.sum(axis=1, keepdims=True)
    weights = np.where(tokens.any(axis=0), tokens, all_kinds)
    means: Array = np.average(rates, axis=0, weights=weights)
    return means


def price_factor(history: History, first: Array, second: Array) -> float:
    """What the second sessions cost, over what the same tokens would have cost at the prices that the first paid."""
    tokens, rates = history.remembered("tokens and rates", lambda: _tokens_and_rates(history))
    is_priced = ~np.isnan(rates[:, 0])
    session = history.records.requests["session"]
    of_first = is_priced & np.isin(session, first)
    of_second = is_priced & np.isin(session, second)
    if not tokens[of_first].any() or not tokens[of_second].any():
        return 1.0

    paid = (tokens[of_second] * rates[of_second]).sum()
    at_first_prices = (tokens[of_second] * _mean_rates(tokens[of_first], rates[of_first])).sum()
    return float(paid / at_first_prices) if paid > 0 and at_first_prices > 0 else 1.0
