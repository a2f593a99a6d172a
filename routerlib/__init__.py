"""Local, deterministic model routing for a coding agent."""

from routerlib.delegation.router import Delegation, delegate
from routerlib.errors import InputError
from routerlib.turn.router import Route, route

__all__ = ["Delegation", "InputError", "Route", "delegate", "route"]
