"""What is read from tables and logs: turns, requests and conversations."""

import hashlib
import math
import struct
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, pairwise, starmap
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec
import numpy as np

from routerlib.plumbing.arrays import Array
from routerlib.plumbing.parallel import Result, mapped
from routerlib.router.facts import Facts
from routerlib.router.models import LEVELS, Amount, Model, Profile
from routerlib.router.trial import Arm

TOKENS = ("input", "cache_read", "cache_write", "output")
KINDS = ("turn", "compaction", "cache warming", "sub-agent", "advisor", "scripted", "other")
MAIN, COMPACTION, WARMING, SUBAGENT, ADVISOR, SCRIPTED, OTHER = range(len(KINDS))
"""A turn's own requests are MAIN. They and the next two kinds run on the turn's model; the rest have their own."""
_BATCH = 500  # turns that one core works on at a time
_PARALLEL_FROM = 5000  # turns
TurnKind = Literal["typed", "command", "plan"]
Item = TypeVar("Item")


class Request(msgspec.Struct, gc=False):
    """One request to a provider, and what the agent did with the answer. A history packs these into an array."""

    key: int = 0  # equal for the records of one request; `Log.add` gives it
    child: int = 0  # equal for the requests of one sub-agent
    time: float = math.nan  # epoch seconds
    recorded_cost: float = math.nan  # USD, if the log says
    input: int = 0  # without the cached tokens
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    long_write: int = 0  # the part of `cache_write` that lasts an hour
    reread: int = 0  # where the model made several passes, the part of the three input counts that is not the last's
    count: int = 1  # more where a log gives only the sum of a sub-agent's requests
    turn: int = -1
    session: int = 0
    model: int = -1  # index of the models; -1 until it is added to a log
    tool_calls: int = 0
    tool_errors: int = 0
    edit_lines: int = 0
    searches: int = 0  # web searches, each of which has a fee
    kind: int = MAIN
    level: int = -1  # index of LEVELS
    service: int = 0  # index of prices.SERVICES
    us_only: bool = False  # whether it had to run in the United States, which costs more
    long_cache: bool = False  # whether the conversation's latest cache write was for an hour
    long_window: bool = False  # whether the agent asked for the model's larger context window
    imposed: bool = False  # whether a mode, a command or a fallback may have set its model or level, and not the user
    interrupted: bool = False
    second_hand: bool = False  # a parent's account of a sub-agent, which gives way to the child's own log

    @property
    def context(self) -> int:
        """The size of the conversation that was sent, in tokens."""
        return self.input + self.cache_read + self.cache_write - self.reread


# The type of each field, as both numpy and `struct` spell it. Any other whole number takes four bytes.
_CODES = {"key": "q", "child": "q", "kind": "b", "level": "b", "service": "b"}
_USUAL_CODES = {int: "i", float: "d", bool: "?"}
_FIELDS = {each.name: _CODES.get(each.name, _USUAL_CODES[each.type]) for each in msgspec.structs.fields(Request)}
REQUEST = np.dtype(list(_FIELDS.items()))
_PACKED = struct.Struct("=" + "".join(_FIELDS.values()))


def pack(requests: list[Request]) -> Array:
    """These requests as an array of REQUEST."""
    return np.frombuffer(bytearray().join(starmap(_PACKED.pack, map(msgspec.structs.astuple, requests))), REQUEST)


def contexts(requests: Array) -> Array:
    """`Request.context` for an array of requests."""
    total: Array = requests["input"].astype(np.int64)
    total += requests["cache_read"]
    total += requests["cache_write"]
    total -= requests["reread"]
    return total


def runs_of(requests: Array) -> Array:
    """A number for each request, which is the same for those of one model and level."""
    runs: Array = requests["model"] * (len(LEVELS) + 1) + requests["level"] + 1
    return runs


def failed(requests: Array) -> Array:
    """Whether each is a failing step: all of its tool calls failed, and not because the user stopped it."""
    steps: Array = (requests["tool_errors"] >= np.maximum(requests["tool_calls"], 1)) & ~requests["interrupted"]
    return steps


class Outcome(msgspec.Struct, frozen=True, gc=False):
    """How one model did on a task, as a prompt table gives it."""

    solved: bool
    cost: Amount | None = None


class Live(msgspec.Struct, gc=False):
    """What our Pi extension did with a turn."""

    profile: Profile | None = None
    trial: Arm | None = None
    shadow: bool = False
    escalated: bool = False
    overruled: bool = False  # the user then chose a model or a level
    experiment: str | None = None  # an id of the experiment that the conversation was part of; it changes with the arms
    arm: str | None = None  # the name of the arm that the conversation was given
    arms: tuple[str, ...] = ()  # the names of the experiment's arms, the reference first


class Turn(msgspec.Struct, gc=False):
    """A prompt, with what the router would have been told and what came of it."""

    facts: Facts
    source: str = ""
    line: int = 0
    stamp: str = ""  # tells equal prompts apart, and stays the same when the file moves
    identity: int | None = None  # equal for the copies of a logged turn
    former_keys: tuple[str, ...] = ()  # those that earlier releases gave it
    session: int = 0
    kind: TurnKind = "typed"
    time: float = math.nan
    reply: str | None = None  # the end of the agent's closing message
    interrupted: bool = False
    live: Live | None = None
    # From here on, the columns of a prompt table.
    expected: tuple[int, int] | None = None  # indexes of PROFILES, ends included
    expected_thinking: tuple[int, int] | None = None  # indexes of LEVELS
    models: tuple[Model, ...] | None = None
    config: dict[str, Any] | None = None
    outcomes: dict[str, Outcome] | None = None
    work: dict[str, float] = {}  # its `requests` and `edit_lines`
    other: dict[str, Any] = {}


class Session(NamedTuple):
    """A conversation. `trunk` and `root` are names of conversations, which dates may have cut away."""

    name: str
    project: str = "unknown"
    agent: str = "table"
    source: str = ""  # the path that was given, and that holds it; or the name of an upload or a DataFrame
    began: float = math.nan  # epoch seconds, whatever dates were chosen; for a fork, those of the first turn copied
    start: Literal["new", "fork", "clear"] = "new"
    trunk: str = ""  # the first of the conversations that forks join it to, which may be itself
    root: str = ""  # likewise through forks and `/clear`: conversations with one root come from one launch
    is_cut: bool = False  # whether dates left out some of its work, or of its trunk's or its forks'

    @property
    def is_logged(self) -> bool:
        """Whether it comes from an agent's log, and not from a prompt table."""
        return self.agent != "table"


def digest(*parts: str) -> str:
    """A short hash of some texts. Label files, baselines and weights store these, so the recipe must not change."""
    return hashlib.sha256("\0".join(parts).encode("utf-8", "surrogatepass")).hexdigest()[:16]


@dataclass
class Omissions:
    """What was left out in reading."""

    lines: int = 0  # broken lines of logs
    files: list[str] = field(default_factory=list)  # why each was passed over, with its path
    folders: list[str] = field(default_factory=list)  # that could not be listed
    columns: dict[str, str] = field(default_factory=dict)  # not read, though near this name
    children: int = 0  # sub-agents that ran, but whose own logs are missing
    remarks: list[str] = field(default_factory=list)  # whole sentences on anything else, with no path or prompt


@dataclass(frozen=True, eq=False, repr=False)
class Records:
    """Turns in order, each conversation's together. Requests are in turn order, after those that have no turn."""

    turns: list[Turn]
    requests: Array
    sessions: list[Session]  # those with turns come first
    models: list[Model]  # as the requests name them, with any prices that their logs imply
    agents: dict[int, str]  # the name of each `Request.child`, where a log gives it
    omissions: Omissions
    paths: list[Path] = field(default_factory=list)  # as they were given
    files: list[Path] = field(default_factory=list)  # that were read
    is_sample: bool = False
    kept_keys: list[tuple[str, ...]] | None = None  # where dates cut turns away: the `keys` that the rest had before

    @cached_property
    def session(self) -> Array:
        """The conversation of each turn."""
        return np.array([turn.session for turn in self.turns], np.intp)

    @cached_property
    def opens(self) -> Array:
        """Whether each turn is the first of its conversation."""
        opens: Array = np.diff(self.session, prepend=-1) != 0
        return opens

    @cached_property
    def starts(self) -> Array:
        """The first turn of each conversation, and then the number of turns."""
        return np.append(np.flatnonzero(self.opens), len(self.turns))

    def made_by(self, agent: str) -> Array:
        """Which of the requests this agent made."""
        is_its = np.array([session.agent == agent for session in self.sessions], bool)
        made: Array = is_its[self.requests["session"]]
        return made

    @cached_property
    def endings(self) -> Array:
        """When each session made its last request; 0 if the log does not say."""
        ended = np.zeros(len(self.sessions))
        np.fmax.at(ended, self.requests["session"], self.requests["time"])
        return ended

    @cached_property
    def prompts(self) -> list[str]:
        return [turn.facts.prompt for turn in self.turns]

    def conversations(self) -> list[list[Turn]]:
        return [self.turns[start:end] for start, end in pairwise(self.starts)]

    def each(self, work: Callable[[list[Item]], Iterable[Result]], items: list[Item], title: str) -> Iterator[Result]:
        """The results of work on items, one of each for a turn. It is given whole conversations, on all cores."""
        _, openers = np.unique(self.starts // _BATCH, return_index=True)  # the first conversation of each batch
        edges = self.starts[openers].tolist()
        batches = [items[start:end] for start, end in pairwise([*edges, len(items)])]
        results = mapped(lambda batch: list(work(batch)), batches, title, len(items) >= _PARALLEL_FROM)
        return chain.from_iterable(results)

    def by_conversation(self, values: Array) -> Array:
        """The sums of values that have a row for each turn."""
        return np.add.reduceat(values, self.starts[:-1], dtype=float)

    def by_turn(self, values: Array, rows: Array) -> Array:
        """The sums of values that have a row for each request, over the chosen rows."""
        rows = rows & (self.requests["turn"] >= 0)
        return np.bincount(self.requests["turn"][rows], values[rows], len(self.turns))

    @cached_property
    def keys(self) -> list[tuple[str, ...]]:
        """What stored files may know each turn by; new entries take the first.

        Two tables can hold one prompt at the same place in sessions of one name. The prompts before tell them apart.
        """
        if self.kept_keys is not None:
            return self.kept_keys
        plain = [digest(turn.stamp, turn.facts.prompt) for turn in self.turns]
        uses = Counter(plain)
        keys = []
        chained = ""  # a hash of the conversation up to and including the turn
        for turn, key, opens in zip(self.turns, plain, self.opens.tolist(), strict=True):
            chained = digest("" if opens else chained, key)
            current = (chained, key) if uses[key] > 1 else (key, chained)
            keys.append((*current, *turn.former_keys))
        return keys
