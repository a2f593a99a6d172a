"""What a team runs today, which may not be what most of its logs ran on, and what it spent on that."""

from datetime import date, datetime
from functools import cached_property

import numpy as np

from routerlib.catalogue.measured import ModelAtLevel
from routerlib.catalogue.prices import SERVICES, surcharge
from routerlib.choosing.family import Family
from routerlib.choosing.pricing import Alternative, FamilyPrices, Option
from routerlib.history.dates import known_times
from routerlib.history.records import MAIN
from routerlib.history.today import recent
from routerlib.plumbing.arrays import Array
from routerlib.router.models import Model

SAME_MIX = 0.95  # two periods ran on the same if this much of their money is spread over the runs alike
CHIEF = 0.1  # a run with this share of the dollars is part of what runs today
_TIE_BREAK = 1e-9  # so that free work has a mix too


def _shares(dollars: dict[ModelAtLevel, float]) -> dict[ModelAtLevel, float]:
    """The largest first. Where all is free, the runs have equal shares."""
    total = sum(dollars.values())
    ranked = sorted(dollars, key=lambda run: -dollars[run])
    return {run: dollars[run] / total if total else 1 / len(dollars) for run in ranked}


def _unchanged_since(family: Family, lately: Array) -> float:
    """From when on the work has run on the mix of its rows of `lately`; minus infinity if it always has."""
    work, own = family.logged, family.own
    ended = family.history.records.endings[work.spending.conversation]
    times, place = np.unique(ended[own], return_inverse=True)
    dollars = np.zeros((len(times), len(work.runs)))
    np.add.at(dollars, (place, work.ran[own]), family.weights[own] + _TIE_BREAK)
    since = dollars[::-1].cumsum(axis=0)[::-1]
    mixes = since / since.sum(axis=1, keepdims=True)
    recent_mix = mixes[np.searchsorted(times, ended[lately].min())]
    first = (np.minimum(mixes, recent_mix).sum(axis=1) >= SAME_MIX).argmax()
    return float(times[first]) if first else -np.inf


class Today(FamilyPrices):
    """The period of a family's logs that shows what it runs today: all of them, unless it has changed.

    The advice prices every option on the work of this period, so that its dollars are ones that were really spent.
    """

    def __init__(self, whole: FamilyPrices) -> None:
        family = whole.family
        records, conversation, own = family.history.records, family.logged.spending.conversation, family.own
        lately, since = own, -np.inf
        if own.any():
            latest = recent(records, conversation[own], family.logged.ran[own], family.weights[own])
            lately = own & np.isin(conversation, latest)
            since = _unchanged_since(family, lately)
        self.has_changed = since > -np.inf
        super().__init__(family, family.sessions & (records.endings >= since), whole.runs, whole.allowed)
        self.billed_overall = whole.billed
        self.alone: dict[ModelAtLevel, Alternative] = {priced.runs[0]: priced for priced in self.fixed}
        """The option that puts all turns on each run."""
        self.mix = _shares({run: usd for run, usd in self.spent.items() if run in self.alone})
        """The share of the dollars on each run, the largest first."""
        self.main = next(iter(self.mix), None)
        self.share = max(self.mix.values(), default=0)
        self.chief = [run for run, share in self.mix.items() if run == self.main or share >= CHIEF]
        self.must_go = list(dict.fromkeys(run.model for run in self.chief if run.model in self.barred))
        """Today's models that are retired, or not among the available ones."""
        self.is_allowed = not self.must_go
        turns = map(self.history.turn, np.unique(family.logged.spending.turn[lately]))
        routed = [bool(turn.live and turn.live.profile and not turn.live.shadow) for turn in turns]
        self.routed_share = sum(routed) / max(len(routed), 1)
        """The share of the recent turns for which our extension chose the model."""
        self.router_running = self.routed_share > 0.5

    @cached_property
    def option(self) -> Option:
        """What ran in the period, named by its main model and level."""
        option = self.as_run.option._replace(option="today" if self.has_changed else "as run")
        if self.main is None:
            return option
        main = self.alone[self.main].option
        return option._replace(model=main.model, thinking=self.main.level, cost_per_solved=main.cost_per_solved)

    @property
    def conversations(self) -> int:
        return len(np.unique(self.family.logged.spending.conversation[self.own]))

    def shed_by(self, model: Model) -> float:
        """USD of the turns' surcharges for a faster service that this model does not sell."""
        history = self.history
        requests = history.records.requests
        moved = self.requests & (requests["kind"] == MAIN)
        paid = np.array([[surcharge(each, service) for service in SERVICES] for each in history.models])
        is_lacked = np.array([surcharge(model, service) == 1 for service in SERVICES])[requests["service"]]
        factors = np.maximum(paid[requests["model"], requests["service"]], 1)
        return float(np.nansum(history.comparable_cost * (1 - 1 / factors), where=moved & is_lacked))

    @property
    def period(self) -> tuple[date, date] | None:
        """The first and the last day; None if the logs give no times."""
        history = self.history
        times = known_times(history.records.requests["time"][self.requests])
        if np.isnan(times).all():
            return None
        first, last = (datetime.fromtimestamp(each, history.time_zone) for each in (np.nanmin(times), np.nanmax(times)))
        return first.date(), last.date()
