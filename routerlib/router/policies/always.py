"""Take every proposal."""

from routerlib.router.policies import Move, Verdict


def retains(move: Move) -> Verdict:
    return False, ""
