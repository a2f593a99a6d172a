"""Which changes are worth making, and the lines that make each agent follow them."""

import math
from collections import ChainMap
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from routerlib.catalogue.agents import AGENTS, Agent, Instruction
from routerlib.context.replay import ContextReplay, spanned
from routerlib.plumbing.amounts import listed
from routerlib.plumbing.arrays import Array
from routerlib.router.models import Model

LEAST_SAVING = 0.03  # of the bill, at the worse end of the range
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


class ContextChange(NamedTuple):
    """What is set otherwise than in the logs."""

    threshold: float = math.inf
    long_cache: Mapping[str, bool] = {}  # by agent
    standard_speed: bool = False

    def saved(self, as_run: ContextReplay) -> Array:
        """USD by case and request."""
        replay = ContextReplay(as_run.threads, as_run.sizes, self.long_cache, self.standard_speed)
        costs, _ = replay.at(self.threshold)
        usd: Array = as_run.threads.cost - costs
        return usd


class Saving(NamedTuple):
    """A change, and the USD that it would have saved, from `low` to `high`."""

    lever: str  # "compaction", "cache life", "fast mode", or "together" for several
    name: str
    saving: float
    low: float
    high: float
    steps: list[Instruction]
    change: ContextChange

    @property
    def exact(self) -> bool:
        return self.lever == "fast mode"

    @property
    def assumes(self) -> str:
        return _ASSUMES[self.lever]


def _advised_threshold(curve: pd.DataFrame, bill: float) -> int:
    """The highest threshold that gets most of the saving, of those that surely save enough; 0 if none does."""
    is_sure = (bill - curve["high"] >= LEAST_SAVING * bill) & (curve.index >= _LOWEST_THRESHOLD)
    saving = bill - curve["cost"][is_sure]
    return int(max(saving.index[saving >= _MOST * saving.max()], default=0))


def _candidates(as_run: ContextReplay, threshold: int) -> Iterator[Saving]:
    threads = as_run.threads

    def priced(lever: str, name: str, change: ContextChange, lines: dict[str, Instruction | None]) -> Saving:
        """It gets the lines of the agents whose cost it changes."""
        saved = change.saved(as_run)
        changes = threads.agent[saved[0].round(9) != 0]
        steps = [step for agent, step in lines.items() if step and agent in changes]
        return Saving(lever, name, *spanned(saved.sum(axis=1)), steps, change)

    def models_in(agent: Agent) -> list[Model]:
        ran = np.unique(threads.requests["model"][threads.agent == agent.name])
        return [threads.history.models[index] for index in ran]

    if threshold:
        lines = {agent.name: agent.to_compact_at(threshold, models_in(agent)) for agent in AGENTS}
        yield priced("compaction", f"Compact at {threshold:,} tokens", ContextChange(threshold), lines)
    for agent, (life, long) in product(AGENTS, {"five minutes": False, "an hour": True}.items()):
        if models_in(agent) and (step := agent.to_cache_for(long)):
            change = ContextChange(long_cache={agent.name: long})
            yield priced("cache life", f"Keep {agent.name}'s cache for {life}", change, {agent.name: step})
    lines = {agent.name: agent.to_leave_fast_mode() for agent in AGENTS}
    yield priced("fast mode", "Turn fast mode off", ContextChange(standard_speed=True), lines)


def advise(as_run: ContextReplay, curve: pd.DataFrame) -> list[Saving]:
    """The changes whose whole range saves enough, the largest first."""
    bill = as_run.threads.cost.sum()
    candidates = _candidates(as_run, _advised_threshold(curve, bill))
    worthwhile = [each for each in candidates if each.low >= LEAST_SAVING * bill > 0]
    return sorted(worthwhile, key=lambda each: -each.saving)


def joined(as_run: ContextReplay, advice: list[Saving]) -> Saving:
    """Several changes as one."""
    thresholds, lives, speeds = zip(*(each.change for each in advice), strict=True)
    change = ContextChange(min(thresholds), dict(ChainMap(*lives)), any(speeds))
    name = listed([advice[0].name, *(each.name[0].lower() + each.name[1:] for each in advice[1:])])
    steps = [step for each in advice for step in each.steps]
    return Saving("together", name, *spanned(change.saved(as_run).sum(axis=1)), steps, change)
