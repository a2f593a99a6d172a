"""How to test a recommendation on one's own work: on live conversations, or on a few tasks if that would be slow."""

import json
import shlex
from dataclasses import replace
from typing import Any

from routerlib.catalogue.agents import PI, Agent, agent_named
from routerlib.catalogue.names import canonical
from routerlib.choosing.pricing import Option
from routerlib.choosing.recommend import Advice
from routerlib.choosing.runs.combined import LEAST_TASKS
from routerlib.choosing.runs.offer import offer
from routerlib.choosing.steps import ROUTER_FILE, can_run, limit_to_keep, needs_long_window, without_path
from routerlib.cost.planning import PlannedTest, plan
from routerlib.history.history import History
from routerlib.plumbing.amounts import about, duration
from routerlib.plumbing.blocks import Block, Code
from routerlib.plumbing.display import counted
from routerlib.router.models import as_model

_ROUTER = {"enabled": True}  # an arm that routes with the settings of the file
_AFTERWARDS = "After the change, run `routerlib observed` on your logs with `--by` and its date."
_LONGEST = 91  # days; the models will have changed by then


def _reading_back(test: PlannedTest, arguments: str) -> str:
    size = counted(about(test.conversations), "conversation")
    pace = f", or about {duration(test.days)} at your recent pace" if test.days else ""
    return (
        f"Plan for about {size} in all{pace}. A test of that size can detect a saving, if the true one is "
        f"{test.saving:.0%} or more. Look at it whenever you like, with `routerlib observed {arguments}`."
    )


def _pi_arm(option: Option) -> dict[str, Any]:
    if option.model is None:
        return _ROUTER
    return {"model": option.model, "thinking": option.thinking} if option.thinking else {"model": option.model}


def _in_pi(advice: Advice, new: Option, test: PlannedTest) -> list[Block]:
    now_arm = _ROUTER if advice.router_running else _pi_arm(advice.today)
    lines = ['"experiment": {', f'  "now": {json.dumps(now_arm)},', f'  "new": {json.dumps(_pi_arm(new))}', "}"]
    add = "Add" if advice.router_running else "Run `routerlib pi install`, and add"
    start = (
        f"{add} this key to {ROUTER_FILE}, leaving the router enabled. Pi will then draw each new conversation into "
        "one of the two arms. This ends any experiment that is running."
    )
    return [start, Code("\n".join(lines)), _reading_back(test, "--agent-logs --by experiment")]


def _coin_toss(now: list[str], new: list[str]) -> str:
    """A shell function that runs one of two commands at random. $RANDOM would be constant in some shells."""
    lines = [
        f"try_{now[0]}() {{",
        "  if [ $(od -An -N1 -tu1 /dev/urandom) -lt 128 ]",
        f'  then {shlex.join(now)} "$@"',
        f'  else {shlex.join(new)} "$@"; fi',
        "}",
    ]
    return "\n".join(lines)


def _group(agent: Agent, option: Option) -> str:
    """The name that `observed` gives to the conversations of an arm."""
    name, level = canonical(as_model(option.model).id), agent.level_set(str(option.model), option.thinking)
    return shlex.quote(f"{name} at {level}" if level else name)


def _in_a_shell(history: History, agent: Agent, today: Option, new: Option, test: PlannedTest) -> list[Block]:
    def command(option: Option) -> list[str]:
        model = str(option.model)
        launch = agent.command(model, option.thinking, needs_long_window(history, agent, model))
        limit = limit_to_keep(history, agent, str(today.model), model)
        return [*launch, *agent.compaction_flags(limit)] if limit else launch

    sentences = [
        f"Start each new task with this shell function, `try_{command(today)[0]}`. It picks one of the two at random.",
        f"Leave {agent.name} between tasks, since `{agent.new_conversation}` keeps the same one.",
        *dict.fromkeys(agent.caution(str(option.model)) for option in (today, new)),
    ]
    if agent.logs_levels_from and not test.logs_levels and today.model == new.model:
        sentences.append(f"First update {agent.name}, which logs the level only from version {agent.logs_levels_from}.")
    if (test.days or 0) > agent.keeps_logs:
        sentences.append(f"Raise `cleanupPeriodDays` too, or {agent.name} deletes logs after {agent.keeps_logs} days.")

    groups = f"--first {_group(agent, today)} --second {_group(agent, new)}"
    reading = _reading_back(test, f"{agent.logs} --by model {groups} --randomised --since START-DATE")
    return [" ".join(filter(None, sentences)), Code(_coin_toss(command(today), command(new))), reading]


def _live(history: History, agent: Agent, advice: Advice, new: Option, test: PlannedTest) -> list[Block]:
    today = advice.today
    if agent is PI and (advice.router_running or today.model):
        return _in_pi(advice, new, test)
    if agent.family and today.model and new.model and can_run(history, agent, new.model):
        return _in_a_shell(history, agent, today, new, test)
    return [_AFTERWARDS]


def _on_tasks(history: History, agent: Agent, advice: Advice, new: Option) -> list[Block]:
    """Harbor runs one model at one level, so it cannot try the router."""
    today = advice.today
    if not (agent.harbor_name and today.model and new.model) or advice.router_running:
        return []
    agent = agent if can_run(history, agent, new.model) else PI
    has_run_today = len(advice.evidence.by_task.get(advice.verdict.today.chief[0], ())) >= LEAST_TASKS
    usd_a_task = {
        agent.in_harbor(str(option.model), option.thinking): option.expected / advice.conversations
        for option in ([new] if has_run_today else [today, new])
    }
    commands = offer(agent.harbor_name, usd_a_task)
    return [*commands, "A test on live conversations would take you over three months."]


def _printable(option: Option) -> Option:
    return option._replace(model=option.model and without_path(option.model))


def how_to_check(history: History, advice: Advice) -> list[Block]:
    """A test of the advised option against what runs today. With "keep", it tests the next best option."""
    tried = advice if advice.saving else advice.next_best or advice.other_level
    if not (advice.today_allowed and tried and tried.saving and (advice.saving or tried.saving.value > 0)):
        return []
    opening = "" if advice.saving else "You can test the next best option on your own work. "

    test = plan(history, advice.family, tried.saving.value)
    advice, new = replace(advice, today=_printable(advice.today)), _printable(tried.option)
    agent = agent_named(test.agent)
    if (test.days or 0) <= _LONGEST:
        blocks = _live(history, agent, advice, new, test)
    elif new.own_tasks >= LEAST_TASKS:
        blocks = [_AFTERWARDS] if advice.saving else []
    else:
        blocks = _on_tasks(history, agent, advice, new)
    return [f"{opening}{blocks[0]}", *blocks[1:]] if blocks else []
