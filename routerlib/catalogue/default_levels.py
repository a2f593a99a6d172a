"""The thinking level that each agent documents as its default, for logs and published runs that name none."""

from routerlib.router.families import family_of
from routerlib.router.models import Level

# Claude Code starts every other model at high.
_IN_CLAUDE_CODE: dict[str, Level] = {
    "claude-opus-4-7": "xhigh",
    "claude-haiku-5-5": "medium",
    "claude-sonnet-5-5": "medium",
    "claude-opus-5-5": "medium",
    "claude-fable-5-2": "medium",
}


def default_level(model: str, agent: str | None = None) -> Level:
    """For a canonical model id. Pi and Codex start at medium. With no agent, the maker's own agent is meant."""
    if agent == "Claude Code" or (agent is None and family_of(model) == "claude"):
        return _IN_CLAUDE_CODE.get(model, "high")
    return "medium"
