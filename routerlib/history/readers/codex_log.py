"""Codex CLI's session files, which it calls rollouts."""

import os
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, Self

import msgspec

from routerlib.catalogue.agents import CODEX
from routerlib.catalogue.prices import SERVICES
from routerlib.history.readers.log import (
    LEVEL_INDEX,
    NULL,
    Content,
    Log,
    Tokens,
    has_images,
    seconds,
    text_of,
)
from routerlib.history.records import COMPACTION, MAIN, SCRIPTED, SUBAGENT, Request, digest

_HEADING = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)  # what an IDE attaches comes before it
_FIRST_HEADING = "## My request for Codex:"
_NOT_TYPED = ("<heartbeat", "<codex_delegation", "<subagent_notification", "<turn_aborted", "<hook_prompt")
_FAILED = re.compile(rb'(?:exited with code|Exit code:|exit_code\\?":) ?-?[1-9]|verification failed')
_PATH_SPELLINGS = (str, os.path.relpath, os.path.abspath)
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_SEARCHES = ("web_search_call", "web_search_end", "WebSearch")  # one search may be logged in several of these forms
_SERVICES = {name: index for index, name in enumerate(SERVICES)} | {"fast": SERVICES.index("priority")}
_REPLAY_SECONDS = 2  # within which a fork writes what it copies
_IMPORTED = "external-import-turn"  # opens the id of a turn that was copied from another agent's log
_IMPORT_REMARK = "Turns that Codex imported from another agent were left out, since Codex called no model for them."


class _CodexUsage(msgspec.Struct, frozen=True, gc=False):
    input_tokens: Tokens = 0  # the next two included
    cached_input_tokens: Tokens = 0
    cache_write_input_tokens: Tokens | None = 0
    output_tokens: Tokens = 0


class _Total(msgspec.Struct, frozen=True, gc=False):
    input_tokens: int = 0
    output_tokens: int = 0


class _Info(msgspec.Struct, gc=False):
    last_token_usage: _CodexUsage | None = None
    total_token_usage: _Total | None = None


class _Goal(msgspec.Struct, frozen=True, gc=False):
    objective: str = ""
    status: str = ""


class _Payload(msgspec.Struct, gc=False):
    """The fields that are read of any record, and of the item or settings inside one."""

    type: str = ""
    id: str | None = None
    turn_id: str | None = None
    # A header.
    session_id: str | None = None
    parent_thread_id: str | None = None
    forked_from_id: str | None = None
    history_base: msgspec.Raw = NULL
    source: Any = None
    agent_role: str | None = None
    timestamp: str | None = None
    cwd: str | None = None
    model_provider: str | None = None
    # Settings.
    thread_settings: "_Payload | None" = None
    model: str | None = None
    effort: str | None = None
    collaboration_mode: "_Payload | str | None" = None
    mode: Any = None
    service_tier: str | msgspec.UnsetType | None = msgspec.UNSET
    # A message.
    item: "_Payload | None" = None
    message: msgspec.Raw = NULL
    content: msgspec.Raw = NULL
    images: list[msgspec.Raw] | None = None
    local_images: list[msgspec.Raw] | None = None
    goal: _Goal | None = None
    # A tool call.
    call_id: str | None = None
    input: msgspec.Raw = NULL
    arguments: msgspec.Raw = NULL
    output: msgspec.Raw = NULL
    exit_code: int | None = None
    success: bool | None = None
    action: "_Payload | str | None" = None  # of a web search
    # Usage.
    info: _Info | None = None
    usage: _CodexUsage | None = None
    thread_token_usage: _Total | None = None
    response_id: str | None = None
    compaction_response_id: str | None = None


class _Record(msgspec.Struct, gc=False):
    type: str = ""
    timestamp: str | None = None
    payload: _Payload | None = None


_decode_content = msgspec.json.Decoder(Content).decode


def _spawn(source: object) -> dict[str, Any]:
    """What a sub-agent's header says of its parent and its role."""
    for key in ("subagent", "thread_spawn"):
        source = source.get(key) if isinstance(source, dict) else None
    return source if isinstance(source, dict) else {}


def _content_of(event: _Payload) -> Content:
    return _decode_content(event.content if event.message == NULL else event.message)


def _typed_part(message: str) -> str:
    """A user's message without what an editor attached before it."""
    if message.lstrip().startswith(("#", "<")) and _HEADING.search(message):
        return _HEADING.split(message, 1)[-1].strip()
    return message


class CodexLog(Log):
    """One file of a Codex thread. A fork replays its parent under new timestamps, so nothing is known by its time."""

    agent = CODEX.name
    decoder = msgspec.json.Decoder(_Record, strict=False)
    has_pages = True
    clears_unmarked = True

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._thread: str | None = None  # that of the latest header, which in a fork's copy is the parent's
        self._origin: Hashable = None  # the thread where its earliest records were first written
        self._page = ""  # tells this file from the others of its thread; an edit or resend starts a new one
        self._kind = MAIN  # of its requests
        self._child = 0
        self._messages = 0  # from the user so far, whether or not they were turns
        # The settings in force.
        self._provider = "openai"
        self._model = "unknown"
        self._level = -1
        self._service = 0
        self._is_planning = False  # plan mode has a level of its own
        self._chosen: _Payload | None = None  # settings that wait for the next turn
        # The running task.
        self._is_under_way = False  # whether it has had a message or made a request
        self._turn_id: str | None = None
        self._is_imported = False
        self._task_began: int | None = None  # the number of messages by then
        self._asked: str | None = None  # the latest message
        self._unanswered: str | None = None  # the form in which it was logged, until it has had a response
        self._step = Request()  # tool calls come before the usage of the request that made them
        self._calls: dict[str | None, Request] = {}  # the request that made each tool call
        self._searches = Counter[str]()  # those of the step, by the form in which they were logged
        self._goal = _Goal()
        self._goal_set: tuple[_Record, int] | None = None  # a `/goal` that is yet to be answered, and its line
        # Usage.
        self._total: _Total | None = None
        self._response_id: str | None = None
        self._unpaired: dict[_CodexUsage, int] = {}  # how many more times a usage was seen as a record than as an event

    @staticmethod
    def folders(project: Path) -> list[Path]:
        home = Path(os.environ.get("CODEX_HOME") or "~/.codex")
        return [home / "sessions", home / "archived_sessions"]

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        kinds = ("session_meta", "event_msg", "response_item", "turn_context", "token_usage_record")
        return "payload" in record and record.get("type") in kinds

    @classmethod
    def relate(cls, logs: Sequence[Self]) -> None:
        """Where a thread goes on in a new file, tell that file's first turn what came before it."""
        latest: dict[str, Log] = {}
        for log in logs:
            earlier = latest.get(log.conversation)
            if earlier and log.turns and log.turns[0].facts.context_tokens is None:
                first = log.turns[0]
                first.facts = earlier.facts(first.facts.prompt, first.time)
            latest[log.conversation] = log

    def read(self, record: _Record) -> None:
        if not record.payload:
            return
        payload = record.payload.item or record.payload
        if payload.type in _SEARCHES:
            self._searched(payload)
        elif record.type == "event_msg":
            self._event(record, payload)
        elif record.type == "response_item":
            self._tool(payload)
        elif record.type == "token_usage_record" and payload.usage:
            self._response_id = payload.response_id
            self._used(record, payload.usage, payload.thread_token_usage, payload.response_id)
        elif record.type == "turn_context":
            self._in_turn(payload.turn_id)
            self._settings(payload)
            if self._chosen:
                self._chosen.model = None  # every turn's context names its own
            self._level = LEVEL_INDEX.get(CODEX.level_sent(self._model, payload.effort), -1)
            self._is_planning = (
                isinstance(payload.collaboration_mode, _Payload) and payload.collaboration_mode.mode == "plan"
            )
        elif record.type == "compacted":
            if self.latest and self._response_id and self._response_id == payload.compaction_response_id:
                self.latest.kind = COMPACTION
                self._unpaired.clear()
            self.compacted()
        elif record.type == "session_meta":
            self._header(record, payload)

    def _header(self, record: _Record, header: _Payload) -> None:
        """The first header is the file's own. Any other opens a copy of the thread that it was forked from."""
        if not self.threads:
            self._own_header(record, header)
        elif header.id != self.conversation:
            self.forked_from = self.forked_from or header.id
            self._origin = header.id
        self._thread = header.id or self._thread

    def _own_header(self, record: _Record, header: _Payload) -> None:
        self.conversation = header.id or self.source
        self.threads.add(self.conversation)
        self.folder = header.cwd or ""
        self.forked_from = header.forked_from_id
        self._origin = header.forked_from_id or header.id
        self.opened = seconds(header.timestamp or record.timestamp)
        self._provider = header.model_provider or self._provider
        if header.history_base != NULL:
            self._page = f"@{record.timestamp}{digest(str(bytes(header.history_base)))}"
        if header.source in ("exec", "mcp"):
            self._kind = SCRIPTED
        elif isinstance(header.source, dict) and "custom" not in header.source:  # a custom source is a user's app
            self._kind = SUBAGENT
            self._child = hash(self.conversation)
            spawn = _spawn(header.source)
            root = header.session_id if header.session_id != header.id else None
            self.parent = root or header.parent_thread_id or str(spawn.get("parent_thread_id"))
            self.agents[self._child] = header.agent_role or str(spawn.get("agent_role") or "")

    def _in_turn(self, turn_id: str | None) -> None:
        self._turn_id = turn_id
        self._is_imported = turn_id is not None and turn_id.startswith(_IMPORTED)

    def _settings(self, settings: _Payload) -> None:
        self._model = settings.model or self._model
        if settings.service_tier is not msgspec.UNSET:
            self._service = _SERVICES.get(settings.service_tier or "", 0)

    def _apply_chosen(self) -> None:
        """A turn keeps its model and its speed to its end, so a change holds from the next one."""
        if self._chosen:
            self._service = 0
            self._settings(self._chosen)
        self._chosen = None

    def _event(self, record: _Record, event: _Payload) -> None:
        if event.type == "token_count":
            self._token_count(record, event.info)
        elif event.type in ("user_message", "UserMessage"):
            self._said(record, event)
        elif event.type in ("agent_message", "AgentMessage"):
            self._answering()
            self.replied(text_of(_content_of(event)))
        elif event.type == "task_started":
            self._in_turn(event.turn_id)
            self._task_began = self._messages
            self._is_under_way = False
            if self._child:  # the calls that it copied from its parent come with no usage
                self._step = Request()
            self._apply_chosen()
        elif event.type == "task_complete":
            self._task_began = None
        elif event.type == "turn_aborted":
            self._task_began = None
            self.interrupted()
        elif event.goal:
            self._goal_updated(record, event.goal)
        elif event.thread_settings:
            self._chosen = event.thread_settings
            if not self._is_under_way:
                self._apply_chosen()
        elif (event.exit_code or event.success is False) and event.call_id in self._calls:
            self._calls.pop(event.call_id).tool_errors += 1

    def _goal_updated(self, record: _Record, goal: _Goal) -> None:
        """`/goal` is logged as no message. A goal that is set while a turn runs is part of that turn."""
        is_running = self._task_began is not None and self._is_under_way
        if goal != self._goal:
            is_command = goal.status == "active" and self._kind == MAIN and not is_running
            self._goal_set = (record, self.line) if is_command else None
        self._goal = goal

    def _answering(self) -> None:
        """Note that the model is at work. If that is on a new goal, the goal is a turn, and later messages steer it."""
        self._is_under_way = True
        if self._goal_set:
            record, line = self._goal_set
            stamp = f"{self._thread}{self._page}#goal {len(self.turns)}"
            turn = self.prompt(
                f"/goal {self._goal.objective}", stamp, seconds(record.timestamp), self._identity(record)
            )
            turn.line = line
            turn.kind = "command"
            self._task_began = None if self._task_began is None else -1
            self._goal_set = None

    def _tool(self, item: _Payload) -> None:
        """Take a tool call, or its output."""
        if item.type in _CALLS:
            self._calls[item.call_id] = self._step
            self._step.tool_calls += 1
            arguments = bytes(item.arguments if item.input == NULL else item.input)
            patch = arguments.partition(b"*** Begin Patch")[2]
            self._step.edit_lines += patch.count(rb"\n+")
        elif item.call_id in self._calls and _FAILED.search(item.output, 0, 200):
            self._calls.pop(item.call_id).tool_errors += 1

    def _searched(self, item: _Payload) -> None:
        """Only a search has a fee. Opening a page, or looking within one, has none."""
        if isinstance(item.action, _Payload) and item.action.type == "search":
            self._searches[item.type] += 1
            self._step.searches = max(self._searches.values())

    def _said(self, record: _Record, event: _Payload) -> None:
        """Take a message in the user's role, and start a turn if it was typed as one."""
        content = _content_of(event)
        message = text_of(content)
        text = _typed_part(message)
        if text == self._asked and self._unanswered not in (None, event.type):  # it is logged again, in its other form
            return
        self._asked = text
        steers = self._task_began is not None and self._messages > self._task_began
        if not steers:
            self._apply_chosen()
        self._is_under_way = True
        self._messages += 1  # stored keys count every message
        self._unanswered = event.type
        self.images |= bool(event.images or event.local_images) or has_images(content)
        if self._kind != MAIN:
            return
        if self._is_imported:
            self.omissions.remarks = [_IMPORT_REMARK]
        elif not steers and not text.lstrip().startswith(_NOT_TYPED):
            stamp = f"{self._thread or record.timestamp}{self._page}#{self._messages}"
            turn = self.prompt(text, stamp, seconds(record.timestamp), self._identity(record))
            self._goal_set = None
            turn.former_keys = self._former_keys(message, text)

    def _identity(self, record: _Record) -> Hashable:
        """What the copies of a turn are known by, where its stamp does not serve."""
        if self._turn_id:
            return self._turn_id, self._messages
        is_replayed = self.forked_from and seconds(record.timestamp) - self.opened < _REPLAY_SECONDS
        return f"{self._origin}#{self._messages}" if is_replayed else None

    def _former_keys(self, message: str, text: str) -> tuple[str, ...]:
        """The keys under which the first release may have stored a turn's label.

        It knew one heading and no pages, and named a file that has no header by its path.
        """
        if _FIRST_HEADING in message and message.lstrip().startswith("# "):
            message = message.partition(_FIRST_HEADING)[2].strip()
        if message == text and self._thread and not self._page:
            return ()
        names = [self._thread] if self._thread else [spelt(self.source) for spelt in _PATH_SPELLINGS]
        return tuple(digest(f"{name}#{self._messages}", message) for name in names)

    def _token_count(self, record: _Record, info: _Info | None) -> None:
        """These events repeat, so one counts only if the running total has moved."""
        if not info or not info.last_token_usage:
            return
        total = info.total_token_usage
        if total is None or total != self._total:
            self._used(record, info.last_token_usage, total, None)
        self._total = total

    def _used(self, record: _Record, used: _CodexUsage, total: _Total | None, response_id: str | None) -> None:
        """Add a request. It may be logged as a `token_usage_record`, as a `token_count` or as both."""
        self._unanswered = None
        if self._is_imported:
            return
        name = total or response_id or record.timestamp, used.output_tokens
        places = self._turn_id or (self._origin, self._asked), response_id, None
        form = 1 if record.type == "token_usage_record" else -1
        waiting = self._unpaired.get(used, 0)
        self._unpaired[used] = waiting + form
        if waiting * form < 0 and self.requests:  # it was seen in the other form
            self.add(self.requests[-1], self._provider, self._model, name, places)
            return

        self._answering()
        request = self._step
        self._step = Request()
        if request.searches:
            self._searches.clear()
        request.cache_read = min(used.cached_input_tokens, used.input_tokens)
        request.cache_write = min(used.cache_write_input_tokens or 0, used.input_tokens - request.cache_read)
        request.input = used.input_tokens - request.cache_read - request.cache_write
        request.output = used.output_tokens
        request.time = seconds(record.timestamp)
        request.kind = self._kind
        request.child = self._child
        request.level = self._level
        request.service = self._service
        request.imposed = self._is_planning
        self.add(request, self._provider, self._model, name, places)
