"""Switch policies. Each is a module here, named in `config.Policy`, with one function: `retains(move)`.

It returns whether the held route is kept, and why. The reason may name the amounts that `stability.retains` fills in.
A policy sees only a `Move`, which has few possible values, so the search looks its answers up in a table.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module

import msgspec

Ruling = tuple[bool, str]


class Stakes(msgspec.Struct, frozen=True, gc=False):
    """What leaving the held route would do to its cache."""

    expired: bool
    changes_model: bool
    pays: bool  # the expected saving exceeds the cost of writing the context again
    lowers_level: bool  # on a model that loses its cache when the level changes


class Move(msgspec.Struct, frozen=True, gc=False):
    """A proposal, seen from the held route."""

    step: int  # in profiles; above zero is up
    at_boundary: bool
    reaches_advanced: bool  # the score reaches `advancedThreshold`
    in_band: bool  # the score is within `hysteresis` of the held one
    stakes: Stakes | None  # None without the context's size, the idle time and both prices


@cache
def policy(name: str) -> Callable[[Move], Ruling]:
    retains: Callable[[Move], Ruling] = import_module(f"{__name__}.{name.replace('-', '_')}").retains
    return retains
