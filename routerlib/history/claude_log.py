"""Claude Code session files."""

from collections.abc import Callable
from typing import Any

import msgspec

from routerlib.history.recorder import NULL, Recorder, Tokens, blocks, seconds, text_of
from routerlib.turn.text import INJECTED

_NOT_TYPED = (
    *("<command-name>", "<command-message>", "<command-args>", "<local-command-", "<bash-", "<task-notification>"),
    *("Stop hook", "[Request interrupted", "Implement the following plan:"),
)


class _Creation(msgspec.Struct, gc=False):
    ephemeral_1h_input_tokens: Tokens | None = 0


class _Usage(msgspec.Struct, gc=False):
    input_tokens: Tokens | None = 0
    cache_read_input_tokens: Tokens | None = 0
    cache_creation_input_tokens: Tokens | None = 0
    output_tokens: Tokens | None = 0
    cache_creation: _Creation | None = None


class _Message(msgspec.Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: msgspec.Raw = NULL
    usage: _Usage | None = None


class _Attachment(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    command_mode: str | None = None
    prompt: msgspec.Raw = NULL


class _Origin(msgspec.Struct, gc=False):
    kind: str = "human"


class _Record(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    uuid: str | None = None
    session_id: str | None = None
    timestamp: str | None = None
    message: _Message | str | None = None
    attachment: _Attachment | None = None
    origin: _Origin | None = None
    effort: str | float | None = None
    is_meta: bool | None = False
    is_sidechain: bool | None = False
    is_compact_summary: bool | None = False
    tool_use_result: msgspec.Raw = msgspec.Raw()


def recognises(record: dict[str, Any]) -> bool:
    return "type" in record and any(key in record for key in ("sessionId", "uuid", "leafUuid", "snapshot"))


def reader(recorder: Recorder) -> Callable[[bytes], None]:
    """A function that takes the lines of one file. A sub-agent's usage is read from its own records alone."""
    decode = msgspec.json.Decoder(_Record, strict=False).decode

    def said(record: _Record, raw: msgspec.Raw) -> None:
        if record.is_meta or record.is_sidechain or (record.origin and record.origin.kind != "human"):
            return
        content = blocks(raw)
        kinds, text = {block.type for block in content}, text_of(content)
        typed = INJECTED.sub("", text).strip()
        if "tool_result" in kinds or text.lstrip().startswith(_NOT_TYPED) or typed.startswith(_NOT_TYPED):
            return
        if typed or "image" in kinds:
            recorder.prompt(typed, record.uuid or str(record.timestamp), seconds(record.timestamp), "image" in kinds)

    def read(line: bytes) -> None:
        record = decode(line)
        recorder.session_id = record.session_id or recorder.session_id
        message, queued = record.message, record.attachment
        if queued and queued.type == "queued_command" and queued.command_mode == "prompt":
            said(record, queued.prompt)
        elif not isinstance(message, _Message):
            return
        elif record.is_compact_summary:
            recorder.compacted()
        elif record.type == "user" and not record.tool_use_result:
            said(record, message.content)
        elif record.type == "assistant" and (used := message.usage) and message.model != "<synthetic>":
            usage = (
                used.input_tokens or 0,
                used.cache_read_input_tokens or 0,
                used.cache_creation_input_tokens or 0,
                used.output_tokens or 0,
                (used.cache_creation and used.cache_creation.ephemeral_1h_input_tokens) or 0,
            )
            key, model = message.id or record.uuid or line, recorder.model("anthropic", message.model or "unknown")
            recorder.request(key, seconds(record.timestamp), model, str(record.effort), usage, not record.is_sidechain)

    return read
