"""The models that a family's work could run on."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from routerlib.catalogue.ladder import place_of
from routerlib.catalogue.measured import measured
from routerlib.catalogue.names import canonical
from routerlib.catalogue.prices import common_models, listed, priced
from routerlib.history.history import History
from routerlib.history.ladders import OTHER, family_name, sold_at
from routerlib.router.models import Model

_MAKERS = {"claude": "anthropic", "gpt": "openai"}  # of the families that published runs measured


class Candidate(NamedTuple):
    model: Model
    is_current: bool  # whether the user's provider still sells it, and their agent offers it


def _by_id(models: Iterable[Model]) -> dict[str, Model]:
    """The first model of each canonical id."""
    first: dict[str, Model] = {}
    for model in models:
        first.setdefault(canonical(model.id), model)
    return first


def _current(family: str, main: Model, in_pi: bool) -> dict[str, Model]:
    """The family's models that are on sale. Pi's users get those of their own provider, spelt like their main one."""
    common = [model for model in common_models() if family_name(model) == family]
    common.sort(key=lambda model: (model.provider != main.provider, len(model.id)))
    known = {canonical(model.id) for model in common} | set(measured().models)
    at_home = [model for model in sold_at(main.provider) if in_pi and family_name(model) == family]
    region = main.id.lower().partition(family)[0]  # such as "eu.anthropic."
    at_home.sort(key=lambda model: (not model.id.lower().startswith(region), len(model.id)))
    return _by_id(model for model in at_home if canonical(model.id) in known) or _by_id(common)


def _measured(family: str) -> dict[str, Model]:
    """The family's models that published runs measured, at their maker. Some are no longer sold."""
    if family not in _MAKERS:
        return {}
    found = (listed(_MAKERS[family], name) for name in measured().models if name.startswith(family))
    return _by_id(model for model in found if model)


def _order(candidate: Candidate) -> tuple[str, tuple[int, ...], str]:
    place = place_of(candidate.model)
    return (place.tier, place.version, candidate.model.id) if place else ("", (), candidate.model.id)


def _offered_in_codex(current: dict[str, Model], used: Sequence[Model]) -> set[str]:
    """Codex CLI offers only some of OpenAI's models. Those that its logs ran on are evidently among them."""
    offered = {canonical(model.id) for model in (*sold_at("openai-codex"), *used)}
    return offered & set(current)


def candidates_for(history: History, family: str, used: Sequence[Model], agents: Sequence[str]) -> list[Candidate]:
    """Each priced model of the family that is current, measured, in the user's own list or `used` in the logs.

    `used` holds the logged models of the family, the dearest first, and `agents` those that wrote the logs.
    """
    own = history.prices
    in_pi = family in history.models_in_pi
    main = history.models_in_pi.get(family, used[0])
    current = _current(family, main, in_pi) if family != OTHER else {}
    offered = _offered_in_codex(current, used) if family == "gpt" and "Codex" in agents else set(current)
    own_first = sorted(own, key=lambda model: model.provider != main.provider)
    given = _by_id(model for model in own_first if family_name(model) == family != OTHER)
    models = _by_id(used) | given | _measured(family) | current
    if in_pi:  # the settings must name a model as the user's own list does
        models |= {name: replace(models[name], provider=m.provider, id=m.id) for name, m in given.items()}
    found = [Candidate(priced(model, own), name in offered or name in given) for name, model in models.items()]
    return sorted((candidate for candidate in found if candidate.model.tiers), key=_order)
