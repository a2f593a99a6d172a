"""One recommendation for each family, against what runs today: what `routerlib.recommend` returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Protocol

import numpy as np
import pandas as pd

from routerlib.catalogue.measured import Estimate
from routerlib.choosing import reasons, steps
from routerlib.choosing.options import allowed_models, as_table, limited
from routerlib.choosing.pricing import FamilyPrices, Option, Priced, prices_of
from routerlib.choosing.steps import Instruction
from routerlib.choosing.today import Today, today_of
from routerlib.choosing.verdict import Action, Alternative, verdict_on
from routerlib.choosing.work import expected_by_conversation
from routerlib.errors import InputError, quote
from routerlib.history.history import History
from routerlib.plumbing.blocks import Block
from routerlib.plumbing.canvas import Plot
from routerlib.plumbing.drawn import Drawn
from routerlib.router.models import Level, as_level
from routerlib.tuning.plain.decisions import Config
from routerlib.tuning.replaying.replay import Replay, replay


@dataclass(frozen=True)
class Advice:
    """What to run on one family's work. docs/choosing.md describes the fields."""

    family: str
    action: Action
    option: Option
    reason: str
    saving: Estimate | None
    quality: Estimate | None
    next_best: Alternative | None
    same_tier: Alternative | None
    better_known: Alternative | None
    today: Option
    today_share: float
    router_running: bool
    agents: tuple[str, ...]
    steps: tuple[Instruction, ...]
    assumed_level: str
    assumptions: tuple[str, ...]
    conversations: int


class _Search(Protocol):
    """What is read of a `Tuning`."""

    @property
    def before(self) -> Replay: ...
    @property
    def advised(self) -> Replay: ...


@dataclass(frozen=True, eq=False, repr=False)
class Recommendation(Drawn):
    """The advice for each family, the dearest first, and the options that it was chosen from."""

    replay: Replay
    advice: tuple[Advice, ...]
    trade: float
    thinking: Level | None
    rows: tuple[Option, ...]
    ruled_out: tuple[str, ...]  # the current models that are not among the available ones

    @property
    def history(self) -> History:
        return self.replay.history

    @property
    def options(self) -> pd.DataFrame:
        return as_table(self.rows)

    def tuning_leads(self, tuning: _Search) -> bool:
        """Whether a search's advice on thresholds should come first. Without usage there is no other advice.

        It leads only where a router runs or is advised, and only if its change costs no more at measured use.
        """
        if not self.advice:
            return True
        if not any(each.router_running or each.option.option == "routed" for each in self.advice):
            return False
        before, after = (expected_by_conversation(each, self.thinking) for each in (tuning.before, tuning.advised))
        return bool(after.sum() < before.sum())

    def whose(self) -> str:
        return self.history.whose()

    def blocks(self, *drawn: Plot) -> list[Block]:
        from routerlib.choosing import shown

        return shown.blocks(self, *drawn)

    def picture(self) -> Plot:
        from routerlib.choosing.picture import cost_against_quality

        return cost_against_quality(self)

    def pictures(self) -> list[Plot]:
        from routerlib.choosing.picture import cost_against_quality

        return [cost_against_quality(self, advice.family) for advice in self.advice]


def _kept(options: list[Priced], today: Today) -> Option:
    """The row of the table that stands for what runs today."""
    now, (as_run, routed, *fixed) = today.priced.option, [priced.option for priced in options]
    if now.option == "as run":
        return as_run
    if today.router_running:
        return routed
    return next((row for row in fixed if (row.model, row.thinking) == (now.model, now.thinking)), as_run)


def _steps(now: Replay, prices: FamilyPrices, today: Today, option: Option) -> tuple[Instruction, ...]:
    if option.model and option.thinking:
        return steps.to_run_alone(option.model, option.thinking, prices.agents, today.router_running)
    own = None if now.settings.names_models else now.history.ladders.get(prices.family)
    ladder = [model.identity for model in own] if own else list(now.ladder.values())
    return steps.to_route(steps.router_settings(now.settings, ladder), prices.agents)


def _advice(now: Replay, prices: FamilyPrices, options: list[Priced], trade: float, thinking: Level | None) -> Advice:
    today = today_of(prices)
    verdict = verdict_on(options, today, trade)
    chosen = verdict.chosen
    conversations = len(np.unique(prices.work.logged.conversation[prices.own]))
    return Advice(
        family=prices.family,
        action=verdict.action,
        option=chosen.option if chosen else _kept(options, today),
        reason=reasons.reason(verdict, prices, today, trade),
        saving=chosen.saving if chosen else None,
        quality=chosen.quality if chosen else None,
        next_best=verdict.next_best,
        same_tier=verdict.same_tier,
        better_known=verdict.better_known,
        today=today.priced.option,
        today_share=today.share,
        router_running=today.router_running,
        agents=prices.agents,
        steps=_steps(now, prices, today, chosen.option) if chosen else (),
        assumed_level=reasons.assumed_level(prices, thinking),
        assumptions=tuple(reasons.assumptions(prices, today, verdict, thinking, conversations)),
        conversations=conversations,
    )


def recommend(
    history: History | pd.DataFrame,
    config: Config = None,
    *,
    available: Iterable[str] | None = None,
    thinking: Level | None = None,
    trade: float = 0.0,
) -> Recommendation:
    """Say for each family in the logs whether to switch to another option, to try one, or to keep what runs today.

    `available` and `thinking` are as for `options`. `trade` is the quality that one would give up to save money, as
    a share of hard tasks solved: 0.05 is five points.
    """
    if isinstance(trade, bool) or not isinstance(trade, Real) or not 0 <= trade <= 1:
        raise InputError(f"trade must be a share from 0 to 1, such as 0.05 for five points, not {quote(trade)}")
    now, thinking = replay(history, config), as_level(thinking, "thinking")
    allowed = allowed_models(now.history, available)
    families = {prices: limited(prices, allowed) for prices in prices_of(now, thinking)}
    advice = tuple(_advice(now, prices, options, float(trade), thinking) for prices, options in families.items())
    rows = tuple(priced.option for options in families.values() for priced in options)
    current = (priced.option.model for prices in families for priced in prices.fixed if priced.option.available)
    still_available = {row.model for row in rows if row.available}
    ruled_out = tuple(model for model in dict.fromkeys(current) if model and model not in still_available)
    return Recommendation(now, advice, float(trade), thinking, rows, ruled_out)
