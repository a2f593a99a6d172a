"""A chat-completions provider on loopback that answers "ok", or as scripted, and remembers what it was asked."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


class MockProvider(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests: list[dict[str, Any]] = []
        self.context_tokens = 1_000
        self.script: list[str | tuple[str, object]] = []  # the next answers: a text, or a tool with its arguments
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: MockProvider

    def do_POST(self) -> None:
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        answer = self.server.script.pop(0) if self.server.script else "ok"
        delta: dict[str, object] = {"content": answer}
        if isinstance(answer, tuple):
            function = {"name": answer[0], "arguments": json.dumps(answer[1])}
            delta = {"tool_calls": [{"index": 0, "id": f"call{len(self.server.requests)}", "function": function}]}
        chunks = [
            {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop" if "content" in delta else "tool_calls"}]},
            {"choices": [], "usage": {"prompt_tokens": self.server.context_tokens, "completion_tokens": 1}},
        ]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {data}\n\n" for data in (*map(json.dumps, chunks), "[DONE]")).encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass
