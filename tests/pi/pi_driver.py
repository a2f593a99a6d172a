"""Real Pi in a throwaway home, with the extension installed and the mock as its only provider."""

import json
import os
import queue
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any
from unittest import mock

import msgspec
from pi_mock_provider import MockProvider

from routerlib.pi.install import install
from routerlib.router.models import default_models

TOOLS = Path(os.environ.get("ROUTERLIB_PI_TOOLS") or Path(__file__).parents[2] / ".ci" / "tools").absolute()
PROGRAMS = TOOLS / "node_modules" / ".bin"
PATH = os.pathsep.join([str(TOOLS / "node" / "bin"), os.environ.get("PATH", os.defpath)])
PATIENCE_SECONDS = 90
Json = dict[str, Any]
Received = tuple[str, str | None]


def write(path: Path, content: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


class Home:
    """Pi's default model is `start`, which no profile names, so that an unrouted turn is easy to tell."""

    def __init__(self, root: Path) -> None:
        self.root, self.agent, self.project = root, root / "agent", root / "project"
        self.project.mkdir(parents=True)
        self.provider, self.provider_name = MockProvider(), "openai-codex"
        self.others: list[str] = []  # more providers of the same models
        self.running: list[Pi] = []
        self.env = {
            "PATH": PATH,
            "HOME": str(root),
            "PI_CODING_AGENT_DIR": str(self.agent),
            "TMPDIR": str(root),
            "PI_OFFLINE": "1",
            "NODE_COMPILE_CACHE": str(TOOLS / "compile-cache"),
            "ROUTERLIB_PI_TIMEOUT_MS": "60000",
        }
        self.models: dict[str, Json] = {"start": {"id": "start", "reasoning": True, "input": ["text", "image"]}}
        for model in default_models():
            fields = json.loads(msgspec.json.encode(model))
            for tier in fields["cost"]["tiers"]:
                del tier["tiers"]
            del fields["cost"]["inputTokensAbove"], fields["provider"]
            self.models[model.id.rpartition("-")[2]] = {k: v for k, v in fields.items() if v is not None}
        defaults = {"defaultProvider": "openai-codex", "defaultModel": "start", "defaultThinkingLevel": "medium"}
        write(self.agent / "settings.json", defaults)
        self.install()

    def install(self, python: str | Path = sys.executable) -> None:
        with mock.patch.dict(os.environ, self.env), mock.patch.object(sys, "executable", str(python)):
            install()

    def configure(self, **settings: object) -> None:
        write(self.agent / "codex-router.json", settings)

    def configure_pi(self, **settings: object) -> None:
        """Add to Pi's own settings."""
        path = self.agent / "settings.json"
        write(path, json.loads(path.read_text()) | settings)

    def command(self, *arguments: str) -> list[str]:
        models = [model | {"api": "openai-completions", "baseUrl": self.provider.url} for model in self.models.values()]
        provider = {"baseUrl": self.provider.url, "api": "openai-completions", "apiKey": "dummy-key", "models": models}
        write(self.agent / "models.json", {"providers": dict.fromkeys([self.provider_name, *self.others], provider)})
        return [str(PROGRAMS / "pi"), "-nc", "-ns", *arguments]

    def run(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            command,
            env=self.env,
            cwd=self.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def start(self, *arguments: str) -> "Pi":
        self.running.append(Pi(self, self.command("--mode", "rpc", *arguments)))
        return self.running[-1]

    def received(self) -> Received:
        """The model (by the last word of its id) and the effort of the provider's latest request."""
        request = self.provider.requests[-1]
        return request["model"].rpartition("-")[2], request.get("reasoning_effort")

    def close(self) -> None:
        try:
            for pi in self.running:
                pi.close()
        finally:
            self.provider.close()


class Pi:
    """One Pi process in RPC mode."""

    def __init__(self, home: Home, command: list[str]) -> None:
        self.home = home
        self.events: list[Json] = []
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._process = subprocess.Popen(
            command, env=home.env, cwd=home.project, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                self._lines.put(line)
        self._lines.put(b"")

    def wait_for(self, **fields: object) -> Json:
        while line := self._lines.get(timeout=PATIENCE_SECONDS):
            self.events.append(event := json.loads(line))
            if fields.items() <= event.items():
                return dict(event)
        raise AssertionError(f"Pi ended before {fields}")

    def send(self, kind: str, **fields: object) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps({"type": kind, **fields}).encode() + b"\n")
        self._process.stdin.flush()

    def call(self, kind: str, **fields: object) -> Any:
        self.send(kind, **fields)
        response = self.wait_for(type="response", command=kind)
        assert response["success"], response
        return response.get("data")

    def prompt(self, text: str, **fields: object) -> Received:
        """Run a turn and return what the provider received."""
        before = len(self.home.provider.requests)
        self.call("prompt", message=text, **fields)
        self.wait_for(type="agent_settled")
        assert len(self.home.provider.requests) > before, self.events[-3:]
        return self.home.received()

    def router(self, arguments: str = "") -> str:
        """Run /codex-router and return what it said."""
        start = len(self.events)
        self.call("prompt", message=f"/codex-router {arguments}")
        return "\n".join(event["message"] for event in self.events[start:] if event.get("method") == "notify")

    def notices(self, kind: str) -> list[str]:
        return [event["message"] for event in self.events if event.get("notifyType") == kind]

    def footer(self) -> str:
        return [event["statusText"] for event in self.events if event.get("statusKey") == "codex-router"][-1]

    def log(self) -> Path:
        return Path(self.call("get_state")["sessionFile"])

    def entries(self) -> list[Json]:
        return [json.loads(line) for line in self.log().read_bytes().splitlines()]

    def routes(self) -> list[Json]:
        return [entry["data"] for entry in self.entries() if entry.get("customType") == "routerlib.route"]

    def close(self) -> None:
        """Pi must end by itself, and no handler may ever have thrown."""
        assert self._process.stdin
        self._process.stdin.close()
        try:
            assert self._process.wait(PATIENCE_SECONDS) == 0
        finally:
            self._process.kill()
        assert not [event for event in self.events if event["type"] == "extension_error"]
