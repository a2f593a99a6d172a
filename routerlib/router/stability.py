"""Whether a session keeps the route that it holds. The switch policy decides, from what is gathered here."""

import msgspec

from routerlib.router.models import LEVELS, PROFILES, Amount, Level, Model, Profile
from routerlib.router.policies import RULINGS, Move, Ruling, Stakes
from routerlib.router.selection import Choice, Situation

# A typical turn, for the expected saving of a step down. The figures are rounded from real logs: the means of requests
# and output, and the median of new tokens, whose mean is inflated by cache misses.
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


class Outlook(msgspec.Struct, frozen=True, gc=False):
    """USD that each turn on a model is expected to cost, and USD to write the context there first."""

    turn: float
    rewrite: float
    expired: bool  # whether its cache would be gone, had the last request run on it


def outlook(model: Model, situation: Situation) -> Outlook | None:
    """What going on with this model would cost. None without the context's size, the idle time and its price."""
    facts = situation.facts
    if facts.context_tokens is None or facts.idle_seconds is None:
        return None
    rates = model.rates(facts.context_tokens)
    if rates is None:
        return None
    write = model.write_rate(rates, facts.long_cache)
    turn = (
        REQUESTS_PER_TURN * facts.context_tokens * rates.cache_read
        + NEW_TOKENS_PER_TURN * write
        + OUTPUT_TOKENS_PER_TURN * rates.output
    )
    lifetime = model.cache_lifetime(facts.long_cache, situation.settings.cache_seconds)
    rewrite = facts.context_tokens * (write - rates.cache_read)
    return Outlook(turn / 1e6, rewrite / 1e6, expired=facts.idle_seconds > lifetime)


def saving(old: Outlook, new: Outlook, earlier_turns: int) -> float:
    """USD that moving from the old model to the new one is expected to save, before the cost of the rewrite.

    A conversation is expected to go on for as many turns as it has had, up to a few. Counting one turn alone would
    cling to the dearer model through a whole run of ordinary work.
    """
    return min(earlier_turns or 1, MOST_TURNS_AHEAD) * (old.turn - new.turn)


def stakes(model: Model, level: Level, choice: Choice, situation: Situation) -> tuple[Stakes | None, float, float]:
    """What leaving this model and level for the choice would do to the cache, if that is known.

    Then come two amounts in USD: the expected saving, and the cost of writing the context to the new cache.
    """
    old = outlook(model, situation)
    new = outlook(choice.model, situation) if choice.model else None
    if not old or not new or not choice.thinking:
        return None, 0, 0
    saved = saving(old, new, situation.earlier_turns)
    is_lower = LEVELS.index(choice.thinking) < LEVELS.index(level)
    at_stake = Stakes(
        expired=old.expired,
        changes_model=choice.model is not model,
        pays=saved > new.rewrite,
        lowers_level=is_lower and not model.keeps_cache_across_levels,
    )
    return at_stake, saved, new.rewrite


def retains(held: Held, model: Model, proposal: int, score: int, choice: Choice, situation: Situation) -> Ruling:
    """Whether the held route, which is on `model`, is kept in place of the proposal's `choice`; and why."""
    settings = situation.settings
    at_stake, saved, rewrite = stakes(model, held.thinking, choice, situation)
    move = Move(
        step=proposal - PROFILES.index(held.profile),
        at_boundary=bool(situation.facts.task_boundary),
        reaches_advanced=score >= settings.advanced_threshold,
        in_band=abs(score - held.score) <= settings.hysteresis,
        stakes=at_stake,
    )
    retained, why = RULINGS[settings.switch_policy](move)
    return retained, why.format(hysteresis=settings.hysteresis, held_score=held.score, saving=saved, rewrite=rewrite)
