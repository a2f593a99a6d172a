"""These have moved."""

from routerlib.tuning.outcomes.words import single_models
from routerlib.tuning.replaying.tables import baselines, by_kind, costs, delegation, errors, misrouted
from routerlib.tuning.searching.tables import alternatives, compared_alternatives, repeated_errors

__all__ = [
    "alternatives",
    "baselines",
    "by_kind",
    "compared_alternatives",
    "costs",
    "delegation",
    "errors",
    "misrouted",
    "repeated_errors",
    "single_models",
]
