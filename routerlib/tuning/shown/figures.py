"""These have moved."""

from routerlib.tuning.learning.pictures import new_weights
from routerlib.tuning.outcomes.pictures import gap_recovered, solved_against_cost
from routerlib.tuning.replaying.pictures import escalations, shares

__all__ = ["escalations", "gap_recovered", "new_weights", "shares", "solved_against_cost"]
