"""Pi session files, formats 1 to 3. Abandoned branches were paid for, so entries are read in file order."""

import math
import os
import re
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from routerlib.catalogue.agents import PI
from routerlib.errors import InputError, checked
from routerlib.history.readers.log import (
    LEVEL_INDEX,
    NULL,
    Content,
    Tokens,
    decoded,
    has_images,
    seconds,
    text_of,
)
from routerlib.history.readers.pi_children import SUBAGENT_TOOL, TASK_PREFIX, Launch, PiFile
from routerlib.history.records import COMPACTION, MAIN, OTHER, SUBAGENT, TOKENS, WARMING, Live, Request
from routerlib.plumbing.files import agent_dir, read_json
from routerlib.router.facts import Facts
from routerlib.router.models import LEVELS, Price, Profile
from routerlib.router.trial import Arm

_SESSION_NAME = re.compile(r"\d{4}-\d\d-\d\dT[\d-]+Z_[\w-]+")  # a session's file, and the folder of its children
# The titles that `@tintinweb/pi-subagents` and `pi-subagents` give to a child's session, around the agent's name.
_CHILD_TITLE = re.compile(r"(.+)#[0-9a-f]{8}|subagent-(.+?)-[0-9a-f]{8}[0-9a-f-]*")
_STEERING_SECONDS = 60  # after a tool's result. A later message follows a run that has ended there.


class _Cost(msgspec.Struct, rename="camel", gc=False):
    input: Price | None = 0
    cache_read: Price | None = 0
    cache_write: Price | None = 0
    output: Price | None = 0
    total: Price | None = 0


class _PiUsage(msgspec.Struct, rename="camel", gc=False):
    input: Tokens = 0
    cache_read: Tokens = 0
    cache_write: Tokens = 0
    output: Tokens = 0
    long_write: Tokens | None = msgspec.field(default=0, name="cacheWrite1h")
    cost: _Cost | Price | None = None
    turns: Annotated[int, msgspec.Meta(ge=0, lt=2**20)] = 1  # in the sum of a sub-agent's requests


class _Message(msgspec.Struct, rename="camel", gc=False):
    role: str = ""
    content: Content = None
    provider: str = "unknown"
    model: str = "unknown"
    response_model: str | None = None
    thinking_level: str | None = None
    stop_reason: str | None = None
    usage: _PiUsage | None = None
    timestamp: float | str | None = None
    tool_call_id: str | None = None
    tool_name: str = ""
    is_error: bool | None = False
    details: msgspec.Raw = msgspec.Raw(b"{}")


class _Entry(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    id: str | None = None
    parent_id: str | None = None
    timestamp: str | None = None
    version: int | None = None
    cwd: str | None = None
    parent_session: str | None = None
    name: str | None = None
    message: _Message | None = None
    usage: _PiUsage | None = None
    kind: str | None = None
    provider: str | None = None
    model: str | None = None
    thinking_level: str | None = None
    custom_type: str | None = None
    data: msgspec.Raw = NULL


class _Child(msgspec.Struct, rename="camel", gc=False):
    agent: str = ""
    model: str | None = None
    usage: _PiUsage | None = None
    messages: list[_Message] | None = None
    session_file: str | None = None


class _Details(msgspec.Struct, gc=False):
    results: list[_Child] = []


class _LaunchArguments(msgspec.Struct, gc=False):
    task: str = ""
    prompt: str = ""


class _PiSettings(msgspec.Struct, rename="camel"):
    session_dir: str | None = None


class _Ours(msgspec.Struct):
    """The data of an entry that our extension wrote. docs/pi.md says which kind has which keys."""

    profile: Profile | None = None
    trial: Arm | None = None
    shadow: bool = False
    inputs: dict[str, Any] | None = None
    mode: str = "on"
    override: msgspec.Raw = NULL
    experiment: str | None = None
    arm: str | None = None
    arms: tuple[str, ...] = ()
    parent: str | None = None
    timestamp: float | None = None


def _tail(path: str, parts: int) -> tuple[str, ...]:
    """Logs name each other by paths, of which only the end survives a move."""
    return tuple(re.split(r"[\\/]", path)[-parts:])


def _sent_at(entry: _Entry) -> float:
    """When an entry was made, in epoch seconds. A queued message is written to the file later."""
    sent = entry.message and entry.message.timestamp
    return sent / 1000 if isinstance(sent, float) else seconds(entry.timestamp)


class PiLog(PiFile):
    agent = PI.name
    decoder = msgspec.json.Decoder(_Entry, strict=False)
    edit_tools = ("edit", "write")
    not_data = ("subagent-artifacts",)  # where `pi-subagents` repeats its children's messages

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.threads = {source, _tail(source, 1), _tail(str(Path(source).absolute()), 3)}
        self._format = 1
        self._model = ("unknown", "unknown")
        self._level = -1
        self._asked: Hashable = None  # the prompt that the entry in hand follows in the tree
        self._asked_by_entry: dict[str | None, Hashable] = {}
        self._in_entry = 0  # the requests of the entry in hand so far
        self._uses_tools = False  # whether the latest answer called tools, so that the run goes on
        self._written = math.nan  # when the latest entry of the agent's was
        self._is_child = False  # whether the file has shown itself to be a sub-agent's
        # What our extension has written.
        self._route: _Ours | None = None  # of the prompt to come
        self._aside: _Ours | None = None  # the note that the message to come is no prompt
        self._enrolment: _Ours | None = None
        self._has_routes = False
        self._is_marked_child = False

    @staticmethod
    def folders(project: Path) -> list[Path]:
        folders = [Path(os.environ.get("PI_CODING_AGENT_SESSION_DIR") or agent_dir() / "sessions")]
        for home in (agent_dir(), project / ".pi"):
            with suppress(InputError, RuntimeError):  # no such file, a broken one, or an unknown `~user`
                if moved := checked(read_json(home / "settings.json"), _PiSettings, "settings").session_dir:
                    folders.append(project / Path(moved).expanduser())
        return folders

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        return record.get("type") in ("session", "model_change", "thinking_level_change") or (
            record.get("type") == "message" and isinstance(record.get("message"), dict)
        )

    def read(self, entry: _Entry) -> None:
        self._in_entry = 0
        self._asked = self._asked_by_entry.get(entry.parent_id, self._asked)
        if entry.message:
            self._message(entry, entry.message)
        else:
            self._other(entry)
        self._asked_by_entry[entry.id] = self._asked

    def _other(self, entry: _Entry) -> None:
        """Take an entry that is no message."""
        self._level = LEVEL_INDEX.get(entry.thinking_level, self._level)
        if entry.usage:
            self._side_request(entry, entry.usage)
        if entry.type == "compaction":
            self.compacted()
            self._written = seconds(entry.timestamp)
        elif entry.type == "session":
            self._header(entry)
        elif entry.type == "session_info":
            self._title(entry.name or "")
        elif (entry.custom_type or "").startswith("routerlib."):
            self._ours(entry.custom_type, msgspec.json.decode(entry.data, type=_Ours))

    def close(self) -> None:
        if self.turns and self.turns[0].time >= self.opened:  # it names a parent, but copies nothing from it
            self.forked_from = None
        super().close()

    def _header(self, entry: _Entry) -> None:
        self.folder = entry.cwd or ""
        self._format = entry.version or 1
        self.opened = seconds(entry.timestamp)
        if entry.id:
            self.conversation = entry.id
            self.threads.add(entry.id)
        if entry.parent_session:
            self.named_parent = _tail(entry.parent_session, 1)
            self.forked_from = entry.parent_session.rpartition("_")[2].removesuffix(".jsonl")  # its id ends its name
        # `pi-subagents` keeps a session's children in a folder of the same name.
        for folder in Path(self.source).absolute().parents:
            thread = (f"{folder.name}.jsonl",)
            if thread == self.named_parent or _SESSION_NAME.fullmatch(folder.name):
                self.named_parent = self.named_parent or thread
                self._is_child = True
                break

    def _title(self, title: str) -> None:
        if self.named_parent and (match := _CHILD_TITLE.fullmatch(title[:200])):
            self.role = match[1] or match[2]
            self._is_child = True

    def _ours(self, kind: str | None, data: _Ours) -> None:
        if kind == "routerlib.route":
            self._route = data
            self._has_routes = True
        elif kind == "routerlib.aside":
            self._aside = data
        elif kind == "routerlib.experiment":
            self._enrolment = data if data.experiment else None
        elif kind == "routerlib.child":
            self._is_child = self._is_marked_child = True
            self.named_parent = self.named_parent or data.parent
        elif kind == "routerlib.control":
            self._route = None

        live = self.turns[self.turn].live if self.turn >= 0 else None
        if live and kind == "routerlib.escalation":
            live.escalated = True
        elif live and kind == "routerlib.control":
            leaves_its_arm = data.mode == "off" and live.arm is not None
            live.overruled |= data.mode == "manual" or data.override != NULL or leaves_its_arm

    def _message(self, entry: _Entry, message: _Message) -> None:
        if message.role == "user":
            self.images |= has_images(message.content)
            if self._starts_a_turn(entry, message):
                self._prompt(entry, message)
            self._route = self._aside = None
        elif message.role == "assistant":
            self._answer(entry, message)
            self._written = seconds(entry.timestamp)
        elif message.role == "toolResult":
            self._result(entry, message)
            self._written = seconds(entry.timestamp)

    def _starts_a_turn(self, entry: _Entry, message: _Message) -> bool:
        """Whether a user message is a prompt, and not a steering, follow-up or other extension's message."""
        if self._route or not self.turns or self._format == 1:  # format 1 cannot tell them apart
            return True
        if self._aside and self._aside.timestamp == message.timestamp:
            return False
        if self._is_child and self.first_task is None:  # the task, after a copy of the parent's unfinished run
            return True
        waited = _sent_at(entry) - self._written
        steers = self._uses_tools and not waited > _STEERING_SECONDS
        was_queued = self._has_routes and waited < 0
        return not (steers or was_queued)

    def _prompt(self, entry: _Entry, message: _Message) -> None:
        route, enrolment = self._route, self._enrolment
        turn = self.prompt(text_of(message.content), f"{entry.timestamp} {entry.id}", _sent_at(entry))
        self._asked = turn.identity
        self._note_task(turn.facts.prompt, turn.time)
        if route:
            turn.live = Live(route.profile, route.trial, route.shadow)
        if enrolment:
            turn.live = replace(
                turn.live or Live(), experiment=enrolment.experiment, arm=enrolment.arm, arms=enrolment.arms
            )
        if route and route.inputs:
            told = {"context_tokens": None, "idle_seconds": None, **route.inputs}
            turn.facts = msgspec.convert(msgspec.structs.asdict(turn.facts) | told, Facts)

    def _note_task(self, text: str, time: float) -> None:
        """Note where a sub-agent's tasks begin and end. They are read as turns until `relate` has seen all files."""
        if self.first_task is None:
            is_copied = time < self.opened and not self._is_marked_child
            reads_as_a_task = bool(self.forked_from) and not self._route and text.startswith(TASK_PREFIX)
            if (self._is_child or reads_as_a_task) and not is_copied:
                self.first_task = self.turn
        elif self._is_marked_child and self._route and self.taken_over is None:
            self.taken_over = self.turn

    def _answer(self, entry: _Entry, message: _Message) -> None:
        self._model = message.provider, message.response_model or message.model
        self._level = LEVEL_INDEX.get(message.thinking_level, self._level)
        self._uses_tools = message.stop_reason == "toolUse"
        request = self._add(entry, message.usage or _PiUsage(), MAIN, self._model)
        for block in message.content if isinstance(message.content, list) else ():
            if block.type == "toolCall":
                self.called(request, block.name, block.arguments)
            elif block.text:
                self.replied(block.text)
            if block.name and SUBAGENT_TOOL.search(block.name):
                asked = decoded(block.arguments, _LaunchArguments)
                self.launches[block.id] = Launch(request.time, request.time, (asked.task or asked.prompt).strip())
        if message.stop_reason == "aborted":
            self.interrupted()

    def _result(self, entry: _Entry, message: _Message) -> None:
        if message.is_error and self.latest:
            self.latest.tool_errors += 1
        if launch := self.launches.get(message.tool_call_id):
            launch.returned = _sent_at(entry)
        children = [child for child in decoded(message.details, _Details).results if child.usage]
        for child in children:
            self._child_in_result(entry, child)
        if children or not message.usage:  # the message's own usage is the sum of its children's
            return
        if SUBAGENT_TOOL.search(message.tool_name):
            self._pooled(self._add(entry, message.usage, SUBAGENT, self._model))
        else:
            self._child_in_result(entry, _Child(usage=message.usage))

    def _child_in_result(self, entry: _Entry, child: _Child) -> None:
        """A parent's account of one child: each of its answers if they are there, and otherwise their sum."""
        total = child.usage or _PiUsage()
        sums = tuple(getattr(total, kind) for kind in TOKENS)
        thread = _tail(child.session_file, 3) if child.session_file else sums
        name = hash((thread, child.agent))
        self.agents[name] = child.agent
        self.child_threads[name] = thread
        spent = [
            (answer.usage, (answer.provider, answer.response_model or answer.model))
            for answer in child.messages or ()
            if answer.role == "assistant" and answer.usage
        ]
        for usage, model in spent or [(total, self._named(child.model))]:
            request = self._add(entry, usage, SUBAGENT, model)
            request.child = name
            request.second_hand = True

    def _pooled(self, request: Request) -> None:
        """Mark a request as the sum of what some children spent, without saying which."""
        request.child = request.key
        request.second_hand = True
        self.pooled.add(request.child)

    def _named(self, name: str | None) -> tuple[str, str]:
        """The provider and model of `provider/id:level`, where the first and the last are optional."""
        if not name:
            return self._model
        without_level, _, level = name.rpartition(":")
        provider, slash, model = (without_level if level in LEVELS else name).partition("/")
        return (provider, model) if slash else (self._model[0], provider)

    def _side_request(self, entry: _Entry, usage: _PiUsage) -> None:
        """A request that no message records."""
        model = entry.provider or self._model[0], entry.model or self._model[1]
        if "agent" in (entry.kind or ""):
            self._pooled(self._add(entry, usage, SUBAGENT, model))
        elif entry.kind == "cache_warm":
            self.active = self._add(entry, usage, WARMING, model).time
        else:
            self._add(entry, usage, OTHER if entry.type == "usage" else COMPACTION, model)

    def _add(self, entry: _Entry, usage: _PiUsage, kind: int, model: tuple[str, str]) -> Request:
        self._in_entry += 1
        paid = usage.cost.total if isinstance(usage.cost, _Cost) else usage.cost
        request = Request(
            time=_sent_at(entry),
            recorded_cost=paid if paid and paid > 0 else math.nan,  # a plan records zero, which is not a price
            input=usage.input,
            cache_read=usage.cache_read,
            cache_write=usage.cache_write,
            output=usage.output,
            long_write=usage.long_write or 0,
            count=usage.turns or 1,
            kind=kind,
            level=self._level,
        )
        self.add(request, *model, (entry.id or self.line, entry.timestamp, self._in_entry), (self._asked, None, None))
        for name in TOKENS:  # each price is that of the first request that pays it
            tokens, usd = getattr(usage, name), getattr(usage.cost, name, 0)
            if tokens and usd and (model, name) not in self.prices and not (name == "cache_write" and usage.long_write):
                self.prices[model, name] = round(usd / tokens * 1e6, 6)
        return request
