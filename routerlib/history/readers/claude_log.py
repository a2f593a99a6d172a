"""Claude Code's session files.

`claude_usage.py` works out what each response cost, and `claude_costs.py` reads the session's own cost record.
"""

import math
import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import msgspec

from routerlib.catalogue.agents import CLAUDE_CODE
from routerlib.history.readers.claude_costs import CostRecord, ModelTotal, apply_records
from routerlib.history.readers.claude_usage import ClaudeBlock, Message, Response, Usage, is_free
from routerlib.history.readers.copies import Places
from routerlib.history.readers.log import LEVEL_INDEX, NULL, Log, Tokens, decoded, has_images, seconds, text_of
from routerlib.history.records import ADVISOR, COMPACTION, MAIN, OTHER, SCRIPTED, SUBAGENT, Request, TurnKind
from routerlib.router.models import Amount
from routerlib.router.text import INJECTED

_NOT_TYPED = (
    *("<local-command-", "<bash-", "Stop hook", "[Request interrupted", "Another Claude session sent"),
    *("<task-notification", "<teammate-message", "<scheduled-task", "<cross-session-message", "<channel "),
)
_PLAN = "Implement the following plan:"
_COMMAND = re.compile(r"<command-(name|args)>(.*?)(?:</command-\1>|\Z)", re.DOTALL)
_PROVIDER = "anthropic"  # the logs name none
_MODEL_CALLS = "model-calls"  # the sub-agent under whose name Claude Code logs its own calls
_CLEARS = ("/clear", "/new", "/reset")
_PLANS_AFTER = {"EnterPlanMode": True, "ExitPlanMode": False}  # whether plan mode is on once each tool has succeeded
_AWAITED = ("Agent", "Task", "WebSearch", *_PLANS_AFTER)


class _OutputConfig(msgspec.Struct, gc=False):
    effort: str | float | None = None


class _Sent(msgspec.Struct, gc=False):
    model: str = "unknown"
    output_config: _OutputConfig | None = None


class _Detail(msgspec.Struct, rename="camel", gc=False):
    """The fields that are read of a record's smaller parts: its origin, fork, progress, attachment and tool result."""

    kind: str = "human"
    session_id: str | None = None
    message_uuid: str | None = None
    message: "_Record | str | None" = None
    agent_id: str | None = None
    resolved_model: str | None = None
    usage: Usage | None = None
    search_count: Tokens | None = None
    # A call that Claude Code made by itself, such as a compaction: what was sent, or what came of it.
    source: str | None = None
    sent: _Sent | None = None
    came: "_Detail | None" = None
    request_id: str | None = None
    subagent_type: str | None = msgspec.field(default=None, name="subagent_type")


class _Record(msgspec.Struct, rename="camel", gc=False):
    """One line of a log. The usual fields stand in the order of the logs, in which they are decoded fastest."""

    parent_uuid: str | None = None
    is_sidechain: bool | None = False
    agent_id: str | None = None
    message: Message | str | None = None
    request_id: str | None = None
    type: str = ""
    uuid: str | None = None
    timestamp: str | None = None
    tool_use_result: msgspec.Raw = NULL
    permission_mode: str | None = None
    entrypoint: str | None = None
    cwd: str | None = None
    session_id: str | None = None
    subtype: str | None = None
    data: _Detail | None = None
    origin: _Detail | None = None
    forked_from: _Detail | None = None
    requested_model: str | None = None
    attribution_skill: str | None = None
    effort: str | float | None = None
    is_meta: bool | None = False
    is_compact_summary: bool | None = False
    attachment: msgspec.Raw = NULL
    # A cost record.
    total_cost: Amount | None = msgspec.field(default=None, name="totalCostUSD")
    model_usage: dict[str, ModelTotal] | None = None
    start_time: float | str | None = None  # epoch milliseconds


def _first_id(record: _Record) -> str | None:
    """The id that a line was first written with. A fork may give its copies new ids, and then it names the old ones."""
    return (record.forked_from and record.forked_from.message_uuid) or record.uuid


class ClaudeLog(Log):
    """A session's file, or a sub-agent's. Here `child` names a sub-agent, and is 0 for the session itself."""

    agent = CLAUDE_CODE.name
    decoder = msgspec.json.Decoder(_Record, strict=False)
    not_data = ("tool-results", "*.meta.json", "custom-title.json")
    edit_tools = ("Edit", "MultiEdit", "Write", "NotebookEdit")
    sums_up_children = False

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._responses = defaultdict[int, dict[str, Response]](dict)  # by child: the latest of each message id
        self._heard = defaultdict[int, int](int)  # by child: its prompts and tool results so far
        self._latest_of_child: dict[int, tuple[Response, str]] = {}  # with its model
        self._endings: list[Callable[[], None]] = []
        self._calls: dict[str | None, Request] = {}  # the request that made each tool call
        self._awaited: dict[str | None, ClaudeBlock] = {}  # the tool calls whose results are read
        self._sent: dict[str | None, tuple[_Sent, float]] = {}  # by line: the model call that it is part of, and when
        self._command: Callable[[], None] | None = None  # starts the turn of a slash command, if it is answered
        self._kind = MAIN  # of the session's own requests
        self._is_planning = False  # plan mode, like a command or a skill, can have a model and a level of its own
        self._is_commanded = False
        self._falls_back = False  # whether the agent has just given up on a model
        self._fallback: str | None = None  # the model that it then went on with
        self._timestamp = ""  # the latest
        self.cost_records: list[CostRecord] = []

    @staticmethod
    def folders(project: Path) -> list[Path]:
        if moved := os.environ.get("CLAUDE_CONFIG_DIR"):
            return [Path(moved, "projects")]
        return [Path("~/.claude/projects"), Path("~/.config/claude/projects")]

    @staticmethod
    def recognises(record: dict[str, Any]) -> bool:
        return "type" in record and any(key in record for key in ("sessionId", "uuid", "leafUuid", "snapshot"))

    def read(self, record: _Record) -> None:
        if record.session_id != self.conversation or record.is_sidechain:
            self._note_whose(record)
        if record.permission_mode:
            self._is_planning = record.permission_mode == "plan"
        if not self.folder:
            self.folder = record.cwd or ""
        if record.timestamp and record.timestamp > self._timestamp:
            self._timestamp = record.timestamp

        child = hash(record.agent_id or self.source) if record.is_sidechain else 0
        if record.data and isinstance(record.data.message, _Record):  # a sub-agent's progress
            child = hash(record.data.agent_id)
            record = record.data.message

        message = record.message
        if type(message) is not Message or record.agent_id == _MODEL_CALLS:
            self._other(record, child)
        elif record.type != "assistant":
            self._heard[child] += 1
            has_results = False
            for block in message.content if type(message.content) is list else ():
                if block.tool_use_id:
                    has_results = True
                if block.is_error or block.tool_use_id in self._awaited:
                    self._result(record, block)
            if not has_results and record.type == "user" and not child and record.tool_use_result == NULL:
                self._said(record, message.content)
        elif message.usage and message.model != "<synthetic>":
            self._answer(record, message, message.usage, child)

    def close(self) -> None:
        for add_ending in self._endings:  # a sub-agent's progress lines give its model, and can come after its result
            add_ending()
        super().close()
        for record in self.cost_records:
            if math.isnan(record.time):  # the file opens with it
                record.time = self.began - 0.001

    @classmethod
    def relate(cls, logs: Sequence[Self]) -> None:
        """A session's cost record also covers its sub-agents, whose requests are in other files."""
        parts, children = defaultdict(list), defaultdict(list)
        for log in logs:
            parts[log.conversation].append(log)
            children[log.parent].append(log)
        for own in parts.values():
            if records := [record for log in own for record in log.cost_records]:
                theirs = [child for thread in own[0].threads for child in children[thread] if child not in own]
                apply_records(records, own, theirs)

    def _note_whose(self, record: _Record) -> None:
        """Note the session or the sub-agent that a line belongs to."""
        if record.is_sidechain or (record.agent_id and not record.message):
            self.parent = record.session_id
            if self.conversation == self.source:  # a side question opens with a copy of its parent
                self.forked_from = record.session_id
            self.threads.add(record.agent_id or self.source)
        elif record.session_id:
            self.conversation = record.session_id
            self.threads.add(record.session_id)

    def _other(self, record: _Record, child: int) -> None:
        """Take a line that is no message of a conversation."""
        if record.agent_id == _MODEL_CALLS:
            self._model_call(record, decoded(record.attachment, _Detail))
        elif record.type == "cost-state":
            self._cost_record(record)
        elif record.subtype == "local_command":
            self._command = None
        elif record.subtype and "fallback" in record.subtype and not child:
            self._falls_back = True

    def _said(self, record: _Record, content: str | list[ClaudeBlock] | None) -> None:
        """Take a message in the user's role. Most of these were not typed."""
        if record.is_compact_summary:
            self.compacted()
        if record.is_compact_summary or record.is_meta:
            return
        self._command = None
        text = text_of(content).lstrip()
        typed = INJECTED.sub("", text).strip()
        self.images |= has_images(content)
        if text.startswith("[Request interrupted"):
            self.interrupted()
        if text.startswith(_NOT_TYPED) or typed.startswith(_NOT_TYPED):
            return
        if record.origin and record.origin.kind != "human":
            return
        self._kind = SCRIPTED if record.entrypoint == "sdk-cli" else MAIN  # a program ran `claude -p`
        if self._kind == SCRIPTED:
            self.turn = -1
        elif text.startswith("<command-") or (not typed and "<command-name>" in text):
            parts = dict(_COMMAND.findall(text))
            command = f"{parts.get('name', '')} {parts.get('args', '')}".strip()
            self._command = partial(self._start, command, record, self.line, "command")
            if parts.get("name") in _CLEARS and not self.turns:
                self.is_cleared = True
                self.opened = seconds(record.timestamp)
        elif typed or has_images(content):
            self._start(typed, record, self.line, "plan" if typed.startswith(_PLAN) else "typed")

    def _start(self, text: str, record: _Record, line: int, kind: TurnKind) -> None:
        turn = self.prompt(text, record.uuid or str(record.timestamp), seconds(record.timestamp), _first_id(record))
        turn.line = line
        turn.kind = kind
        self._is_commanded = kind == "command"
        if record.forked_from:
            self.forked_from = record.forked_from.session_id or record.forked_from.message_uuid

    def _new_response(
        self, record: _Record, message_id: str, usage: Usage, child: int, earlier: Response | None
    ) -> Response:
        request = Request(
            child=child,
            time=seconds(record.timestamp),
            kind=SUBAGENT if child else self._kind,
            level=LEVEL_INDEX.get(record.effort, -1),
            long_window="[1m]" in (record.requested_model or ""),
            imposed=self._is_planning or self._is_commanded or record.attribution_skill is not None,
        )
        # If even its tokens are those of the response before, only its time tells it from that one.
        is_twin = earlier and request.time > earlier.request.time and earlier.has_inputs(usage)
        name = (message_id, record.timestamp) if is_twin else message_id
        response = Response(request, name, record.timestamp, _first_id(record), record.request_id, self.turn)
        self._responses[child][message_id] = response
        return response

    def _answer(self, record: _Record, message: Message, usage: Usage, child: int) -> None:
        """Take one line of a response."""
        if self._command and not child:
            self._command()
            self._command = None
        message_id = message.id or record.uuid or f"{self.source} {self.line}"
        heard = self._heard[child]
        response = self._responses[child].get(message_id)
        if response and usage == response.usage:
            usage = response.usage  # so that `is` tells a line that only repeats it, as half of them do
        if not response or not response.goes_on_in(usage, record.request_id, heard, self.turn):
            response = self._new_response(record, message_id, usage, child, response)
        response.heard = heard
        response.stop_reason = message.stop_reason
        request = response.request
        content = message.content or []
        for block in [ClaudeBlock("text", content)] if isinstance(content, str) else content:
            if block.text:
                if request.kind == MAIN:
                    self.replied(block.text)
            elif block.type == "tool_use" and block.id not in self._calls:
                self.called(request, block.name, block.input)
                self._calls[block.id or ""] = request
                if block.name in _AWAITED:
                    self._awaited[block.id or ""] = block
            elif block.type == "fallback":
                response.fallbacks += (block,)
                self._falls_back |= not child
        if not child and (self._falls_back or self._fallback):
            self._note_fallback(request, message.model)
        if message.stop_reason == "refusal" and is_free(usage, message.stop_details):
            return
        if usage is response.usage and not response.fallbacks:
            return

        response.usage = usage
        model = message.model or "unknown"
        usage.update(request)
        places = response.timestamp, response.line_id, response.request_id
        self.add(request, _PROVIDER, model, response.name, places)
        if child:
            self._latest_of_child[child] = response, model
        if usage.iterations and (len(usage.iterations) > 1 or usage.iterations[0].type != "message"):
            self._side_calls(response, usage.iterations, model, places)

    def _note_fallback(self, request: Request, model: str | None) -> None:
        """The model that the agent fell back on is not the user's choice, for as long as the work stays on it."""
        self._fallback = model if self._falls_back or model == self._fallback else None
        self._falls_back = False
        request.imposed |= self._fallback is not None

    def _side_calls(self, response: Response, iterations: list[Usage], model: str, places: Places) -> None:
        """Add a response's advisor calls, compactions and declined attempts, each on its own model."""
        main = response.request
        response.side_calls = response.side_calls or {}
        for index, kind, own_model in response.beside(iterations, model):
            request = response.side_calls.setdefault(index, Request(time=main.time))
            iterations[index].update(request)
            request.us_only = main.us_only
            request.kind = kind
            if kind != ADVISOR:
                request.service = request.service or main.service
                if main.child:
                    request.kind, request.child = SUBAGENT, main.child
            self.add(request, _PROVIDER, own_model, (response.name, index), places)

    def _model_call(self, record: _Record, call: _Detail) -> None:
        """Take a line of a call that Claude Code made by itself. Each line names the one before it in that call."""
        time = seconds(record.timestamp)
        sent, time = (call.sent, time) if call.sent else self._sent.get(record.parent_uuid, (_Sent(), time))
        self._sent[record.uuid] = sent, time
        if call.came and call.came.usage:
            request = Request(time=time, kind=COMPACTION if call.source == "compact" else OTHER)
            request.level = LEVEL_INDEX.get(sent.output_config and sent.output_config.effort, -1)
            call.came.usage.update(request)
            self.add(
                request, _PROVIDER, sent.model, call.came.request_id or record.uuid, (record.timestamp, None, None)
            )

    def _result(self, record: _Record, block: ClaudeBlock) -> None:
        """Take a tool's result."""
        request = self._calls.get(block.tool_use_id)
        if request and block.is_error:
            request.tool_errors += 1
        call = self._awaited.pop(block.tool_use_id, None)
        if request and call:
            if not block.is_error and not request.child:
                self._is_planning = _PLANS_AFTER.get(call.name or "", self._is_planning)
            result = decoded(record.tool_use_result, _Detail)
            request.searches += result.search_count or 0
            self._child_ended(record, call, result)

    def _child_ended(self, record: _Record, call: ClaudeBlock, result: _Detail) -> None:
        """A sub-agent's result gives the usage of its last request, which its progress lines leave out."""
        if not result.agent_id:
            return
        child = hash(result.agent_id)
        self.agents[child] = decoded(call.input, _Detail).subagent_type or ""
        self.child_threads[child] = result.agent_id
        if result.usage:
            last = Request(child=child, time=seconds(record.timestamp), turn=self.turn, kind=SUBAGENT, second_hand=True)
            self._endings.append(partial(self._add_ending, last, call.id, result.usage, result.resolved_model))

    def _add_ending(self, request: Request, call: str | None, usage: Usage, named_model: str | None) -> None:
        latest, model = self._latest_of_child.get(request.child, (None, named_model))
        if latest and latest.has_inputs(usage):
            usage.update(latest.request)
        elif model:  # without one, it cannot be priced
            usage.update(request)
            self.turn = request.turn
            self.add(request, _PROVIDER, model, call, (request.child, None, None))

    def _cost_record(self, record: _Record) -> None:
        models = record.model_usage or {}
        usd = record.total_cost or sum(total.usd for total in models.values())
        began = record.start_time / 1000 if isinstance(record.start_time, float) else math.nan
        latest = CostRecord(usd, models, began, seconds(self._timestamp))
        if usd or latest.tokens():
            self.cost_records.append(latest)
