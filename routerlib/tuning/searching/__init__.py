"""The search for better thresholds, and whether to change to them. Views take the names below from here."""

from routerlib.tuning.searching.disagreement import most_disputed, votes
from routerlib.tuning.searching.objective import HEAVY_LIMIT, Objective, default_miss_weight
from routerlib.tuning.searching.search import MIN_HEAVY, MIN_LABELS, Tuning
from routerlib.tuning.searching.space import AXES, Point

__all__ = [
    "AXES",
    "HEAVY_LIMIT",
    "MIN_HEAVY",
    "MIN_LABELS",
    "Objective",
    "Point",
    "Tuning",
    "default_miss_weight",
    "most_disputed",
    "votes",
]
