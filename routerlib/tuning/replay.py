"""Putting logged or tabled turns to the real router."""

import json
from collections.abc import Iterable, Iterator, Sequence

from routerlib.config import Settings, layered
from routerlib.history.turns import History, Turn
from routerlib.models import Model, as_models, assumed_available, catalogue, matches
from routerlib.turn.reading import Memory, Reading
from routerlib.turn.router import Route, decide, read
from routerlib.turn.selection import Situation


def known_models(history: History, prices: Iterable[Model] = ()) -> tuple[Model, ...]:
    """The user's models over the bundled ones, then those that only the logs or the outcome columns name."""
    known = as_models([*catalogue(), *prices])
    identities = {model.identity for model in known}
    logged = [model for model in history.logged_models if model.identity not in identities]
    columns = {name for turn in history.turns for name in turn.outcomes or ()}
    named = {model.id for model in (*known, *logged)}
    return (*known, *logged, *as_models(f"outcomes/{name}" for name in sorted(columns - named) if name.strip()))


def classified(
    turns: Iterable[Turn], settings: Settings, known: Sequence[Model]
) -> Iterator[tuple[Turn, Reading, Settings, Situation]]:
    """Each turn with its reading, and the settings and situation in which it is decided."""
    layers: dict[str, tuple[Settings, tuple[Model, ...]]] = {}
    shared: dict[str, tuple[Model, ...]] = {}
    memory: Memory = {}
    session, earlier = None, 0
    for turn in turns:
        earlier = earlier + 1 if turn.session == session else 0
        key = json.dumps(turn.config) if turn.config else ""
        if key not in layers:
            own = layered(settings, turn.config or {}, "the config column")
            layers[key] = own, assumed_available(own.models.values(), known)
        own, models = layers[key]
        if turn.models is not None:
            models = shared.setdefault(repr(turn.models), turn.models)
        elif turn.override and (name := turn.override.target).lower() not in own.models and not matches(name, models):
            models = shared.setdefault(f"{key} {name}", (*models, *assumed_available([name], known)))
        reading = read(turn.prompt, turn.repo, own, memory if earlier else {})
        memory, session = reading.memory, turn.session
        facts = turn.task_boundary, turn.override, turn.context_tokens, turn.has_images, turn.idle_seconds, earlier
        yield turn, reading, own, Situation(models, turn.current_model, *facts)


def replay(turns: Iterable[Turn], settings: Settings, known: Sequence[Model]) -> Iterator[Route]:
    """The route of each turn, with state carried through each conversation."""
    held = None
    for _, reading, own, situation in classified(turns, settings, known):
        route = decide(reading, own, situation, held if situation.earlier_turns else None)
        held = route.state.held
        yield route
