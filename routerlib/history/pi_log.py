"""Pi session files, formats 1 to 3. Abandoned branches were paid for, so entries are read in file order."""

import math
from collections.abc import Callable
from typing import Any

import msgspec

from routerlib.history.recorder import NULL, Recorder, Tokens, blocks, seconds, text_of
from routerlib.models import Amount, Price
from routerlib.turn.selection import Override
from routerlib.turn.signals import NEUTRAL, Repo


class _Cost(msgspec.Struct, rename="camel", gc=False):
    input: Price | None = 0
    cache_read: Price | None = 0
    cache_write: Price | None = 0
    output: Price | None = 0
    total: Price | None = 0


class _Usage(msgspec.Struct, rename="camel", gc=False):
    input: Tokens = 0
    cache_read: Tokens = 0
    cache_write: Tokens = 0
    output: Tokens = 0
    cache_write1h: Tokens | None = 0
    cost: _Cost | None = None


class _Message(msgspec.Struct, rename="camel", gc=False):
    role: str = ""
    content: msgspec.Raw = NULL
    provider: str = "unknown"
    model: str = "unknown"
    thinking_level: str | None = None
    usage: _Usage | None = None
    timestamp: float | str | None = None


class _Entry(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    id: str | None = None
    timestamp: str | None = None
    message: _Message | None = None
    usage: _Usage | None = None
    thinking_level: str | None = None
    custom_type: str | None = None
    data: msgspec.Raw = NULL


class _Inputs(msgspec.Struct):
    """What our extension told the live router."""

    repo: Repo | None = None
    context_tokens: Amount | None = None
    has_images: bool | None = None
    idle_seconds: Amount | None = None
    override: Override | None = None


class _Recorded(msgspec.Struct):
    inputs: _Inputs | None = None


def recognises(record: dict[str, Any]) -> bool:
    return record.get("type") in ("session", "model_change", "thinking_level_change") or (
        record.get("type") == "message" and isinstance(record.get("message"), dict)
    )


def reader(recorder: Recorder) -> Callable[[bytes], None]:
    """A function that takes the lines of one file."""
    decode = msgspec.json.Decoder(_Entry, strict=False).decode
    model, level, inputs, ordinal = -1, None, None, 0

    def learn_prices(usage: _Usage, cost: _Cost) -> None:
        rates = recorder.rates.setdefault(model, [0, 0, 0, 0])
        tokens = usage.input, usage.cache_read, 0 if usage.cache_write1h else usage.cache_write, usage.output
        for index, paid in enumerate((cost.input, cost.cache_read, cost.cache_write, cost.output)):
            if paid and tokens[index] and not rates[index]:
                rates[index] = round(paid / tokens[index] * 1e6, 6)

    def read(line: bytes) -> None:
        nonlocal model, level, inputs, ordinal
        entry = decode(line)
        message = entry.message
        if message is None:
            usage, main, time = entry.usage, False, math.nan
            if entry.type == "compaction":
                recorder.compacted()
            elif entry.custom_type == "routerlib.route":
                inputs = msgspec.json.decode(entry.data, type=_Recorded).inputs
            level = entry.thinking_level or level
        else:
            usage, main = message.usage, message.role == "assistant"
            if usage is None and message.role != "user":
                return
            time = message.timestamp / 1000 if isinstance(message.timestamp, float) else seconds(entry.timestamp)
            if main:
                model, level = recorder.model(message.provider, message.model), message.thinking_level or level
            elif message.role == "user":
                content = blocks(message.content)
                has_images = any(block.type == "image" for block in content)
                turn = recorder.prompt(text_of(content), f"{entry.timestamp} {entry.id}", time, has_images)
                if inputs:
                    turn.repo, turn.override, turn.has_images = (
                        inputs.repo or NEUTRAL,
                        inputs.override,
                        inputs.has_images,
                    )
                    turn.context_tokens, turn.idle_seconds = inputs.context_tokens, inputs.idle_seconds
                inputs, ordinal = None, 0
        if usage is None:
            return
        if model < 0:
            model = recorder.model("unknown", "unknown")
        cost = usage.cost
        if main and cost and not all(recorder.rates.get(model, (0,))):
            learn_prices(usage, cost)
        ordinal += 1
        tokens = usage.input, usage.cache_read, usage.cache_write, usage.output, usage.cache_write1h or 0
        key = recorder.turn, entry.id or ordinal, entry.timestamp
        recorder.request(key, time, model, level, tokens, main, (cost and cost.total) or 0)

    return read
