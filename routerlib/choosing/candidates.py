"""The models that a family's work could run on."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import replace

from routerlib.catalogue.agents import Agent
from routerlib.catalogue.bundled import common_models
from routerlib.catalogue.ladder import predecessor
from routerlib.catalogue.measured import measured
from routerlib.catalogue.names import canonical, standing_of
from routerlib.catalogue.prices import like_predecessor, listed, newly_listed, priced
from routerlib.choosing.runs.models import looked_up
from routerlib.history.history import History
from routerlib.history.ladders import family_name, sold_at
from routerlib.router.models import Model


def _by_id(models: Iterable[Model]) -> dict[str, Model]:
    """The first model of each canonical id."""
    first: dict[str, Model] = {}
    for model in models:
        first.setdefault(canonical(model.id), model)
    return first


def _on_sale(family: str, main: Model, in_pi: bool) -> dict[str, Model]:
    """The family's models in the catalogue. Pi's users get those of their own provider, spelt like their main one."""
    common = [model for model in common_models() if family_name(model) == family]
    common.sort(key=lambda model: (model.provider != main.provider, len(model.id)))
    known = {canonical(model.id) for model in common} | set(measured().models)
    at_home = [model for model in sold_at(main.provider) if in_pi and family_name(model) == family]
    region = main.id.lower().partition(family)[0]  # such as "eu.anthropic."
    at_home.sort(key=lambda model: (not model.id.lower().startswith(region), len(model.id)))
    return _by_id(model for model in at_home if canonical(model.id) in known) or _by_id(common)


def _newer(on_sale: dict[str, Model]) -> dict[str, Model]:
    """Those that genai-prices has added since. Each is taken to be sold where the maker sells its predecessor."""
    earlier = {name: on_sale.get(predecessor(name, on_sale) or "") for name in newly_listed()}
    found = (listed(model.provider, name) for name, model in earlier.items() if model in common_models())
    return _by_id(filter(None, found))


def _as_logged(model: Model) -> Model:
    """A model that no list knows takes the levels and limits of its predecessor."""
    heir = None if listed(model.provider, model.id) else like_predecessor(model.provider, model.id)
    return replace(heir, cost=model.cost) if heir else model


def _thinkers(history: History) -> set[str]:
    """The models that the logs show at a level above `off`."""
    requests = history.records.requests
    return {canonical(history.models[index].id) for index in np.unique(requests["model"][requests["level"] > 0])}


def candidates_for(
    history: History, family: str, used: Sequence[Model], agents: Sequence[Agent]
) -> tuple[list[Model], set[str]]:
    """The models `used` in the logs, and each priced one of the family that is on sale, measured or the user's own.

    `used` holds the logged models of the family, the dearest first. Each model has the window and the levels that it
    has in the `agents` that wrote the logs. With them come the canonical ids of those that these can still be set to.
    """
    own, in_pi = history.prices, family in history.models_in_pi
    main = history.models_in_pi.get(family, used[0])
    own_first = sorted(own, key=lambda model: model.provider != main.provider)
    given = _by_id(model for model in own_first if family_name(model) == family)
    logged = _by_id(map(_as_logged, used))
    on_sale = _on_sale(family, main, in_pi)
    on_sale |= _newer(on_sale)
    published = {name: looked_up(name) for name in measured().models if name.startswith(family)}  # some are off sale

    models = published | logged | given | on_sale
    if in_pi:  # the settings must name a model as the user's own list does
        models |= {name: replace(models[name], provider=m.provider, id=m.id) for name, m in given.items()}

    for name in _thinkers(history) & models.keys():  # an entry that only gives a price does not say so
        models[name] = replace(models[name], reasoning=True)

    found = [priced(model, own) for model in models.values()]
    for agent in agents:
        found = list(map(agent.as_run, found))
    kept = (model for model in found if model.tiers or canonical(model.id) in logged)
    offered = {name for name in on_sale if all(agent.offers(name) for agent in agents)}
    return sorted(kept, key=lambda model: (standing_of(model.id)[1:], model.id)), {*offered, *logged, *given}
