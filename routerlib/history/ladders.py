"""The family that each conversation ran on, and a ladder for each family, so that work stays with its vendor."""

from collections.abc import Mapping, Sequence

import numpy as np

from routerlib.catalogue.agents import PI
from routerlib.catalogue.ladder import ladder_of
from routerlib.catalogue.names import canonical
from routerlib.catalogue.prices import common_models, full_catalogue, priced
from routerlib.history.records import MAIN, Records
from routerlib.plumbing.arrays import Array
from routerlib.router.families import family_of
from routerlib.router.models import Model

OTHER = "other"  # the family of a model that belongs to none that we know
_TIE_BREAK = 1e-9


def family_name(model: Model) -> str:
    return family_of(canonical(model.id)) or OTHER


def _weights(records: Records, cost: Array) -> Array:
    """What each request counts for: its dollars. Sub-agents and requests with no price only break ties."""
    dollars = np.nan_to_num(cost) + _TIE_BREAK
    weights: Array = np.where(records.requests["kind"] == MAIN, dollars, dollars * _TIE_BREAK**2)
    return weights


def conversation_families(records: Records, cost: Array) -> list[str]:
    """For each of `records.sessions`, the family that its own requests spent most on. `cost` is USD by request."""
    by_model = [family_name(model) for model in records.models]
    names = list(dict.fromkeys([OTHER, *by_model]))
    family = np.array([names.index(name) for name in by_model], int)[records.requests["model"]]
    spent = np.zeros((len(records.sessions), len(names)))
    np.add.at(spent, (records.requests["session"], family), _weights(records, cost))
    return [names[index] for index in spent.argmax(axis=1)]


def sold_at(provider: str) -> list[Model]:
    """The priced models that Pi lists at a provider."""
    return [model for model in full_catalogue() if model.provider == provider and model.tiers]


def _dearest_first(records: Records, models: Sequence[Model], weights: Array) -> list[tuple[Model, float]]:
    """The logged models that have any weight, each with the sum of its requests' weights."""
    spent = np.bincount(records.requests["model"], weights, len(models))
    return [(models[index], spent[index]) for index in np.argsort(-spent, kind="stable") if spent[index]]


def main_models_in_pi(records: Records, models: Sequence[Model], cost: Array) -> dict[str, Model]:
    """For each family that ran in Pi, the model that it spent most on there. `models` are the logged ones."""
    is_pis = np.array([session.agent == PI.name for session in records.sessions], bool)
    weights = _weights(records, cost) * is_pis[records.requests["session"]]
    main: dict[str, Model] = {}
    for model, _ in _dearest_first(records, models, weights):
        main.setdefault(family_name(model), model)
    return main


def _ladder(used: list[Model], own: Sequence[Model], in_pi: Model | None) -> list[Model] | None:
    """The ladder nearest to the models of one family that the logs used, the dearest first.

    Settings are for Pi, so each model takes Pi's name for it, and Pi's users keep the provider of their main model
    `in_pi`. A model that is no longer sold gets a place only if the ladder cannot be filled without it.
    """
    provider = (in_pi or used[0]).provider
    current = [*(sold_at(provider) if in_pi else ()), *common_models()]
    on_sale = {canonical(model.id): model for model in reversed([*current, *own])}

    def named_for_pi(model: Model) -> Model:
        return model if in_pi and model.provider == provider else on_sale.get(canonical(model.id), model)

    named = [named_for_pi(model) for model in used]
    still_sold = [model for model in named if canonical(model.id) in on_sale]
    ladder = ladder_of(still_sold, current, near=named[0]) or ladder_of(named, current)
    return [priced(model, own) for model in ladder] if ladder else None


def family_ladders(
    records: Records, models: Sequence[Model], cost: Array, own: Sequence[Model], in_pi: Mapping[str, Model]
) -> dict[str, list[Model]]:
    """A fast, a balanced and an advanced model for each family that can fill a ladder, the dearest family first.

    `models` are the logged ones with their prices, `own` the user's, and `in_pi` is `main_models_in_pi`.
    """
    used: dict[str, list[Model]] = {}
    totals: dict[str, float] = {}
    for model, spent in _dearest_first(records, models, _weights(records, cost)):
        if model.tiers:
            family = family_name(model)
            used.setdefault(family, []).append(model)
            totals[family] = totals.get(family, 0) + spent
    with_turns = set(conversation_families(records, cost)[: len(records.starts) - 1])
    ranked = sorted((family for family in used if family in with_turns), key=lambda family: -totals[family])
    ladders = {family: _ladder(used[family], own, in_pi.get(family)) for family in ranked}
    return {family: ladder for family, ladder in ladders.items() if ladder}
