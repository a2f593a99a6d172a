"""All that one could run, with its expected cost and quality: what `routerlib.options` returns."""

from collections.abc import Iterable

import pandas as pd

from routerlib.catalogue.measured import measured
from routerlib.catalogue.names import canonical
from routerlib.catalogue.prices import full_catalogue
from routerlib.choosing.pricing import FamilyPrices, Option, Priced, prices_of
from routerlib.errors import InputError, quote
from routerlib.history.history import History
from routerlib.router.models import Level, as_level
from routerlib.tuning.plain.decisions import Config
from routerlib.tuning.replaying.replay import replay

_COLUMN_TYPES = {name: kind for name, kind in Option.__annotations__.items() if kind in (float, int, bool)}


def allowed_models(history: History, available: Iterable[str] | None) -> set[str] | None:
    """The canonical ids of the models that may be advised, or None if nothing limits them."""
    if available is None:
        return {canonical(model.id) for model in history.prices} or None
    names = [available] if isinstance(available, str) or not isinstance(available, Iterable) else list(available)
    if not all(isinstance(name, str) for name in names):
        raise InputError(f"available: expected a list of model names, not {quote(available)}")
    known = {canonical(model.id) for model in (*full_catalogue(), *history.models, *history.prices)}
    known |= set(measured().models)
    allowed = set()
    for name in names:
        meant = known & {canonical(name), canonical(name.partition("/")[2])}
        if not meant:
            raise InputError(f"available: {quote(name)} is not a known model; write its id, or provider/id")
        allowed |= meant
    return allowed


def limited(prices: FamilyPrices, allowed: set[str] | None) -> list[Priced]:
    """A family's options, of which those that need a model that is not allowed are no longer available."""

    def marked(priced: Priced) -> Priced:
        if allowed is None or all(run.model in allowed for run in priced.runs):
            return priced
        return priced._replace(option=priced.option._replace(available=False))

    return [prices.as_run, marked(prices.routed), *map(marked, prices.fixed)]


def as_table(rows: Iterable[Option]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=Option._fields, dtype=object).astype(_COLUMN_TYPES)


def options(
    history: History | pd.DataFrame,
    config: Config = None,
    *,
    available: Iterable[str] | None = None,
    thinking: Level | None = None,
) -> pd.DataFrame:
    """A row for what ran, for the router, and for every fixed model and level, in each family of the logs.

    `available` names the models that may be advised. By default these are the history's own list of models, or all
    current ones if it has none. `thinking` is the level of the requests whose logs name none.
    """
    now = replay(history, config)
    allowed = allowed_models(now.history, available)
    families = prices_of(now, as_level(thinking, "thinking"))
    return as_table(priced.option for prices in families for priced in limited(prices, allowed))
