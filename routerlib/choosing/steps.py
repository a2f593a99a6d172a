"""The exact lines that make an agent run an option. They are only ever printed."""

import json
from typing import Any, NamedTuple

from routerlib.catalogue.names import canonical, unwrapped
from routerlib.router.models import Level
from routerlib.router.settings import DEFAULTS, FILE_NAME, Settings

_ROUTER_FILE = f"~/.pi/agent/{FILE_NAME}"
_MERGE = "Add these keys to those that the file already has."


class Instruction(NamedTuple):
    """Lines to put into one of an agent's files."""

    agent: str
    file: str
    lines: str
    note: str


def _as_json(settings: dict[str, Any]) -> str:
    """A line for each key. Every odd character of a name is escaped, so that it stays text."""
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in settings.items()]
    return "{\n" + ",\n".join(lines) + "\n}"


def _in_pi(provider: str, model_id: str, level: Level) -> Instruction:
    settings = {"defaultProvider": provider, "defaultModel": model_id, "defaultThinkingLevel": level}
    return Instruction("Pi", "~/.pi/agent/settings.json", _as_json(settings), _MERGE)


def _in_claude_code(model_id: str, level: Level) -> Instruction:
    """From Opus 5.5 on a user's plain `effortLevel` is ignored, and only the variable can keep `max`."""
    name = canonical(model_id)
    if level == "max":
        effort: dict[str, Any] = {"env": {"CLAUDE_CODE_EFFORT_LEVEL": level}}
    else:
        effort = {"modelSettings": {name: {"effortLevel": level}}}
    note = f"{_MERGE} On Bedrock, Vertex or a gateway, give `model` the id that it has there."
    return Instruction("Claude Code", "~/.claude/settings.json", _as_json({"model": name} | effort), note)


def _in_codex(model_id: str, level: Level) -> Instruction:
    lines = f"model = {json.dumps(unwrapped(model_id))}\nmodel_reasoning_effort = {json.dumps(level)}"
    note = "Put these lines above the file's first [section], in place of any that set the same keys."
    return Instruction("Codex CLI", "~/.codex/config.toml", lines, note)


def to_run_alone(model: str, level: Level, agents: tuple[str, ...], router_running: bool) -> tuple[Instruction, ...]:
    """How each of these agents is made to run one model, given as provider/id, at one level."""
    provider, _, model_id = model.partition("/")
    known = {
        "Pi": _in_pi(provider, model_id, level),
        "Claude Code": _in_claude_code(model_id, level),
        "Codex": _in_codex(model_id, level),
    }
    steps = [known[agent] for agent in agents if agent in known]
    if router_running:
        note = "This turns the router off, which would otherwise choose the model."
        steps.append(Instruction("Pi", _ROUTER_FILE, _as_json({"enabled": False}), note))
    return tuple(steps)


def router_settings(settings: Settings, ladder: list[str]) -> dict[str, Any]:
    """What a settings file needs to hold for the router to run as it was replayed."""
    defaults = DEFAULTS.to_json()
    changed = {key: value for key, value in settings.to_json().items() if value != defaults.get(key)}
    kept = {key: value for key, value in changed.items() if key not in ("shadow", "trial", "experiment")}
    return kept | {"models": dict(zip(settings.models, ladder, strict=True))}


def to_route(settings: dict[str, Any], agents: tuple[str, ...]) -> tuple[Instruction, ...]:
    """How Pi is made to run the router. No other agent can."""
    if callable(settings.get("classifier")):
        return ()  # no settings file can name a function
    note = "Run `routerlib pi install` first, if you have not."
    if "Pi" not in agents:
        note = f"The router runs only in Pi, so this work would have to move there. {note}"
    return (Instruction("Pi", _ROUTER_FILE, _as_json(settings), note),)
