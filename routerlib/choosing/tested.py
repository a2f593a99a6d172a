"""Heeding a randomised test, whose verdict outranks every estimate for the pair that it compared."""

from collections.abc import Sequence
from typing import NamedTuple

from routerlib.catalogue.measured import Estimate, ModelAtLevel
from routerlib.choosing.pricing import Priced
from routerlib.choosing.today import CHIEF, Today
from routerlib.choosing.verdict import Alternative, against

Arm = ModelAtLevel | None  # None is the router. The level may be None, where the logs name none.


class Tested(NamedTuple):
    """The verdict of a randomised test of two arms on a team's own conversations."""

    first: Arm
    second: Arm
    cost: Estimate  # of the second over that of the first
    won: bool | None  # whether the verdict favours the second; None if it found no real difference

    def favouring_second(self) -> "Tested":
        """The same verdict, with the arms in such an order that the first is the one not to advise."""
        if self.won:
            return self
        cost = Estimate(1 / self.cost.value, 1 / self.cost.high, 1 / self.cost.low)
        return Tested(self.second, self.first, cost, None if self.won is None else True)


def _is(arm: Arm, priced: Priced) -> bool:
    if arm is None or priced.option.option == "routed":
        return arm is None and priced.option.option == "routed"
    return priced.runs[0].model == arm.model and arm.level in (None, priced.runs[0].level)


def _share_today(priced: Priced, today: Today) -> float:
    return today.routed_share if priced.option.option == "routed" else today.mix.get(priced.runs[0], 0)


def _winner(test: Tested, today: Today, options: Sequence[Priced]) -> Alternative | None:
    """The second arm, at its measured cost, if it won and part of today's work still runs on the first."""
    on_loser = sum(_share_today(priced, today) for priced in options if _is(test.first, priced))
    winners = [priced for priced in options if _is(test.second, priced) and priced.option.available]
    if not (test.won and winners and on_loser >= CHIEF):
        return None
    option, _, quality = against(today, max(winners, key=lambda priced: _share_today(priced, today)))
    value, low, high = (1 - on_loser + on_loser * ratio for ratio in test.cost)
    now = today.option.expected
    option = option._replace(expected=now * value, low=now * low, high=now * high)
    return Alternative(option, Estimate(1 - value, 1 - high, 1 - low), quality)


def heeded(tests: Sequence[Tested], today: Today) -> tuple[list[Priced], Alternative | None]:
    """The options that no test speaks against, and the one that beat what runs today, if any."""
    options = [today.prices.routed, *today.prices.fixed]
    ordered = [test.favouring_second() for test in tests]
    unbeaten = [priced for priced in options if not any(_is(test.first, priced) for test in ordered)]
    return unbeaten, next(filter(None, (_winner(test, today, options) for test in ordered)), None)
