"""Where each model stands: what came before and after it in its tier, and which profile that tier serves.

A *ladder* is a fast, a balanced and an advanced model of one family. ladder.json says which tiers serve each profile.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from routerlib.catalogue.names import canonical
from routerlib.plumbing.files import read_json
from routerlib.router.families import family_of, release_of
from routerlib.router.models import PROFILES, Model

_TIERS = read_json(Path(__file__).with_name("ladder.json"))


class Standing(NamedTuple):
    """Where a model stands in its maker's range."""

    family: str
    version: tuple[int, ...]  # so that 5.10 sorts after 5.6
    tier: str  # such as "opus" or "luna"


@lru_cache(maxsize=8192)
def standing_of(model_id: str) -> Standing | None:
    """None if the id does not have the shape of a known family."""
    name = canonical(model_id)
    family = family_of(name)
    release = release_of(name, family) if family else None
    if not family or not release:
        return None
    version = tuple(int(number) for number in release.version.split(".")[:2])
    return Standing(family, version, "-".join(release.words))


def comes_after(later_id: str, earlier_id: str) -> bool:
    """Whether one model is a later version in the tier of another, as Opus 5.6 is of Opus 4.8."""
    later, earlier = standing_of(later_id), standing_of(earlier_id)
    if later is None or earlier is None:
        return False
    return (later.family, later.tier) == (earlier.family, earlier.tier) and later.version > earlier.version


def _version(model_id: str) -> tuple[int, ...]:
    place = standing_of(model_id)
    return place.version if place else ()


def predecessor(model_id: str, among: Iterable[str]) -> str | None:
    """The latest of these ids that the model comes after."""
    return max((name for name in among if comes_after(model_id, name)), key=_version, default=None)


def successor(model: Model, among: Iterable[Model]) -> Model | None:
    """The latest of these models that comes after this one and lists at the same price, or lower."""

    def is_no_dearer(other: Model) -> bool:
        old, new = model.tiers[0], other.tiers[0]
        return new.input <= old.input and new.output <= old.output and new.cache_read <= old.cache_read

    later = (other for other in among if model.tiers and other.tiers and comes_after(other.id, model.id))
    return max(filter(is_no_dearer, later), key=lambda other: _version(other.id), default=None)


def serving(profile: str, family: str, models: Sequence[Model]) -> list[Model]:
    """The models of this family whose tier serves this profile, in the order given."""
    tiers = _TIERS[family][profile]
    placed = ((model, standing_of(model.id)) for model in models)
    return [model for model, place in placed if place and place.family == family and place.tier in tiers]


def ladder_of(used: Sequence[Model], others: Sequence[Model], near: Model | None = None) -> list[Model] | None:
    """The ladder of one model's family, if it has a model for every profile. That is `near`, or the first `used`.

    Each profile takes the first used model that serves it, or else the nearest version among the `others`.
    """
    near = near or used[0]
    main = standing_of(near.id)
    if main is None:
        return None
    places = {model.identity: place for model in others if (place := standing_of(model.id))}
    versions = sorted({main.version, *(place.version for place in places.values() if place.family == main.family)})

    def remoteness(model: Model) -> tuple[bool, int, int, float, int]:
        releases_later = versions.index(places[model.identity].version) - versions.index(main.version)
        price = model.tiers[0].input if model.tiers else 0
        return model.provider != near.provider, abs(releases_later), -releases_later, price, len(model.id)

    ladder = []
    for profile in PROFILES:
        found = serving(profile, main.family, used) or sorted(serving(profile, main.family, others), key=remoteness)
        if not found:
            return None
        ladder.append(found[0])
    return ladder
