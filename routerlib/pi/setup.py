"""First settings for Pi: models and a level from those that the user can run, a classifier and a policy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from routerlib.catalogue.proposal import Proposal, propose_ladder
from routerlib.errors import InputError
from routerlib.pi.gateways import profiles_listing
from routerlib.router.models import PROFILES, Model, exact
from routerlib.router.settings import DEFAULTS, layer_files
from routerlib.tuning.settings_file import overriding, save_settings, settings_in, stored

RECOMMENDED = {"classifier": "contextual", "switchPolicy": "cache-aware"}


def _price(model: Model) -> float:
    return model.tiers[0].input + model.tiers[0].output


def _by_price(models: Sequence[Model]) -> Proposal:
    """The cheapest, the middle and the dearest model, for models of which nothing else is known."""
    ranked = sorted([model for model in models if model.tiers], key=_price)
    if len(ranked) < 2:
        raise InputError("fewer than two available models have a price or a known family; set `models` by hand")
    ladder = [ranked[0], ranked[len(ranked) // 2], ranked[-1]]
    reason = "No known family fills a ladder, so these are ranked by price alone."
    return Proposal(ladder, DEFAULTS.default_thinking, reason)


def set_up(models: Sequence[Model], current_model: str | None, write: bool, project: Path | None) -> dict[str, Any]:
    """The proposal, which goes into the global settings file if `write`."""
    path = layer_files(None)[0]
    current = exact(current_model, models)
    proposal = propose_ladder(models, current) or _by_price(models)
    ladder = dict(zip(PROFILES, proposal.ladder, strict=True))
    settings: dict[str, Any] = {
        "models": {profile: model.identity for profile, model in ladder.items()},
        "defaultThinking": proposal.thinking,
        **RECOMMENDED,
    }

    provider = (current or ladder["balanced"]).provider
    in_force = settings_in(path, None).family_profiles
    added = msgspec.to_builtins(profiles_listing(provider, models, in_force))  # so that delegation can use its models
    if added:
        own = stored(path).get("familyProfiles")
        settings["familyProfiles"] = (own if isinstance(own, dict) else {}) | added

    warnings = []
    if write:
        save_settings(path, settings)
        overridden = overriding(path, project, settings)
        warnings = [f"{layer} overrides {', '.join(keys)}" for layer, keys in overridden.items()]
    return {
        "settings": settings,
        "prices": {profile: model.rates(0) for profile, model in ladder.items()},
        "reason": proposal.reason,
        "provider": provider,
        "families": list(added),
        "path": str(path),
        "written": write,
        "warnings": warnings,
    }
