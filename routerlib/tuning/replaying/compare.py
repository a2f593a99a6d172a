"""These have moved."""

from routerlib.tuning.comparing.compare import compare

__all__ = ["compare"]
