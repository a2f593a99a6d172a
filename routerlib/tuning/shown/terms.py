"""These have moved."""

from routerlib.tuning.outcomes.words import APGR
from routerlib.tuning.replaying.words import EQUAL_TOKENS, HEAVY, IN_RANGE, TOKENIZERS
from routerlib.tuning.searching.words import HELD_OUT, SETTINGS

__all__ = ["APGR", "EQUAL_TOKENS", "HEAVY", "HELD_OUT", "IN_RANGE", "SETTINGS", "TOKENIZERS"]
