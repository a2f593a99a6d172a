"""Did a change work? Two groups of real conversations, compared by what they cost and how they went."""

import math
from dataclasses import dataclass, replace
from datetime import date
from typing import Any, Literal

import numpy as np
import pandas as pd

from routerlib.catalogue.measured import ModelAtLevel
from routerlib.checking.differences import Difference, differences
from routerlib.checking.groups import By, Kind, grouped, kind_of
from routerlib.checking.measures import amounts_of, measured, signs_of, strata_of
from routerlib.checking.price_list import price_factor
from routerlib.cost import planning
from routerlib.cost.conversations import ROUTER, short_name, whole
from routerlib.errors import InputError
from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.blocks import Block
from routerlib.plumbing.canvas import Plot
from routerlib.plumbing.display import counted
from routerlib.plumbing.drawn import Drawn
from routerlib.plumbing.intervals import MIN_CONVERSATIONS, Interval
from routerlib.plumbing.sequences import are_enough, matched

Conclusion = Literal["cheaper", "dearer", "more trouble", "less trouble", "no real difference", "too early"]
PRIVATE = ("project", "source")  # kinds of group whose names are not shared unless the user asks
_LETTERS = "Letters stand for the names of the groups. The result's `names` has them, and `--include-names` shows them."
_JOINED = {"trunk": "a fork carries on the same work", "root": "a fork, `/clear` or `/new` is no new toss"}
REAL_TROUBLE = 0.01  # a share of turns; trouble counts as more only if the interval shows this much more
_ROUNDING = 1e-9  # sums of equal costs can differ by this share
_MOST_UNPRICED = 0.05  # of a group's requests; with more, its cost is not known


@dataclass(frozen=True, eq=False, repr=False)
class Observed(Drawn):
    """The second group of conversations against the first. docs/evidence.md describes the method."""

    history: History
    by: Kind
    conversations: dict[str, int]  # in the first group and in the second, by name
    arms: tuple[ModelAtLevel | None, ...]  # what each group began on, if all of its conversations began alike
    randomised: bool
    verdict: Conclusion  # said of the second group
    cost: Interval  # its mean cost of a conversation over the first's; from 0 to infinity if there are too few
    price: float  # the factor of `cost` that is only the price list
    within: tuple[str, ...]  # the traits, such as "project", in which like was set against like
    table: pd.DataFrame  # by amount: the mean in `first` and in `second`, their `ratio`, and its `low` and `high`
    signs: pd.DataFrame  # by SIGNS: the share of turns in `first` and `second`, their `difference`, `low` and `high`
    more_conversations: int  # about how many more a verdict needs, or 0 once there is one
    more_days: int | None  # the same at the recent pace, if the logs give times
    needs_experiment: bool  # the conversations before the date are too few, so those two figures are an experiment's
    differences: tuple[Difference, ...]  # what else sets the groups apart, unless they were randomised
    price_day: date
    notes: tuple[str, ...]  # sentences on what was left out

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.conversations)

    @property
    def use(self) -> Interval:
        """The factor of `cost` that is not the price list."""
        return self.cost.times(1 / self.price)

    @property
    def cost_within_projects(self) -> Interval | None:
        """`cost`, if the groups share several projects and were compared within them."""
        return self.cost if "project" in self.within else None

    @property
    def trouble(self) -> Interval:
        """The second group's share of turns with any trouble, less the first's."""
        return interval_in(self.signs, "trouble")

    def whose(self) -> str:
        return self.history.whose()

    def unnamed(self) -> "Observed":
        """The same result without the name of any project or source, as it may be shared."""
        hidden = tuple(each._replace(value=None) if each.trait == "project" else each for each in self.differences)
        if self.by not in PRIVATE:
            return replace(self, differences=hidden)
        letters = dict(zip("AB", self.conversations.values(), strict=True))
        return replace(self, differences=hidden, conversations=letters, notes=(*self.notes, _LETTERS))

    def blocks(self, *drawn: Plot) -> list[Block]:
        from routerlib.checking import words

        return words.blocks(self.unnamed(), *drawn)

    def picture(self) -> Plot:
        from routerlib.checking.picture import picture

        return picture(self.unnamed())


def interval_in(table: pd.DataFrame, name: str) -> Interval:
    return Interval(*table.T[name].tolist()[2:])


def _unpriced_notes(history: History, both: pd.DataFrame) -> list[str]:
    """A sentence on the requests that have no price. Raises InputError if they hide a group's cost."""
    if not both["unpriced"].any():
        return []
    requests = history.records.requests
    is_missing = np.isnan(history.comparable_cost) & np.isin(requests["session"], both.index)
    models = ", ".join(sorted({short_name(history.models[index]) for index in set(requests["model"][is_missing])}))
    remedy = "Give prices with --models, or with models= in Python."
    for name, unpriced, total in both.groupby("group")[["unpriced", "requests"]].sum().itertuples():
        if unpriced > _MOST_UNPRICED * total:
            share = f'{unpriced:,.0f} of the {counted(total, "request")} in the group "{name}"'
            raise InputError(f"The groups cannot be compared, as {share} have no price ({models}). {remedy}")
    return [f"The costs leave out {counted(both['unpriced'].sum(), 'request')} with no price ({models}). {remedy}"]


def verdict_of(cost: Interval, trouble: Interval) -> Conclusion:
    """Trouble outranks a saving, in whichever group it is."""
    if trouble.low > REAL_TROUBLE:
        return "more trouble"
    if cost.high < 1 - _ROUNDING:
        return "cheaper"
    if trouble.high < -REAL_TROUBLE:
        return "less trouble"
    if cost.low > 1 + _ROUNDING:
        return "dearer"
    if cost.low > 1 / planning.REAL_DIFFERENCE and cost.high < planning.REAL_DIFFERENCE:
        return "no real difference"
    return "too early"


def _still_needed(both: pd.DataFrame, is_second: Array, cost: Interval, by: Kind) -> tuple[int, bool]:
    """About how many more conversations would give a verdict, and whether they have to be a new experiment's."""
    expected = cost.value if are_enough(is_second) else math.inf  # the ratio of a handful says nothing
    needed = planning.needed(expected, planning.spread_of(both, "group"))
    first, second = (~is_second).sum(), is_second.sum()
    if by != "date":
        missing = max(needed / 2 - first, 0) + max(needed / 2 - second, 0)
    else:
        # No more will come before the date. Groups of these sizes tell as much as two of `needed / 2`.
        room = 4 / needed - 1 / first
        missing = 1 / room - second if room > 0 else math.inf
        if first < MIN_CONVERSATIONS or (missing > needed and second >= first):
            return needed, True
        missing = min(missing, needed)
    # The formula can be satisfied before the interval is. A quarter more then narrows that by a tenth.
    return math.ceil(max(missing, len(both) / 4)), False


def _run_of(group: pd.DataFrame) -> ModelAtLevel | None:
    """What all of these conversations began on, if that is one model and level."""
    if group["began_on"].nunique() != 1 or ROUTER in set(group["began_on"]):
        return None
    return ModelAtLevel(*group[["model", "level"]].dropna(subset="model").iloc[0])


def observed(
    history: History,
    by: "By | pd.Series[Any]",
    *,
    first: str | None = None,
    second: str | None = None,
    randomised: bool = False,
) -> Observed:
    """Compare two groups of real conversations by their cost, their length and their signs of trouble.

    `by` is a date (before it, then from it), "model" (the model and level that conversations began on), "experiment"
    (the arms of Pi's latest one), "project", "source", or a mapping from session to the name of its group, which may
    also be in a CSV or JSON file. The second group is judged. It is the later one, unless `first` or `second` names a
    group, in full or in part. Say `randomised=True` if chance alone put each conversation in its group.
    """
    if not isinstance(history, History) or not history.has_usage:
        raise InputError("Comparing conversations needs agent logs, read with `load`. This data records no usage.")
    kind = kind_of(by)
    randomised = randomised or kind == "experiment"
    line = "root" if randomised and kind == "model" else "trunk"
    sessions = history.remembered("measured", lambda: measured(history))
    conversations = whole(sessions, line)
    if conversations.empty:
        raise InputError("These logs hold no whole conversation with a typed prompt, so there is nothing to compare.")
    names, both, notes = grouped(conversations, by, (first, second), randomised, history.time_zone)
    is_second = (both["group"] == names[1]).to_numpy()
    strata, within = strata_of(both, is_second)
    has_like = matched(is_second, strata)

    kept = sessions[line].isin(conversations["name"]).sum()
    counts = {
        "leaves out {} of which the dates cut a part, or the beginning": len(sessions) - kept,
        f"joins {{}} to what came before, since {_JOINED[line]}": kept - len(conversations),
        "leaves out {} in neither group": len(conversations) - len(both),
        "leaves {} with no like one in the other group out of the changes": (~has_like).sum() if within else 0,
    }
    notes = [f"The comparison {text.format(counted(n, 'conversation'))}." for text, n in counts.items() if n] + notes

    table = amounts_of(both, is_second, strata)
    signs = signs_of(both, is_second, strata)
    cost = interval_in(table, "cost")
    verdict = verdict_of(cost, interval_in(signs, "trouble"))
    more, needs_experiment = _still_needed(both, is_second, cost, kind) if verdict == "too early" else (0, False)
    numbers = both.index.to_numpy()
    sides = both[~is_second], both[is_second]
    return Observed(
        history=history,
        by=kind,
        conversations=dict(zip(names, map(len, sides), strict=True)),
        arms=tuple(map(_run_of, sides)),
        randomised=randomised,
        verdict=verdict,
        cost=cost,
        within=within,
        price=price_factor(history, numbers[has_like & ~is_second], numbers[has_like & is_second]),
        table=table,
        signs=signs,
        more_conversations=more,
        more_days=planning.days_for(more, both),
        needs_experiment=needs_experiment,
        differences=() if randomised else differences(both, is_second, kind),
        price_day=history.price_day,
        notes=(*notes, *_unpriced_notes(history, both)),
    )
