"""From a profile or an override to an available model, failing open."""

from collections.abc import Sequence

import msgspec

from routerlib.config import Settings
from routerlib.models import PROFILES, Amount, Level, Model, Name, Profile, clamp, exact, matches, resolve


class Override(msgspec.Struct, frozen=True):
    """A profile or a model name that wins over routing, and perhaps a level."""

    target: Name
    thinking: Level | None = None


class Situation(msgspec.Struct, frozen=True):
    """What is known about a turn apart from its prompt."""

    models: Sequence[Model]
    current_model: str | None = None
    task_boundary: bool = False
    override: Override | None = None
    context_tokens: Amount | None = None
    has_images: bool | None = None
    idle_seconds: Amount | None = None
    earlier_turns: int = 0

    def usable(self, identity: str | None) -> Model | None:
        """The model with this identity, if it is available and can take the turn."""
        model = exact(identity, self.models)
        return model if model and not model.obstacle(self.context_tokens, self.has_images) else None


class Choice(msgspec.Struct, frozen=True):
    """A model (None for no change), the profile that it serves, and the level before and after clamping."""

    model: Model | None = None
    profile: Profile | None = None
    requested_thinking: Level | None = None
    thinking: Level | None = None


def choice_of(model: Model, profile: Profile | None, level: Level) -> Choice:
    return Choice(model, profile, level, clamp(level, model.levels))


def _find(name: str, situation: Situation, notes: list[str]) -> Model | None:
    found = matches(name, situation.models)
    if len(found) != 1:
        notes.append(f"{name} is {'ambiguous' if found else 'not available'}")
    elif obstacle := found[0].obstacle(situation.context_tokens, situation.has_images):
        notes.append(f"{found[0].identity} {obstacle}")
    else:
        return found[0]
    return None


def _profile_of(model: Model, settings: Settings, situation: Situation) -> Profile | None:
    return next((p for p in PROFILES if resolve(settings.models[p], situation.models) is model), None)


def select(profile: Profile, level: Level, settings: Settings, situation: Situation, notes: list[str]) -> Choice:
    """The profile's model, else the balanced one, else the current one, else no change."""
    if model := _find(settings.models[profile], situation, notes):
        return choice_of(model, profile, level)
    if profile != "balanced" and (model := _find(settings.models["balanced"], situation, notes)):
        notes.append("fell back to balanced")
        return choice_of(model, "balanced", level)
    if model := situation.usable(situation.current_model):
        notes.append("kept the current model")
        return choice_of(model, _profile_of(model, settings, situation), level)
    notes.append("no model change")
    return Choice()


def override_is_gone(settings: Settings, situation: Situation) -> bool:
    """Whether an override names no available model. One that merely cannot take this turn is not gone."""
    override = situation.override
    return override is not None and not resolve(_override_name(override, settings), situation.models)


def _override_name(override: Override, settings: Settings) -> str:
    return settings.models.get(override.target.strip().lower(), override.target.strip())


def imposed(level: Level, settings: Settings, situation: Situation, notes: list[str]) -> Choice | None:
    """The choice that an override or `enabled: false` imposes; None when routing is automatic."""
    if override := situation.override:
        if model := _find(_override_name(override, settings), situation, notes):
            notes.append("override")
            named = next((profile for profile in PROFILES if profile == override.target.strip().lower()), None)
            return choice_of(model, named or _profile_of(model, settings, situation), override.thinking or level)
        notes.append("override passed over")
    if settings.enabled:
        return None
    notes.append("routing is disabled")
    return Choice()
