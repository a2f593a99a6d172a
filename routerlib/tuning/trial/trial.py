"""Reading back a live trial, which keeps some of the turns that would go to fast on the balanced model."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.blocks import Block
from routerlib.plumbing.canvas import Plot
from routerlib.plumbing.drawn import Drawn
from routerlib.plumbing.intervals import MIN_CONVERSATIONS, Interval
from routerlib.plumbing.sequences import difference_of_rates, rows_needed
from routerlib.tuning.trial.turns import of_turns

_LEAST_RATE = 0.05  # of trouble; a doubling of less is too slight to look for
_MOST_RATE = 0.4  # of trouble; much more could not double
_LEAST_TURNS = 30  # in each arm
_LEAST_OF_PLAN = 0.25  # before "fine", since turns that have shown no trouble yet give an interval of no width


@dataclass(frozen=True, eq=False, repr=False)
class Trial(Drawn):
    """Whether the fast model is good enough for the turns that the router sends to it.

    The verdict rests on the share of turns with any sign of trouble, so that it is one test and not nine.
    """

    verdict: Literal["fast is fine", "fast is worse", "too early"]
    turns: dict[str, int]  # in each arm
    more_turns: int  # about how many more the trial needs
    table: pd.DataFrame  # by sign: its mean in `fast` and in `control`, their `difference`, and its `low` and `high`
    history: History

    def whose(self) -> str:
        return self.history.whose()

    def blocks(self, *drawn: Plot) -> list[Block]:
        from routerlib.tuning.trial import words

        return [words.finding(self), *drawn, words.table(self)]

    def picture(self) -> Plot:
        from routerlib.tuning.trial.picture import arms

        return arms(self)


def turns_needed(rate: float, control_share: float) -> int:
    """How many turns both arms need together to show that fast doubles this rate of trouble."""
    rate = min(max(rate, _LEAST_RATE), _MOST_RATE)
    control_variance = rate * (1 - rate) / control_share
    fast_variance = 2 * rate * (1 - 2 * rate) / (1 - control_share)
    return rows_needed(rate / math.sqrt(control_variance + fast_variance))


def _difference(values: "pd.Series[float]", is_fast: Array) -> Interval:
    """The mean turn on fast, less that in the control. Each turn was drawn by itself, so each is a row."""
    ones = np.ones(len(values), int)
    return difference_of_rates(values.to_numpy(), ones, is_fast, strata=ones)


def compared(history: History) -> Trial | None:
    """The trial that the logs hold, if they hold one."""
    arms = np.array([turn.live and turn.live.trial for turn in history.records.turns], object)
    takes_part = pd.notna(arms)
    if not takes_part.any():
        return None

    used = of_turns(history)[takes_part]
    is_fast = arms[takes_part] == "fast"
    turns = {"fast": int(is_fast.sum()), "control": int((~is_fast).sum())}
    table = pd.DataFrame({"fast": used[is_fast].mean(), "control": used[~is_fast].mean()})
    table[["difference", "low", "high"]] = [_difference(used[name], is_fast) for name in used]
    conversations = len(set(history.records.session[takes_part]))
    is_enough = conversations >= MIN_CONVERSATIONS and min(turns.values()) >= _LEAST_TURNS
    if not is_enough:
        table[["low", "high"]] = np.nan

    trouble = table.loc["trouble"].to_dict()
    if trouble["low"] > 0:
        return Trial("fast is worse", turns, 0, table, history)

    size = len(used)
    control_share = (turns["control"] + 1) / (size + 2)  # never 0 or 1, even while an arm is empty
    needed = turns_needed(np.nan_to_num(trouble["control"]), control_share)
    over_double = _difference(used["trouble"] * np.where(is_fast, 1, 2), is_fast)
    is_under_double = over_double.high < 0 or trouble["high"] < _LEAST_RATE
    if is_enough and is_under_double and size >= needed * _LEAST_OF_PLAN:
        return Trial("fast is fine", turns, 0, table, history)
    return Trial("too early", turns, max(needed - size, size // 2), table, history)
