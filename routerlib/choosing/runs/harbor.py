"""A trial of Harbor as a row of runs. Its `result.json` suffices, and the error's message is never read."""

import math
import re
from typing import Any

import msgspec

from routerlib.catalogue.names import unwrapped
from routerlib.errors import checked

_AGENT_FAILED = re.compile(
    r"(AgentTimeout|Context(Window|Length)Exceeded|Output(Token|Length)Exceeded|AgentSafetyRefusal"
    r"|ContentPolicyViolation)Error"
)
_INFRASTRUCTURE_FAILED = re.compile(
    r"(Api|Network|Environment|Sandbox|AgentSetup|AgentAuthentication|ModelNotFound|Verifier|RewardFile|Cancelled)"
)


class _Usage(msgspec.Struct):
    n_output_tokens: float | None = None
    cost_usd: float | None = None


class _Failure(msgspec.Struct):
    exception_type: str = ""


class _Grade(msgspec.Struct):
    rewards: dict[str, Any] | None = None


class _Step(msgspec.Struct, kw_only=True):
    agent_result: _Usage | None = None
    exception_info: _Failure | None = None


class _ModelInfo(msgspec.Struct):
    name: str
    provider: str | None = None


class _AgentInfo(msgspec.Struct):
    model_info: _ModelInfo | None = None


class _AgentConfig(msgspec.Struct):
    model_name: str | None = None
    kwargs: dict[str, Any] | None = None


class _TrialConfig(msgspec.Struct):
    agent: _AgentConfig = msgspec.field(default_factory=_AgentConfig)


class _Result(_Step):
    task_name: str
    task_checksum: str | None = None
    config: _TrialConfig = msgspec.field(default_factory=_TrialConfig)
    agent_info: _AgentInfo = msgspec.field(default_factory=_AgentInfo)
    verifier_result: _Grade | None = None
    step_results: list[_Step] | None = None


def is_trial(value: object) -> bool:
    """Whether this is the result of a trial. That of a whole job names no task."""
    return isinstance(value, dict) and "task_name" in value and "agent_info" in value


def _reward(result: _Result) -> Any:
    """The one named `reward`, or else the only one."""
    rewards = (result.verifier_result or _Grade()).rewards or {}
    return next(iter(rewards.values())) if len(rewards) == 1 else rewards.get("reward")


def _model(result: _Result) -> str:
    """A maker's name is dropped, as its models need none. That of a local server stays."""
    info = result.agent_info.model_info
    name = "/".join(filter(None, (info.provider, info.name))) if info else result.config.agent.model_name
    return unwrapped(name or "")


def _is_agents(error: str, usage: list[_Usage]) -> bool:
    """An error that Harbor does not classify, such as a non-zero exit, is the agent's if the model did any work."""
    has_worked = any(each.n_output_tokens or each.cost_usd for each in usage)
    return bool(_AGENT_FAILED.match(error) or (has_worked and not _INFRASTRUCTURE_FAILED.match(error)))


def trial_row(value: object) -> dict[str, Any]:
    """The cells of a trial. It has no score and no cost if the infrastructure failed, or if no model ran."""
    result = checked(value, _Result, "not a trial of Harbor")
    steps = result.step_results or []
    usage = [step.agent_result for step in steps if step.agent_result] or [result.agent_result or _Usage()]
    errors = [step.exception_info.exception_type for step in (result, *steps) if step.exception_info]
    settings = result.config.agent.kwargs or {}
    row = {
        "task": result.task_name,
        "task_checksum": result.task_checksum,
        "model": _model(result) or "none",
        "thinking": settings.get("reasoning_effort") or settings.get("thinking"),
    }
    if not _model(result) or not all(_is_agents(error, usage) for error in errors):
        return row

    reward = _reward(result)
    costs = [each.cost_usd or math.nan for each in usage]
    return row | {"solved": 0 if reward is None and errors else reward, "cost": sum(costs)}
