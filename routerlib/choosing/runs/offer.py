"""How to get runs of one's own: the commands for Harbor, and about what they will cost."""

import math
import shlex
from collections.abc import Mapping

from routerlib.plumbing.amounts import rough_money
from routerlib.plumbing.blocks import Block, Code

TASKS = 20
Setting = tuple[str, str | None]  # a model and its level, if one can be set, in Harbor's words
_JOBS = "routerlib-jobs"


def _command(agent: str, model: str, level: str | None) -> str:
    effort = ["--effort", level] if level else []
    return shlex.join(["harbor", "run", "-p", "./tasks", "-a", agent, "-m", model, *effort, "-o", _JOBS])


def offer(agent: str, usd_a_task: Mapping[Setting, float]) -> list[Block]:
    """Run the same tasks on two settings, or on the new one if today's has been run. `agent` is Harbor's name."""
    what = (
        f"Run {TASKS} of your own tasks both ways with Harbor, which settles the cost in an afternoon, though hardly "
        "the quality. Put them in ./tasks; SWE-gen or Repo2RLEnv can make them from your repository's history."
    )
    afterwards = f"Then run `routerlib report --agent-logs --runs {_JOBS} -o report.html`."
    if len(usd_a_task) == 1:
        what = "You have run your tasks on today's setting, so only the new one is left. Put the same tasks in ./tasks."
        afterwards += " Add a `--runs` for your earlier runs, if they are elsewhere."
    if not math.isnan(sum(usd_a_task.values())):
        costs = " and ".join(rough_money(TASKS * usd) for usd in usd_a_task.values())
        what += f" If a task costs what one of your conversations does, {TASKS} will cost about {costs}."
    return [what, Code("\n".join(_command(agent, *setting) for setting in usd_a_task)), afterwards]
