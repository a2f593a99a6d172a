"""The reasoning effort of a child, on the ladder of the model that it got."""

from typing import Literal, NamedTuple

from routerlib.router.models import LEVELS, Level, Model, clamp

EffortSource = Literal["request", "definition", "parent", "automatic", "none"]


class Effort(NamedTuple):
    level: Level | None
    source: EffortSource
    reason: str
    clamped: bool = False
    applicable: bool = True


def ladder_of(model: Model) -> list[Level]:
    """The levels that a child can get on this model, lowest first."""
    return [level for level in model.levels if level != "off"]


def choose_effort(model: Model | None, pin: Level | None, pinned_by: EffortSource, parent: Level | None) -> Effort:
    """A child's effort: its pin if it has one, else one step below its parent's, else a middle level."""
    if model is None:
        return Effort(pin, pinned_by, f"the {pinned_by} pin is passed on" if pin else "no model, so no effort")
    ladder = ladder_of(model)
    if not ladder:
        return Effort(None, "none", "not applicable: the model does not reason", applicable=False)
    floor = ladder[0]
    if pin == "off":
        return Effort(floor, pinned_by, f"off is refused; the floor is {floor}", clamped=True)
    if pin in ladder:
        return Effort(pin, pinned_by, f"the {pinned_by} pin is honoured")
    if pin:
        level = clamp(pin, ladder)
        return Effort(level, pinned_by, f"the {pinned_by} pin {pin} is clamped to {level}", clamped=True)
    if parent is None:
        defaults: tuple[Level, ...] = ("medium", "low", floor)
        level = next(level for level in defaults if level in ladder)
        return Effort(level, "automatic", "the default, as the parent's effort is unknown")
    if below := [level for level in ladder if LEVELS.index(level) < LEVELS.index(parent)]:
        return Effort(below[-1], "parent", f"one rung down from the parent's {parent}")
    reason = "already at the floor" if floor == parent else f"the floor is above the parent's {parent}"
    return Effort(floor, "parent", reason)
