"""The exact lines that make an agent run an option. They are only ever printed."""

import re

import numpy as np

from routerlib.catalogue.agents import PI, Agent, Instruction, agent_named, as_json
from routerlib.catalogue.names import model_name
from routerlib.catalogue.prices import listed
from routerlib.choosing.family import is_model
from routerlib.history.history import History
from routerlib.history.ladders import family_name
from routerlib.history.records import contexts
from routerlib.plumbing.arrays import Array
from routerlib.router.models import Level, Model, as_model
from routerlib.router.settings import DEFAULTS, FILE_NAME
from routerlib.tuning.replaying.replay import Replay

ROUTER_FILE = f"~/.pi/agent/{FILE_NAME}"
_PATH = re.compile(r"^(\w:|~|\.+)?[\\/]|\.(gguf|safetensors|bin)$")  # and not an id such as meta-llama/llama-4
_NEAR = 1.25  # a context within this factor of a limit has run up against it
_KEEPS_COMPACTION = (
    "This keeps compaction where it is today, as the new model's larger window would raise the bill. "
    "A threshold that is advised for the context replaces it."
)


def without_path(model: str) -> str:
    """A local model may be named by its path. These lines reach reports, so the user fills its folder in."""
    return model_name(model).replace("…", "YOUR-FOLDER") if _PATH.search(model.partition("/")[2]) else model


def can_run(history: History, agent: Agent, model: str) -> bool:
    """A maker's agent runs its maker's family, and any other that its logs show behind a gateway."""
    indexes = np.unique(history.records.requests["model"][history.records.made_by(agent.name)])
    logged = {family_name(history.models[index]) for index in indexes}
    return not agent.family or family_name(as_model(model)) in {agent.family, *logged}


def _requests_on(history: History, agent: Agent, model: str) -> Array:
    """The agent's requests on this model if it ran that, or else on any."""
    requests, made = history.records.requests, history.records.made_by(agent.name)
    on_it = made & is_model(history, as_model(model))[requests["model"]]
    return requests.compress(on_it if on_it.any() else made)


def _largest_context(requests: Array) -> float:
    return float((contexts(requests) / requests["count"]).max(initial=0))


def needs_long_window(history: History, agent: Agent, model: str) -> bool:
    """Whether the agent went past its usual window, or was set to."""
    requests = _requests_on(history, agent, model)
    return bool(requests["long_window"].any()) or _largest_context(requests) > agent.usual_window


def _known(history: History, model: str) -> Model:
    named = as_model(model)
    return listed(named.provider, named.id, history.prices) or named


def limit_to_keep(history: History, agent: Agent, today: str, new: str) -> int | None:
    """The size at which today's conversations are compacted, if they come near it and the new model's would not be.

    The forecast takes the contexts to stay as they are. A larger window would let them grow, and the bill with them.
    """
    now, later = (
        agent.compacts_at(_known(history, model), needs_long_window(history, agent, model)) for model in (today, new)
    )
    largest = _largest_context(_requests_on(history, agent, today))
    return int(now) if later > now and now / _NEAR < largest < now * _NEAR else None


def to_run(
    history: History, model: str, level: Level, agents: tuple[str, ...], router_running: bool, today: str | None = None
) -> tuple[Instruction, ...]:
    """How each of these agents is made to run one model at one level, in place of `today`. Both are provider/id."""
    model = without_path(model)
    able = [agent for agent in map(agent_named, agents) if can_run(history, agent, model)]
    steps = []
    for agent in able:
        if step := agent.to_run(model, level, needs_long_window(history, agent, model)):
            steps.append(step)
        limit = today and limit_to_keep(history, agent, today, model)
        if limit and (step := agent.to_compact_at(limit, [_known(history, model)])):
            steps.append(step._replace(note=f"{step.note} {_KEEPS_COMPACTION}"))
    if not able:
        step = PI.to_run(model, level)
        note = f"{agents[0]} cannot run this model, so this work would have to move to Pi."
        steps.append(step._replace(note=f"{note} {step.note}"))
    if router_running:
        note = "This turns the router off, which would otherwise choose the model."
        steps.append(Instruction(PI.name, ROUTER_FILE, as_json({"enabled": False}), note))
    return tuple(steps)


def to_route(now: Replay, family: str, agents: tuple[str, ...]) -> tuple[Instruction, ...]:
    """How Pi is made to run the router on a family's work, as it was replayed. No other agent can."""
    if callable(now.settings.classifier):
        return ()  # no settings file can name a function
    defaults = DEFAULTS.to_json()
    changed = {key: value for key, value in now.settings.to_json().items() if value != defaults.get(key)}
    kept = {key: value for key, value in changed.items() if key not in ("shadow", "trial", "experiment")}
    own = None if now.settings.names_models else now.history.ladders.get(family)
    ladder = [model.identity for model in own] if own else now.ladder.values()
    kept["models"] = dict(zip(now.settings.models, ladder, strict=True))

    note = "Run `routerlib pi install` first, if you have not."
    if PI.name not in agents:
        note = f"The router runs only in Pi, so this work would have to move there. {note}"
    return (Instruction(PI.name, ROUTER_FILE, as_json(kept), note),)
