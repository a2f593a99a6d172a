"""Heeding a randomised test, whose verdict outranks every estimate for the pair that it compared."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from routerlib.catalogue.measured import Estimate, ModelAtLevel
from routerlib.choosing.pricing import Alternative
from routerlib.choosing.today import CHIEF, Today

Arm = ModelAtLevel | None  # None is the router. The level may be None, where the logs name none.


class Tested(NamedTuple):
    """The verdict of a randomised test of two arms on a team's own conversations."""

    first: Arm
    second: Arm
    cost: Estimate  # of the second over that of the first
    won: bool | None  # whether the verdict favours the second; None if it found no real difference


def _with_level(arm: Arm, today: Today) -> Arm:
    """An arm whose logs name no level is at the one that was assumed for them."""
    return next((run for run in today.mix if arm and not arm.level and run.model == arm.model), arm)


def _measured(winner: Alternative, ratio: Estimate, on_loser: float, today: Today) -> Alternative:
    """The winner in place of the loser, which has this share of today's dollars."""
    if not math.isfinite(ratio.value):  # the loser is free
        return winner
    value, low, high = (1 - on_loser + on_loser * each for each in ratio)
    now = today.option.expected
    winner = winner.but(expected=now * value, low=now * low, high=now * high)
    return winner._replace(saving=Estimate(1 - value, 1 - high, 1 - low))


def heeded(tests: Iterable[Tested], today: Today) -> tuple[list[Alternative], Alternative | None]:
    """The options that no test speaks against, and any winner over a part of what runs today."""
    options = today.alone | {None: today.routed}
    shares = today.mix | {None: today.routed_share}
    advised = None
    for first, second, cost, won in tests:
        if not won:  # the second arm is the one not to advise
            value, high, low = (1 / ratio if ratio else math.inf for ratio in cost)  # a free arm gives 0
            first, second, cost = second, first, Estimate(value, low, high)
        loser, winner = _with_level(first, today), options.get(_with_level(second, today))
        options.pop(loser, None)
        if won is not None and winner and winner.option.available and shares.get(loser, 0) >= CHIEF:
            advised = advised or _measured(winner, cost, shares[loser], today)
    return list(options.values()), advised
