"""Settings in layers. A bad value or file warns and leaves the lower layer's value."""

import os
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec.structs import replace

from routerlib.errors import InputError, checked, plain, quote
from routerlib.plumbing.files import agent_dir, read_json
from routerlib.router.families import FamilyProfile, as_family_profile
from routerlib.router.models import DEFAULT_MODELS, LEVELS, PROFILES, Level

FILE_NAME = "codex-router.json"
Policy = Literal["stable", "always", "cache-aware"]
Classifier = Literal["rules", "contextual"]
Scorer = Callable[[str], float]  # a user's own classifier, from a prompt to a score from 0 to 100
POLICIES: tuple[Policy, ...] = get_args(Policy)
CLASSIFIERS: tuple[Classifier, ...] = get_args(Classifier)


class Weights(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    """Points for the contextual classifier's cues, and hashes that tell which prompts they were fitted on."""

    version: Literal[1]
    points: dict[str, Annotated[float, msgspec.Meta(ge=-1000, le=1000)]]
    fitted_on: str = ""  # of all the prompts together
    fitted_marks: str = ""  # of one prompt from each of some conversations, separated by spaces


class Settings(msgspec.Struct, frozen=True, rename="camel"):
    """Validated settings, with the warnings that reading them gave. docs/settings.md describes each."""

    enabled: bool = True
    models: dict[str, str] = msgspec.field(default_factory=lambda: dict(zip(PROFILES, DEFAULT_MODELS, strict=True)))
    default_thinking: Level = "medium"
    fast_threshold: float = 35
    advanced_threshold: float = 70
    hysteresis: float = 12
    switch_policy: Policy = "stable"
    classifier: Classifier | Scorer = "rules"
    cache_seconds: float | None = None
    debug: bool = False
    terms: dict[str, float] = {}
    weights: Weights | None = None
    family_profiles: dict[str, FamilyProfile] = {}
    delegation: bool | None = None
    agent_roles: dict[str, str] = {}
    escalate_after: float | None = None
    shadow: bool | None = None
    trial: float | None = None
    experiment: dict[str, dict[str, Any]] | None = None  # two arms by name, the reference first
    names_models: bool = False  # whether any layer has set `models`
    warnings: tuple[str, ...] = ()

    @property
    def classifier_name(self) -> str:
        """What to call the classifier in words and plots."""
        if isinstance(self.classifier, str):
            return self.classifier
        name = getattr(self.classifier, "__name__", type(self.classifier).__name__)
        return "your function" if name == "<lambda>" else f"{name}()"

    def with_warning(self, warning: str) -> "Settings":
        return replace(self, warnings=(*self.warnings, warning))

    def to_json(self) -> dict[str, Any]:
        """The settings under the keys of a file, without the opt-in ones that are unset.

        A user's own classifier stays a function, so that the result can be given as `config` again.
        """
        values = msgspec.to_builtins(replace(self, classifier="rules")) | {"classifier": self.classifier}
        return {key: value for key, value in values.items() if key in KEYS and value not in (None, {})}


ConfigLike = Settings | Mapping[str, Any] | None
DEFAULTS = Settings()

KEYS = dict(zip(Settings.__struct_encode_fields__[:-2], Settings.__struct_fields__, strict=False))
"""Each key of a settings file, with its attribute."""
_MERGED = ("models", "terms", "familyProfiles", "agentRoles")  # entry by entry
_CHOICES = {"defaultThinking": LEVELS, "switchPolicy": POLICIES, "classifier": CLASSIFIERS}
_RANGES = dict.fromkeys(("fastThreshold", "advancedThreshold", "hysteresis"), (1, 100))
_RANGES |= {"cacheSeconds": (0, 86400), "escalateAfter": (0, 100), "trial": (0, 1)}


def _number(key: str, value: object, low: int, high: int) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise InputError(f"{key} must be a number from {low} to {high}, not {quote(value)}")
    return value


def _one_of(key: str, value: object, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{key} must be one of {', '.join(choices)}, not {quote(value)}")
    return value


def _name(key: str, value: object, wanted: str = "model id or alias") -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{key} must be a non-empty {wanted}, not {quote(value)}")
    return value.strip()


def _unknown(key: str, known: tuple[str, ...], prefix: str = "") -> InputError:
    from difflib import get_close_matches  # only a misspelling pays for this import

    spellings = {name.lower(): name for name in known}
    nearest = get_close_matches(key[:100].lower(), spellings, n=1, cutoff=0.5)
    hint = f"did you mean {prefix}{spellings[nearest[0]]}?" if nearest else f"known keys are {', '.join(known)}"
    return InputError(f"unknown key {quote(prefix + key)}; {hint}")


def _check_fixed_arm(arm: Mapping[str, Any], place: str) -> None:
    if others := [key for key in arm if key not in ("model", "thinking")]:
        raise InputError(f"{place} names a model, so it can also hold thinking, but not {quote(others[0])}")
    _name(f"{place}.model", arm["model"])
    if "thinking" in arm:
        _one_of(f"{place}.thinking", arm["thinking"], LEVELS)


def _check_settings_arm(arm: Mapping[str, Any], place: str) -> None:
    if barred := [key for key in ("experiment", "shadow", "trial") if key in arm]:
        raise InputError(f"{place} cannot hold {barred[0]}")
    if callable(arm.get("classifier")):
        raise InputError(f"{place} runs in Pi, so its classifier cannot be a function")
    if problems := layered(DEFAULTS, arm, place).warnings:
        raise InputError(problems[0])


def _experiment(value: object) -> dict[str, dict[str, Any]] | None:
    """The two arms of an experiment, or None for `false`. One fault refuses it whole: half of it would mislead."""
    if value is None or value is False:
        return None
    arms = checked(value, dict[str, dict[str, Any]], "experiment")
    if len(arms) != 2 or not all(name.strip() for name in arms):
        raise InputError('experiment must name two arms, as in {"now": {...}, "new": {...}}')
    for name, arm in arms.items():
        check = _check_fixed_arm if "model" in arm else _check_settings_arm
        check(arm, f"experiment.{name}")
    return arms


def _value(key: str, value: object) -> object:
    """The checked value of a setting that is replaced whole."""
    if key == "escalateAfter" and isinstance(value, float) and not value.is_integer():
        raise InputError(f"{key} must be a whole number, not {quote(value)}")
    if key in _RANGES:
        return _number(key, value, *_RANGES[key])
    if key == "classifier" and callable(value):
        return value
    if key in _CHOICES:
        return _one_of(key, value, _CHOICES[key])
    if key == "weights":
        return checked(value, Weights, key)
    if key == "experiment":
        return _experiment(value)
    if key not in KEYS:
        raise _unknown(key, tuple(KEYS))
    if not isinstance(value, bool):
        raise InputError(f"{key} must be true or false, not {quote(value)}")
    return value


def _entry(key: str, name: str, value: object) -> object:
    """The checked value of one entry of a setting that is merged entry by entry."""
    if key == "familyProfiles":
        return as_family_profile(name, value)
    if key == "terms":
        if not name.strip():
            raise InputError("terms must not hold an empty term")
        return _number(f"terms[{quote(name)}]", value, -100, 100)
    if key == "agentRoles":
        return _name(f"agentRoles.{name}", value, "role")
    if name not in PROFILES:
        raise _unknown(name, PROFILES, "models.")
    return _name(f"models.{name}", value)


def _good_entries(key: str, value: object, problems: list[str]) -> dict[str, object]:
    """The usable entries of a setting that is merged entry by entry. `problems` gains a line for each of the others."""
    if not isinstance(value, Mapping):
        raise InputError(f"{key} must be an object, not {quote(value)}")
    entries = {}
    for name, entry in value.items():
        try:
            entries[name] = _entry(key, str(name), plain(entry))
        except InputError as error:
            problems.append(str(error))
    return entries


def layered(below: Settings, layer: object, source: str) -> Settings:
    """`below` with each good value of `layer` laid over it, and a warning for each bad one."""
    if not isinstance(layer, (dict, Mapping)):  # a plain dict passes ten times faster than it does as a Mapping
        return below.with_warning(f"{source}: settings must be a JSON object; ignored")
    changes: dict[str, Any] = {}
    problems: list[str] = []
    for key, value in layer.items():
        try:
            if key in _MERGED:
                entries = _good_entries(key, value, problems)
                changes[KEYS[key]] = getattr(below, KEYS[key]) | entries
                if key == "models" and entries:
                    changes["names_models"] = True
            else:
                good = _value(str(key), plain(value))
                changes[KEYS[key]] = good
        except InputError as error:
            problems.append(str(error))
    warnings = (*below.warnings, *(f"{source}: {problem}" for problem in problems))
    return replace(below, warnings=warnings, **changes)


def warnings_of(settings: Settings) -> tuple[str, ...]:
    """The warnings from reading, and one for each legal combination with a surprising effect."""
    warnings = settings.warnings
    if settings.classifier != "rules" and settings.fast_threshold > settings.advanced_threshold:
        warnings += ("fastThreshold is above advancedThreshold; where they cross, advanced wins",)
    if settings.classifier != "contextual" and settings.terms:
        warnings += ('terms have no effect unless classifier is "contextual"',)
    if settings.shadow and settings.trial:
        warnings += ("trial has no effect while shadow is true",)
    return warnings


@lru_cache(maxsize=64, typed=True)
def _flat_settings(**config: object) -> Settings:
    return layered(DEFAULTS, config, "config")


def as_settings(config: object) -> Settings:
    """The settings that a `config` argument stands for: None, a mapping with the keys of a file, or settings."""
    if config is None:
        return DEFAULTS
    if isinstance(config, dict):
        try:  # callers pass the same few values with every prompt
            return _flat_settings(**config)
        except TypeError:  # a value is an object or a list, or a key is not text
            pass
    return config if isinstance(config, Settings) else layered(DEFAULTS, config, "config")


def read_settings(path: Path) -> Settings:
    """The settings of one file, in place of the layers. A file that cannot be read is an error, and no mere warning."""
    return layered(DEFAULTS, checked(read_json(path), dict[str, Any], str(path)), str(path))


def layered_file(below: Settings, path: Path) -> Settings:
    """`below` with a file laid over it, or with a warning if the file cannot be read."""
    try:
        return layered(below, read_json(path), str(path))
    except InputError as error:
        return below.with_warning(f"{error}; the file is ignored")


def layer_files(project: Path | None) -> list[Path]:
    """Where Pi reads settings: the global file, then the project's."""
    return [agent_dir() / FILE_NAME, *([project / ".pi" / FILE_NAME] if project else [])]


def model_variables() -> dict[str, dict[str, Any]]:
    """The variables that are set, each with the layer that it makes."""
    names = {profile: f"PI_CODEX_ROUTER_{profile.upper()}_MODEL" for profile in PROFILES}
    return {name: {"models": {profile: os.environ[name]}} for profile, name in names.items() if os.environ.get(name)}


def load_settings(project: Path | None = None) -> Settings:
    """Defaults, then the global file, then the project's, then the three variables."""
    settings = DEFAULTS
    for path in filter(os.path.lexists, layer_files(project)):
        settings = layered_file(settings, path)
    for variable, layer in model_variables().items():
        settings = layered(settings, layer, variable)
    return settings
