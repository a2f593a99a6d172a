"""Where each model stands: what came before and after it in its tier, and which profile that tier serves.

A *ladder* is a fast, a balanced and an advanced model of one family. ladder.json says which tiers serve each profile.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from routerlib.catalogue.names import standing_of
from routerlib.plumbing.files import read_json
from routerlib.router.models import PROFILES, Model

_TIERS = read_json(Path(__file__).with_name("ladder.json"))


def comes_after(later_id: str, earlier_id: str) -> bool:
    """Whether one model is a later version in the tier of another, as Opus 5.6 is of Opus 4.8."""
    later, earlier = standing_of(later_id), standing_of(earlier_id)
    return (later.family, later.tier) == (earlier.family, earlier.tier) and later.version > earlier.version


def predecessor(model_id: str, among: Iterable[str]) -> str | None:
    """The latest of these ids that the model comes after."""
    return max((name for name in among if comes_after(model_id, name)), key=standing_of, default=None)


def successor(model: Model, among: Iterable[Model]) -> Model | None:
    """The latest of these models that comes after this one and lists at the same price, or lower."""

    def is_no_dearer(other: Model) -> bool:
        old, new = model.tiers[0], other.tiers[0]
        return new.input <= old.input and new.output <= old.output and new.cache_read <= old.cache_read

    later = (other for other in among if model.tiers and other.tiers and comes_after(other.id, model.id))
    return max(filter(is_no_dearer, later), key=lambda other: standing_of(other.id), default=None)


def serves(model: Model, profile: str, family: str) -> bool:
    """Whether the model is of this family, and its tier serves this profile."""
    place = standing_of(model.id)
    return place.family == family and place.tier in _TIERS[family][profile]


def ladder_of(used: Sequence[Model], others: Sequence[Model], near: Model | None = None) -> list[Model] | None:
    """The ladder of one model's family, if it has a model for every profile. That is `near`, or the first `used`.

    Each profile takes the first used model that serves it, or else the nearest version among the `others`.
    """
    near = near or used[0]
    main = standing_of(near.id)
    if not main.family:
        return None
    places = (standing_of(model.id) for model in (near, *others))
    versions = sorted({place.version for place in places if place.family == main.family})

    def remoteness(model: Model) -> tuple[bool, int, int, float, int]:
        releases_later = versions.index(standing_of(model.id).version) - versions.index(main.version)
        price = model.tiers[0].input if model.tiers else 0
        return model.provider != near.provider, abs(releases_later), -releases_later, price, len(model.id)

    ladder = []
    for profile in PROFILES:
        fits = partial(serves, profile=profile, family=main.family)
        found = [*filter(fits, used), *sorted(filter(fits, others), key=remoteness)]
        if not found:
            return None
        ladder.append(found[0])
    return ladder
