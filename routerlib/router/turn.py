"""One prompt to one route."""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from routerlib.errors import InputError, checked, plain, quote
from routerlib.plumbing.display import card
from routerlib.router import rules
from routerlib.router.facts import Facts, Override, Repo
from routerlib.router.models import PROFILES, Level, ModelLike, Price, Profile, as_level, as_models, resolve
from routerlib.router.reading import Evidence, Memory, Reading
from routerlib.router.selection import Choice, Situation, choice_of, imposed, override_name, select
from routerlib.router.settings import Classifier, ConfigLike, Scorer, Settings, as_settings, warnings_of
from routerlib.router.stability import Held, retains
from routerlib.router.trial import Arm, enter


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
    trial: Arm | None = None

    def headline(self) -> str:
        return f"{self.profile or 'no profile'}: {self.model}, thinking {self.thinking}" if self.model else "no change"

    def _repr_html_(self) -> str:
        points = ", ".join(f"{item.label} {item.points:+}" for item in self.evidence if item.points)
        rows = [("category", self.category), ("score", f"{self.score} ({points})"), ("reason", self.reason)]
        return card(self.headline(), [*rows, *(("warning", warning) for warning in self.warnings)])


Classify = Callable[[Facts, Settings, Memory], Reading]
CLASSIFY: dict[str, Classify] = {"rules": rules.classify}
"""The classifiers by name. The package adds the optional ones: "contextual", and "function" for a user's own."""


def classifier(setting: Classifier | Scorer) -> Classify:
    """What reads prompts under this `classifier` setting. No threshold or switch policy affects a reading."""
    return CLASSIFY[setting if isinstance(setting, str) else "function"]


class _Decided(NamedTuple):
    """What a turn runs on, and the route that the conversation holds after it."""

    choice: Choice
    held: Held | None = None
    retained: bool = False


def _automatic(reading: Reading, proposal: int, situation: Situation, held: Held | None, notes: list[str]) -> _Decided:
    """The proposed profile's model, unless the switch policy retains the held route. `notes` gains the grounds."""
    grounds: list[str] = []
    choice = select(PROFILES[proposal], reading.thinking, situation, grounds)
    held_model = situation.usable(held.model) if held else None
    if held and held_model:
        retained, why = retains(held, held_model, proposal, reading.score, choice, situation)
        if retained:
            notes.append(f"retained {held.profile}: {why}")
            return _Decided(choice_of(held_model, held.profile, held.thinking), held, retained=True)
        if why:
            grounds.append(why)
    notes += grounds
    if choice.model and choice.profile and choice.thinking:
        return _Decided(choice, Held(choice.profile, choice.model.identity, choice.thinking, reading.score))
    return _Decided(choice)


def decide(reading: Reading, situation: Situation, held: Held | None, warnings: tuple[str, ...] = ()) -> Route:
    """The route for a prompt that has been classified."""
    settings = situation.settings
    proposal = reading.proposal(settings)
    notes = [f"{reading.category}, score {reading.score}, proposes {PROFILES[proposal]}"]
    forced = imposed(reading.thinking, situation, notes)
    decided = _Decided(forced) if forced else _automatic(reading, proposal, situation, held, notes)
    choice = decided.choice

    arm = None
    if settings.trial and not settings.shadow and not forced:
        arm, choice = enter(choice, situation)  # both arms hold the same route, so later turns are decided alike
    if arm:
        notes.append(f"trial: the {arm} arm")
    if choice.thinking != choice.requested_thinking:
        notes.append(f"thinking {choice.requested_thinking} clamped to {choice.thinking}")
    cleared = False
    override = situation.facts.override
    # An override that merely cannot take this turn stays.
    if override and not resolve(override_name(override, settings), situation.models):
        cleared = True
        warnings = (*warnings, f"override {quote(override.target)} is not available and was cleared")
    return Route(
        category=reading.category,
        score=reading.score,
        profile=choice.profile,
        model=choice.model.identity if choice.model else None,
        thinking=choice.thinking,
        retained=decided.retained,
        reason="; ".join(notes),
        evidence=reading.evidence,
        requested_profile=PROFILES[proposal],
        requested_thinking=choice.requested_thinking,
        overridden=forced is not None and forced.model is not None,
        override_cleared=cleared,
        state=State(1, decided.held, reading.memory, situation.earlier_turns + 1),
        warnings=warnings,
        trial=arm,
    )


def as_override(value: object) -> Override:
    if isinstance(value, Mapping):
        as_level(value.get("thinking"), "override.thinking")
    return checked({"target": value} if isinstance(value, str) else value, Override, "override")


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
    previous_reply: str | None = None,
    long_cache: bool | None = None,
    trial_key: str | None = None,
    reserve_tokens: float | None = None,
) -> Route:
    """Pick the model and thinking level for a prompt. Pure: it reads no settings file, variable or repository.

    The arguments are the fields of a `route` request (docs/routing.md). Pass each route's `state` to the next call
    of the same conversation. Bad settings warn; any other bad argument raises InputError.
    """
    if override is not None:
        override = as_override(override)
    # These often come from a table, as numpy numbers.
    context_tokens = plain(context_tokens)
    idle_seconds = plain(idle_seconds)
    reserve_tokens = plain(reserve_tokens)
    facts = checked(locals(), Facts, "request")  # every argument that is a field of Facts
    settings = as_settings(config)
    warnings = warnings_of(settings)
    try:
        session = checked(state, State, "state") if state else NEW_SESSION
    except InputError:
        session = NEW_SESSION
        warnings += ("state: not one that this router gave; starting a new session",)
    reading = classifier(settings.classifier)(facts, settings, session.memory)
    return decide(reading, Situation(facts, settings, as_models(models), session.turns), session.held, warnings)
