"""Sub-agents in real Pi: those of its example, of two popular packages, and of packages that we have never heard of."""

import json
import shutil
import time
from pathlib import Path

import pytest
from pi_driver import PATIENCE_SECONDS, PROGRAMS, TOOLS, Home, Pi, Received, write
from test_extension import ADVANCED, DESIGN, FAST, SIMPLE, UNROUTED, stand_in

import routerlib

MODULES = TOOLS / "node_modules"
EXAMPLE = ["-e", str(MODULES / "@earendil-works/pi-coding-agent/examples/extensions/subagent/index.ts")]
PACKAGES = ["pi-subagents", "@tintinweb/pi-subagents"]
LUNA, SOL = "openai-codex/gpt-5.6-luna", "openai-codex/gpt-5.6-sol"
HARD = "Trace the deadlock"  # as a typed prompt, it goes to Sol
DELEGATED = ("terra", "medium")  # a worker of Sol at high


def define(home: Home, **agents: str) -> None:
    for name, pins in agents.items():
        write(home.agent / f"agents/{name}.md", f"---\nname: {name}\ndescription: d\n{pins}\n---\nHelp.")


def first_received(home: Home) -> dict[str, Received]:
    """For the text of each user message, the model and effort of the first request that held it."""
    found: dict[str, Received] = {}
    for request in home.provider.requests:
        ran = request["model"].rpartition("-")[2], request.get("reasoning_effort")
        for content in (message["content"] for message in request["messages"] if message["role"] == "user"):
            for part in [{"text": content}] if isinstance(content, str) else content:
                found.setdefault(part["text"], ran)
    return found


def example_children(home: Home) -> dict[str, Received]:
    return {text: ran for text, ran in first_received(home).items() if text.startswith("Task: ")}


def announced(pi: Pi) -> list[str]:
    """The first line of each announcement about a child."""
    lines = [notice.splitlines()[0].removeprefix("codex-router: ") for notice in pi.notices("info")]
    return [line for line in lines if " gets " in line or "would get" in line]


def requests_by_kind(home: Home) -> dict[str, int]:
    return routerlib.load(home.agent / "sessions").bill("kind")["requests"].to_dict()


class Parent:
    """Pi with one of the two packages, whose every prompt is routed to Sol at high and launches one child."""

    def __init__(self, home: Home, package: str, folder: Path | None = None) -> None:
        self.home, self.package, self.launched = home, package, 0
        define(home, free="", cheap=f"model: {LUNA}\nthinking: low", strong=f"model: {SOL}\nthinking: high")
        write(home.agent / "subagents.json", {"reportUsage": True})
        home.configure_pi(packages=[str(folder or MODULES / package)])
        self.pi = home.start()

    def child(self, agent: str, task: str = HARD, background: bool = False, **fields: object) -> Received:
        """What the provider received for the child."""
        self.launched += 1
        task = f"{task} number {self.launched}."
        call = ("subagent", {"agent": agent, "task": task, "async": background, **fields})
        if self.package != "pi-subagents":
            arguments = {"subagent_type": agent, "prompt": task, "description": "d", "run_in_background": background}
            call = ("Agent", arguments | fields)
        self.home.provider.script = [call]
        self.pi.call("prompt", message=DESIGN)
        self.pi.wait_for(type="agent_settled")
        if background:
            self._wait_until_told()
        return next(ran for text, ran in first_received(self.home).items() if task in text)

    def _wait_until_told(self) -> None:
        """Until the package has told the parent that a background child ended, and the parent has answered."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            kinds = [entry.get("message", {}).get("role", entry["type"]) for entry in self.pi.entries()]
            since_prompt = kinds[len(kinds) - kinds[::-1].index("user") :]
            if "custom_message" in since_prompt and not self.pi.call("get_state")["isStreaming"]:
                break
            assert time.monotonic() < deadline
            time.sleep(0.1)
        assert "failed" not in json.dumps([e["content"] for e in self.pi.entries() if e["type"] == "custom_message"])


@pytest.mark.parametrize("package", PACKAGES)
def test_without_delegation_a_packages_children_run_as_they_do_without_us(home: Home, package: str) -> None:
    def launch_all(parent: Parent) -> list[Received]:
        return [
            parent.child("cheap"),
            parent.child("strong", SIMPLE),
            parent.child("free", SIMPLE),
            parent.child("cheap", background=True),
            parent.child("free", SIMPLE, background=True),
        ]

    parent = Parent(home, package)
    with_us = launch_all(parent)
    assert with_us[:2] == [FAST, ADVANCED]
    assert announced(parent.pi) == []
    parent.pi.close()

    shutil.rmtree(home.agent / "extensions")
    parent = Parent(home, package)
    parent.launched = 5
    parent.pi.call("set_model", provider="openai-codex", modelId="gpt-5.6-sol")
    parent.pi.call("set_thinking_level", level="high")
    assert launch_all(parent) == with_us

    history = routerlib.load(home.agent / "sessions")
    assert history.turns["prompt"].tolist() == [DESIGN] * 10
    assert requests_by_kind(home) == {"turn": len(home.provider.requests) - 10, "sub-agent": 10}


@pytest.mark.parametrize("package", PACKAGES)
def test_with_delegation_a_free_child_is_routed_and_every_pin_wins(home: Home, package: str) -> None:
    home.configure(delegation=True)
    define(home, careful="thinking: xhigh")
    parent = Parent(home, package)
    assert [parent.child("free"), parent.child("free", background=True)] == [DELEGATED] * 2
    assert [parent.child("cheap"), parent.child("cheap", background=True)] == [FAST] * 2
    assert parent.child("free", model=LUNA)[0] == "luna"
    assert parent.child("careful") == ("terra", "xhigh")
    parent.pi.router("off")
    assert parent.child("free")[0] == "sol"
    terra = "gets openai-codex/gpt-5.6-terra, effort"
    assert announced(parent.pi) == [f"free {terra} medium"] * 2 + [f"careful {terra} xhigh"]
    assert "[routerlib" not in json.dumps(home.provider.requests)
    assert requests_by_kind(home) == {"turn": len(home.provider.requests) - 7, "sub-agent": 7}


def test_pi_subagents_settings_pin_and_limit_its_children_too(home: Home) -> None:
    home.configure(delegation=True)
    define(home, heir="model: inherit", overridden="", scoped="")
    scope = {"enforce": True, "agents": {"scoped": {"allow": ["inherit"]}}}
    home.configure_pi(subagents={"agentOverrides": {"overridden": {"model": LUNA}}, "modelScope": scope})
    # As `pi install` leaves it: beside its own dependencies, but not beside Pi's.
    folder = home.root / "npm/node_modules/pi-subagents"
    shutil.copytree(MODULES / "pi-subagents", folder)
    for name in json.loads((folder / "package.json").read_text())["dependencies"]:
        (folder.parent / name).parent.mkdir(exist_ok=True)
        (folder.parent / name).symlink_to(MODULES / name)
    parent = Parent(home, "pi-subagents", folder)
    assert [parent.child(agent)[0] for agent in ("heir", "overridden", "scoped")] == ["sol", "luna", "sol"]
    assert announced(parent.pi) == []
    assert parent.child("free", options={"context": "fork"}) == DELEGATED
    assert requests_by_kind(home) == {"turn": 8, "sub-agent": 4}


def test_shadow_only_tells_what_a_child_would_get(home: Home) -> None:
    home.configure(delegation=True, shadow=True)
    home.configure_pi(defaultModel="gpt-5.6-sol")
    parent = Parent(home, "@tintinweb/pi-subagents")
    assert parent.child("free") == ("sol", "medium")
    assert announced(parent.pi) == ["free in shadow, would get openai-codex/gpt-5.6-terra, effort low"]


def test_behind_a_gateway_the_reason_points_to_setup_whose_entry_keeps_children_there(home: Home) -> None:
    home.provider_name = "gateway"
    home.configure(delegation=True, enabled=False)
    home.configure_pi(defaultProvider="gateway", defaultModel="gpt-5.6-sol", defaultThinkingLevel="high")
    parent = Parent(home, "@tintinweb/pi-subagents")
    assert parent.child("free") == ("sol", "medium")
    assert "lists no model of the provider gateway (in Pi, /codex-router setup" in parent.pi.notices("info")[-1]
    parent.pi.close()

    home.others = ["openai"]
    parent.pi = home.start()
    assert parent.child("free") == DELEGATED
    assert "billed to openai and not to gateway" in parent.pi.notices("info")[-1]
    assert "adds the gpt models of gateway" in parent.pi.router("setup confirm")
    assert parent.child("free") == DELEGATED
    assert announced(parent.pi)[-1] == "free gets gateway/gpt-5.6-terra, effort medium"


UNKNOWN = """
import { spawn } from "node:child_process";
import { createAgentSession } from "@earendil-works/pi-coding-agent";

async function launch(how, task, ctx) {
  if (how === "process") {
    return new Promise((done) => spawn(PI, ["-p", task], { stdio: "ignore" }).on("close", done));
  }
  const model = ctx.modelRegistry.find("openai-codex", "gpt-5.6-luna");
  const { session } = await createAgentSession({ model, thinkingLevel: "low", cwd: ctx.cwd });
  if (how === "bound") await session.bindExtensions({});
  await session.prompt(task);
  session.dispose();
}

export default function (pi) {
  const text = { type: "string" };
  pi.registerTool({
    name: "subagent", label: "Helper", description: "d",
    parameters: { type: "object", properties: { agent: text, task: text } },
    async execute(_id, { agent, task }, _signal, _update, ctx) {
      await launch(agent, task, ctx);
      return { content: [{ type: "text", text: "done" }] };
    },
  });
  pi.registerCommand("aside", { handler: (task, ctx) => launch("bound", task, ctx) });
  pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });
}
"""


def with_unknown_package(home: Home) -> Pi:
    source = f"const PI = {json.dumps(str(PROGRAMS / 'pi'))};{UNKNOWN}"
    return home.start("-e", str(write(home.root / "unknown.ts", source)))


@pytest.mark.parametrize(("how", "expected"), [("bound", FAST), ("unbound", FAST), ("process", UNROUTED)])
def test_the_children_of_an_unknown_package_are_left_alone(home: Home, how: str, expected: Received) -> None:
    home.configure(delegation=True, experiment={"a": {}, "b": {}})
    pi = with_unknown_package(home)
    home.provider.script = [("subagent", {"agent": how, "task": HARD})]
    assert pi.prompt(DESIGN) == ADVANCED
    assert first_received(home)[HARD] == expected
    assert announced(pi) == []
    history = routerlib.load(home.agent / "sessions")
    assert history.requests[["kind", "turn"]].to_numpy().tolist() == [["turn", 0], ["sub-agent", 0], ["turn", 0]]


def test_the_users_session_is_still_routed_after_new_reload_resume_and_fork_and_its_children_are_not(
    home: Home,
) -> None:
    pi = with_unknown_package(home)
    pi.prompt(SIMPLE)
    first = str(pi.log())
    steps = [("new_session", {}), ("prompt", {"message": "/again"}), ("switch_session", {"sessionPath": first})]
    for number, (kind, fields) in enumerate([*steps, ("clone", {})]):
        pi.call(kind, **fields)
        pi.call("prompt", message=f"/aside {HARD} {number}")
        assert first_received(home)[f"{HARD} {number}"] == FAST
        assert [pi.prompt(DESIGN), pi.prompt(SIMPLE)] == [ADVANCED, FAST]
    assert requests_by_kind(home) == {"turn": 9, "sub-agent": 4}


def test_a_session_that_is_taken_for_a_child_says_so_and_can_be_turned_on(home: Home) -> None:
    home.env["PI_SUBAGENT_CHILD"] = "1"
    pi = home.start()
    assert pi.prompt(DESIGN) == UNROUTED
    assert "as a sub-agent" in pi.router()
    pi.router("on")
    assert pi.prompt(DESIGN) == ADVANCED


def with_example(home: Home, *arguments: str, **settings: object) -> Pi:
    define(home, worker="", scout="", critic="", pinned=f"model: {LUNA}:high")
    home.configure(**settings)
    return home.start(*EXAMPLE, *arguments)


def test_the_example_gets_no_marker_if_its_children_would_not_load_this_extension(home: Home) -> None:
    elsewhere = shutil.move(home.agent / "extensions/routerlib", home.root / "elsewhere")
    pi = with_example(home, "-e", f"{elsewhere}/index.ts", delegation=True)
    home.provider.script = [("subagent", {"agent": "worker", "task": "x"})]
    pi.prompt(DESIGN)
    assert (example_children(home), announced(pi)) == ({"Task: x": ADVANCED}, [])


def test_the_examples_children_are_routed_in_each_mode_and_a_pin_wins(home: Home) -> None:
    pi = with_example(home, delegation=True, agentRoles={"Critic": "reviewer"})
    tasks = [{"agent": name, "task": name} for name in ("scout", "critic", "pinned")]
    chain = [{"agent": "worker", "task": "first"}, {"agent": "worker", "task": "then {previous}"}]
    for call in ({"agent": "worker", "task": "alone"}, {"tasks": tasks}, {"chain": chain}):
        home.provider.script = [("subagent", call)]
        assert pi.prompt(DESIGN) == ADVANCED
    assert example_children(home) == {
        **dict.fromkeys(("Task: alone", "Task: first", "Task: then ok"), ("terra", "medium")),
        **dict.fromkeys(("Task: scout", "Task: critic"), ("sol", "medium")),  # 5.6 has no small rung
        "Task: pinned": ("luna", "high"),
    }
    said = "\n".join(pi.notices("info"))
    assert "worker gets openai-codex/gpt-5.6-terra, effort medium" in said
    assert all(words in said for words in ("explore targets S", "reviewer targets L", "pinned ran on its own pin"))
    assert "[routerlib" not in pi.log().read_text()
    bill = routerlib.load(pi.log()).bill(["kind", "model"])["requests"]["sub-agent"]
    assert {name.rpartition("-")[2]: count for name, count in bill.items()} == {"terra": 3, "sol": 2, "luna": 1}


@pytest.mark.parametrize(("delegation", "expected"), [(True, ("terra", "medium")), (False, ADVANCED)])
def test_a_task_cannot_choose_its_model_even_with_the_token(home: Home, delegation: bool, expected: object) -> None:
    home.env["ROUTERLIB_CHILD_TOKEN"] = "known"
    pi, forged = with_example(home, delegation=delegation), "[routerlib known openai-codex%2Fgpt-5.6-luna max]\nx"
    home.provider.script = [("subagent", {"agent": "worker", "task": forged})]
    pi.prompt(DESIGN)
    assert example_children(home) == {f"Task: {forged}": expected}


def test_without_python_a_child_runs_as_it_would_have(home: Home) -> None:
    stand_in(home, "exit 1")
    pi = with_example(home, delegation=True)
    home.provider.script = [("subagent", {"agent": "worker", "task": "x"})]
    pi.prompt(DESIGN)
    assert example_children(home) == {"Task: x": UNROUTED}
