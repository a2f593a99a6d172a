"""Whether a session keeps the route that it holds. `tuning/sweep.py` is the array twin of `retains`."""

import msgspec

from routerlib.config import Settings
from routerlib.models import LEVELS, PROFILES, Amount, Level, Model, Profile
from routerlib.turn.selection import Choice, Situation

# A typical turn, for the expected saving of a step down; docs/routing.md says where the figures come from.
REQUESTS_PER_TURN = 6
NEW_TOKENS_PER_TURN = 7_000
OUTPUT_TOKENS_PER_TURN = 2_000
MOST_TURNS_AHEAD = 3


class Held(msgspec.Struct, frozen=True, gc=False):
    """The route in force, with the score that set it."""

    profile: Profile
    model: str
    thinking: Level
    score: Amount


def step_down_amounts(held: Model, new: Model, context_tokens: float, earlier_turns: int) -> tuple[float, float] | None:
    """USD expected to be saved on the new model, and USD to write the context there. None without prices.

    A conversation is expected to go on for as many turns as it has had. Counting one turn alone would cling to the
    dearer model through a whole run of ordinary work.
    """
    old, cheap = held.rates(context_tokens), new.rates(context_tokens)
    if old is None or cheap is None:
        return None
    saving = (
        REQUESTS_PER_TURN * context_tokens * (old.cache_read - cheap.cache_read)
        + NEW_TOKENS_PER_TURN * (old.cache_write - cheap.cache_write)
        + OUTPUT_TOKENS_PER_TURN * (old.output - cheap.output)
    )
    turns = min(max(earlier_turns, 1), MOST_TURNS_AHEAD)
    return turns * saving / 1e6, context_tokens * (cheap.cache_write - cheap.cache_read) / 1e6


def retains(
    held: Held, model: Model, proposal: int, score: int, choice: Choice, settings: Settings, situation: Situation
) -> tuple[bool, str]:
    """Whether the held route, on `model`, outlasts the proposal and its `choice`; and why."""
    step = proposal - PROFILES.index(held.profile)
    if settings.switch_policy == "cache-aware" and (
        verdict := _by_cache(held, model, step, choice, settings, situation)
    ):
        return verdict
    if step > 0 and (situation.task_boundary or score >= settings.advanced_threshold):
        return False, ""
    if abs(score - held.score) <= settings.hysteresis:
        return True, f"within {settings.hysteresis:g} of the held score {held.score:g}"
    if step == 0 or (step < 0 and situation.task_boundary):
        return False, ""
    return True, "the task goes on"


def _by_cache(
    held: Held, model: Model, step: int, choice: Choice, settings: Settings, situation: Situation
) -> tuple[bool, str] | None:
    """The cache-aware verdict, or None where the stable rules decide."""
    if situation.context_tokens is None or situation.idle_seconds is None or not choice.model or not choice.thinking:
        return None
    amounts = step_down_amounts(model, choice.model, situation.context_tokens, situation.earlier_turns)
    if amounts is None:
        return None
    if step > 0:
        return False, ""
    saving, rewrite = amounts
    if situation.idle_seconds > settings.cache_seconds:
        return False, f"the cache has expired, so moving saves ${saving:.3f} and adds $0.000" if step else ""
    weighed = f"expected saving ${saving:.3f} against ${rewrite:.3f} to rewrite the context"
    if choice.model is not model:
        return saving <= rewrite, weighed
    if LEVELS.index(choice.thinking) < LEVELS.index(held.thinking) and not model.keeps_cache_across_levels:
        return True, f"a lower level would lose the cache: {weighed}"
    return None
