"""Switch policies: whether a conversation keeps the route that it holds, or takes a new proposal.

A policy sees only a `Move`, which has few possible values, so the search looks its answers up in a table.
"""

import msgspec

Ruling = tuple[bool, str]
"""Whether the held route is kept, and why. The reason may name the amounts that `stability.retains` fills in."""
_WEIGHED = "expected saving ${saving:.3f} against ${rewrite:.3f} to rewrite the context"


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


def _always(move: Move) -> Ruling:
    """Take every proposal."""
    return False, ""


def _stable(move: Move) -> Ruling:
    """The documented policy: hold a route until the score or a new task gives a reason to leave it."""
    if move.step > 0 and (move.at_boundary or move.reaches_advanced):
        return False, ""
    if move.in_band:
        return True, "within {hysteresis:g} of the held score {held_score:g}"
    if move.step == 0 or (move.step < 0 and move.at_boundary):
        return False, ""
    return True, "the task goes on"


def _cache_aware(move: Move) -> Ruling:
    """Always step up, and step down only when that is worth the cache that it loses."""
    if move.stakes is None:
        return _stable(move)
    if move.step > 0:
        return False, ""
    if move.stakes.expired:
        return False, "the cache has expired, so moving saves ${saving:.3f} and adds $0.000" if move.step else ""
    if move.stakes.changes_model:
        return not move.stakes.pays, _WEIGHED
    if move.stakes.lowers_level:
        return True, f"a lower level would lose the cache: {_WEIGHED}"
    return _stable(move)


RULINGS = {"always": _always, "stable": _stable, "cache-aware": _cache_aware}
"""Each policy, by its name in the settings."""
