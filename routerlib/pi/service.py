"""`routerlib serve`: one JSON request a line in, one answer a line out."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple

import msgspec
from msgspec.structs import replace

from routerlib.errors import InputError, checked, quote
from routerlib.pi import experiment
from routerlib.pi.experiment import Enrolment
from routerlib.plumbing.display import counted
from routerlib.plumbing.files import LINE_TOO_LONG, lines, parse_json
from routerlib.router.delegation.child import delegate
from routerlib.router.delegation.targets import role_of
from routerlib.router.escalation import is_stuck, step_up
from routerlib.router.facts import Facts
from routerlib.router.models import PROFILES, Amount, Level, Model, Profile, as_models
from routerlib.router.selection import Situation
from routerlib.router.settings import Settings, as_settings, load_settings
from routerlib.router.turn import route

Json = dict[str, Any]


class _Common(msgspec.Struct):
    """The fields that a request of any kind may have, besides `config` and `models`."""

    cwd: str | None = None
    trusted: bool | None = False
    experiment_key: str | None = None
    enrolment: Enrolment | None = None


class _Context(NamedTuple):
    """What a request is answered under. In an experiment, the settings are those of the conversation's arm."""

    settings: Settings
    models: tuple[Model, ...]
    cwd: Path | None
    project: Path | None  # the same folder, if it is trusted
    enrolment: Enrolment | None


class _Setup(msgspec.Struct):
    current_model: str | None = None
    write: bool = False


class _Step(msgspec.Struct):
    """A running turn, after a step."""

    profile: Profile | None
    thinking: Level
    failed_steps: Amount


def _given(request: Json, *keys: str) -> Json:
    return {key: request[key] for key in keys if key in request}


def _as_pi_gave(value: object, name: str) -> object:
    """Pi's model objects are taken as they are: a price that we do not know of is no mistake there."""
    return checked(value, Model, name) if isinstance(value, dict) else value


def _models(request: Json) -> tuple[Model, ...]:
    models = request.get("models")
    if isinstance(models, list):
        models = [_as_pi_gave(model, f"models[{index}]") for index, model in enumerate(models)]
    return as_models(models)


def _context(request: Json) -> _Context:
    common = checked(request, _Common, "request")
    cwd = Path(common.cwd) if common.cwd else None
    project = cwd if common.trusted else None
    config = request.get("config")
    settings = load_settings(project) if cwd and config is None else as_settings(config)
    models = _models(request)

    if settings.experiment and (cause := experiment.why_paused(settings, models)):
        settings = replace(settings, experiment=None).with_warning(f"the experiment is paused, because {cause}")
    if settings.experiment and settings.trial:
        settings = settings.with_warning("trial has no effect in the conversations of an experiment")
    enrolment = experiment.enrol(settings, common.experiment_key, common.enrolment)
    if enrolment:
        settings = experiment.settings_of(enrolment, settings)
    return _Context(settings, models, cwd, project, enrolment)


def _route(request: Json, context: _Context) -> Json:
    settings, enrolment = context.settings, context.enrolment
    fields: Json = {"prompt": None} | _given(request, "state", *Facts.__struct_fields__)
    if context.cwd and fields.get("repo") is None:
        from routerlib.router.repository import inspect

        fields["repo"] = inspect(context.cwd)
    decision = route(config=settings, models=context.models, **fields)

    situation = Situation(Facts(""), settings, context.models)
    missing = {profile: settings.models[profile] for profile in PROFILES if not situation.configured(profile)}
    if enrolment and "model" in enrolment.definition(settings):
        decision = experiment.fixed_route(decision, enrolment, situation)
        missing = {}
    return msgspec.structs.asdict(decision) | {
        "debug": settings.debug,
        "enabled": settings.enabled,
        "escalate_after": settings.escalate_after,
        "repo": fields.get("repo"),
        "missing": missing,
        "has_experiment": bool(settings.experiment),
        "enrolment": enrolment,
    }


def _delegate(request: Json, context: _Context) -> Json:
    fields = _given(request, "role", "parent_effort", "request", "definition")
    if "agent" in request:
        fields["role"] = role_of(checked(request["agent"], str, "agent"), context.settings)
    parent: Any = _as_pi_gave(request.get("parent"), "parent")
    decision = delegate(parent, config=context.settings, models=context.models, **fields)
    return msgspec.structs.asdict(decision) | {"delegation": bool(context.settings.delegation)}


def _escalate(request: Json, context: _Context) -> Json:
    step = checked(request, _Step, "request")
    facts = checked(request | {"prompt": ""}, Facts, "request")
    choice = None
    if is_stuck(step.failed_steps, context.settings.escalate_after):
        choice = step_up(step.profile, step.thinking, Situation(facts, context.settings, context.models))
    if not choice or not choice.model:
        return {"model": None, "thinking": None, "profile": None, "reason": "the turn stays"}
    steps = counted(step.failed_steps, "failing step")
    reason = f"after {steps} in a row, the rest of the turn moves up from {step.profile}"
    return {"model": choice.model.identity, "thinking": choice.thinking, "profile": choice.profile, "reason": reason}


def _setup(request: Json, context: _Context) -> Json:
    from routerlib.pi.setup import set_up

    asked = checked(request, _Setup, "request")
    return set_up(context.models, asked.current_model, asked.write, context.project)


_OPS: dict[str, Callable[[Json, _Context], Json]] = {
    "route": _route,
    "delegate": _delegate,
    "escalate": _escalate,
    "setup": _setup,
}


def answer(request: object) -> Json:
    """The answer to one request. Nothing is read from disk or the environment unless it gives `cwd`."""
    if not isinstance(request, dict):
        raise InputError("a request must be a JSON object")
    op = request.get("op", "route")
    if op not in list(_OPS):
        raise InputError(f"op: {quote(op)} is not one of {', '.join(_OPS)}")
    context = _context(request)
    result = _OPS[op](request, context)
    result["shadow"] = bool(context.settings.shadow)
    result.setdefault("warnings", context.settings.warnings)
    return dict(msgspec.to_builtins(result))


def serve(requests: IO[bytes], answers: IO[str]) -> None:
    """Answer every line, in order, until the input ends."""
    for line in lines(requests):
        try:
            if line is None:
                raise InputError(f"the request is {LINE_TOO_LONG}")
            reply = answer(parse_json(line))
        except InputError as error:
            reply = {"error": str(error)}
        except Exception as error:  # a fault of ours costs one turn its routing, never the session its service
            reply = {"error": f"internal error: {type(error).__name__}"}
        print(json.dumps(reply), file=answers, flush=True)
