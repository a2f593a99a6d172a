"""One prompt to one route."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Annotated, Any, Literal

import msgspec

from routerlib.config import ConfigLike, Settings, as_settings, warnings_of
from routerlib.display import card
from routerlib.errors import MAX_PROMPT_CHARS, InputError, checked, quote
from routerlib.models import PROFILES, Amount, Level, ModelLike, Price, Profile, as_level, as_models
from routerlib.turn import rules
from routerlib.turn.reading import Evidence, Memory, Reading
from routerlib.turn.selection import Override, Situation, choice_of, imposed, override_is_gone, select
from routerlib.turn.signals import NEUTRAL, Repo, repository_evidence
from routerlib.turn.stability import Held, retains
from routerlib.turn.text import Text


class State(msgspec.Struct, frozen=True):
    """What a session carries between turns. Callers store it, so a change of shape needs a new version."""

    version: Literal[1]
    held: Held | None = None
    memory: dict[str, Price] = {}
    turns: Annotated[int, msgspec.Meta(ge=0, le=10**9)] = 0


NEW_SESSION = State(1)


class Route(msgspec.Struct, frozen=True):
    """A decision and the grounds for it. docs/routing.md describes each field."""

    category: str
    score: int
    profile: Profile | None
    model: str | None
    thinking: Level | None
    retained: bool
    reason: str
    evidence: tuple[Evidence, ...]
    requested_profile: Profile
    requested_thinking: Level | None
    overridden: bool
    override_cleared: bool
    state: State
    warnings: tuple[str, ...]

    def headline(self) -> str:
        return f"{self.profile or 'no profile'}: {self.model}, thinking {self.thinking}" if self.model else "no change"

    def _repr_html_(self) -> str:
        points = ", ".join(f"{item.label} {item.points:+}" for item in self.evidence if item.points)
        rows = [("category", self.category), ("score", f"{self.score} ({points})"), ("reason", self.reason)]
        return card(self.headline(), [*rows, *(("warning", warning) for warning in self.warnings)])


@cache
def _contextual() -> Callable[[Text, list[Evidence], Settings, Memory], Reading]:
    from routerlib.turn.contextual import classify  # its data loads only for those who opt in

    return classify


def read(prompt: str, repo: Repo, settings: Settings, memory: Memory) -> Reading:
    """Classify a prompt. No threshold, hysteresis or switch policy has any effect on this."""
    text = Text(prompt)
    signals = repository_evidence(text, repo)
    if settings.classifier == "rules":
        return rules.classify(text, signals, settings)
    return _contextual()(text, signals, settings, memory)


def decide(
    reading: Reading, settings: Settings, situation: Situation, held: Held | None, warnings: tuple[str, ...] = ()
) -> Route:
    """The route for a prompt that has been classified."""
    proposal = reading.proposal(settings)
    notes = [f"{reading.category}, score {reading.score}, proposes {PROFILES[proposal]}"]
    retained, holding = False, None
    choice = imposed(reading.thinking, settings, situation, notes)
    overridden = choice is not None and choice.model is not None
    if choice is None:
        choice = select(PROFILES[proposal], reading.thinking, settings, situation, notes)
        if held and settings.switch_policy != "always" and (model := situation.usable(held.model)):
            retained, why = retains(held, model, proposal, reading.score, choice, settings, situation)
            if retained:
                choice, holding = choice_of(model, held.profile, held.thinking), held
                notes[1:] = [f"retained {held.profile}: {why}"]
            elif why:
                notes.append(why)
        if not retained and choice.model and choice.profile and choice.thinking:
            holding = Held(choice.profile, choice.model.identity, choice.thinking, reading.score)
    if choice.thinking != choice.requested_thinking:
        notes.append(f"thinking {choice.requested_thinking} clamped to {choice.thinking}")
    cleared = override_is_gone(settings, situation)
    if cleared and situation.override:
        warnings = (*warnings, f"override {quote(situation.override.target)} is not available and was cleared")
    return Route(
        reading.category,
        reading.score,
        choice.profile,
        choice.model.identity if choice.model else None,
        choice.thinking,
        retained,
        "; ".join(notes),
        reading.evidence,
        PROFILES[proposal],
        choice.requested_thinking,
        overridden,
        cleared,
        State(1, holding, reading.memory, situation.earlier_turns + 1),
        warnings,
    )


def check_prompt(prompt: object) -> str:
    if not isinstance(prompt, str):
        raise InputError("prompt: required, as text")
    if len(prompt) > MAX_PROMPT_CHARS:
        raise InputError(f"prompt: longer than the limit of {MAX_PROMPT_CHARS:,} characters")
    return prompt


def as_override(value: object) -> Override:
    if isinstance(value, Mapping):
        as_level(value.get("thinking"), "override.thinking")
    return checked({"target": value} if isinstance(value, str) else value, Override, "override")


class _Facts(msgspec.Struct):
    current_model: str | None
    task_boundary: bool | None
    context_tokens: Amount | None
    has_images: bool | None
    idle_seconds: Amount | None


def route(
    prompt: str,
    *,
    config: ConfigLike = None,
    models: Iterable[ModelLike] | None = None,
    current_model: str | None = None,
    repo: Repo | Mapping[str, float] | None = None,
    state: State | Mapping[str, Any] | None = None,
    task_boundary: bool = False,
    override: Override | Mapping[str, str] | str | None = None,
    context_tokens: float | None = None,
    has_images: bool | None = None,
    idle_seconds: float | None = None,
) -> Route:
    """Pick the model and thinking level for a prompt. Pure: it reads no settings file, variable or repository.

    The arguments are the fields of a `route` request (docs/routing.md). Pass each route's `state` to the next call
    of the same conversation. Bad settings warn; any other bad argument raises InputError.
    """
    settings = as_settings(config)
    warnings = warnings_of(settings)
    facts = {
        "current_model": current_model,
        "task_boundary": task_boundary,
        "context_tokens": context_tokens,
        "has_images": has_images,
        "idle_seconds": idle_seconds,
    }
    checked(facts, _Facts, "request")
    wanted = None if override is None else as_override(override)
    try:
        session = checked(state, State, "state") if state else NEW_SESSION
    except InputError:
        session, warnings = NEW_SESSION, (*warnings, "state: not one that this router gave; starting a new session")
    conversation = context_tokens, has_images, idle_seconds, session.turns
    situation = Situation(as_models(models), current_model, bool(task_boundary), wanted, *conversation)
    signals = NEUTRAL if repo is None else checked(repo, Repo, "repo")
    reading = read(check_prompt(prompt), signals, settings, session.memory)
    return decide(reading, settings, situation, session.held, warnings)
