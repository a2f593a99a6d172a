"""Collecting the prompts and requests of agent logs, each once however many files repeat it."""

import math
import struct
import sys
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable
from datetime import datetime
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from routerlib.history.turns import REQUEST, History, Turn
from routerlib.models import LEVELS, Rates, unlimited
from routerlib.turn.router import check_prompt

Tokens = Annotated[int, msgspec.Meta(ge=0, lt=2**28)]
Usage = tuple[int, int, int, int, int]
"""Input, cache read, cache write and output tokens, then the one-hour part of the cache write."""

_PACK = struct.Struct("=qddiiiiiiib?").pack  # the fields of REQUEST
_LEVELS: dict[str | None, int] = {level: index for index, level in enumerate(LEVELS)}


class Block(msgspec.Struct, gc=False):
    """A piece of a message's content, in any of the three formats."""

    type: str = ""
    text: str | None = None


def blocks(content: msgspec.Raw) -> list[Block]:
    decoded: Any = _CONTENT.decode(content)
    return [Block("text", decoded)] if isinstance(decoded, str) else decoded or []


_CONTENT: msgspec.json.Decoder[Any] = msgspec.json.Decoder(str | list[Block] | None)
NULL = msgspec.Raw(b"null")


def text_of(content: list[Block]) -> str:
    return "\n".join(block.text for block in content if block.text)


def seconds(timestamp: object) -> float:
    """An ISO timestamp as epoch seconds; NaN if it is not one."""
    try:
        return datetime.fromisoformat(timestamp).timestamp()  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _fullest(requests: NDArray[np.void]) -> NDArray[np.intp]:
    """The index of one copy of each request. A response's earlier lines count less of its output."""
    order = np.lexsort((requests["output"], requests["main"], requests["key"]))
    keys = requests["key"][order]
    return np.sort(order[np.append(keys[1:] != keys[:-1], True)[: len(order)]])


class Recorder:
    """Takes what a log's reader finds and adds it to a history. Requests are packed, to keep large logs small."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.rates: dict[int, list[float]] = {}  # by model: input, cache read, cache write, output
        self._requests = bytearray()
        self._models: dict[tuple[str, str], int] = {}
        self._prompts: dict[int, int] = {}
        self._timelines: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))  # time, turn, time, turn...
        self._loose: defaultdict[str, list[tuple[float, int]]] = defaultdict(list)  # requests with no turn yet
        self.open("")

    def open(self, source: str) -> None:
        """Start on a new file, which is one conversation."""
        self.source, self.line, self.session_id = source, 0, source
        self.turn = -1
        self._session: int | None = None
        self._last_time = math.nan
        self.compacted()

    def compacted(self) -> None:
        self._context: int | None = None
        self._images = False

    def prompt(self, text: str, stamp: str, time: float, has_images: bool) -> Turn:
        """A typed prompt. One with a known text and stamp is a copy, and later requests go to the original."""
        turns, sessions = self.history.turns, self.history.sessions
        self._images |= has_images
        self.turn = self._prompts.setdefault(hash((stamp, check_prompt(text))), len(turns))
        if self.turn == len(turns):
            if self._session is None:
                self._session = len(sessions)
                sessions.append(self.source)
            text = sys.intern(text)  # a template or skill expands to the same long prompt each time
            turn = Turn(text, self._session, self.source, self.line, stamp)
            turn.context_tokens, turn.has_images = self._context, self._images
            turn.idle_seconds = None if math.isnan(idle := time - self._last_time) else max(idle, 0)
            turns.append(turn)
            self._timelines[self.session_id].extend((time, self.turn))
        return turns[self.turn]

    def model(self, provider: str, model_id: str) -> int:
        return self._models.setdefault((provider, model_id), len(self._models))

    def request(
        self, key: Hashable, time: float, model: int, level: str | None, usage: Usage, main: bool, cost: float = 0
    ) -> None:
        """A request that the turn in hand caused; `main` unless it has a context of its own."""
        size = usage[0] + usage[1] + usage[2] + usage[3]
        if not size:
            return
        if main:
            self._context, self._last_time = size, time
        if self.turn < 0:
            self._loose[self.session_id].append((time, len(self._requests) // REQUEST.itemsize))
            main = False
        cost = cost if cost > 0 else math.nan  # a plan records zero, which is not a price
        self._requests += _PACK(hash(key), time, cost, self.turn, model, *usage, _LEVELS.get(level, -1), main)

    def finish(self) -> None:
        """Give sub-agents' requests to the turns that were running, drop copies, and hand the rest over."""
        requests = np.frombuffer(self._requests, REQUEST)
        self._prompts.clear()
        for session_id, loose in self._loose.items():
            timeline = self._timelines[session_id]
            turns = sorted(zip(timeline[::2], timeline[1::2], strict=True))
            for time, index in loose if turns else ():
                requests["turn"][index] = turns[max(bisect_right(turns, (time, math.inf)) - 1, 0)][1]
        kept = _fullest(requests)
        owners = requests["turn"][kept]
        if orphans := int((owners < 0).sum()):
            self.history.notes.append(
                f"{orphans:,} requests belong to no typed prompt (sub-agents or scripted runs) and are left out."
            )
        kept = kept[np.argsort(owners, kind="stable")[orphans:]]
        for name in REQUEST.names or ():  # a field at a time, so that no second copy is ever held
            requests[name][: len(kept)] = requests[name][kept]
        self.history.requests = requests[: len(kept)]
        for (provider, model_id), index in self._models.items():
            fresh, read, write, output = self.rates.get(index, (0, 0, 0, 0))
            self.history.logged_models.append(unlimited(provider, model_id, Rates(fresh, output, read, write)))
