"""A parent and a role to the model and effort of the child."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import msgspec

from routerlib.errors import InputError, checked, quote
from routerlib.plumbing.display import card
from routerlib.router.delegation.effort import EffortSource, choose_effort
from routerlib.router.delegation.walk import CAUSES, Cause, Step, Walk, walk
from routerlib.router.models import Level, Model, ModelLike, as_level, as_model, as_models, exact
from routerlib.router.settings import ConfigLike, Settings, as_settings

ModelSource = Literal["request", "definition", "routed", "inherited"]


class Delegation(msgspec.Struct, frozen=True, kw_only=True):
    """A child's model and effort, and the grounds for each. docs/delegation.md describes the fields."""

    role: str
    model: str | None
    effort: Level | None
    retained: bool
    model_source: ModelSource
    model_reason: str
    cause: Cause | None
    ladder: tuple[Step, ...]
    effort_source: EffortSource
    effort_reason: str
    applicable: bool
    clamped: bool
    warnings: tuple[str, ...]

    def headline(self) -> str:
        return f"{self.role}: {self.model or 'no model'}, effort {self.effort or 'none'}"

    def _repr_html_(self) -> str:
        rows = [("model", self.model_reason), ("effort", self.effort_reason)]
        return card(self.headline(), [*rows, *(("warning", warning) for warning in self.warnings)])


class _Pin(msgspec.Struct, frozen=True):
    model: str | None = None
    effort: str | None = None


def _pinned(pin: str, source: str, models: Sequence[Model]) -> Model:
    """The available model that a pin names: the provider in any letter case, the id exactly. It never falls back."""
    wanted = as_model(pin, f"{source}.model")
    same = [m for m in models if m.id == wanted.id and m.provider.casefold() == wanted.provider.casefold()]
    if not same:
        listed = ", ".join(sorted(model.identity for model in models)) or "none"
        raise InputError(f"{source}.model: {quote(pin)} is not available; the available models are {listed}")
    return exact(wanted.identity, same) or min(same, key=lambda model: model.identity)


def _choose_model(
    parent: Model | None, role: str, asked: _Pin, defined: _Pin, models: Sequence[Model], settings: Settings
) -> tuple[ModelSource, Walk]:
    """The request's pin, else the definition's, else a walk down the parent's family."""
    if asked.model is not None:
        return "request", Walk("the request names this model", _pinned(asked.model, "request", models))
    if defined.model is not None:
        return "definition", Walk("the definition names this model", _pinned(defined.model, "definition", models))
    if parent is None:
        return "inherited", Walk(f"{role} gets no model: {CAUSES['no_parent']}", cause="no_parent")
    found = walk(parent, role, models, settings.family_profiles)
    return "routed" if found.model else "inherited", found


def delegate(
    parent: ModelLike | None = None,
    role: str | None = None,
    *,
    parent_effort: str | None = None,
    models: Iterable[ModelLike] | None = None,
    request: Mapping[str, str | None] | None = None,
    definition: Mapping[str, str | None] | None = None,
    config: ConfigLike = None,
) -> Delegation:
    """Pick a child's model inside its parent's family and version, and its effort one rung down. Pure.

    The arguments are the fields of a `delegate` request (docs/delegation.md). A pin that cannot be met, like any
    other bad argument, raises InputError.
    """
    settings = as_settings(config)
    available = as_models(models)
    role = checked("" if role is None else role, str, "role").strip().lower() or "worker"
    asked = _Pin() if request is None else checked(request, _Pin, "request")
    defined = _Pin() if definition is None else checked(definition, _Pin, "definition")
    asked_effort = as_level(asked.effort, "request.effort")
    defined_effort = as_level(defined.effort, "definition.effort")
    origin = None if parent is None else as_model(parent, "parent")

    source, found = _choose_model(origin, role, asked, defined, available, settings)
    model = found.model
    if model is None and origin:
        model = exact(origin.identity, available) or origin

    pinned_by: EffortSource = "none"
    if asked_effort:
        pinned_by = "request"
    elif defined_effort:
        pinned_by = "definition"
    effort = choose_effort(model, asked_effort or defined_effort, pinned_by, as_level(parent_effort, "parent_effort"))
    return Delegation(
        role=role,
        model=model.identity if model else None,
        effort=effort.level,
        retained=bool(model and origin and model.identity == origin.identity),
        model_source=source,
        model_reason=found.reason,
        cause=found.cause,
        ladder=found.ladder,
        effort_source=effort.source,
        effort_reason=effort.reason,
        applicable=effort.applicable,
        clamped=effort.clamped,
        warnings=settings.warnings,
    )
