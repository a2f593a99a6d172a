"""How to get runs of one's own: the commands for Harbor, and about what they will cost."""

import math
import shlex

from routerlib.plumbing.amounts import rough_money
from routerlib.plumbing.blocks import Block, Code

TASKS = 20
Setting = tuple[str, str | None]  # a model and its level, if one can be set, in Harbor's words
_JOBS = "routerlib-jobs"


def _command(agent: str, model: str, level: str | None) -> str:
    effort = ["--effort", level] if level else []
    return shlex.join(["harbor", "run", "-p", "./tasks", "-a", agent, "-m", model, *effort, "-o", _JOBS])


def offer(agent: str, today: Setting, new: Setting, usd_a_task: tuple[float, float]) -> list[Block]:
    """Run the same tasks both ways. `agent` is Harbor's name for it, and `usd_a_task` is for today and the new one."""
    costs = " and ".join(rough_money(TASKS * usd) for usd in usd_a_task)
    on_cost = f" If a task costs what one of your conversations does, the two commands will cost about {costs}."
    return [
        f"Run {TASKS} of your own tasks both ways with Harbor, which settles the cost in an afternoon, though hardly "
        "the quality. Put them in ./tasks; SWE-gen or Repo2RLEnv can make them from your repository's history."
        + ("" if math.isnan(sum(usd_a_task)) else on_cost),
        Code("\n".join(_command(agent, *setting) for setting in (today, new))),
        f"Then run `routerlib report --agent-logs --runs {_JOBS} -o report.html`.",
    ]
