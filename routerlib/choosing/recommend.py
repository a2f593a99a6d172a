"""One recommendation for each family, against what runs today: what `routerlib.recommend` returns."""

from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, partial
from numbers import Real
from typing import TYPE_CHECKING

import pandas as pd

from routerlib.catalogue.agents import Instruction
from routerlib.catalogue.measured import Estimate
from routerlib.choosing import reasons, steps
from routerlib.choosing.options import Available, as_table, prices_of
from routerlib.choosing.pricing import Alternative, FamilyPrices, Option
from routerlib.choosing.runs.combined import Combined
from routerlib.choosing.runs.reading import GivenRuns
from routerlib.choosing.tested import Tested, heeded
from routerlib.choosing.today import Today
from routerlib.choosing.verdict import Action, Verdict
from routerlib.choosing.work import Work
from routerlib.errors import InputError, quote
from routerlib.history.history import History
from routerlib.plumbing.blocks import Block
from routerlib.plumbing.canvas import Plot
from routerlib.plumbing.drawn import Drawn
from routerlib.router.models import Level, as_model
from routerlib.tuning.plain.decisions import Config
from routerlib.tuning.replaying.replay import Replay, replay

if TYPE_CHECKING:
    from routerlib.tuning.searching import Tuning

MOST_TRADED = 0.5


@dataclass(frozen=True)
class Advice:
    """What to run on one family's work. docs/choosing.md describes the fields."""

    family: str
    action: Action
    option: Option
    reasons: tuple[str, ...]
    saving: Estimate | None
    quality: Estimate | None
    next_best: Alternative | None
    same_tier: Alternative | None
    better_known: Alternative | None
    other_level: Alternative | None
    successor: str | None
    today: Option
    today_share: float
    today_allowed: bool
    router_running: bool
    period: tuple[date, date] | None
    spent: float
    spent_overall: float
    tested: bool
    agents: tuple[str, ...]
    steps: tuple[Instruction, ...]
    assumed_level: str
    assumptions: tuple[str, ...]
    conversations: int
    verdict: Verdict = field(repr=False, compare=False)  # how it was reached

    @property
    def reason(self) -> str:
        return " ".join(self.reasons)

    @property
    def evidence(self) -> Combined:
        """The published runs, with the team's own."""
        return self.verdict.today.evidence

    @property
    def shed(self) -> float:
        """The part of `saving` that comes from giving up a fast mode, which the advised model lacks."""
        if not (self.saving and self.option.model and self.today.expected > 0) or self.tested:
            return 0
        return self.verdict.today.shed_by(as_model(self.option.model)) / self.today.expected

    def _saved_of(self, usd: float) -> Estimate | None:
        return self.saving and Estimate(*(usd * share for share in self.saving))

    @property
    def saved(self) -> Estimate | None:
        """USD that the advice should save on the work of `period`."""
        return self._saved_of(self.today.expected)

    @property
    def saved_overall(self) -> Estimate | None:
        """The same share of all that the family's work was billed."""
        return self._saved_of(self.spent_overall)


def _kept(today: Today) -> Option:
    """The option that stands for what runs today."""
    if today.main is None or not (today.has_changed and today.is_allowed):
        return today.as_run.option
    return today.routed.option if today.router_running else today.alone[today.main].option


def _steps(now: Replay, today: Today, option: Option) -> tuple[Instruction, ...]:
    family = today.family
    if option.model and option.thinking:
        return steps.to_run(
            now.history, option.model, option.thinking, family.agents, today.router_running, today.option.model
        )
    return steps.to_route(now, family.name, family.agents)


def _advice(now: Replay, verdict: Verdict) -> Advice:
    today, chosen = verdict.today, verdict.chosen
    return Advice(
        family=today.family.name,
        action=verdict.action,
        option=chosen.option if chosen else _kept(today),
        reasons=tuple(filter(None, reasons.reasons(verdict))),
        saving=chosen.saving if chosen else None,
        quality=chosen.quality if chosen else None,
        next_best=verdict.next_best,
        same_tier=verdict.same_tier,
        better_known=verdict.better_known,
        other_level=verdict.other_level,
        successor=verdict.successor.identity if verdict.successor else None,
        today=today.option,
        today_share=today.share,
        today_allowed=today.is_allowed,
        router_running=today.router_running,
        period=today.period,
        spent=today.billed,
        spent_overall=today.billed_overall,
        tested=verdict.winner is not None,
        agents=today.family.agents,
        steps=_steps(now, today, chosen.option) if chosen else (),
        assumed_level=reasons.assumed_level(today),
        assumptions=tuple(reasons.assumptions(today)),
        conversations=today.conversations,
        verdict=verdict,
    )


@dataclass(frozen=True, eq=False, repr=False)
class Recommendation(Drawn):
    """The advice for each family, the dearest first, and the options that it was chosen from."""

    replay: Replay
    families: tuple[FamilyPrices, ...]
    trade: float
    thinking: Level | None
    tests: tuple[Tested, ...] = ()

    @cached_property
    def advice(self) -> tuple[Advice, ...]:
        todays = (self.history.remembered(("today", prices), partial(Today, prices)) for prices in self.families)
        verdicts = (Verdict(today, *heeded(self.tests, today), self.trade) for today in todays)
        return tuple(_advice(self.replay, verdict) for verdict in verdicts)

    def heeding(self, *tests: Tested) -> "Recommendation":
        """The advice once these randomised verdicts are known. A winner is advised over the loser, which never is."""
        return replace(self, tests=self.tests + tests)

    @property
    def history(self) -> History:
        return self.replay.history

    @property
    def rows(self) -> tuple[Option, ...]:
        return tuple(option for prices in self.families for option in prices.options)

    @property
    def options(self) -> pd.DataFrame:
        return as_table(self.families)

    @property
    def ruled_out(self) -> tuple[str, ...]:
        """The models on offer that are not among the available ones."""
        return tuple(
            model.identity
            for prices in self.families
            for name, model in prices.models.items()
            if prices.is_ruled_out(name) and prices.is_on_offer(name)
        )

    @property
    def routes(self) -> bool:
        """Whether a router runs or is advised."""
        return any(each.router_running or each.option.option == "routed" for each in self.advice)

    def tuning_leads(self, tuning: "Tuning") -> bool:
        """Whether a search's advice on thresholds should come first. Without usage there is no other advice.

        It leads only where a router runs or is advised, and only if its change costs no more at measured use.
        """
        if not self.routes:
            return not self.advice
        before, after = (Work(each.history, each.spending(), self.thinking) for each in (tuning.before, tuning.advised))
        return after.expected_cost() < before.expected_cost()

    def whose(self) -> str:
        return self.history.whose()

    def blocks(self, *drawn: Plot) -> list[Block]:
        from routerlib.choosing import shown

        return shown.blocks(self, *drawn) + shown.own_runs(self)

    def picture(self) -> Plot:
        from routerlib.choosing.picture import cost_against_quality

        return cost_against_quality(self)

    def pictures(self) -> list[Plot]:
        from routerlib.choosing.picture import cost_against_quality

        return [cost_against_quality(self, advice.family) for advice in self.advice]


def recommend(
    history: History | pd.DataFrame,
    config: Config = None,
    *,
    available: Available = None,
    thinking: Level | None = None,
    trade: float = 0.0,
    runs: GivenRuns = None,
) -> Recommendation:
    """Say for each family in the logs whether to switch to another option, to try one, or to keep what runs today.

    `available`, `thinking` and `runs` are as for `options`. `trade` is the quality that one would give up to save
    money, as a share of hard tasks solved: 0.05 is five tasks in 100.
    """
    if isinstance(trade, bool) or not isinstance(trade, Real) or not 0 <= trade <= MOST_TRADED:
        raise InputError(
            f"trade must be a share from 0 to {MOST_TRADED}, not {quote(trade)}. "
            "For one task in 100, write 0.01, or 1% on the command line."
        )
    now = replay(history, config)
    return Recommendation(now, tuple(prices_of(now, available, thinking, runs)), float(trade), thinking)
