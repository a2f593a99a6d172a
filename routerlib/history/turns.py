"""Turns, and the history that holds them."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from routerlib.display import counted
from routerlib.models import Amount, Model
from routerlib.turn.selection import Override
from routerlib.turn.signals import NEUTRAL, Repo

REQUEST = np.dtype(
    [
        ("key", "i8"),  # equal for copies of one request
        ("time", "f8"),  # epoch seconds; NaN if unknown
        ("cost", "f8"),  # USD as the log recorded it; NaN if it did not
        ("turn", "i4"),
        ("model", "i4"),  # index of History.logged_models
        *((name, "i4") for name in ("input", "cache_read", "cache_write", "output", "long_write")),
        ("level", "i1"),  # index of LEVELS; -1 if unknown
        ("main", "?"),  # False for compaction and sub-agents, which have a context of their own
    ]
)
"""One provider request. `input` excludes cached tokens; `long_write` is the one-hour part of `cache_write`."""
TOKENS = ("input", "cache_read", "cache_write", "output")


class Outcome(msgspec.Struct, frozen=True, gc=False):
    solved: bool
    cost: Amount | None = None


class Turn(msgspec.Struct, gc=False):
    """A prompt, what the router would have been told with it, and its label if it has one."""

    prompt: str
    session: int  # index of History.sessions
    source: str
    line: int
    stamp: str  # tells equal prompts apart, and stays the same when the file moves
    expected: tuple[int, int] | None = None  # indexes of PROFILES, ends included
    expected_thinking: tuple[int, int] | None = None  # indexes of LEVELS
    chosen: bool = False  # labelled because settings disagree on it, so not part of a random sample
    task_boundary: bool = True
    repo: Repo = NEUTRAL
    context_tokens: float | None = None
    has_images: bool | None = None
    idle_seconds: float | None = None
    override: Override | None = None
    current_model: str | None = None
    models: tuple[Model, ...] | None = None
    config: dict[str, Any] | None = None
    outcomes: dict[str, Outcome] | None = None
    other: dict[str, Any] | None = None

    @property
    def key(self) -> str:
        """What label and baseline files know this turn by. They are stored, so it must not change."""
        return _digest(f"{self.stamp}\0{self.prompt}")

    @property
    def place(self) -> str:
        return f"{self.source}, line {self.line}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def fingerprint(prompts: Iterable[str]) -> str:
    """Of the prompts and their order."""
    return _digest("\0".join(prompts))


@dataclass(repr=False)
class History:
    """Turns in order, each conversation's together, with the requests that they caused in turn order."""

    turns: list[Turn] = field(default_factory=list)
    sessions: list[str] = field(default_factory=list)
    requests: NDArray[np.void] = field(default_factory=lambda: np.empty(0, REQUEST))
    logged_models: list[Model] = field(default_factory=list)  # with the prices that their logs imply
    notes: list[str] = field(default_factory=list)  # free of prompts and paths, so a report may show them
    skipped_lines: int = 0
    is_sample: bool = False  # our own fixtures, whose text may be shown and saved

    def fingerprint(self) -> str:
        return fingerprint(turn.prompt for turn in self.turns)

    def starts(self) -> NDArray[np.intp]:
        """The first turn of each conversation, and then the number of turns."""
        return np.searchsorted([turn.session for turn in self.turns], np.arange(len(self.sessions) + 1))

    def conversations(self) -> list[list[Turn]]:
        return [self.turns[start:end] for start, end in pairwise(self.starts())]

    def __repr__(self) -> str:
        labelled = sum(turn.expected is not None for turn in self.turns)
        turns, sessions = counted(len(self.turns), "turn"), counted(len(self.sessions), "conversation")
        return f"{turns} in {sessions}, {labelled:,} labelled"
