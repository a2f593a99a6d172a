"""What would save most: the advice on models and the advice on context, ranked together."""

from collections.abc import Sequence
from typing import NamedTuple

from routerlib.catalogue.measured import Estimate
from routerlib.catalogue.names import family_name
from routerlib.choosing import words
from routerlib.choosing.recommend import Advice
from routerlib.context.result import ContextCost
from routerlib.plumbing.amounts import rough_money
from routerlib.plumbing.blocks import Table

_ASSUMES = {"compaction": "the same work after a summary", "cache life": "the same breaks"}


class Lever(NamedTuple):
    """One thing to change, and the USD of the logs' bill that it should save."""

    change: str
    saves: Estimate
    assumes: str


class Savings:
    """Every change that is advised on one history."""

    def __init__(self, advice: Sequence[Advice], context: ContextCost) -> None:
        self._context = context
        self._names_family = len(advice) > 1
        self._models = [(each, saves) for each in advice if (saves := each.saved_overall) and saves.value > 0]

    def _of_model(self, advice: Advice, saves: Estimate) -> Lever:
        change = words.verdict(advice)
        if self._names_family:
            change += f" for {family_name(advice.family)} work"
        assumes = "work like your test's" if advice.tested else "work like the measured tasks"
        if advice.spent < advice.spent_overall:
            assumes += ", and all on today's model"
        return Lever(change[0].upper() + change[1:], saves, assumes)

    def levers(self) -> list[Lever]:
        """Each change by itself, the largest saving first."""
        found = [self._of_model(advice, saves) for advice, saves in self._models]
        for each in self._context.advice:
            assumes = "nothing: it is exact" if each.exact else _ASSUMES[each.lever]
            found.append(Lever(each.name, Estimate(each.saving, each.low, each.high), assumes))
        return sorted(found, key=lambda lever: lever.saves.value, reverse=True)

    def _beyond_fast_mode(self, advice: Advice, saves: Estimate) -> Estimate:
        """A model with no fast mode sheds its surcharge, which must not be saved twice."""
        if all(each.lever != "fast mode" for each in self._context.advice):
            return saves
        spent = advice.spent_overall
        return Estimate(*(spent - (spent - usd) / (1 - advice.shed) for usd in saves))

    def together(self) -> Estimate:
        """USD that all of them save. A new model saves its share of only what the changes to context leave."""
        first = self._context.together
        value, low, high = (first.saving, first.low, first.high) if first else (0.0, 0.0, 0.0)
        for advice, saves in self._models:
            left = self._context.remaining[advice.family]
            further = self._beyond_fast_mode(advice, saves)
            value += further.value * left.value
            low += further.low * left.high
            high += further.high * left.low
        return Estimate(value, low, high)

    def headline(self) -> str:
        """A change to context, if it saves more than any model. The verdict on models would otherwise hide it."""
        on_context = self._context.advice
        if not on_context or self.levers()[0].change != on_context[0].name:
            return ""
        change = on_context[0].name
        return f"To save most, {change[0].lower()}{change[1:]}."

    def _row(self, lever: Lever) -> dict[str, str]:
        usd, low, high = map(rough_money, lever.saves)
        return {
            "change": lever.change,
            "saves": f"{usd} ({lever.saves.value / self._context.bill:.0%})",
            "range": "" if low == high else f"{low} to {high}" + ("" if lever.saves.low > 0 else ", so not sure"),
            "it assumes": lever.assumes,
        }

    def table(self) -> Table:
        """The list, with the joint figure last. It has no rows unless there is something to gain on context."""
        levers = self.levers() if self._context.advice else []
        if len(levers) > 1:
            levers.append(Lever("All of these together, as they overlap", self.together(), "all of the above"))
        title = f"What would save most, on a bill like the {rough_money(self._context.bill)} of these logs"
        return Table(title, [self._row(lever) for lever in levers])
