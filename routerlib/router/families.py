"""Model families: reading a version and tier from an id, and the schema of `familyProfiles`."""

import re
from typing import Annotated, Literal, NamedTuple

import msgspec

from routerlib.errors import InputError, checked, quote
from routerlib.router.models import Name

# Each family's prefix, and the tag that stands before its version.
_FAMILIES = {
    "gpt": ("gpt-", ""),
    "claude": ("claude-", ""),
    "qwen": ("qwen", ""),
    "gemini": ("gemini-", ""),
    "glm": ("glm-", ""),
    "minimax": ("minimax-", "m"),
    "deepseek": ("deepseek-", "v"),
    "mimo": ("mimo-", "v"),
}
_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)*")
_DATE = re.compile(r"[0-9]{8}")
_NON_EMPTY = msgspec.Meta(min_length=1)


class Release(NamedTuple):
    version: str
    words: list[str]


class Listed(msgspec.Struct, frozen=True):
    provider: Name
    id: Name


class Rung(msgspec.Struct, frozen=True, omit_defaults=True):
    tier: str
    models: Annotated[tuple[Listed, ...], _NON_EMPTY]
    size: Literal["S", "M", "L"] | msgspec.UnsetType = msgspec.UNSET
    class_: Literal["worker", "planner"] | msgspec.UnsetType = msgspec.field(default=msgspec.UNSET, name="class")

    def matches(self, words: list[str]) -> bool:
        """Whether the tier's parts open these words. The empty tier matches only no words."""
        parts = self.tier.split("-")
        return words[: len(parts)] == parts if self.tier else not words


class Version(msgspec.Struct, frozen=True):
    version: str
    tiers: Annotated[tuple[Rung, ...], _NON_EMPTY]


class FamilyProfile(msgspec.Struct, frozen=True):
    group: Literal["size", "planner-worker"]
    versions: Annotated[tuple[Version, ...], _NON_EMPTY]

    def label(self, rung: Rung) -> str:
        return (rung.size if self.group == "size" else rung.class_) or ""


def family_of(model_id: str) -> str | None:
    return next((name for name, (prefix, _) in _FAMILIES.items() if model_id.lower().startswith(prefix)), None)


def release_of(model_id: str, family: str) -> Release | None:
    """The version and words of an id, or None if it does not have the family's shape."""
    opening = "".join(_FAMILIES[family])
    if not model_id.lower().startswith(opening):
        return None
    first, *rest = model_id[len(opening) :].split("-")
    pieces = [piece for piece in rest if piece and not _DATE.fullmatch(piece)]
    if family != "claude":
        return Release(first, pieces) if _NUMBER.fullmatch(first) else None
    if not first or _NUMBER.fullmatch(first) or not rest or not _NUMBER.fullmatch(rest[0]) or _DATE.fullmatch(rest[0]):
        return None
    numbers = [piece for piece in pieces if _NUMBER.fullmatch(piece)]
    return Release(".".join(numbers), [first, *(piece for piece in pieces if not _NUMBER.fullmatch(piece))])


def as_family_profile(family: str, value: object) -> FamilyProfile:
    """A validated profile, or an InputError that names the family, the place and the problem."""
    where = f"familyProfiles.{family}"
    if family not in _FAMILIES:
        raise InputError(f"{where}: not one of the families {', '.join(_FAMILIES)}")
    profile = checked(value, FamilyProfile, where)
    if len({version.version for version in profile.versions}) < len(profile.versions):
        raise InputError(f"{where}: a version is listed twice")
    for version in profile.versions:
        if len({rung.tier for rung in version.tiers}) < len(version.tiers):
            raise InputError(f"{where}, version {version.version}: a tier is listed twice")
        for rung in version.tiers:
            place = f"{where}, version {version.version}, tier {quote(rung.tier)}"
            if not profile.label(rung):
                raise InputError(f"{place}: needs a {'size' if profile.group == 'size' else 'class'} label")
            for model in rung.models:
                release = release_of(model.id, family)
                if release is None or release.version != version.version or not rung.matches(release.words):
                    raise InputError(f"{place}: {quote(model.id)} is not an id of this family, version and tier")
    return profile
