"""One file's turns and requests, as a reader finds them. `merge.py` then puts the files together."""

import math
from collections.abc import Hashable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import msgspec
import numpy as np

from routerlib.errors import T
from routerlib.history.readers.copies import Places
from routerlib.history.records import MAIN, Omissions, Request, Turn, pack
from routerlib.router.facts import Facts
from routerlib.router.models import LEVELS

Tokens = Annotated[int, msgspec.Meta(ge=0, lt=2**28)]
NULL = msgspec.Raw(b"null")
REPLY_CHARS = 2000  # of the end of a reply, as much as the Pi extension sends
LEVEL_INDEX: dict[object, int] = {level: index for index, level in enumerate(LEVELS)}


class Block(msgspec.Struct, gc=False):
    """A piece of a message's content: text, an image, a tool call or its result."""

    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: msgspec.Raw = NULL
    arguments: msgspec.Raw = NULL
    tool_use_id: str | None = None
    is_error: bool | None = False


Content = str | list[Block] | None


class _Edit(msgspec.Struct, gc=False):
    """The arguments of a tool that writes to a file, under the names that the agents give the new text."""

    content: str = ""
    new_string: str = ""
    new_source: str = ""
    new_text: str = msgspec.field(default="", name="newText")
    edits: "list[_Edit]" = []

    def lines(self) -> int:
        text = self.content or self.new_string or self.new_source or self.new_text
        return len(text.splitlines()) + sum(map(_Edit.lines, self.edits))


def decoded(raw: msgspec.Raw, kind: type[T]) -> T:
    """A part of a record whose shape each tool chooses, such as its arguments. One of another shape reads as empty."""
    try:
        return msgspec.json.decode(raw, type=kind)
    except msgspec.ValidationError:
        return kind()


def text_of(content: str | Sequence[Block] | None) -> str:
    return content if isinstance(content, str) else "\n".join(block.text for block in content or () if block.text)


def has_images(content: str | Sequence[Block] | None) -> bool:
    return isinstance(content, list) and any("image" in block.type.lower() for block in content)


def seconds(timestamp: str | None) -> float:
    """An ISO timestamp as epoch seconds; NaN if it is not one."""
    try:
        return datetime.fromisoformat(timestamp or "").timestamp()
    except (ValueError, OverflowError):
        return math.nan


class Log:
    """What one file holds. A prompt table is held in one of these, and each agent's reader is a subclass.

    A reader says where its logs are (`folders`) and what they look like (`recognises`, `decoder`). It is then given
    each line in turn (`read`), and calls `prompt`, `add`, `called` and the like. A *thread* is a name by which one file
    refers to another, such as a session's id. This is a whole reader, once it is listed in `agents.py`::

        class MyLog(Log):
            agent = "My agent"
            decoder = msgspec.json.Decoder(dict)

            @staticmethod
            def recognises(record):
                return "my_event" in record

            def read(self, record):
                time = seconds(record["time"])
                if record["my_event"] == "prompt":
                    self.prompt(record["text"], stamp=record["time"], time=time)
                else:
                    self.add(Request(time=time, input=record["in"], output=record["out"]), "openai", record["model"])
    """

    agent: ClassVar[str] = "table"
    decoder: ClassVar[msgspec.json.Decoder[Any]]
    not_data: ClassVar[tuple[str, ...]] = ()  # patterns for the files and folders beside its logs that hold no data
    edit_tools: ClassVar[tuple[str, ...]] = ()  # the tools whose arguments hold new lines of a file
    has_pages: ClassVar[bool] = False  # whether it may go on with a conversation in a new file
    clears_unmarked: ClassVar[bool] = False  # whether a conversation that `/new` began looks like any other
    sums_up_children: ClassVar[bool] = True  # whether a parent's log accounts for all that its sub-agents used

    def __init__(self, source: str) -> None:
        self.source = source
        self.given = source  # the path that the user gave, which may be a folder above it
        self.line = 0  # the one being read
        self.folder = ""  # the first that the agent worked in
        self.session_names: list[str] = []  # a table's, by `Turn.session`
        self.omissions = Omissions()
        # How it is related to other files.
        self.conversation = source  # files with the same one are parts of one conversation
        self.threads: set[Hashable] = set()  # what other files know this one by
        self.parent: Hashable = None  # the thread that started it, if it is a sub-agent's
        self.forked_from: Hashable = None  # the thread that it opens with a copy of
        self.is_cleared = False  # whether it began where the user cleared another conversation
        self.opened = math.nan  # when it was begun, which may be long before its first prompt
        self.agents: dict[int, str] = {}  # the name of each of its sub-agents, by `Request.child`
        self.child_threads: dict[int, Hashable] = {}  # likewise: what its own log, if there is one, is known by
        # What it holds.
        self.turns: list[Turn] = []
        self.requests: list[Request] = []
        self._sightings: list[Hashable] = []  # what each record shows of a request, by which its copies are known
        self.models: dict[tuple[str, str], int] = {}  # `Request.model`, by provider and id
        self.prices: dict[Hashable, Any] = {}  # that its costs imply, by model and kind of token
        # The conversation as it stands.
        self.turn = -1  # the index of the running turn
        self.latest: Request | None = None  # its own latest request
        self.context: int | None = None  # tokens
        self.reply: str | None = None
        self.active = math.nan  # when its cache was last used
        self.images = False
        self.long_cache = False

    @staticmethod
    def folders(project: Path) -> list[Path]:
        """Where the agent keeps its logs on this machine. The folders need not exist."""
        return []

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        """Whether this line, near the start of a file, is from a log of this agent."""
        raise NotImplementedError

    def read(self, record: Any) -> None:
        """Take the next record, as `decoder` gives it."""
        raise NotImplementedError

    def close(self) -> None:
        """End the reading. To keep large logs small, the requests are then in `packed`, and private state is gone."""
        self.packed = pack(self.requests)
        self.sightings = np.fromiter(map(hash, self._sightings), np.int64).tobytes()
        times = np.append([turn.time for turn in self.turns], self.packed["time"])
        self.began = float(np.fmin.reduce(times, initial=math.inf))
        self.ended = float(np.fmax.reduce(times, initial=-math.inf))
        self.requests = []
        self.__dict__ = {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @classmethod
    def relate(cls, logs: Sequence[Self]) -> None:
        """Settle what only the other files of this format can tell, before they are merged. The eldest come first."""

    def facts(self, prompt: str, time: float) -> Facts:
        """What a router would be told of a prompt now."""
        idle = time - self.active
        return Facts(
            prompt,
            previous_reply=self.reply,
            task_boundary=True,
            context_tokens=self.context,
            has_images=self.images,
            idle_seconds=None if math.isnan(idle) else max(idle, 0),
            long_cache=self.long_cache,
        )

    def prompt(self, text: str, stamp: str, time: float, identity: Hashable = None) -> Turn:
        """Start a turn. Without an `identity`, its copies are known by their stamp and text."""
        turn = Turn(self.facts(text, time), self.source, self.line, stamp, hash((identity or stamp, text)), time=time)
        self.turn = len(self.turns)
        self.turns.append(turn)
        return turn

    def add(
        self, request: Request, provider: str, model_id: str, name: Hashable = None, places: Places | None = None
    ) -> None:
        """Add a request to the turn in hand, if there is one. A request with no tokens is left out.

        `name` is its id and `places` say where it was made, by which `copies.py` knows its copies. Without them, every
        request of a file counts, and a copy is known by its turn, its time and its position in the file.

        A reader may add a request again once it knows more of its tokens or its model.
        """
        size = request.input + request.cache_read + request.cache_write + request.output
        if not size:
            return
        if places is None:
            asked = self.turns[-1].identity if self.turns else self.source
            name, places = (asked, len(self.requests), str(request.time)), (self.agent, None, None)
        likeness = hash((name, request.input, request.cache_read, request.cache_write))
        request.key = request.key or hash(likeness ^ hash(self.conversation))  # a number that is its own hash
        self._sightings += request.key, likeness, self.forked_from, self.conversation
        self._sightings += places
        if request.model < 0:
            request.turn = self.turn
            self.requests.append(request)
            if request.kind == MAIN:
                self.latest = request
                self.active = request.time
        request.model = self.models.setdefault((provider, model_id), len(self.models))
        if request.long_write > request.cache_write:
            request.long_write = request.cache_write
        if request is self.latest:
            if request.cache_write:
                self.long_cache = request.long_write > 0
            request.long_cache = self.long_cache
            self.context = size - request.reread

    def called(self, request: Request, tool: str | None, arguments: msgspec.Raw) -> None:
        """Note a tool call in an answer."""
        request.tool_calls += 1
        if tool in self.edit_tools:
            request.edit_lines += decoded(arguments, _Edit).lines()

    def replied(self, text: str) -> None:
        """Note the agent's latest words to the user."""
        if text.strip() and self.turn >= 0:
            self.reply = self.turns[self.turn].reply = text[-REPLY_CHARS:]

    def interrupted(self) -> None:
        """Note that the user stopped the running turn."""
        if self.turn >= 0:
            self.turns[self.turn].interrupted = True
        if self.latest and self.latest.turn == self.turn:
            self.latest.interrupted = True

    def compacted(self) -> None:
        """Note that a summary has replaced the conversation, whose size is then unknown."""
        self.context = None
        self.images = False
