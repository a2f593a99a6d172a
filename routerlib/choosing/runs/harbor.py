"""A trial of Harbor as a row of runs. Its `result.json` suffices, and the error's message is never read."""

from typing import Any

from routerlib.catalogue.names import unwrapped
from routerlib.errors import checked
from routerlib.history.readers.rows import as_number

_AGENT_FAILED = (
    "AgentTimeoutError",
    "ContextWindowExceededError",
    "ContextLengthExceededError",
    "OutputTokenExceededError",
    "OutputLengthExceededError",
    "AgentSafetyRefusalError",
    "ContentPolicyViolationError",
)
_EXITED = "NonZeroAgentExitCodeError"  # the agent's failure if its model did any work, and else one like no credit


def is_trial(value: object) -> bool:
    """Whether this is the result of a trial. That of a whole job names no task."""
    return isinstance(value, dict) and "task_name" in value and "agent_info" in value


def _at(value: Any, path: str) -> Any:
    """What lies at a dotted path, any part of which may be null or absent."""
    for key in path.split("."):
        value = checked(value or {}, dict, path).get(key)
    return value


def _model(trial: object) -> str:
    """A maker's name is dropped, as its models need none. That of a local server stays."""
    provider, name = _at(trial, "agent_info.model_info.provider"), _at(trial, "agent_info.model_info.name")
    return unwrapped(f"{provider}/{name}" if provider else str(name or _at(trial, "config.agent.model_name") or ""))


def _reward(trial: object) -> object:
    """The one named `reward`, or else the only one."""
    rewards = checked(_at(trial, "verifier_result.rewards") or {}, dict, "rewards")
    return next(iter(rewards.values())) if len(rewards) == 1 else rewards.get("reward")


def trial_row(trial: object) -> dict[str, Any]:
    """The cells of a trial, or none if no model ran or the infrastructure failed: any error but the agent's own."""
    steps = checked(_at(trial, "step_results") or [trial], list, "step_results")
    usage = [step for step in steps if _at(step, "agent_result")] or [trial]
    costs = [as_number(_at(step, "agent_result.cost_usd") or 0, "cost_usd") for step in usage]
    has_worked = any(costs) or any(_at(step, "agent_result.n_output_tokens") for step in usage)
    errors = [error for step in (trial, *steps) if (error := _at(step, "exception_info.exception_type"))]
    if not _model(trial) or not all(error in _AGENT_FAILED or (error == _EXITED and has_worked) for error in errors):
        return {}

    reward = _reward(trial)
    return {
        "task": _at(trial, "task_name"),
        "task_checksum": str(_at(trial, "task_checksum")),
        "model": _model(trial),
        "thinking": _at(trial, "config.agent.kwargs.reasoning_effort") or _at(trial, "config.agent.kwargs.thinking"),
        "solved": 0 if reward is None and errors else reward,
        "cost": sum(costs) if all(costs) else None,
    }
