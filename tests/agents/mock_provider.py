"""A loopback stand-in for Anthropic's Messages API and OpenAI's Responses API, which remembers what it was sent.

It answers in words, unless the conversation holds the word DO_LOOP. Then it first calls the shell `steps` times.
"""

import json
import threading
import uuid
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

Json = dict[str, Any]
ANSWER = "Finished"
SHELLS = "Bash", "bash", "exec", "exec_command"  # the agents' names for that tool
FRESH, WRITTEN, OUTPUT = 100, 2000, 500  # tokens of each request; the rest of its context is read from the cache


class Seen(NamedTuple):
    """One request."""

    model: str
    effort: str | None
    ttl: str  # of Anthropic's cache
    tier: str | None
    speed: str | None
    context: int  # tokens, as the mock reported them
    has_tools: bool  # which a request for a title has not
    body: Json


def _effort(body: Json) -> str | None:
    """A level that is set within the conversation outranks that of the request."""
    parts = [body, *body.get("messages", []), *body.get("input", [])]
    settings = [part.get("output_config") or part.get("reasoning") or {} for part in parts]
    return next((each["effort"] for each in reversed(settings) if "effort" in each), None)


class Mock(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen: list[Seen] = []
        self.refused: list[str] = []  # the hosts that an agent asked it for, as a proxy
        self.context: Callable[[int], int] = lambda number: 20_000 + 1000 * number  # by the request's number, from 0
        self.steps = 3  # the calls of the shell that are left
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def take(self, body: Json) -> tuple[Seen, bool]:
        """The record of a request, and whether to answer it with a call of the shell."""
        text = json.dumps(body)
        is_title = "format" in body.get("text", {})
        has_tools = not is_title and any(f'"name": "{tool}"' in text for tool in SHELLS)
        ttl = "1h" if '"ttl": "1h"' in text else "5m"
        tier, speed = body.get("service_tier"), body.get("speed")
        with self._lock:
            seen = Seen(body["model"], _effort(body), ttl, tier, speed, self.context(len(self.seen)), has_tools, body)
            self.seen.append(seen)
            is_summary = "summary" in json.dumps((body.get("messages") or body["input"])[-1])
            calls = has_tools and "DO_LOOP" in text and not is_summary and self.steps > 0
            self.steps -= calls
        return seen, calls


def _as_anthropic(seen: Seen, calls: bool) -> list[Json]:
    name = uuid.uuid4().hex[:24]
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": f"{ANSWER}. DO_LOOP" if "DO_LOOP" in json.dumps(seen.body) else ANSWER}
    if calls:
        shell = next(tool["name"] for tool in seen.body["tools"] if tool["name"].lower() == "bash")
        block = {"type": "tool_use", "id": f"toolu_{name}", "name": shell, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": f"echo {name}"})}
    usage = {
        "input_tokens": FRESH,
        "cache_read_input_tokens": seen.context - FRESH - WRITTEN,
        "cache_creation_input_tokens": WRITTEN,
        "cache_creation": {f"ephemeral_{ttl}_input_tokens": WRITTEN * (ttl == seen.ttl) for ttl in ("5m", "1h")},
        "output_tokens": OUTPUT,
    }
    message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": seen.model, "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage | {"output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _shell_call(offered: str, name: str) -> Json:
    """A call of whichever shell tool the agent offers."""
    call, command = {"type": "function_call", "id": f"fc_{name}", "call_id": f"call_{name}"}, f"echo {name}"
    if '"name": "exec"' in offered:
        script = f"text(await tools.exec_command({json.dumps({'cmd': command})}))"
        return call | {"type": "custom_tool_call", "name": "exec", "input": script}
    if '"name": "exec_command"' in offered:
        return call | {"name": "exec_command", "arguments": json.dumps({"cmd": command})}
    return call | {"name": "bash", "arguments": json.dumps({"command": command})}


def _as_openai(seen: Seen, calls: bool) -> list[Json]:
    name, offered = uuid.uuid4().hex[:24], json.dumps(seen.body)
    text = f"{ANSWER}. DO_LOOP" if "DO_LOOP" in offered else ANSWER
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"type": "message", "id": f"msg_{name}", "role": "assistant", "content": content}
    item = (_shell_call(offered, name) if calls else message) | {"status": "completed"}
    usage = {
        "input_tokens": seen.context,
        "input_tokens_details": {"cached_tokens": seen.context - FRESH - WRITTEN, "cache_write_tokens": WRITTEN},
        "output_tokens": OUTPUT,
        "output_tokens_details": {"reasoning_tokens": 100},
        "total_tokens": seen.context + OUTPUT,
    }
    response = {"id": f"resp_{name}", "model": seen.model}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {
            "type": "response.completed",
            "response": response | {"status": "completed", "output": [item], "usage": usage},
        },
    ]


class _Handler(BaseHTTPRequestHandler):
    server: Mock

    def _reply(self, status: int, text: str, kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.send_header("request-id", f"req_{uuid.uuid4().hex[:24]}")
        self.end_headers()
        self.wfile.write(text.encode())

    def do_CONNECT(self) -> None:
        self.server.refused.append(self.path)
        self._reply(403, "{}")

    def do_GET(self) -> None:
        self._reply(404, "{}")

    do_HEAD = do_GET

    def do_POST(self) -> None:
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        endpoint = self.path.partition("?")[0].rpartition("/")[2]
        answer = {"messages": _as_anthropic, "responses": _as_openai}.get(endpoint)
        if answer is None:
            return self.do_GET()
        events = answer(*self.server.take(json.loads(content)))
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self._reply(200, stream, "text/event-stream")

    def log_message(self, format: str, *args: Any) -> None:
        pass
