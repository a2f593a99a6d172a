"""These have moved."""

from routerlib.tuning.outcomes.outcomes import Outcomes, single_models

__all__ = ["Outcomes", "single_models"]
