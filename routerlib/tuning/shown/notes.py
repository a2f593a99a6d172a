"""These have moved."""

from routerlib.tuning.replaying.notes import IN_SAMPLE, caveats, on_replay, on_warnings, taken_away, weighty
from routerlib.tuning.searching.words import on_tuning, optimistic

__all__ = ["IN_SAMPLE", "caveats", "on_replay", "on_tuning", "on_warnings", "optimistic", "taken_away", "weighty"]
