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
from routerlib.plumbing.intervals import MIN_CONVERSATIONS, interval, resampled_sums
from routerlib.tuning.trial.turns import of_turns

_LEAST_RATE = 0.05  # of trouble; a doubling of less is too slight to look for
_MOST_RATE = 0.4  # of trouble; much more could not double
_LEAST_TURNS = 30  # in each arm
_STANDARD_ERRORS = 1.96 + 1.28  # a difference this large is found nine times in ten, if the turns are independent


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
    return math.ceil(_STANDARD_ERRORS**2 * (control_variance + fast_variance) / rate**2)


def _resampled_means(history: History, of_turns: pd.DataFrame, in_arm: Array, taking_part: Array) -> pd.DataFrame:
    """An arm's mean of each column: first as logged, then in each resample of the conversations that take part.

    The resamples are seeded, so a row is the same resample in both arms.
    """
    counted = np.column_stack([in_arm, of_turns.to_numpy() * in_arm[:, None]])
    sums = resampled_sums(history.by_conversation(counted)[taking_part])
    turns, totals = sums[:, :1], sums[:, 1:]
    return pd.DataFrame(totals / np.where(turns > 0, turns, np.nan), columns=of_turns.columns)


def _table(fast: pd.DataFrame, control: pd.DataFrame, with_intervals: bool) -> pd.DataFrame:
    differences = fast - control
    table = pd.DataFrame({"fast": fast.iloc[0], "control": control.iloc[0], "difference": differences.iloc[0]})
    if not with_intervals:
        return table.assign(low=np.nan, high=np.nan)
    intervals = [interval(differences[name].to_numpy()) for name in differences]
    return table.assign(low=[each.low for each in intervals], high=[each.high for each in intervals])


def compared(history: History) -> Trial | None:
    """The trial that the logs hold, if they hold one."""
    arms = np.array([turn.live and turn.live.trial for turn in history.records.turns], object)
    is_fast = arms == "fast"
    is_control = arms == "control"
    turns = {"fast": int(is_fast.sum()), "control": int(is_control.sum())}
    size = sum(turns.values())
    if not size:
        return None

    used = of_turns(history)
    taking_part = history.by_conversation(is_fast | is_control) > 0
    fast = _resampled_means(history, used, is_fast, taking_part)
    control = _resampled_means(history, used, is_control, taking_part)
    enough = taking_part.sum() >= MIN_CONVERSATIONS and min(turns.values()) >= _LEAST_TURNS
    table = _table(fast, control, with_intervals=enough)

    fast_trouble = fast["trouble"].to_numpy()
    control_trouble = control["trouble"].to_numpy()
    if enough and interval(fast_trouble - control_trouble).low > 0:
        return Trial("fast is worse", turns, 0, table, history)

    control_share = (turns["control"] + 1) / (size + 2)  # never 0 or 1, even while an arm is empty
    needed = turns_needed(np.nan_to_num(control_trouble[0]), control_share)
    doubled = control_trouble + np.maximum(control_trouble, _LEAST_RATE)
    if enough and size >= needed / 2 and interval(fast_trouble - doubled).high < 0:
        return Trial("fast is fine", turns, 0, table, history)
    return Trial("too early", turns, max(needed - size, size // 2), table, history)
