"""Moving a stuck turn up one profile. A turn's size never does this: that would cost all that routing saves."""

from routerlib.router.models import LEVELS, PROFILES, Level, Profile
from routerlib.router.selection import Choice, Situation, choice_of, find


def is_stuck(failed_steps: float, escalate_after: float | None) -> bool:
    """`failed_steps` in a row, each a request all of whose tool calls failed."""
    return bool(escalate_after and failed_steps >= escalate_after)


def step_up(profile: Profile | None, level: Level, situation: Situation) -> Choice | None:
    """Where a stuck turn goes, at no less than the default level. None if it stays."""
    if profile is None or profile == "advanced" or situation.facts.override or not situation.settings.enabled:
        return None
    higher = PROFILES[PROFILES.index(profile) + 1]
    model = find(situation.settings.models[higher], situation, [])
    level = max(level, situation.settings.default_thinking, key=LEVELS.index)
    return choice_of(model, higher, level) if model else None
