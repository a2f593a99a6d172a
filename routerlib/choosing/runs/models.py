"""The models that the names in a table of runs stand for."""

from collections.abc import Iterable, Sequence

import pandas as pd

from routerlib.catalogue.dated import makers_listing
from routerlib.catalogue.names import canonical
from routerlib.catalogue.prices import listed, priced
from routerlib.router.models import Model, unlimited

_NO_PROVIDER = "custom"  # for a name that gives none, and whose maker is not known


def named(name: str, models: Iterable[Model]) -> list[Model]:
    """The models that a name stands for under any spelling, with or without a provider."""
    spellings = {canonical(name), canonical(name.partition("/")[2])} - {""}
    return [model for model in models if canonical(model.id) in spellings]


def looked_up(name: str, own: Sequence[Model] = ()) -> Model:
    """A name that gives no provider is taken to be at its maker."""
    if given := named(name, own):
        return given[0]
    provider, _, model_id = name.partition("/")
    if not (provider and model_id):
        maker = makers_listing(name)
        provider, model_id = maker.provider if maker else _NO_PROVIDER, name
    return listed(provider, model_id) or unlimited(provider, model_id)


def models_run(runs: pd.DataFrame, known: Sequence[Model], own: Sequence[Model]) -> list[Model]:
    """The models that were run and are not among the `known` ones, at the user's `own` price or the list price."""
    found: list[Model] = []
    for name in sorted(set(runs["model"])):
        if not named(name, [*known, *found]):
            found.append(priced(looked_up(name, own), own))
    return found
