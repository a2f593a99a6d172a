"""A fresh home and git project in which the real agents talk to the mock, with their other traffic switched off.

The mock is also their proxy, and refuses every other host.
"""

import json
import os
import shlex
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pexpect
import pytest

from routerlib.catalogue.agents import CLAUDE_CODE, CODEX, PI, Agent, Instruction
from tests.agents.mock_provider import ANSWER, Mock, Seen

TOOLS = Path(os.environ.get("ROUTERLIB_PI_TOOLS") or Path(__file__).parents[2] / ".ci" / "tools").absolute()
PROGRAMS = TOOLS / "node_modules" / ".bin"
PATIENCE_SECONDS = 180
KEY = "dummy-key-for-the-loopback-mock"
ANNOUNCEMENTS = "raw.githubusercontent.com:443"  # Codex asks for them in a terminal; we found no switch for that
QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_AUTOUPDATER": "1",
    "PI_OFFLINE": "1",
    "PI_TELEMETRY": "0",
    "PI_SKIP_VERSION_CHECK": "1",
}
CODEX_CONFIG = """\
model_provider = "mock"
check_for_update_on_startup = false
[analytics]
enabled = false
[feedback]
enabled = false
[otel]
metrics_exporter = "none"
[features]
apps = false
plugins = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
[projects."{project}"]
trust_level = "trusted"
"""
PROGRAM = {CLAUDE_CODE: "claude", CODEX: "codex", PI: "pi"}
HEADLESS = {CLAUDE_CODE: ["--allowedTools", "Bash", "-p"], CODEX: ["exec"], PI: ["-p"]}
RESUME = {CLAUDE_CODE: ["--continue"], CODEX: ["resume", "--last"], PI: ["--continue"]}


class Box:
    def __init__(self, root: Path) -> None:
        self.home, self.project, self.mock = root / "home", root / "project", Mock()
        self.project.mkdir(parents=True)
        self.env = QUIET | {
            "HOME": str(self.home),
            "PATH": os.pathsep.join([str(TOOLS / "node" / "bin"), str(PROGRAMS), os.environ["PATH"]]),
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "CLAUDE_CODE_TMPDIR": str(root / "scratch"),
            "NODE_COMPILE_CACHE": str(TOOLS / "compile-cache"),
            "ANTHROPIC_BASE_URL": self.mock.url,
            "ANTHROPIC_API_KEY": KEY,
            "MOCK_KEY": KEY,
            "HTTP_PROXY": self.mock.url,
            "HTTPS_PROXY": self.mock.url,
            "NO_PROXY": "127.0.0.1",
        }
        onboarded = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        self.write("~/.claude.json", onboarded)
        urls = {"anthropic": self.mock.url, "openai": f"{self.mock.url}/v1"}
        providers = {name: {"baseUrl": url, "apiKey": KEY} for name, url in urls.items()}
        self.write("~/.pi/agent/models.json", {"providers": providers})
        self.reset()
        self.run("git init -q")

    def path(self, name: str) -> Path:
        return self.home / name.removeprefix("~/")

    def write(self, name: str, content: object) -> None:
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        self.path(name).write_text(content if isinstance(content, str) else json.dumps(content))

    def reset(self) -> None:
        """Put each agent back on its default settings."""
        self.write(CLAUDE_CODE.settings_file, {})
        self.write(PI.settings_file, {})
        self.write(CODEX.settings_file, CODEX_CONFIG.format(url=self.mock.url, project=self.project))

    def apply(self, step: Instruction) -> None:
        """Do with some printed lines as their note says."""
        if step.file.endswith(".json"):
            self.write(step.file, json.loads(self.path(step.file).read_text()) | json.loads(step.lines))
        elif step.file.endswith(".toml"):
            self.write(step.file, f"{step.lines}\n{self.path(step.file).read_text()}")
        else:
            name, _, value = step.lines.removeprefix("export ").partition("=")
            self.env[name] = value

    def logs(self, agent: Agent) -> Path:
        return self.path(agent.logs)

    def run(self, script: str) -> list[Seen]:
        """The requests that a shell script leads to."""
        before = len(self.mock.seen)
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return self.mock.seen[before:]

    def ask(self, agent: Agent, prompt: str, *flags: str, resume: bool = False) -> list[Seen]:
        """The requests of one prompt, with no terminal. routerlib reads such a run as a scripted one."""
        words = [PROGRAM[agent], *HEADLESS[agent], *flags, *(RESUME[agent] if resume else ()), prompt]
        return self.run(f"exec {shlex.join(words)}")

    def converse(self, agent: Agent, script: str) -> list[Seen]:
        """The requests, but for titles, of a script that starts an agent in a terminal with its first prompt."""
        before, answers = len(self.mock.seen), self._answers_logged(agent)
        terminal = pexpect.spawn("bash", ["-c", script], cwd=self.project, env=self.env, dimensions=(40, 150))
        deadline, drawn = time.monotonic() + PATIENCE_SECONDS, b""
        try:
            while self._answers_logged(agent) == answers:
                assert time.monotonic() < deadline, drawn[-3000:]
                if terminal.expect_exact([b"\x1b[6n", pexpect.TIMEOUT], timeout=0.2) == 0:
                    terminal.send("\x1b[1;1R")  # it asked where the cursor is
                drawn = terminal.before
        finally:
            terminal.close(force=True)
        return [seen for seen in self.mock.seen[before:] if seen.has_tools]

    def _answers_logged(self, agent: Agent) -> int:
        """How many logs hold an answer with its tokens. Codex writes those later, and then ends the task."""
        mark = '"task_complete"' if agent is CODEX else f'"text":"{ANSWER}'
        return sum(mark in file.read_text(errors="replace") for file in self.logs(agent).rglob("*.jsonl"))


@pytest.fixture
def box(tmp_path: Path) -> Iterator[Box]:
    if not all((PROGRAMS / name).exists() for name in PROGRAM.values()):
        pytest.skip(f"The agents are not in {TOOLS}; run .ci/install-agents or set ROUTERLIB_PI_TOOLS")
    box = Box(tmp_path)
    yield box
    box.mock.close()
    assert set(box.mock.refused) <= {ANNOUNCEMENTS}
