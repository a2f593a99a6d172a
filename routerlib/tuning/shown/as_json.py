"""These have moved."""

from routerlib.tuning.outcomes.words import of_outcomes
from routerlib.tuning.replaying.as_json import of_replay, of_settings
from routerlib.tuning.searching.as_json import of_tuning

__all__ = ["of_outcomes", "of_replay", "of_settings", "of_tuning"]
