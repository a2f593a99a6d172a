"""What requests cost at list prices.

`price` states the rule for one request. The other functions apply it to an array of requests, and a property test
holds the two equal. All but `billed_costs` use the prices that the models bring, which are those of one day.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import numpy as np

from routerlib.catalogue.prices import PRICE_TIME, SERVICES, listed, price_changes, search_fee, surcharge
from routerlib.history.records import TOKENS, Request, contexts
from routerlib.plumbing.arrays import Array
from routerlib.router.models import Model

RATES = (*TOKENS, "long_write", "searches")  # the fields of a request that have a price
RATE_FIELDS = ("service", "us_only")  # what a request's rates depend on, besides its model and the size of its context
_WRITE, _LONG_WRITE, _SEARCHES = map(RATES.index, ("cache_write", "long_write", "searches"))
_AT_ONCE = 2**14  # requests
_LAST_TIME = 9e9  # epoch seconds; a later time is a fault of the log


def price(model: Model, request: Request) -> float | None:
    """USD for one request on a model, if the model has a price."""
    rates = model.rates(request.context / request.count)
    if rates is None:
        return None
    per_million = (
        request.input * rates.input
        + request.cache_read * rates.cache_read
        + (request.cache_write - request.long_write) * rates.cache_write
        + request.long_write * model.write_rate(rates, long_cache=True)
        + request.output * rates.output
    )
    usd = per_million / 1e6 * surcharge(model, SERVICES[request.service], request.us_only)
    if request.searches:
        usd += request.searches * search_fee(model)
    return usd


def rates_of(model: Model, requests: Array, when: datetime = PRICE_TIME) -> Array:
    """USD a token or search: a row for each request and a column for each of RATES. NaN if the price is unknown."""
    if not model.tiers:
        return np.full((len(requests), len(RATES)), np.nan)
    per_million = [
        [*(getattr(tier, kind) for kind in TOKENS), model.write_rate(tier, long_cache=True)] for tier in model.tiers
    ]
    by_tier = np.insert(np.divide(per_million, 1e6), _SEARCHES, search_fee(model, when), axis=1)
    thresholds = [tier.input_tokens_above for tier in model.tiers[1:]]
    rates: Array = by_tier.take(np.searchsorted(thresholds, contexts(requests) / requests["count"]), axis=0)

    surcharged = np.flatnonzero((requests["service"] != 0) | requests["us_only"])
    if len(surcharged):
        table = np.array([[surcharge(model, name, us_only, when) for us_only in (False, True)] for name in SERVICES])
        factors = table[requests["service"][surcharged], requests["us_only"][surcharged].astype(int)]
        rates[surcharged, :_SEARCHES] *= factors[:, None]
    return rates


def charges_of(rates: Array) -> Array:
    """Rates to multiply amounts by. `long_write` is a part of `cache_write`, so it is charged only the difference."""
    charges = rates.copy()
    charges[..., _LONG_WRITE] -= rates[..., _WRITE]
    return charges


def costs_of(model: Model, requests: Array, when: datetime = PRICE_TIME) -> Array:
    """USD for each request on one model."""
    charges = charges_of(rates_of(model, requests, when))
    costs = np.zeros(len(requests))
    for column, kind in enumerate(RATES):
        costs += charges[:, column] * requests[kind]
    return costs


def _periods(model: Model, times: Array) -> Iterator[tuple[datetime, Array]]:
    """Group times so that a model's prices are the same within a group. Each comes as one of its times, and a mask."""
    times = np.where((times >= 0) & (times < _LAST_TIME), times, PRICE_TIME.timestamp())
    once, daily = price_changes(model)
    periods = np.searchsorted(once, times, "right") * (len(daily) + 1) + np.searchsorted(daily, times % 86_400, "right")
    for period in np.unique(periods):
        within = periods == period
        yield datetime.fromtimestamp(int(times[within.argmax()]), UTC), within


def billed_costs(models: list[Model], requests: Array, own: Sequence[Model] = (), dated: bool = True) -> Array:
    """USD for each request at the prices of its own day, or of PRICE_DAY if it has none or is not `dated`.

    `models` are those of the records, and `own` the user's prices. A model that no list knows keeps the price that its
    logs imply, and without one its requests cost NaN.
    """
    costs = np.zeros(len(requests))
    for index in np.flatnonzero(np.bincount(requests["model"])):
        logged, rows = models[index], np.flatnonzero(requests["model"] == index)
        for part in np.array_split(rows, len(rows) // _AT_ONCE + 1):  # which bounds the memory
            for when, within in _periods(logged, requests["time"][part]) if dated else [(PRICE_TIME, part >= 0)]:
                model = listed(logged.provider, logged.id, own, when) or logged
                costs[part[within]] = costs_of(model, requests.take(part[within]), when)
    return costs
