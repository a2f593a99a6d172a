"""What carrying context costs, and what would lower that."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from routerlib.context.advice import advise
from routerlib.context.causes import causes_of, opening_cost
from routerlib.context.replay import ContextReplay, spanned
from routerlib.context.sizes import shipped_sizes, sizes_of
from routerlib.context.threads import Threads
from routerlib.errors import InputError, quote
from routerlib.history.history import History, load
from routerlib.plumbing.blocks import Block
from routerlib.plumbing.canvas import Plot
from routerlib.plumbing.drawn import Drawn
from routerlib.plumbing.intervals import Interval

THRESHOLDS = (100_000, 125_000, 150_000, 175_000, 200_000, 250_000, 300_000, 400_000, 500_000, 700_000, 1_000_000)
_MOST_THRESHOLDS = 200


class ContextCost(Drawn):
    """Where a bill went, and which settings would lower it. All USD are at the prices of each request's own day.

    `compaction` has for each threshold the whole `cost`, its `low` and `high`, and the number of added `compactions`.
    `advice` has the changes whose whole range saves at least 3% of the bill, the largest first. Their savings overlap,
    so `together` is all of them as one change.
    """

    def __init__(self, history: History, thresholds: list[int]) -> None:
        self.history = history
        self.threads = Threads(history)
        self.bill = float(self.threads.cost.sum())
        self.as_run = ContextReplay.as_run(self.threads, sizes_of(self.threads, shipped_sizes()))
        self.compaction = self.as_run.curve(thresholds)
        self.advice, self.together = advise(self.as_run, self.compaction)

    @cached_property
    def causes(self) -> "pd.Series[float]":
        """USD by cause. They add up to the bill."""
        return causes_of(self.threads)

    @cached_property
    def opening_cost(self) -> float:
        """USD that every 10,000 tokens of instructions and tools, with which each context opens, added to the bill."""
        return opening_cost(self.threads)

    @cached_property
    def remaining(self) -> dict[str, Interval]:
        """The share of each family's cost that the advice leaves. Times the cost on another model, it joins the two."""
        shares = dict.fromkeys(self.history.families, Interval(1, 1, 1))
        family = np.array(self.history.families)[self.threads.requests["session"]]
        for name in shares:
            spent = self.threads.cost[family == name].sum()
            if self.together and spent:
                shares[name] = spanned(self.together.costs[:, family == name] / spent)
        return shares

    def whose(self) -> str:
        return self.history.whose()

    def blocks(self, *drawn: Plot) -> list[Block]:
        from routerlib.context import words

        return [*words.advice(self), *drawn, *words.causes(self)]

    def picture(self) -> Plot:
        from routerlib.context import pictures

        return pictures.cost_by_threshold(self.compaction, self.bill)

    def pictures(self) -> list[Plot]:
        from routerlib.context import pictures

        return [pictures.spend_by_context(self.threads), self.picture()]


def _checked(thresholds: Any) -> list[int]:
    given = list(islice(thresholds, _MOST_THRESHOLDS + 1)) if isinstance(thresholds, Iterable) else [thresholds]
    are_sizes = all(isinstance(each, Real) and 1000 <= float(each) <= 1e9 for each in given)
    if not are_sizes or not 0 < len(given) <= _MOST_THRESHOLDS:
        wanted = f"1 to {_MOST_THRESHOLDS} numbers of tokens, each from a thousand to a billion"
        raise InputError(f"thresholds: expected {wanted}, not {quote(thresholds)}")
    return sorted(set(map(int, given)))


def context_cost(history: History | Any, thresholds: Iterable[float] | float | None = None) -> ContextCost:
    """Split the bill by cause, and price compacting at each of `thresholds`, each cache life and each speed."""
    sizes = _checked(THRESHOLDS if thresholds is None else thresholds)
    logs = history if isinstance(history, History) else load(history)
    if not logs.has_usage:
        raise InputError("this data holds no usage, as a prompt table never does; the cost of context needs agent logs")
    return ContextCost(logs, sizes)


def kept_context_cost(history: History) -> ContextCost:
    """The result at the usual thresholds, which the history keeps for every page that shows it."""
    return history.remembered("context", lambda: context_cost(history))
