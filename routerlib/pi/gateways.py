"""Profiles for a provider that the shipped ones do not list, such as a gateway or a coding plan.

Delegation never guesses that such a provider serves a model. The user can accept these entries, which say so.
"""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from routerlib.router.delegation.walk import Place, place
from routerlib.router.families import FamilyProfile, Listed, release_of
from routerlib.router.models import Model


def _is_plain(model: Model, spot: Place) -> bool:
    """Whether a model is its rung's tier itself, and not a variant such as `-fast`, whose price may differ."""
    release = release_of(model.id, spot.family)
    return release is not None and "-".join(release.words) == spot.rungs[spot.rung].tier


def _with_model(spot: Place, listed: Listed) -> FamilyProfile:
    """The profile, with one more model at the end of this rung."""
    rungs = list(spot.rungs)
    rungs[spot.rung] = replace(rungs[spot.rung], models=(*rungs[spot.rung].models, listed))
    versions = (
        replace(version, tiers=tuple(rungs)) if version.version == spot.version else version
        for version in spot.profile.versions
    )
    return replace(spot.profile, versions=tuple(versions))


def profiles_listing(
    provider: str, models: Sequence[Model], profiles: Mapping[str, FamilyProfile]
) -> dict[str, FamilyProfile]:
    """Each family that lacks this provider's models, with them added to the profile in force.

    A profile in the settings replaces the shipped one whole, so each keeps all that it listed before.
    """
    extended: dict[str, FamilyProfile] = {}
    for model in models:
        spot = place(model.id, {**profiles, **extended})
        if model.provider != provider or isinstance(spot, str) or not _is_plain(model, spot):
            continue
        if all(listed.provider != provider for listed in spot.rungs[spot.rung].models):
            extended[spot.family] = _with_model(spot, Listed(provider, model.id))
    return extended
