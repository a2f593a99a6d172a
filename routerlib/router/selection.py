"""From a profile or an override to an available model, failing open."""

from collections.abc import Sequence

import msgspec

from routerlib.router.facts import Facts, Override
from routerlib.router.models import PROFILES, Level, Model, Profile, clamp, exact, matches, resolve
from routerlib.router.settings import Settings


class Situation(msgspec.Struct, frozen=True, gc=False):
    """A turn, with the settings and the available models under which it is decided."""

    facts: Facts
    settings: Settings
    models: Sequence[Model]
    earlier_turns: int = 0

    def obstacle(self, model: Model) -> str | None:
        return model.obstacle(self.facts.context_tokens, self.facts.has_images, self.facts.reserve_tokens)

    def usable(self, identity: str | None) -> Model | None:
        """The model with this identity, if it is available and can take the turn."""
        model = exact(identity, self.models)
        return model if model and not self.obstacle(model) else None

    def configured(self, profile: Profile) -> Model | None:
        return resolve(self.settings.models[profile], self.models)

    def profile_of(self, model: Model) -> Profile | None:
        return next((profile for profile in PROFILES if self.configured(profile) is model), None)


class Choice(msgspec.Struct, frozen=True, gc=False):
    """A model (None for no change), the profile that it serves, and the level before and after clamping."""

    model: Model | None = None
    profile: Profile | None = None
    requested_thinking: Level | None = None
    thinking: Level | None = None


def choice_of(model: Model, profile: Profile | None, level: Level) -> Choice:
    return Choice(model, profile, level, clamp(level, model.levels))


def find(name: str, situation: Situation, notes: list[str]) -> Model | None:
    """The model that a name means, if it can take the turn. Otherwise `notes` gains the cause."""
    found = matches(name, situation.models)
    if len(found) != 1:
        notes.append(f"{name} is {'ambiguous' if found else 'not available'}")
    elif obstacle := situation.obstacle(found[0]):
        notes.append(f"{found[0].identity} {obstacle}")
    else:
        return found[0]
    return None


def select(profile: Profile, level: Level, situation: Situation, notes: list[str]) -> Choice:
    """The profile's model, else the balanced one, else the current one, else no change.

    A turn that is too much for those last two goes to the advanced model.
    """
    names, current = situation.settings.models, situation.facts.current_model
    if model := find(names[profile], situation, notes):
        return choice_of(model, profile, level)
    if profile != "balanced" and (model := find(names["balanced"], situation, notes)):
        notes.append("fell back to balanced")
        return choice_of(model, "balanced", level)
    if model := situation.usable(current):
        notes.append("kept the current model")
        return choice_of(model, situation.profile_of(model), level)
    outgrown = situation.configured("balanced") or exact(current, situation.models)
    if outgrown and profile != "advanced" and (model := find(names["advanced"], situation, notes)):
        notes.append("only advanced can take the turn")
        return choice_of(model, "advanced", level)
    notes.append("no model change")
    return Choice()


def override_name(override: Override, settings: Settings) -> str:
    """The name of the model that an override asks for."""
    return settings.models.get(override.target.strip().lower(), override.target.strip())


def imposed(level: Level, situation: Situation, notes: list[str]) -> Choice | None:
    """The choice that an override or `enabled: false` imposes; None when routing is automatic."""
    if override := situation.facts.override:
        if model := find(override_name(override, situation.settings), situation, notes):
            notes.append("override")
            named = next((profile for profile in PROFILES if profile == override.target.strip().lower()), None)
            return choice_of(model, named or situation.profile_of(model), override.thinking or level)
        notes.append("override passed over")
    if situation.settings.enabled:
        return None
    notes.append("routing is disabled")
    return Choice()
