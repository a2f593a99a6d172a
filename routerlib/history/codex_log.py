"""Codex CLI rollout files."""

from collections.abc import Callable
from typing import Any

import msgspec

from routerlib.history.recorder import NULL, Recorder, Tokens, blocks, seconds, text_of

_REQUEST_HEADING = "## My request for Codex:"


class _Usage(msgspec.Struct, frozen=True, gc=False):
    input_tokens: Tokens = 0  # the cached ones included
    cached_input_tokens: Tokens = 0
    output_tokens: Tokens = 0


class _Total(msgspec.Struct, frozen=True, gc=False):
    input_tokens: int = 0
    output_tokens: int = 0


class _Info(msgspec.Struct, gc=False):
    last_token_usage: _Usage | None = None
    total_token_usage: _Total | None = None


class _Item(msgspec.Struct, gc=False):
    type: str = ""
    content: msgspec.Raw = NULL


class _Payload(msgspec.Struct, gc=False):
    type: str = ""
    message: msgspec.Raw = NULL
    images: list[msgspec.Raw] | None = None
    local_images: list[msgspec.Raw] | None = None
    item: _Item | None = None
    info: _Info | None = None
    model: str | None = None
    effort: str | None = None
    id: str | None = None
    source: Any = None
    parent_thread_id: str | None = None
    model_provider: str | None = None


class _Record(msgspec.Struct, gc=False):
    type: str = ""
    timestamp: str | None = None
    payload: _Payload | None = None


def recognises(record: dict[str, Any]) -> bool:
    return "payload" in record and record.get("type") in ("session_meta", "event_msg", "response_item", "turn_context")


def reader(recorder: Recorder) -> Callable[[bytes], None]:
    """A function that takes the lines of one file.

    A fork replays its parent under new timestamps, after the parent's `session_meta`. So prompts and requests are
    known by the last such id and by their place in the conversation, never by time.
    """
    decode = msgspec.json.Decoder(_Record, strict=False).decode
    root, first, typed, prompts = recorder.source, True, True, 0
    provider, model, effort = "openai", "unknown", None
    unanswered: tuple[str, str] | None = None  # the form and text of a prompt that has had no response yet

    def read(line: bytes) -> None:
        nonlocal root, first, typed, prompts, provider, model, effort, unanswered
        record = decode(line)
        payload = record.payload
        if payload is None or record.type == "response_item":
            return
        if payload.type == "token_count":
            if payload.info and (used := payload.info.last_token_usage):
                unanswered = None
                cached = min(used.cached_input_tokens, used.input_tokens)
                usage = used.input_tokens - cached, cached, 0, used.output_tokens, 0
                key = root, used, payload.info.total_token_usage or record.timestamp
                recorder.request(key, seconds(record.timestamp), recorder.model(provider, model), effort, usage, typed)
        elif payload.type == "user_message" or (payload.item and payload.item.type == "UserMessage"):
            content = blocks(payload.item.content if payload.item else payload.message)
            text = text_of(content)
            if text.lstrip().startswith("# ") and _REQUEST_HEADING in text:
                text = text.partition(_REQUEST_HEADING)[2].strip()
            if typed and not (unanswered and unanswered[0] != payload.type and unanswered[1] == text):
                images = payload.images or payload.local_images or any("image" in b.type.lower() for b in content)
                prompts, unanswered = prompts + 1, (payload.type, text)
                recorder.prompt(text, f"{root}#{prompts}", seconds(record.timestamp), bool(images))
        elif record.type == "turn_context":
            model, effort = payload.model or model, payload.effort
        elif record.type == "compacted":
            recorder.compacted()
        elif record.type == "session_meta":
            root = payload.id or root
            if first:
                first, typed = False, payload.source != "exec" and not isinstance(payload.source, dict)
                provider = payload.model_provider or provider
                recorder.session_id = root if typed else payload.parent_thread_id or root

    return read
