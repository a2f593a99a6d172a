"""The bundled lists of models. A live decision loads only this much of the catalogue."""

from datetime import date
from functools import cache
from pathlib import Path

import msgspec

from routerlib.router.models import Model


class _PriceTable(msgspec.Struct, rename="camel"):
    models: tuple[Model, ...]
    price_day: date
    dropped: tuple[Model, ...] = ()  # by Pi, since an earlier renewal


@cache
def _table(name: str) -> _PriceTable:
    return msgspec.json.decode(Path(__file__).with_name(name).read_bytes(), type=_PriceTable)


PRICE_DAY = _table("models.json").price_day
"""The day whose prices every comparison uses. The bundled catalogues hold the prices of this day."""


def common_models() -> tuple[Model, ...]:
    """The coding models that each family's maker sells. They load much faster than the rest."""
    return _table("models.json").models


@cache
def full_catalogue() -> tuple[Model, ...]:
    """Every model that Pi lists."""
    return tuple(sorted((*common_models(), *_table("prices.json").models), key=lambda model: model.provider))


def dropped_models() -> tuple[Model, ...]:
    """Those that Pi no longer lists, and that old logs still name."""
    return _table("prices.json").dropped
