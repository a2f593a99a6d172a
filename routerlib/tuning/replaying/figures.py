"""SHARES has moved to `routing.py`."""

from routerlib.tuning.replaying.routing import SHARES

__all__ = ["SHARES"]
