"""How to test a recommendation on one's own work: the lines for the team's agent, and the time that it takes."""

import json
import shlex
from typing import Any

from routerlib.catalogue.names import canonical, unwrapped
from routerlib.checking.evidence import evidence
from routerlib.choosing.pricing import Option
from routerlib.choosing.recommend import Advice
from routerlib.cost.planning import PlannedTest, plan
from routerlib.history.history import History
from routerlib.plumbing.amounts import about, duration
from routerlib.plumbing.blocks import Block, Code
from routerlib.plumbing.display import counted
from routerlib.router.settings import FILE_NAME

_ROUTER = {"enabled": True}  # an arm that routes with the settings of the file
_LOGS = {"claude": "~/.claude/projects", "codex": "~/.codex/sessions"}
_CLAUDE_LEVELS = ("low", "medium", "high", "xhigh", "max")
_CLAUDE_LOGS_LEVELS_FROM = "2.1.212"
_CLAUDE_KEEPS_LOGS = 30  # days
_TOO_LONG = 365  # days; the models will have changed by then


def _pi_arm(option: Option) -> dict[str, Any]:
    if option.model is None:
        return _ROUTER
    return {"model": option.model, "thinking": option.thinking} if option.thinking else {"model": option.model}


def _in_pi(advice: Advice, new: Option) -> tuple[str, Code, str]:
    now_arm = _ROUTER if advice.router_running else _pi_arm(advice.today)
    lines = ['"experiment": {', f'  "now": {json.dumps(now_arm)},', f'  "new": {json.dumps(_pi_arm(new))}', "}"]
    add = "Add" if advice.router_running else "Run `routerlib pi install`, and add"
    start = (
        f"{add} this key to ~/.pi/agent/{FILE_NAME}, leaving the router enabled. Pi will then draw each new "
        "conversation into one of the two arms."
    )
    return start, Code("\n".join(lines)), "--agent-logs --by experiment"


def _claude_command(option: Option) -> list[str]:
    model_id = str(option.model).partition("/")[2]
    level = ["--effort", str(option.thinking)] if option.thinking in _CLAUDE_LEVELS else []
    return ["claude", "--model", canonical(model_id), *level]


def _codex_command(option: Option) -> list[str]:
    model_id = str(option.model).partition("/")[2]
    effort = "none" if option.thinking == "off" else option.thinking
    level = ["-c", f"model_reasoning_effort={effort}"] if effort else []
    return ["codex", "--model", unwrapped(model_id), *level]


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


def _in_a_shell(advice: Advice, new: Option, test: PlannedTest) -> tuple[str, Code, str]:
    command = _claude_command if test.agent == "Claude Code" else _codex_command
    now_command, new_command = command(advice.today), command(new)
    start = f"Start each new task with this shell function, `try_{now_command[0]}`. It picks one of the two at random."
    if test.agent == "Claude Code":
        differ_only_in_level = now_command[:3] == new_command[:3]
        if differ_only_in_level and not test.logs_levels:
            start += f" First update Claude Code, which logs the level only from version {_CLAUDE_LOGS_LEVELS_FROM}."
        if test.days and test.days > _CLAUDE_KEEPS_LOGS:
            start += f" Raise `cleanupPeriodDays` too, or Claude Code deletes logs after {_CLAUDE_KEEPS_LOGS} days."

    arguments = f"{_LOGS[now_command[0]]} --by model --randomised --since START-DATE"
    return start, Code(_coin_toss(now_command, new_command)), arguments


def _reading_back(test: PlannedTest, arguments: str) -> str:
    size = counted(about(test.conversations), "conversation")
    pace = f", or about {duration(test.days)} at your recent pace" if test.days else ""
    text = f"PlannedTest for about {size} in all{pace}. That usually shows a saving of {test.saving:.0%} or more."
    if test.days and test.days > _TOO_LONG:
        text += " As that is too long to wait, have more people take part, or go by the public evidence."
    return f"{text} Then run `routerlib observed {arguments}`."


def how_to_check(history: History, advice: Advice) -> list[Block]:
    """A randomised test of the advised option against what runs today. With "keep", it tests the next best option."""
    if advice.saving:
        new, saving, opening = advice.option, advice.saving, ""
    elif advice.next_best:
        new, saving = advice.next_best.option, advice.next_best.saving
        opening = "You can test the next best option on your own work. "
    else:
        return []

    test = plan(history, advice.family, saving.value)
    experiment = evidence(history).experiment
    if test.agent == "Pi" and experiment and experiment.verdict == "too early":
        opening += "These logs hold an experiment with no verdict yet, which new arms would end. "
    knows_today = advice.router_running or advice.today.model
    if test.agent == "Pi" and knows_today:
        start, lines, arguments = _in_pi(advice, new)
    elif test.agent in ("Claude Code", "Codex") and advice.today.model and new.model:
        start, lines, arguments = _in_a_shell(advice, new, test)
    else:
        return [f"{opening}After the change, run `routerlib observed` on your logs with `--by` and its date."]
    return [opening + start, lines, _reading_back(test, arguments)]
