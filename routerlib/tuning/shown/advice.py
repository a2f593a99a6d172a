"""These have moved."""

from routerlib.tuning.learning.words import on_fit
from routerlib.tuning.searching.words import aim, reason, recommendation

__all__ = ["aim", "on_fit", "reason", "recommendation"]
