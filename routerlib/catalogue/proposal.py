"""A first ladder and thinking level for someone who has no logs yet, from what published runs measured."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from routerlib.catalogue.ladder import ladder_of, serves, successor
from routerlib.catalogue.measured import measured, run_of, typical_price
from routerlib.catalogue.names import canonical, standing_of
from routerlib.catalogue.prices import priced
from routerlib.router.models import PROFILES, Level, Model, Profile

_USUAL_LEVELS: dict[str, Level] = {"fast": "low", "balanced": "medium", "advanced": "high"}
_NOTICEABLE = 0.03  # of the hard tasks


class Proposal(NamedTuple):
    ladder: list[Model]  # fast, balanced and advanced
    thinking: Level  # for `defaultThinking`
    reason: str


def _seller(model: Model) -> tuple[str, str]:
    """Its provider, and what its id has before the family's name, such as the region in "eu.anthropic.claude-…"."""
    return model.provider, model.id.lower().partition(standing_of(model.id).family or "/")[0]


def _price(model: Model) -> float:
    """Of typical work at equal tokens. A model on a plan has no price of its own, and counts at its list price."""
    tiers = priced(model).tiers
    return typical_price(tiers[0].input, tiers[0].cache_read, tiers[0].output) if tiers else math.inf


def _solved(model: Model, level: Level) -> float:
    """0 if nobody measured it, or a predecessor."""
    name = canonical(model.id)
    return measured().figures(name).solved_at(level) if measured().has_quality(name) else 0


def _best_value(rung: Model, others: Sequence[Model], level: Level) -> Model:
    """The model that costs least for each task that it solves, of those that solve no fewer than this rung.

    A newer model that borrows its figures, at no higher a price, takes its place.
    """

    def cost_of_a_solved_task(model: Model) -> float:
        figures = measured().figures(canonical(model.id))
        return _price(model) * figures.use_at(level) / _solved(model, level)

    known = [model for model in (rung, *others) if _solved(model, level)]
    no_worse = [model for model in known if _solved(model, level) >= _solved(rung, level)]
    best = min(no_worse, key=cost_of_a_solved_task, default=rung)
    heirs = [model for model in others if measured().borrowed_from(canonical(model.id)) == canonical(best.id)]
    return successor(best, heirs) or best


def _improved(ladder: list[Model], models: Sequence[Model]) -> list[Model]:
    """Each rung gives way to a better value of its tier, from the same seller.

    Nothing lists above the dearest rung, unless the advanced model would then solve less than the balanced one.
    """

    def best(profile: Profile, most: float) -> Model:
        rung = ladder[PROFILES.index(profile)]
        others = [
            model
            for model in models
            if serves(model, profile, standing_of(rung.id).family) and _seller(model) == _seller(rung)
        ]
        others.sort(key=lambda model: len(model.id))  # an undated id comes before its snapshots
        return _best_value(rung, [model for model in others if _price(model) <= most], _USUAL_LEVELS[profile])

    dearest = max(map(_price, ladder))
    fast, balanced, advanced = (best(profile, dearest) for profile in PROFILES)
    if _solved(advanced, "high") < _solved(balanced, "high"):
        advanced = best("advanced", math.inf)
    return [fast, balanced, advanced]


def _nearest(anchor: Model, models: Sequence[Model]) -> list[Model] | None:
    """The ladder around a model, from its own seller if that can fill one."""
    at_home = [model for model in models if _seller(model) == _seller(anchor)]
    return ladder_of([anchor], at_home) or ladder_of([anchor], models)


def _level(balanced: Model, current: Model) -> tuple[Level, str]:
    """The everyday level, and how the balanced model then compares with the current one at Pi's default level.

    It is low where that clearly solves no fewer tasks, high where medium should solve noticeably fewer, else medium.
    """
    levels: tuple[Level, ...] = ("low", "medium", "high")
    changes = {level: measured().quality(run_of(current, "medium"), run_of(balanced, level)) for level in levels}
    level: Level = "medium"
    if changes["low"].low >= 0:
        level = "low"
    elif changes["medium"].value < -_NOTICEABLE:
        level = "high"
    change = changes[level]
    if math.isnan(change.value) or change.low == change.high:
        return level, ""
    value, low, high = (f"{100 * each:+z.0f}" for each in change)
    return level, (
        f" Against {current.id} at medium, {balanced.id} at {level} is expected to change the share of hard public "
        f"tasks solved by {value} points ({low} to {high})."
    )


def propose_ladder(models: Sequence[Model], current: Model | None) -> Proposal | None:
    """A ladder of the `current` model's family, or else of any that these models fill. None if they fill none."""
    anchors = [*([current] if current else []), *reversed(models)]
    nearest = next(filter(None, (_nearest(anchor, models) for anchor in anchors)), None)
    if nearest is None:
        return None
    ladder = _improved(nearest, models)
    if not any(_solved(model, "medium") for model in ladder):
        return Proposal(ladder, "medium", "No published run measured these models, so they are chosen by their tiers.")
    level, comparison = _level(ladder[1], current or ladder[1])
    reason = "Where published runs measured a tier, its model is the one that cost least for each task that it solved."
    for model in ladder:
        if lender := measured().borrowed_from(canonical(model.id)):
            reason += f" Nobody has measured {model.id}, so it borrows the figures of {lender}."
    return Proposal(ladder, level, reason + comparison)
