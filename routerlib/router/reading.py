"""What a classifier makes of a prompt, before thresholds, models and stability have their say."""

from typing import Literal

import msgspec

from routerlib.router.models import ADVANCED, BALANCED, FAST, Level
from routerlib.router.settings import Settings

Memory = dict[str, float]
"""What a classifier carries from one prompt to the next: numbers only, and independent of the routes taken."""


class Evidence(msgspec.Struct, frozen=True, gc=False):
    """One step of the score. `start` and `end` give the matched span of the prompt, where there is one."""

    kind: Literal["category", "cue", "risk", "repository", "cap"]
    label: str
    points: int
    start: int | None = None
    end: int | None = None
    text: str = ""


class Reading(msgspec.Struct, frozen=True):
    """The points of `evidence` add up to `score`. `lowest` and `highest` bound the profile, as indexes of PROFILES."""

    category: str
    score: int
    thinking: Level
    lowest: int
    highest: int
    evidence: tuple[Evidence, ...]
    memory: Memory = {}

    def proposal(self, settings: Settings) -> int:
        """The profile that the thresholds cut from the score. Where they cross, advanced wins."""
        if self.highest == ADVANCED and self.score >= settings.advanced_threshold:
            return ADVANCED
        if self.lowest == FAST and self.score < settings.fast_threshold:
            return FAST
        return max(self.lowest, BALANCED)


def capped(evidence: list[Evidence], total: int, limit: int, label: str) -> int:
    """`total` held to `limit`, with the loss added to the evidence so that the points still add up."""
    if total <= limit:
        return total
    evidence.append(Evidence("cap", f"{label} cap of {limit}", limit - total))
    return limit
