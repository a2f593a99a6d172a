"""How to get runs of one's own: the commands for Harbor, and about what they will cost."""

import shlex

from routerlib.plumbing.amounts import rough_money
from routerlib.plumbing.blocks import Block, Code
from routerlib.router.models import Level

TASKS = 20
Setting = tuple[str, Level | None]  # a model, as provider/id, and its level
_JOBS = "routerlib-jobs"


def _command(agent: str, model: str, level: Level | None) -> str:
    """Only Pi knows the provider `openai-codex`, and Codex has its own word for `off`."""
    if agent == "codex":
        model = model.replace("openai-codex/", "openai/")
    effort = "none" if (agent, level) == ("codex", "off") else level
    is_known = effort and not (agent == "claude-code" and effort in ("off", "minimal"))
    at_level = ["--effort", str(effort)] if is_known else []
    return shlex.join(["harbor", "run", "-p", "./tasks", "-a", agent, "-m", model, *at_level, "-o", _JOBS])


def offer(agent: str, today: Setting, new: Setting, usd_a_task: tuple[float, float]) -> list[Block]:
    """Run the same tasks both ways. `agent` is Harbor's name for it, and `usd_a_task` is for today and the new one."""
    now_usd, new_usd = (rough_money(TASKS * usd) for usd in usd_a_task)
    return [
        f"Run {TASKS} of your own tasks both ways with Harbor, which settles the cost in an afternoon. Put them in "
        "./tasks; SWE-gen or Repo2RLEnv can make them from your repository's history. If a task costs what one of "
        f"your conversations does, the first command will cost about {now_usd} and the second about {new_usd}.",
        Code("\n".join(_command(agent, *setting) for setting in (today, new))),
        f"Then run `routerlib report --agent-logs --runs {_JOBS} -o report.html`.",
    ]
