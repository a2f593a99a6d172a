"""The family that each conversation ran on, and a ladder for each family, so that work stays with its vendor."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from routerlib.catalogue.agents import PI
from routerlib.catalogue.bundled import common_models, full_catalogue
from routerlib.catalogue.ladder import ladder_of
from routerlib.catalogue.names import canonical
from routerlib.catalogue.prices import priced
from routerlib.history.records import MAIN
from routerlib.plumbing.arrays import Array
from routerlib.router.families import family_of
from routerlib.router.models import Model

if TYPE_CHECKING:
    from routerlib.history.history import History

OTHER = "other"  # the family of a model that belongs to none that we know
_TIE_BREAK = 1e-9


def family_name(model: Model) -> str:
    return family_of(canonical(model.id)) or OTHER


def _weights(history: "History") -> Array:
    """What each request counts for: its dollars. Sub-agents and requests with no price only break ties."""
    dollars = np.nan_to_num(history.comparable_cost) + _TIE_BREAK
    weights: Array = np.where(history.records.requests["kind"] == MAIN, dollars, dollars * _TIE_BREAK**2)
    return weights


def conversation_families(history: "History") -> list[str]:
    """For each of `records.sessions`, the family that its own requests spent most on."""
    requests = history.records.requests
    by_model = [family_name(model) for model in history.records.models]
    names = list(dict.fromkeys([OTHER, *by_model]))
    family = np.array([names.index(name) for name in by_model], int)[requests["model"]]
    spent = np.zeros((len(history.records.sessions), len(names)))
    np.add.at(spent, (requests["session"], family), _weights(history))
    return [names[index] for index in spent.argmax(axis=1)]


def sold_at(provider: str) -> list[Model]:
    """The priced models that Pi lists at a provider."""
    return [model for model in full_catalogue() if model.provider == provider and model.tiers]


def _by_family(history: "History", weights: Array) -> dict[str, list[Model]]:
    """The logged models that have any weight, by family. Both families and models stand with the weightiest first."""
    spent = np.bincount(history.records.requests["model"], weights, len(history.models))
    used: dict[str, list[Model]] = {}
    totals = Counter[str]()
    for index in np.argsort(-spent, kind="stable")[: np.count_nonzero(spent)]:
        family = family_name(history.models[index])
        used.setdefault(family, []).append(history.models[index])
        totals[family] += spent[index]
    return {family: used[family] for family, _ in totals.most_common()}


def main_models_in_pi(history: "History") -> dict[str, Model]:
    """For each family that ran in Pi, the model that it spent most on there."""
    weights = _weights(history) * history.records.made_by(PI.name)
    return {family: models[0] for family, models in _by_family(history, weights).items()}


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


def family_ladders(history: "History") -> dict[str, list[Model]]:
    """A fast, a balanced and an advanced model for each family that can fill a ladder, the dearest family first."""
    with_turns = set(history.families[: history.conversation_count])
    used = _by_family(history, _weights(history) * ~np.isnan(history.comparable_cost))
    ladders = {
        family: _ladder(models, history.prices, history.models_in_pi.get(family))
        for family, models in used.items()
        if family in with_turns
    }
    return {family: ladder for family, ladder in ladders.items() if ladder}
