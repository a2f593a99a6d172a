"""Which changes are worth making, and the lines that make each agent follow them."""

from collections.abc import Callable, Iterable, Iterator
from heapq import nlargest
from operator import attrgetter, methodcaller

import numpy as np
import pandas as pd

from routerlib.catalogue.agents import Agent, Instruction, agent_named
from routerlib.context.replay import ContextReplay, spanned
from routerlib.plumbing.arrays import Array

LEAST_SAVING = 0.03  # of the bill, at the worse end of the range
LIVES = {"five minutes": False, "an hour": True}  # whether each is the long one
_LOWEST_THRESHOLD = 100_000  # tokens; under this, an agent would summarise too often to get on
_MOST = 0.75  # of the largest saving
_ASSUMES = {
    "compaction": (
        "It assumes that the agent does the same work after a summary, once it has read some of it again. Logs cannot"
        " show what a summary loses, so this is the highest threshold that gets most of the saving."
    ),
    "cache life": "It assumes that the same breaks recur, and that a cache lasts for just its stated life.",
    "fast mode": "It is exact: the same tokens at the standard price, though answers come more slowly.",
    "together": "The changes were replayed together, since their savings overlap. It assumes what each of them does.",
}
_Change = Callable[[ContextReplay], ContextReplay]


class Saving:
    """A change of settings, and the USD that it would have saved, from `low` to `high`.

    Its `lever` is "compaction", "cache life", "fast mode", or "together" for several.
    """

    def __init__(
        self, as_run: ContextReplay, lever: str, name: str, change: _Change, steps: Iterable[Instruction | None]
    ) -> None:
        self.lever = lever
        self.name = name
        self.exact = lever == "fast mode"
        self.assumes = _ASSUMES[lever]
        self.steps = list(filter(None, steps))
        self.change = change
        self.costs, _ = change(as_run).compacted()
        self.saving, self.low, self.high = spanned(as_run.cost - self.costs)

    def __repr__(self) -> str:
        return f"<{self.name}: saves ${self.saving:,.2f}>"


def _advised_threshold(curve: pd.DataFrame, bill: float) -> int:
    """The highest threshold that gets most of the saving, of those that surely save enough; 0 if none does."""
    is_sure = (bill - curve["high"] >= LEAST_SAVING * bill) & (curve.index >= _LOWEST_THRESHOLD)
    saving = bill - curve["cost"][is_sure]
    return int(max(saving.index[saving >= _MOST * saving.max()], default=0))


def _candidates(as_run: ContextReplay, threshold: int) -> Iterator[Saving]:
    threads = as_run.threads

    def agents_of(requests: Array) -> Iterator[Agent]:
        return map(agent_named, np.unique(threads.agent[requests]))

    def to_compact(agent: Agent) -> Instruction | None:
        ran = np.unique(threads.requests["model"][threads.agent == agent.name])
        return agent.to_compact_at(threshold, [threads.history.models[index] for index in ran])

    def lives_of(agent: Agent) -> Iterator[Saving]:
        for life, long in LIVES.items():
            if step := agent.to_cache_for(long):
                change = methodcaller("with_life", agent.name, long)
                yield Saving(as_run, "cache life", f"Keep {agent.name}'s cache for {life}", change, [step])

    if threshold:
        name = f"Compact at {threshold:,} tokens"
        steps = map(to_compact, agents_of(threads.context > threshold))
        yield Saving(as_run, "compaction", name, methodcaller("compacting_at", threshold), steps)
    for agent in agents_of(threads.writes):
        yield from nlargest(1, lives_of(agent), key=attrgetter("low"))
    if lines := [agent.to_leave_fast_mode() for agent in agents_of(threads.requests["service"] > 0)]:
        yield Saving(as_run, "fast mode", "Turn fast mode off", ContextReplay.at_standard_speed, lines)


def _joined(as_run: ContextReplay, first: Saving, second: Saving) -> Saving:
    steps = first.steps + second.steps
    return Saving(as_run, "together", "All of these", lambda replay: second.change(first.change(replay)), steps)


def advise(as_run: ContextReplay, curve: pd.DataFrame) -> tuple[list[Saving], Saving | None]:
    """The changes whose whole range saves enough and that add to the larger ones, the largest first; and all as one."""
    bill = as_run.threads.cost.sum()
    candidates = _candidates(as_run, _advised_threshold(curve, bill))
    worthwhile = [each for each in candidates if each.low >= LEAST_SAVING * bill > 0]
    advice, together = [], None
    for each in sorted(worthwhile, key=attrgetter("saving"), reverse=True):
        joint = _joined(as_run, together, each) if together else each
        if not together or joint.saving > together.saving:
            advice.append(each)
            together = joint
    return advice, together
