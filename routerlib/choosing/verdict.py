"""Setting each option against what runs today, and picking the one to advise."""

import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import Literal

import numpy as np

from routerlib.catalogue.ladder import serves, successor
from routerlib.catalogue.measured import MEASURED_LEVELS, STEPS, ModelAtLevel, measured
from routerlib.catalogue.names import model_id, standing_of
from routerlib.choosing.pricing import Alternative, Option
from routerlib.choosing.runs.combined import LEAST_TASKS
from routerlib.choosing.runs.paired import RANGE_IN_SPREADS
from routerlib.choosing.today import Today
from routerlib.router.models import PROFILES, Model

Action = Literal["switch", "try", "keep", "none"]
LEAST_SOURCES = 2  # for a switch
ALREADY_RUNS = 0.8  # a model and level with this share of today's work is no change
LEAST_SAVING = 0.01  # so that a model is not advised for merely matching today's cost
NOTICEABLE = 0.1  # the share of the cost that a next best option, or other settings for a running router, must save
CLEAR_MARGIN = 0.03  # a range of quality that only just reaches its limit is not clear of it
TIE = 0.005  # own runs that solve the same tasks leave a change of quality this near to nothing


def _may_be_advised(each: Alternative, today: Today) -> bool:
    """It must be a change, and runs must speak of it. The levels of today's model are predictable, whatever that is."""
    option, evidence = each.option, today.evidence
    if option.option == "routed":
        is_a_change = not today.router_running or each.saving.value > NOTICEABLE
        return is_a_change and all(evidence.has_quality(run.model) for run in each.runs)
    [run] = each.runs
    is_a_change = today.router_running or run != today.main or today.share < ALREADY_RUNS
    is_comparable = measured().has_quality(run.model) or option.model == today.option.model
    return is_a_change and (evidence.was_run(run) or (is_comparable and run.level in MEASURED_LEVELS))


def _tier(option: Option) -> str | None:
    place = standing_of((option.model or "").partition("/")[2])
    return place.tier if place.family else None


def _published_sources(model: str) -> int:
    """How many measured both its use and its quality. Borrowed figures have none."""
    figures = measured().models.get(model)
    return min(figures.sources, math.ceil(figures.solved_sources)) if figures else 0


def _takes_the_place_of(new: Model, old: Model) -> bool:
    """Whether the new model is the old one, or serves the same profile and lists no higher."""
    family = standing_of(old.id).family
    if new is old or not family:
        return new is old
    same_profile = any(serves(old, profile, family) and serves(new, profile, family) for profile in PROFILES)
    return same_profile and bool(old.tiers and new.tiers) and new.tiers[0].input <= old.tiers[0].input


class Verdict:
    """What to do, and the options that deserve a word beside it. An option that there is none of is None.

    It chooses among `options`, and `trade` is the loss of quality that still counts as no worse. The `winner` of a
    randomised test against what runs today outranks them all.
    """

    def __init__(self, today: Today, options: Sequence[Alternative], winner: Alternative | None, trade: float) -> None:
        self.today, self.trade, self.winner = today, trade, winner
        self.compared = [
            each for each in options if each.option.available and each.runs and _may_be_advised(each, today)
        ]
        """The options that may be advised."""
        saving = [each for each in self.compared if each.saving.value > LEAST_SAVING]
        self.cheaper = [each for each in saving if not math.isnan(each.quality.value)]
        self._has_own_saving = any(
            self._is_no_worse(each) for each in self.cheaper if each.option.own_tasks >= LEAST_TASKS
        )
        self.chosen = winner or self._best_of(self.cheaper)
        if not (self.chosen or today.is_allowed):
            fixed = [each for each in options if each.option.model and each.runs[0].model not in today.barred]
            self.chosen = max(fixed, key=self._as_last_resort, default=None)

    def _is_no_worse(self, each: Alternative) -> bool:
        return each.quality.value >= -self.trade - (TIE if each.option.own_tasks else 0)

    def _worth(self, each: Alternative) -> float:
        """Its saving, times the chance that its quality holds less the chance that it does not."""
        spread = (each.quality.value - each.quality.low) / RANGE_IN_SPREADS
        holds = NormalDist().cdf((each.quality.value + self.trade) / spread) if spread else 1
        return each.saving.value * (holds - (1 - holds))

    def _succeeds(self, each: Alternative) -> bool:
        """Whether its model takes the place of the models that get most of today's dollars."""
        models = self.today.models
        new = models[each.runs[0].model]
        shares = (share for run, share in self.today.mix.items() if _takes_the_place_of(new, models[run.model]))
        return sum(shares) >= ALREADY_RUNS

    def is_trusted(self, each: Alternative) -> bool:
        """Whether several sources measured it, or the team has run it.

        Until the team's own runs show a saving, a model that simply succeeds today's is trusted too.
        """
        if each.option.sources > 1 or each.option.own_tasks >= LEAST_TASKS:
            return True
        return each.option.option == "fixed" and not self._has_own_saving and self._succeeds(each)

    def _best_of(self, cheaper: Sequence[Alternative]) -> Alternative | None:
        """The option of most worth among those that are no worse.

        The best of many estimates is often a lucky one, so long shots come last. They are a model that is not
        trusted, and the slow and least predictable level `max`. Last of all comes a model that is on offer only
        because it ran a few tasks.
        """

        def rank(each: Alternative) -> tuple[bool, bool, bool, float]:
            is_barely_run = 0 < each.option.own_tasks < LEAST_TASKS
            is_earned = not is_barely_run or each.runs[0].model in self.today.family.offered
            return is_earned, self.is_trusted(each), each.option.thinking != "max", self._worth(each)

        return max(filter(self._is_no_worse, cheaper), key=rank, default=None)

    def _as_last_resort(self, each: Alternative) -> tuple[bool, bool, float, float]:
        """A rank for when today's model must go: the cheapest that is no worse, or else the one that solves most.

        A model whose window is too small comes after all others.
        """
        solved = 1 if self._is_no_worse(each) else np.nan_to_num(each.quality.value, nan=-1)
        is_usual = each.option.thinking in MEASURED_LEVELS[:-1]
        return each.option.available, is_usual, solved, -np.nan_to_num(each.option.expected, nan=math.inf)

    @property
    def runs(self) -> list[ModelAtLevel]:
        """All that the advice runs on, the one with the most dollars first."""
        if self.chosen is None:
            return self.today.chief if self.today.is_allowed else []
        return self.chosen.runs

    @property
    def successor(self) -> Model | None:
        """The newest allowed model that succeeds the advised one, and lists no higher."""
        today = self.today
        among = [model for name, model in today.models.items() if name not in today.barred]
        advised = today.models.get(self.runs[0].model) if self.runs else None
        return advised and successor(advised, among)

    def _independent_sources(self, old: ModelAtLevel, new: ModelAtLevel) -> tuple[int, str]:
        """How many stand behind both models, the team's own runs among them, and the model that has the fewest."""
        thinnest = min(new.model, old.model, key=_published_sources)
        is_own_source = self.today.evidence.paired(old, new).tasks >= LEAST_TASKS
        return _published_sources(thinnest) + is_own_source, thinnest

    def reservations(self) -> Iterator[str]:
        """What keeps the chosen option from being a sure switch, as parts of a sentence."""
        if self.chosen is None or self.winner:
            return
        option, saving, quality, runs = self.chosen
        if not option.available:
            yield "many of your turns would have to be compacted to fit its window"
        if not saving.low > 0:
            yield "it could cost more"
        if not quality.low >= CLEAR_MARGIN - self.trade:
            is_near = quality.low >= -self.trade - TIE
            yield "its range of quality comes very near to a loss" if is_near else "it could solve less"
        sources, model = min(self._independent_sources(old, new) for old in self.today.chief for new in runs)
        if sources < LEAST_SOURCES:
            yield f"fewer than two independent sources measured how much {model_id(model)} solves"

    @property
    def action(self) -> Action:
        if self.chosen is None:
            return "keep" if self.today.is_allowed else "none"
        return "try" if any(self.reservations()) else "switch"

    @property
    def passed_over(self) -> Alternative | None:
        """Of the options that look better than the chosen one, being cheaper and solving no less, the worthiest."""
        chosen = self.chosen
        if chosen is None:
            return None
        rivals = [each for each in self.cheaper if each.saving.value > chosen.saving.value + LEAST_SAVING]
        better = [each for each in rivals if each.quality.value >= chosen.quality.value]
        return max(better, key=self._worth, default=None)

    @property
    def better_known(self) -> Alternative | None:
        """The best option that several sources measured, if the chosen one rests on fewer."""
        if self.chosen is None or self.chosen.option.sources > 1:
            return None
        return self._best_of([each for each in self.cheaper if each.option.sources > 1])

    @property
    def same_tier(self) -> Alternative | None:
        """The best option of today's tier, such as a newer Opus for a team on Opus, if the chosen one leaves it."""
        tier = _tier(self.today.option)
        if self.chosen is None or tier in (None, _tier(self.chosen.option)) or self.today.router_running:
            return None
        return self._best_of([each for each in self.cheaper if _tier(each.option) == tier])

    @property
    def next_best(self) -> Alternative | None:
        """Of the options that cost noticeably less than the chosen one and solve less, the one that solves most.

        The level `max` comes last here too. A model that borrows its figures ties with the lender, and then today's
        model goes first, and else the one that was measured.
        """
        cost, quality = (1 - self.chosen.saving.value, self.chosen.quality.value) if self.chosen else (1, 0)
        trades = [each for each in self.cheaper if 1 - each.saving.value <= (1 - NOTICEABLE) * cost]

        def rank(each: Alternative) -> tuple[bool, float, bool, int]:
            option = each.option
            return option.thinking != "max", each.quality.value, option.model == self.today.option.model, option.sources

        return max((each for each in trades if each.quality.value < quality), key=rank, default=None)

    @property
    def other_level(self) -> Alternative | None:
        """Today's model at the next lower level, or at the next higher one if it has none."""
        now = self.today.option

        def distance(each: Alternative) -> tuple[bool, float]:
            steps = STEPS[each.option.thinking or "off"] - STEPS[now.thinking or "off"]
            return steps > 0, abs(steps)

        levels = [each for each in self.compared if now.model and each.option.model == now.model]
        return min((each for each in levels if each.option.thinking != now.thinking), key=distance, default=None)
