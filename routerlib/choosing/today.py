"""What a team runs today, which may not be what most of its logs ran on."""

from typing import NamedTuple

import numpy as np

from routerlib.catalogue.measured import ModelAtLevel
from routerlib.choosing.moves import Mix, Moves
from routerlib.choosing.pricing import FamilyPrices, Priced
from routerlib.plumbing.arrays import Array

RECENT_CONVERSATIONS, RECENT_DAYS = 10, 14  # today is at most this many conversations, from the logs' last days
SETTLED = 3  # this many conversations in a row on a new model or level mean that the team has moved to it
SAME_MIX = 0.9  # if this much of the recent work is spread over the runs as all of it is, today is simply what ran
_DAY = 86400


class Today(NamedTuple):
    priced: Priced  # on all of the family's conversations, as every option is
    mix: Mix  # the share of the recent work on each run; empty if the work has no price
    spent: Mix  # the share of the recent dollars on each of those runs, the largest first
    router_running: bool

    @property
    def main(self) -> ModelAtLevel | None:
        return next(iter(self.spent), None)

    @property
    def share(self) -> float:
        return max(self.spent.values(), default=0)


def _recent(prices: FamilyPrices) -> Array:
    """The conversations that show what the team runs now."""
    work, records = prices.work, prices.work.history.records
    ended = np.zeros(len(records.sessions))
    np.fmax.at(ended, records.requests["session"], records.requests["time"])
    conversations = np.unique(work.logged.conversation[prices.compared])
    latest = conversations[np.argsort(ended[conversations], kind="stable")][::-1][:RECENT_CONVERSATIONS]
    latest = latest[ended[latest] >= ended[latest[0]] - RECENT_DAYS * _DAY]

    def main_run(conversation: int) -> int:
        rows = prices.compared & (work.logged.conversation == conversation)
        return int(np.bincount(work.ran[rows], work.logged.cost[rows]).argmax())

    runs = [main_run(conversation) for conversation in latest]
    in_a_row = next((index for index, run in enumerate(runs) if run != runs[0]), len(runs))
    recent: Array = latest[:in_a_row] if in_a_row >= SETTLED else latest
    return recent


def _is_routed(prices: FamilyPrices, rows: Array) -> bool:
    """Whether our extension chose the model for most of these rows' turns."""
    turns = np.unique(prices.work.logged.turn[rows])
    lives = [prices.work.history.turn(position).live for position in turns]
    return sum(1 for live in lives if live and live.profile and not live.shadow) > len(lives) / 2


def _shares(amounts: dict[ModelAtLevel, float]) -> Mix:
    total = sum(amounts.values())
    return {run: amounts[run] / total for run in sorted(amounts, key=lambda run: -amounts[run])}


def _spent(prices: FamilyPrices, rows: Array, alone: dict[ModelAtLevel, Priced]) -> Mix:
    """The share of these rows' dollars on each run of the family."""
    dollars = prices.work.by_run(prices.work.logged.cost * rows)
    return _shares({run: usd for run, usd in dollars.items() if run in alone})


def _work(spent: Mix, alone: dict[ModelAtLevel, Priced]) -> Mix:
    """Shares of the work, from shares of the dollars. A dollar buys more work on a run that is cheap for all of it."""
    return _shares({run: share / (alone[run].option.expected - alone[run].staying) for run, share in spent.items()})


def _blend(parts: list[tuple[float, Moves]]) -> Moves:
    return {move: share * amount for share, moves in parts for move, amount in moves.items()}


def today_of(prices: FamilyPrices) -> Today:
    """What the family's recent conversations ran on."""
    if not prices.compared.any():
        return Today(prices.as_run, {}, {}, False)
    recent = prices.compared & np.isin(prices.work.logged.conversation, _recent(prices))
    alone = {priced.runs[0]: priced for priced in prices.fixed if priced.runs}
    spent = _spent(prices, recent, alone)
    mix, whole = _work(spent, alone), _work(_spent(prices, prices.compared, alone), alone)
    today = Today(prices.as_run, mix, spent, _is_routed(prices, recent))
    if today.main is None:
        return today

    priced = prices.as_run
    if sum(min(share, whole[run]) for run, share in mix.items()) < SAME_MIX:
        dollars = _blend([(share, alone[run].dollars) for run, share in mix.items()])
        turns = _blend([(share, alone[run].turns) for run, share in mix.items()])
        priced = prices.priced("today", dollars, turns, prices.staying)
    named = priced.option._replace(model=alone[today.main].option.model, thinking=today.main.level)
    return today._replace(priced=priced._replace(option=named))
