"""The real agents do what the printed lines say, and routerlib reads back what they did."""

import html
import json
import re
import shlex
import subprocess
import sys
from dataclasses import replace

import pytest

import routerlib
from routerlib.catalogue.agents import CLAUDE_CODE, CODEX, PI
from routerlib.catalogue.names import canonical
from routerlib.catalogue.prices import listed
from routerlib.choosing.how_to_check import how_to_check
from routerlib.choosing.steps import needs_long_window
from tests.agents.box import PROGRAM
from tools import renew

pytestmark = pytest.mark.slow
TASK = "Add a page"


def sent(seen):
    (run,) = {(each.model, each.effort) for each in seen if each.has_tools}
    return run


def last_logged(box, agent):
    requests = routerlib.load(box.logs(agent)).requests
    last = requests[requests["kind"].isin(["turn", "scripted"])].sort_values("time").iloc[-1]
    return last["model"].partition("/")[2], last["thinking"]


def test_the_tables_are_what_these_agents_give(box):
    """When this fails after an upgrade, run `python -m tools.renew`."""
    for name, text in renew.tables(box).items():
        assert (renew.LIBRARY / name).read_text("utf-8") == text, name


@pytest.mark.parametrize(
    ("agent", "model", "level"),
    [
        (CLAUDE_CODE, "anthropic/claude-sonnet-5-6", "low"),
        (CLAUDE_CODE, "anthropic/claude-opus-4-6", "max"),
        (CODEX, "openai-codex/gpt-6.2-sol", "xhigh"),
        (PI, "anthropic/claude-sonnet-5-6", "high"),
        (PI, "openai/gpt-6.2-sol", "low"),
    ],
    ids=lambda value: getattr(value, "harbor_name", value),
)
def test_the_pasted_lines_set_the_model_and_the_level(box, agent, model, level):
    box.apply(agent.to_run(model, level))
    assert sent(box.ask(agent, TASK)) == last_logged(box, agent) == (model.partition("/")[2], level)


def test_codex_is_kept_off_the_priority_service(box):
    (alone,) = box.converse(CODEX, f"codex --model gpt-6-sol '{TASK}'")
    (launched,) = box.converse(CODEX, shlex.join([*CODEX.command("openai/gpt-6-sol", "low"), TASK]))
    box.apply(CODEX.to_run("openai/gpt-6-sol", "low"))
    (pasted,) = box.converse(CODEX, f"codex '{TASK}'")
    assert alone.tier == "priority"
    assert {launched.tier, pasted.tier} <= {None, "default"}


def test_codexs_own_level_is_read_as_what_it_sends(box):
    for model in ("gpt-6.2-sol", "gpt-5.6-sol"):
        seen = box.ask(CODEX, TASK, "--model", model, "-c", "model_reasoning_effort=ultra")
        assert sent(seen) == last_logged(box, CODEX)


@pytest.mark.parametrize(("long_window", "tokens"), [(False, 200_000), (True, 1_000_000)])
def test_claude_code_gets_the_window_that_the_team_needs(box, long_window, tokens):
    model = "anthropic/claude-opus-4-6"
    command = CLAUDE_CODE.command(model, "medium", long_window)
    seen = box.run(f"{shlex.join(command)} -p --output-format json '{TASK}' > result.json")
    (usage,) = json.loads((box.project / "result.json").read_text())["modelUsage"].values()
    assert (sent(seen), usage["contextWindow"]) == (("claude-opus-4-6", "medium"), tokens)
    assert needs_long_window(routerlib.load(box.logs(CLAUDE_CODE)), CLAUDE_CODE, model) == long_window


@pytest.mark.parametrize(
    ("agent", "today", "new"),
    [(CLAUDE_CODE, "claude-opus-4-6", "claude-sonnet-5-6"), (CODEX, "gpt-5.5", "gpt-6.2-sol")],
    ids=["claude", "codex"],
)
def test_a_launch_can_keep_compaction_where_it_was(box, agent, today, new):
    limit = int(agent.compacts_at(listed(agent.provider, today)))

    def compacts(*flags):
        first, box.mock.steps = len(box.mock.seen), 4
        box.mock.context = lambda number: limit + 2000 if number == first + 3 else 20_000
        return len(box.ask(agent, "DO_LOOP", *flags)) > 5

    assert compacts("--model", today)
    assert not compacts("--model", new)
    assert compacts("--model", new, *agent.compaction_flags(limit))


def run_routerlib(box, *arguments):
    """As the owner of the box's home would."""
    command = [sys.executable, "-m", "routerlib", *arguments]
    done = subprocess.run(command, cwd=box.project, env=box.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_of(option):
    return canonical(option.model.partition("/")[2]), option.thinking


def try_both_arms(box, agent, history, advice):
    """Run the printed shell function with each fall of its coin, and then the command that reads it back."""
    halving = replace(advice, saving=advice.saving._replace(value=0.5))  # so that a live test is quick enough
    _, function, reading = how_to_check(history, halving)
    for byte, option in ((0, advice.today), (255, advice.option)):
        script = f"od() {{ echo {byte}; }}\n{function.text}\ntry_{PROGRAM[agent]} '{TASK}'"
        assert sent(box.converse(agent, script)) == run_of(option)
    command = re.search(r"`routerlib (.*)`", reading)[1].replace("START-DATE", "2026-01-01")
    assert "{} at {}".format(*run_of(advice.option)) in run_routerlib(box, *shlex.split(command))


@pytest.mark.parametrize("agent", PROGRAM, ids=PROGRAM.values())
def test_logs_on_default_settings_get_advice_that_works(box, agent):
    start = f"{PROGRAM[agent]} '{TASK}'"
    (default,) = {sent(box.converse(agent, start)) for _ in range(4)}
    history = routerlib.load(box.logs(agent))
    (advice,) = routerlib.recommend(history, {}).advice
    assert run_of(advice.today) == default
    assert advice.action == "try"
    assert advice.saving.value > 0

    run_routerlib(box, "report", "--agent-logs", "-o", "report.html")
    page = html.unescape((box.project / "report.html").read_text("utf-8"))
    (step,) = advice.steps
    assert step.lines in page
    assert "How to check" in page

    if agent is not PI:  # whose experiments tests/pi runs
        try_both_arms(box, agent, history, advice)
    box.apply(step)
    assert sent(box.converse(agent, start)) == run_of(advice.option)
