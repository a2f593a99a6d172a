"""What a role asks for in each group of families."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from routerlib.router.settings import Settings

ROLES = ("explore", "researcher", "worker", "debug", "reviewer")
_AGENTS = {"scout": "explore", "explorer": "explore"}  # Pi's and Codex's names


def role_of(agent: str, settings: Settings) -> str:
    """The role of an agent that a host knows by this name. `delegate` itself takes roles alone."""
    roles = _AGENTS | {name.strip().lower(): role.lower() for name, role in settings.agent_roles.items()}
    return roles.get(agent.strip().lower(), agent.strip().lower()) or "worker"


class Target(ABC):
    """A label to look for on a version's ladder, which is given as the labels of its rungs, strongest first."""

    ranks: ClassVar[tuple[str, ...]]
    label: str

    @abstractmethod
    def __init__(self, role: str, parent_label: str) -> None: ...

    def start(self, labels: Sequence[str], parent: int) -> int | None:
        """The rung on which the walk starts, if there is one."""
        return labels.index(self.label) if self.label in labels else None

    def admits(self, label: str) -> bool:
        return self.ranks.index(label) <= self.ranks.index(self.label)


class SizeTarget(Target):
    ranks = ("S", "M", "L")

    def __init__(self, role: str, parent_label: str) -> None:
        self.equal = role == "reviewer"
        one_down = "M" if parent_label == "L" else "S"
        self.label = {"explore": "S", "researcher": "S", "debug": "M", "reviewer": parent_label}.get(role, one_down)

    def start(self, labels: Sequence[str], parent: int) -> int | None:
        return parent if self.equal else super().start(labels, parent)


class PlannerWorkerTarget(Target):
    ranks = ("worker", "planner")

    def __init__(self, role: str, parent_label: str) -> None:
        self.label = "planner" if role == "reviewer" else "worker"


TARGETS: dict[str, type[Target]] = {"size": SizeTarget, "planner-worker": PlannerWorkerTarget}
