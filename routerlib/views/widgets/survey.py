"""Delegation over a whole catalogue, to make surprises and gaps visible."""

from collections.abc import Sequence

from routerlib.router.delegation.walk import CAUSES, place
from routerlib.router.models import Model
from routerlib.router.settings import Settings


def price_ratio(child: Model, parent: Model) -> float | None:
    """The child's list price over the parent's, input and output added, if both are known."""
    if not child.tiers or not parent.tiers:
        return None
    return (child.tiers[0].input + child.tiers[0].output) / (parent.tiers[0].input + parent.tiers[0].output)


def unplaced(models: Sequence[Model], settings: Settings) -> dict[str, str]:
    """The models that no profile places, each with the cause."""
    places = ((model.identity, place(model.id, settings.family_profiles)) for model in models)
    return {identity: CAUSES[spot] for identity, spot in places if isinstance(spot, str)}
