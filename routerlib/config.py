"""Settings in layers. A bad value or file warns and leaves the lower layer's value."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec.structs import replace

from routerlib.errors import InputError, checked, quote
from routerlib.families import FamilyProfile, as_family_profile
from routerlib.files import agent_dir, read_json, write_json
from routerlib.models import DEFAULT_MODELS, LEVELS, PROFILES, Level

FILE_NAME = "codex-router.json"
Policy = Literal["stable", "always", "cache-aware"]
Classifier = Literal["rules", "contextual"]
POLICIES: tuple[Policy, ...] = get_args(Policy)
CLASSIFIERS: tuple[Classifier, ...] = get_args(Classifier)


class Weights(msgspec.Struct, frozen=True, rename="camel"):
    """Points for the contextual classifier's cues, and the fingerprint of the prompts that they were fitted on."""

    version: Literal[1]
    points: dict[str, Annotated[float, msgspec.Meta(ge=-1000, le=1000)]]
    fitted_on: str = ""


class Settings(msgspec.Struct, frozen=True, rename="camel"):
    """Validated settings, with the warnings that reading them gave. docs/settings.md describes each."""

    enabled: bool = True
    models: dict[str, str] = msgspec.field(default_factory=lambda: dict(zip(PROFILES, DEFAULT_MODELS, strict=True)))
    default_thinking: Level = "medium"
    fast_threshold: float = 35
    advanced_threshold: float = 70
    hysteresis: float = 12
    switch_policy: Policy = "stable"
    classifier: Classifier = "rules"
    cache_seconds: float = 300
    debug: bool = False
    terms: dict[str, float] = {}
    weights: Weights | None = None
    family_profiles: dict[str, FamilyProfile] = {}
    warnings: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        """The settings as a file would hold them."""
        values = msgspec.to_builtins(self).items()
        return {key: value for key, value in values if key != "warnings" and value not in (None, {})}


ConfigLike = Settings | Mapping[str, Any] | None
DEFAULTS = Settings()

_FIELDS = dict(zip(Settings.__struct_encode_fields__[:-1], Settings.__struct_fields__, strict=False))
_CHOICES = {"defaultThinking": LEVELS, "switchPolicy": POLICIES, "classifier": CLASSIFIERS}
_RANGES = {"fastThreshold": (1, 100), "advancedThreshold": (1, 100), "hysteresis": (1, 100), "cacheSeconds": (0, 86400)}


def _number(key: str, value: object, low: int, high: int) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise InputError(f"{key} must be a number from {low} to {high}, not {quote(value)}")
    return value


def _unknown(key: str, known: tuple[str, ...], prefix: str = "") -> InputError:
    from difflib import get_close_matches  # only a misspelling pays for this import

    spellings = {name.lower(): name for name in known}
    nearest = get_close_matches(key[:100].lower(), spellings, n=1, cutoff=0.5)
    hint = f"did you mean {prefix}{spellings[nearest[0]]}?" if nearest else f"known keys are {', '.join(known)}"
    return InputError(f"unknown key {quote(prefix + key)}; {hint}")


def _value(key: str, value: object) -> object:
    """The checked value of a setting that is replaced whole."""
    if key in _RANGES:
        return _number(key, value, *_RANGES[key])
    if key in _CHOICES:
        if value not in _CHOICES[key]:
            raise InputError(f"{key} must be one of {', '.join(_CHOICES[key])}, not {quote(value)}")
        return value
    if key == "weights":
        return checked(value, Weights, key)
    if key not in _FIELDS:
        raise _unknown(key, tuple(_FIELDS))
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
    if name not in PROFILES:
        raise _unknown(name, PROFILES, "models.")
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"models.{name} must be a non-empty model id or alias, not {quote(value)}")
    return value.strip()


def layered(below: Settings, layer: object, source: str) -> Settings:
    """`below` with each good value of `layer` laid over it, and a warning for each bad one."""
    if not isinstance(layer, (dict, Mapping)):  # a plain dict passes ten times faster than it does as a Mapping
        return replace(below, warnings=(*below.warnings, f"{source}: settings must be a JSON object; ignored"))
    changes: dict[str, Any] = {}
    problems = []
    for key, value in layer.items():
        try:
            if key not in ("models", "terms", "familyProfiles"):
                good = _value(str(key), value)
                changes[_FIELDS[key]] = good
                continue
            if not isinstance(value, Mapping):
                raise InputError(f"{key} must be an object, not {quote(value)}")
            merged = changes[_FIELDS[key]] = dict(getattr(below, _FIELDS[key]))
            for name, entry in value.items():
                try:
                    merged[name] = _entry(key, str(name), entry)
                except InputError as error:
                    problems.append(f"{source}: {error}")
        except InputError as error:
            problems.append(f"{source}: {error}")
    return replace(below, warnings=(*below.warnings, *problems), **changes)


def warnings_of(settings: Settings) -> tuple[str, ...]:
    """The warnings from reading, and one for a legal combination with a surprising effect."""
    if settings.classifier == "contextual" and settings.fast_threshold > settings.advanced_threshold:
        return (*settings.warnings, "fastThreshold is above advancedThreshold; where they cross, advanced wins")
    if settings.classifier == "rules" and settings.terms:
        return (*settings.warnings, 'terms have no effect unless classifier is "contextual"')
    return settings.warnings


def as_settings(config: object) -> Settings:
    if config is None:
        return DEFAULTS
    return config if isinstance(config, Settings) else layered(DEFAULTS, config, "config")


def read_settings(path: Path) -> Settings:
    """One file in place of the layers. Figures for settings that were never read would mislead, so this can fail."""
    return layered(DEFAULTS, checked(read_json(path), dict[str, Any], str(path)), str(path))


def layered_file(below: Settings, path: Path) -> Settings:
    try:
        return layered(below, read_json(path), str(path))
    except InputError as error:
        return replace(below, warnings=(*below.warnings, f"{error}; the file is ignored"))


def load_settings(project: Path | None = None) -> Settings:
    """Defaults, then the global file, then the project's, then the three variables."""
    settings = DEFAULTS
    for path in (agent_dir() / FILE_NAME, *([project / ".pi" / FILE_NAME] if project else [])):
        if os.path.lexists(path):
            settings = layered_file(settings, path)
    for profile in PROFILES:
        variable = f"PI_CODEX_ROUTER_{profile.upper()}_MODEL"
        if value := os.environ.get(variable):
            settings = layered(settings, {"models": {profile: value}}, variable)
    return settings


def save_settings(path: Path, settings: Settings, keys: Iterable[str]) -> None:
    """Write these keys and keep the file's others; a new file gets all that differs from the defaults too.

    A file that cannot be read is left alone.
    """
    path, values, defaults = path.expanduser(), settings.to_json(), DEFAULTS.to_json()
    if path.exists():
        others = checked(read_json(path), dict[str, Any], str(path))
    else:
        others = {key: value for key, value in values.items() if value != defaults.get(key)}
    write_json(path, others | {key: values[key] for key in keys if key in values})
