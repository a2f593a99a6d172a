"""A live experiment: each new conversation is drawn into one of two arms, and then runs as its arm says."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from routerlib.errors import quote
from routerlib.router.models import Model, clamp, matches, resolve
from routerlib.router.selection import Situation
from routerlib.router.settings import Settings, layered
from routerlib.router.turn import Route


class Enrolment(msgspec.Struct, frozen=True):
    """A conversation's place in an experiment. Pi stores it, and sends it with each later request."""

    experiment: str  # an id that changes with the arms
    arm: str
    arms: tuple[str, ...] = ()  # both names, the reference first

    def definition(self, settings: Settings) -> dict[str, Any]:
        """What its arm holds: a `model` and perhaps `thinking`, or else settings."""
        return (settings.experiment or {})[self.arm]


def _digest(value: object) -> str:
    """Stored enrolments and the draws rest on this, so the recipe must not change."""
    from hashlib import sha256  # only an experiment pays for this import

    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def why_paused(settings: Settings, models: Sequence[Model]) -> str | None:
    """Why the experiment of these settings cannot run, if it cannot.

    One arm that cannot run stops both, since the groups would otherwise not be alike.
    """
    if not settings.enabled:
        return '"enabled" is false'
    if settings.shadow:
        return '"shadow" is true'
    for name, arm in (settings.experiment or {}).items():
        if "model" in arm and not resolve(arm["model"], models):
            fault = "fits several models; give its provider/id" if matches(arm["model"], models) else "is not available"
            return f"the model of the arm {quote(name)}, {arm['model'][:200]}, {fault}"
    return None


def enrol(settings: Settings, key: str | None, earlier: Enrolment | None) -> Enrolment | None:
    """The arm of a conversation: the `earlier` one while the arms are the same, or a fair draw from a new one's `key`.

    A conversation that began before the experiment, or under other arms, is in none.
    """
    if not settings.experiment:
        return None
    names = tuple(settings.experiment)
    experiment = _digest(list(settings.experiment.items()))[:12]
    if earlier and earlier.experiment == experiment and earlier.arm in names:
        return Enrolment(experiment, earlier.arm, names)
    if key is None:
        return None
    draw = int(_digest([experiment, key]), 16) % len(names)
    return Enrolment(experiment, names[draw], names)


def settings_of(enrolment: Enrolment, settings: Settings) -> Settings:
    """The settings that an arm runs under. A trial would blur what the arm is, so it rests."""
    arm = enrolment.definition(settings)
    settings = replace(settings, trial=None)
    if "model" in arm:
        return replace(settings, escalate_after=None)
    return layered(settings, arm, "experiment")


def fixed_route(decision: Route, enrolment: Enrolment, situation: Situation) -> Route:
    """The router's decision, with the model and level of a fixed arm in place of its own."""
    arm = enrolment.definition(situation.settings)
    model = resolve(arm["model"], situation.models)
    if model is None or decision.overridden:
        return decision
    level = arm.get("thinking", situation.settings.default_thinking)
    return replace(
        decision,
        model=model.identity,
        thinking=clamp(level, model.levels),
        requested_thinking=level,
        profile=situation.profile_of(model),
        retained=False,
        reason=f"the arm {quote(enrolment.arm)} of the experiment fixes the model and level",
        state=replace(decision.state, held=None),
    )
