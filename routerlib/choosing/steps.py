"""The exact lines that make an agent run an option. They are only ever printed."""

from typing import Any

import numpy as np

from routerlib.catalogue.agents import PI, Agent, Instruction, agent_named, as_json
from routerlib.catalogue.names import canonical
from routerlib.history.bill import contexts
from routerlib.history.history import History
from routerlib.history.ladders import family_name
from routerlib.plumbing.arrays import Array
from routerlib.router.models import Level, as_model
from routerlib.router.settings import DEFAULTS, FILE_NAME, Settings

ROUTER_FILE = f"~/.pi/agent/{FILE_NAME}"


def _requests_in(history: History, agent: Agent) -> Array:
    is_its = np.array([session.agent == agent.name for session in history.records.sessions])
    requests: Array = history.records.requests[is_its[history.records.requests["session"]]]
    return requests


def can_run(history: History, agent: Agent, model: str) -> bool:
    """A maker's agent runs its maker's family, and any other that its logs show behind a gateway."""
    logged = {family_name(history.models[index]) for index in np.unique(_requests_in(history, agent)["model"])}
    return not agent.family or family_name(as_model(model)) in {agent.family, *logged}


def needs_long_window(history: History, agent: Agent, model: str) -> bool:
    """Whether the agent went past its usual window, or was set to: on this model if it ran that, or else on any."""
    requests = _requests_in(history, agent)
    is_it = np.array([canonical(each.id) == canonical(as_model(model).id) for each in history.models])
    if is_it[requests["model"]].any():
        requests = requests[is_it[requests["model"]]]
    return bool((requests["long_window"] | (contexts(requests) > agent.usual_window * requests["count"])).any())


def to_run(
    history: History, model: str, level: Level, agents: tuple[str, ...], router_running: bool
) -> tuple[Instruction, ...]:
    """How each of these agents is made to run one model, given as provider/id, at one level."""
    records = [agent_named(name) for name in agents]
    able = [agent for agent in records if can_run(history, agent, model)]
    steps = [step for agent in able if (step := agent.to_run(model, level, needs_long_window(history, agent, model)))]
    if not able:
        step = PI.to_run(model, level)
        note = f"{records[0].name} cannot run this model, so this work would have to move to Pi."
        steps.append(step._replace(note=f"{note} {step.note}"))
    if router_running:
        note = "This turns the router off, which would otherwise choose the model."
        steps.append(Instruction(PI.name, ROUTER_FILE, as_json({"enabled": False}), note))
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
    if PI.name not in agents:
        note = f"The router runs only in Pi, so this work would have to move there. {note}"
    return (Instruction(PI.name, ROUTER_FILE, as_json(settings), note),)
