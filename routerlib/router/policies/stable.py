"""The documented policy: hold a route until the score or a new task gives a reason to leave it."""

from routerlib.router.policies import Move, Ruling


def retains(move: Move) -> Ruling:
    if move.step > 0 and (move.at_boundary or move.reaches_advanced):
        return False, ""
    if move.in_band:
        return True, "within {hysteresis:g} of the held score {held_score:g}"
    if move.step == 0 or (move.step < 0 and move.at_boundary):
        return False, ""
    return True, "the task goes on"
