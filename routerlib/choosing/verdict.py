"""Setting each option against what runs today, and picking the one to advise."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist
from typing import Literal, NamedTuple

from routerlib.catalogue.ladder import place_of, serving
from routerlib.catalogue.measured import MEASURED_LEVELS, Estimate, measured
from routerlib.catalogue.prices import priced as with_price
from routerlib.choosing.moves import between, destinations, expected_cost, expected_quality
from routerlib.choosing.pricing import Option, Priced
from routerlib.choosing.today import Today
from routerlib.router.models import PROFILES, Model, as_model

Action = Literal["switch", "try", "keep"]
ALREADY_RUNS = 0.8  # a model and level with this share of today's work is no change
NOTICEABLE = 0.1  # the share of the cost that a next best option, or other settings for a running router, must save
CLEAR_MARGIN = 0.03  # a range of quality that only just reaches its limit is not clear of it
_RANGE_IN_SPREADS = NormalDist().inv_cdf(0.9)  # from the middle of an 80% range to its end, in standard deviations


class Alternative(NamedTuple):
    """An option against what runs today: the share of the cost that it saves, and its change in quality."""

    option: Option
    saving: Estimate
    quality: Estimate


def against(today: Today, priced: Priced) -> Alternative:
    """There is no doubt about the cost of the requests that stay as they ran."""
    option, now, staying = priced.option, today.priced.option, priced.staying
    low, high = option.low, option.high
    quality = Estimate(option.quality, option.quality_low, option.quality_high)
    if now.option != "as run":  # the table's ranges are against what ran
        use = expected_cost(between(today.mix, destinations(priced.dollars)))
        moved = option.expected - staying
        low, high = staying + moved * use.low / use.value, staying + moved * use.high / use.value
        quality = expected_quality(between(today.mix, destinations(priced.turns)))
    saving = Estimate(1 - option.expected / now.expected, 1 - high / now.expected, 1 - low / now.expected)
    return Alternative(option, saving, quality)


def _may_be_advised(priced: Priced, today: Today) -> bool:
    """It must be available and priced, run only on models of measured quality, and be a change."""
    option, runs = priced.option, priced.runs
    if option.option == "as run" or not option.available or not runs or math.isnan(option.expected):
        return False
    if not all(measured().has_quality(run.model) for run in runs):
        return False
    if option.option == "routed":
        return not today.router_running or option.expected < (1 - NOTICEABLE) * today.priced.option.expected
    already_runs = runs[0] == today.main and today.share >= ALREADY_RUNS and not today.router_running
    return option.thinking in MEASURED_LEVELS and not already_runs


def alternatives(options: Sequence[Priced], today: Today) -> list[Alternative]:
    """The options that may be advised, that are expected to cost less than today, and whose quality is known."""
    if not today.priced.option.expected > 0:
        return []
    compared = [against(today, priced) for priced in options if _may_be_advised(priced, today)]
    return [each for each in compared if each.saving.value > 0 and not math.isnan(each.quality.value)]


def _worth(each: Alternative, trade: float) -> float:
    """Its saving, times the chance that its quality holds less the chance that it does not."""
    spread = (each.quality.value - each.quality.low) / _RANGE_IN_SPREADS
    holds = NormalDist().cdf((each.quality.value + trade) / spread) if spread else 1
    return each.saving.value * (holds - (1 - holds))


@cache
def _listed(identity: str) -> Model:
    return with_price(as_model(identity))


def _takes_the_place_of(new: Model, old: Model, family: str) -> bool:
    """Whether the new model serves the same profile as the old one, and lists no higher."""
    same_profile = any(len(serving(profile, family, [old, new])) == 2 for profile in PROFILES)
    return same_profile and bool(old.tiers and new.tiers) and new.tiers[0].input <= old.tiers[0].input


def _succeeds(option: Option, today: Today) -> bool:
    """Whether its model takes the place of the models that get most of today's dollars."""
    if not option.model:
        return False
    new = _listed(option.model)
    olds = ((_listed(f"{new.provider}/{run.model}"), share) for run, share in today.spent.items())
    return sum(share for old, share in olds if _takes_the_place_of(new, old, option.family)) >= ALREADY_RUNS


def best_of(cheaper: Sequence[Alternative], today: Today, trade: float) -> Alternative | None:
    """The option of most worth among those that are expected to lose no more quality than `trade`.

    The best of many estimates is often a lucky one, so long shots come last. They are a model that only one source
    measured, unless it simply succeeds today's, and the slow and least predictable level `max`.
    """

    def rank(each: Alternative) -> tuple[bool, bool, float]:
        is_trusted = each.option.sources > 1 or _succeeds(each.option, today)
        return is_trusted, each.option.thinking != "max", _worth(each, trade)

    return max((each for each in cheaper if each.quality.value >= -trade), key=rank, default=None)


def holds_clearly(chosen: Alternative, trade: float) -> bool:
    """Whether quality is clearly no lower than the user accepts. The word of one source needs twice the margin."""
    margin = CLEAR_MARGIN if chosen.option.sources > 1 else 2 * CLEAR_MARGIN
    return chosen.quality.low >= margin - trade


def action_for(chosen: Alternative | None, trade: float) -> Action:
    if chosen is None:
        return "keep"
    return "switch" if chosen.saving.low > 0 and holds_clearly(chosen, trade) else "try"


def passed_over(cheaper: Sequence[Alternative], chosen: Alternative, trade: float) -> Alternative | None:
    """The option that would be worth more than the chosen one, if its one source were trusted in full."""
    rivals = [each for each in cheaper if each.option.sources == 1 and each.option.thinking != "max"]
    best = max(rivals, key=lambda each: _worth(each, trade), default=None)
    return best if best and _worth(best, trade) > _worth(chosen, trade) else None


def better_known(cheaper: Sequence[Alternative], chosen: Alternative, today: Today, trade: float) -> Alternative | None:
    """The best option that several sources measured, if the chosen one rests on a single source."""
    if chosen.option.sources > 1:
        return None
    return best_of([each for each in cheaper if each.option.sources > 1], today, trade)


def _tier(option: Option) -> str | None:
    place = place_of(as_model(option.model)) if option.model else None
    return place.tier if place else None


def same_tier(cheaper: Sequence[Alternative], chosen: Alternative, today: Today, trade: float) -> Alternative | None:
    """The best option of today's tier, such as a newer Opus for a team on Opus, if the chosen one leaves that tier."""
    tier = _tier(today.priced.option)
    if not tier or tier == _tier(chosen.option) or today.router_running:
        return None
    return best_of([each for each in cheaper if _tier(each.option) == tier], today, trade)


def next_best(cheaper: Sequence[Alternative], chosen: Alternative | None) -> Alternative | None:
    """Of the options that cost noticeably less than the chosen one and solve less, the one that solves most.

    The level `max` comes last here too.
    """
    cost, quality = (1 - chosen.saving.value, chosen.quality.value) if chosen else (1, 0)
    trades = [each for each in cheaper if 1 - each.saving.value <= (1 - NOTICEABLE) * cost]
    worse = [each for each in trades if each.quality.value < quality]
    return max(worse, key=lambda each: (each.option.thinking != "max", each.quality.value), default=None)


class Verdict(NamedTuple):
    """What to do, and the options that deserve a word beside it."""

    action: Action
    chosen: Alternative | None  # None for keep
    next_best: Alternative | None
    same_tier: Alternative | None
    better_known: Alternative | None
    passed_over: Alternative | None
    has_cheaper: bool  # whether any option that may be advised is expected to save


def verdict_on(options: Sequence[Priced], today: Today, trade: float) -> Verdict:
    """`trade` is the loss of quality that still counts as no worse."""
    cheaper = alternatives(options, today)
    chosen = best_of(cheaper, today, trade)
    return Verdict(
        action=action_for(chosen, trade),
        chosen=chosen,
        next_best=next_best(cheaper, chosen),
        same_tier=same_tier(cheaper, chosen, today, trade) if chosen else None,
        better_known=better_known(cheaper, chosen, today, trade) if chosen else None,
        passed_over=passed_over(cheaper, chosen, trade) if chosen else None,
        has_cheaper=bool(cheaper),
    )
