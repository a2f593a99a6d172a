"""Putting a history's turns to the real router, one at a time."""

import json
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from routerlib.catalogue.bundled import common_models
from routerlib.catalogue.prices import listed, priced
from routerlib.history.history import History, PathLike
from routerlib.history.records import Turn
from routerlib.plumbing.files import located, project
from routerlib.router.models import PROFILES, Model, as_models, assumed_available, matches, resolve
from routerlib.router.reading import Memory, Reading
from routerlib.router.selection import Situation
from routerlib.router.settings import ConfigLike, Settings, as_settings, layered, load_settings, read_settings
from routerlib.router.stability import Held
from routerlib.router.turn import Route, classifier, decide
from routerlib.tuning.plain.ladders import on_ladder, settings_by_conversation, without_logged_models
from routerlib.tuning.plain.own_scores import with_known_scores

Config = ConfigLike | PathLike


def settings_for(history: History, config: Config) -> Settings:
    """None is the layered settings. Where they name no models, the logs' main ladder replaces the defaults."""
    if config is None:
        settings = load_settings(project())
    elif isinstance(config, str | os.PathLike):
        settings = read_settings(located(config))
    elif isinstance(config, Mapping):
        settings = as_settings(without_logged_models(history, config))
    else:
        settings = as_settings(config)
    if settings.names_models or not history.ladder:
        return settings
    return on_ladder(settings, history.ladder)


def _with_price(model: Model, own: Sequence[Model]) -> Model:
    """The model at the user's own price if there is one. One that is known only by name takes its listed limits too."""
    if model.tiers:
        return priced(model, own)
    return listed(model.provider, model.id, own) or model


def _known_models(history: History) -> list[Model]:
    """All that a name in the settings may mean: our models, the user's, the logs', and the columns of outcomes."""
    known = {model.identity: model for model in (*common_models(), *history.prices)}
    ids = {model.id for model in (*known.values(), *history.models)}
    columns = {name for turn in history.records.turns for name in turn.outcomes or () if name.strip()}
    in_columns = as_models(f"outcomes/{name}" for name in sorted(columns - ids))
    in_ladders = [model for ladder in history.ladders.values() for model in ladder]
    others = as_models(model for model in (*history.models, *in_ladders, *in_columns) if model.identity not in known)
    return [*known.values(), *others]


def offered(history: History, names: Iterable[str]) -> tuple[Model, ...]:
    """The models that these names mean. Away from Pi they are taken to be available."""
    known = history.remembered("known models", lambda: _known_models(history))
    return tuple(_with_price(model, history.prices) for model in assumed_available(names, known))


def ladder_for(history: History, settings: Settings) -> tuple[Model, ...]:
    """The model of each profile. A name that means no model gives one of the provider "unknown"."""
    found = offered(history, settings.models.values())
    return tuple(resolve(name, found) or Model("unknown", name) for name in settings.models.values())


def unknown_models(history: History, settings: Settings) -> list[str]:
    """A warning for each profile whose name means no model."""
    found = offered(history, settings.models.values())
    return [
        f"models.{profile}: {name} is unknown or ambiguous; write it as provider/id"
        for profile, name in settings.models.items()
        if not resolve(name, found)
    ]


def taken_away(name: str, settings: Settings, models: Sequence[Model]) -> list[Model]:
    """The models that one name in `unavailable` means. It may be that of a profile, a provider or a model."""
    if name in PROFILES:
        return matches(settings.models[name], models)
    of_provider = [model for model in models if model.provider.casefold() == name.casefold().removesuffix("/")]
    return of_provider or matches(name, models)


def _available(history: History, turn: Turn, settings: Settings, unavailable: Sequence[str]) -> tuple[Model, ...]:
    """The models that a turn may run on: its own list, or else the configured ones and the target of its override."""
    models = turn.models
    if models is None:
        models = offered(history, settings.models.values())
        target = turn.facts.override.target if turn.facts.override else None
        if target and target.lower() not in settings.models and not matches(target, models):
            models += offered(history, [target])
    gone = [model for name in unavailable for model in taken_away(name, settings, models)]
    return tuple(model for model in models if model not in gone)


def situations(
    history: History, turns: Iterable[Turn], settings: Settings, unavailable: Sequence[str] = ()
) -> Iterator[Situation]:
    """Each turn with the settings and the models under which it is decided.

    Turns that are given equal settings and models share one object for each, so they can be compared by identity.
    """
    settings = with_known_scores(history, settings)
    by_conversation = settings_by_conversation(history, settings)
    shared: dict[Hashable, tuple[Settings, tuple[Model, ...]]] = {}
    session = None
    earlier_turns = 0
    for turn in turns:
        earlier_turns = earlier_turns + 1 if turn.session == session else 0
        session = turn.session
        below = by_conversation[session]
        layer = json.dumps(turn.config, default=str) if turn.config else ""
        target = turn.facts.override.target if turn.facts.override else ""
        key = id(below), layer, repr(turn.models), target
        if key not in shared:
            own = below or settings
            own = layered(own, turn.config, "the config column") if turn.config else own
            # With no model to choose from, the router leaves a turn as it was logged.
            shared[key] = own, _available(history, turn, own, unavailable) if below else ()
        own, models = shared[key]
        yield Situation(turn.facts, own, models, earlier_turns)


def readings(turns: Iterable[Situation]) -> Iterator[Reading]:
    """What the classifier reads in each turn, with its memory carried through each conversation."""
    memory: Memory = {}
    for turn in turns:
        if not turn.earlier_turns:
            memory = {}
        reading = classifier(turn.settings.classifier)(turn.facts, turn.settings, memory)
        memory = reading.memory
        yield reading


def running(situation: Situation, model: str | None) -> Situation:
    """The situation as Pi would give it, where the model that a conversation holds is its current one."""
    if situation.facts.current_model or not model:
        return situation
    return replace(situation, facts=replace(situation.facts, current_model=model))


def routes(turns: Sequence[Situation], as_in_pi: bool) -> Iterator[Route]:
    """The route of each turn, with state carried through each conversation."""
    held: Held | None = None
    for turn, reading in zip(turns, readings(turns), strict=True):
        if not turn.earlier_turns:
            held = None
        asked = running(turn, held.model) if held and as_in_pi else turn
        route = decide(reading, asked, held)
        held = route.state.held
        yield route
