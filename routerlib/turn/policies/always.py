"""Take every proposal."""

from routerlib.turn.policies import Move, Verdict


def retains(move: Move) -> Verdict:
    return False, ""
