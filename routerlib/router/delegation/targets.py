"""What a role asks for in each group of families."""

from routerlib.router.settings import Settings

ROLES = ("explore", "researcher", "worker", "debug", "reviewer")
RANKS = {"S": 0, "M": 1, "L": 2, "worker": 0, "planner": 1}  # of each label, within its group
_AGENTS = {"scout": "explore", "explorer": "explore"}  # Pi's and Codex's names


def role_of(agent: str, settings: Settings) -> str:
    """The role of an agent that a host knows by this name. `delegate` itself takes roles alone."""
    roles = _AGENTS | {name.strip().lower(): role.lower() for name, role in settings.agent_roles.items()}
    return roles.get(agent.strip().lower(), agent.strip().lower()) or "worker"


def target_of(role: str, group: str, parent_label: str) -> str:
    """The label of the rung that a role asks for."""
    if group == "planner-worker":
        return "planner" if role == "reviewer" else "worker"
    one_down = "M" if parent_label == "L" else "S"
    return {"explore": "S", "researcher": "S", "debug": "M", "reviewer": parent_label}.get(role, one_down)
