"""Always step up, and step down only when that is worth the cache that it loses."""

from routerlib.router.policies import Move, Ruling, stable

_WEIGHED = "expected saving ${saving:.3f} against ${rewrite:.3f} to rewrite the context"


def retains(move: Move) -> Ruling:
    if move.stakes is None:
        return stable.retains(move)
    if move.step > 0:
        return False, ""
    if move.stakes.expired:
        return False, "the cache has expired, so moving saves ${saving:.3f} and adds $0.000" if move.step else ""
    if move.stakes.changes_model:
        return not move.stakes.pays, _WEIGHED
    if move.stakes.lowers_level:
        return True, f"a lower level would lose the cache: {_WEIGHED}"
    return stable.retains(move)
