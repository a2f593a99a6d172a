"""Placing a parent on the ladder of its version, and walking down that ladder."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

from routerlib.plumbing.files import read_json
from routerlib.router.delegation.targets import RANKS, target_of
from routerlib.router.families import FamilyProfile, Rung, as_family_profile, family_of, release_of
from routerlib.router.models import Model, exact

Unplaced = Literal["unknown_family", "no_profile", "unknown_version", "unknown_tier"]
Cause = Unplaced | Literal["no_parent", "no_target", "exhausted"]
Outcome = Literal["not reached", "above the target", "unavailable", "chosen"]
CAUSES: dict[Cause, str] = {
    "no_parent": "there is no parent model",
    "unknown_family": "its family is unknown",
    "no_profile": "its family has no profile",
    "unknown_version": "the profile does not list its version",
    "unknown_tier": "no tier of its version matches it",
    "no_target": "its version has no rung with that label",
    "exhausted": "no model at or below that rung is available",
}


class Place(msgspec.Struct, frozen=True):
    """A model's rung on its version's ladder."""

    family: str
    version: str
    profile: FamilyProfile
    rungs: tuple[Rung, ...]
    rung: int


class Step(msgspec.Struct, frozen=True):
    """A rung of the parent's version, and what the walk did there."""

    tier: str
    label: str
    is_parent: bool
    outcome: Outcome


class Walk(msgspec.Struct, frozen=True):
    """The model that was found, or the cause for keeping the parent."""

    reason: str
    model: Model | None = None
    cause: Cause | None = None
    ladder: tuple[Step, ...] = ()


@cache
def _shipped() -> dict[str, FamilyProfile]:
    profiles = read_json(Path(__file__).with_name("profiles.json"))
    return {family: as_family_profile(family, profile) for family, profile in profiles.items()}


def place(model_id: str, profiles: Mapping[str, FamilyProfile]) -> Place | Unplaced:
    """Where an id stands, or why it cannot be placed. `profiles` replace the shipped ones, family by family."""
    family = family_of(model_id)
    if family is None:
        return "unknown_family"
    profile = profiles.get(family) or _shipped().get(family)
    if profile is None:
        return "no_profile"
    release = release_of(model_id, family)
    version = next((v for v in profile.versions if release and v.version == release.version), None)
    if release is None or version is None:
        return "unknown_version"
    matching = [index for index, rung in enumerate(version.tiers) if rung.matches(release.words)]
    if not matching:
        return "unknown_tier"
    longest = max(matching, key=lambda index: len(version.tiers[index].tier))
    return Place(family, version.version, profile, version.tiers, longest)


def _available(rung: Rung, provider: str, models: Sequence[Model]) -> Model | None:
    """The parent's provider comes first, so that a child is billed where its parent is."""
    listed = sorted(rung.models, key=lambda model: model.provider != provider)
    return next(filter(None, (exact(f"{model.provider}/{model.id}", models) for model in listed)), None)


def _why_none_is_available(parent: Model, spot: Place) -> str:
    if any(model.provider == parent.provider for rung in spot.rungs for model in rung.models):
        return CAUSES["exhausted"]
    return (
        f"the profile of {spot.family} {spot.version} lists no model of the provider {parent.provider}"
        " (in Pi, /codex-router setup offers the familyProfiles entry that adds them)"
    )


def walk(parent: Model, role: str, models: Sequence[Model], profiles: Mapping[str, FamilyProfile]) -> Walk:
    """Find a child's model: the first available one at or below the rung that its role asks for."""
    spot = place(parent.id, profiles)
    if isinstance(spot, str):
        return Walk(f"{role} has no target from {parent.identity} and keeps it: {CAUSES[spot]}", cause=spot)
    labels = [spot.profile.label(rung) for rung in spot.rungs]
    target = target_of(role, spot.profile.group, labels[spot.rung])
    start = labels.index(target) if target in labels else None
    if role == "reviewer" and spot.profile.group == "size":  # the parent's equal, even if a rung above has its label
        start = spot.rung

    chosen: Model | None = None
    steps = []
    for index, rung in enumerate(spot.rungs):
        outcome: Outcome
        if start is None or index < start or chosen:
            outcome = "not reached"
        elif RANKS[labels[index]] > RANKS[target]:
            outcome = "above the target"
        else:
            chosen = _available(rung, parent.provider, models)
            outcome = "chosen" if chosen else "unavailable"
        steps.append(Step(rung.tier, labels[index], index == spot.rung, outcome))

    ladder = tuple(steps)
    asked = f"{role} targets {target} from {parent.identity}"
    if start is None:
        return Walk(f"{asked} and keeps it: {CAUSES['no_target']}", None, "no_target", ladder)
    if chosen is None:
        return Walk(f"{asked} and keeps it: {_why_none_is_available(parent, spot)}", None, "exhausted", ladder)
    tier = next(step.tier for step in ladder if step.outcome == "chosen")
    reason = f"{asked} and gets {chosen.identity} ({spot.family} {spot.version}, tier {tier or 'plain'})"
    if chosen.provider != parent.provider:
        reason += f", which is billed to {chosen.provider} and not to {parent.provider}"
    return Walk(reason, chosen, None, ladder)
