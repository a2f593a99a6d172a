"""These have moved."""

from routerlib.tuning.replaying.pictures import four_figures

__all__ = ["four_figures"]
