"""Take every proposal."""

from routerlib.router.policies import Move, Ruling


def retains(move: Move) -> Ruling:
    return False, ""
