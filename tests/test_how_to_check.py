"""The lines that randomise a recommendation really run, and what they start can be read back."""

import json
import re
import shlex
import subprocess
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

import routerlib
from routerlib.choosing.how_to_check import how_to_check
from routerlib.choosing.steps import to_run, without_path
from routerlib.cost.planning import plan
from routerlib.plumbing.amounts import about, duration
from routerlib.plumbing.blocks import as_text
from routerlib.router.settings import as_settings, warnings_of
from tests.logs import ClaudeLog, CodexLog, PiLog
from tests.tables import history_of

OPUS = "claude-opus-4-6"


def team(kind, each_day=10, **reply):
    """Thirty conversations from 2026-11-01 on."""
    logs = [kind(f"s{n}", n / each_day).prompt("Add a page").reply(output=500 * (n + 1), **reply) for n in range(30)]
    return history_of(*logs)


def advised(history, **new):
    """The history's advice, but to run this option and save a half."""
    advice = routerlib.recommend(history, {}).advice[0]
    saving = (advice.saving or advice.next_best.saving)._replace(value=0.5)
    return replace(advice, option=advice.today._replace(option="fixed")._replace(**new), saving=saving)


def launches(function, folder, shell="sh", times=60):
    """The arguments that a fake agent got on each call of the shell function."""
    name = function.partition("(")[0]
    agent = folder / name.removeprefix("try_")
    agent.write_text('#!/bin/sh\nprintf "%s\\t" "$@"\necho\n')
    agent.chmod(0o755)
    script = f"PATH={shlex.quote(str(folder))}:$PATH\n{function}\n" + f"{name} 'a task'\n" * times
    ran = subprocess.run([shell, "-c", script], capture_output=True, text=True, check=True, cwd=folder)
    assert not ran.stderr
    return [tuple(line.split("\t")[:-1]) for line in ran.stdout.splitlines()]


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_two_levels_in_claude_code_are_drawn_and_read_back(shell, tmp_path):
    history = team(ClaudeLog, model=OPUS)
    start, code, reading = how_to_check(history, advised(history, thinking="low"))
    assert "First update Claude Code" in start
    groups = f"--first '{OPUS} at high' --second '{OPUS} at low'"
    assert f"observed ~/.claude/projects --by model {groups} --randomised --since START-DATE" in reading
    assert "`/clear` keeps the same one" in start

    started = launches(code.text, tmp_path, shell)
    assert set(started) == {("--model", OPUS, "--effort", level, "a task") for level in ("high", "low")}
    logs = [
        ClaudeLog(f"t{n}", 20 + n / 10).prompt(prompt).reply(model=model, effort=level)
        for n, (_, model, _, level, prompt) in enumerate(started)
    ]
    result = routerlib.observed(history_of(*logs, since="2026-11-16"), "model", randomised=True)
    lows = sum("low" in arguments for arguments in started)
    assert result.conversations == {f"{OPUS} at high": 60 - lows, f"{OPUS} at low": lows}


def test_claude_code_needs_no_update_for_two_models_or_once_it_logs_levels():
    old, recent = team(ClaudeLog, model=OPUS), team(ClaudeLog, model=OPUS, effort="high")
    assert "update" not in as_text(how_to_check(old, advised(old, model="anthropic/claude-sonnet-4-6")))
    assert "update" not in as_text(how_to_check(recent, advised(recent, thinking="low")))


def test_codex_gets_its_own_flags_and_a_name_stays_one_argument(tmp_path):
    history = team(CodexLog)
    name = "gpt-it's $(touch ran) `touch ran`; touch ran"
    _, code, _ = how_to_check(history, advised(history, model=f"openai/{name}", thinking="off"))
    assert set(launches(code.text, tmp_path)) == {
        ("--model", "gpt-5.6-terra", "-c", "model_reasoning_effort=medium", "a task"),
        ("--model", name, "-c", "model_reasoning_effort=none", "a task"),
    }
    assert not (tmp_path / "ran").exists()


def test_the_manuals_functions_run(tmp_path):
    page = (Path(__file__).parents[1] / "docs/checking.md").read_text("utf-8")
    functions = re.findall(r"^try_\w+\(\) \{$.*?^\}$", page, re.MULTILINE | re.DOTALL)
    assert [len(set(launches(function, tmp_path))) for function in functions] == [2, 2]


def test_pi_gets_a_valid_experiment_of_today_against_the_advice():
    history = team(PiLog)
    fixed = {"model": "openai-codex/gpt-5.6-luna", "thinking": "low"}
    today = {"model": "openai-codex/gpt-5.6-terra", "thinking": "medium"}
    for advice, arms in [
        (advised(history, **fixed), {"now": today, "new": fixed}),
        (advised(history, option="routed", model=None, thinking=None), {"now": today, "new": {"enabled": True}}),
        (replace(advised(history, **fixed), router_running=True), {"now": {"enabled": True}, "new": fixed}),
    ]:
        _, code, reading = how_to_check(history, advice)
        settings = json.loads(f"{{{code.text}}}")
        assert settings == {"experiment": arms}
        assert not warnings_of(as_settings(settings))
        assert "--by experiment" in reading


def test_the_time_follows_the_teams_pace():
    def said(each_day):
        history = team(ClaudeLog, each_day, model=OPUS)
        return as_text(how_to_check(history, advised(history, thinking="low")))

    test = plan(team(ClaudeLog, model=OPUS), "claude", 0.5)
    assert test.days == pytest.approx(test.conversations / 10, abs=1)
    assert f"about {about(test.conversations)} conversations in all, or about {duration(test.days)} at" in said(10)
    assert "if the true one is 50% or more" in said(10)
    assert "cleanupPeriodDays" not in said(10)
    assert "cleanupPeriodDays" in said(3)
    assert "harbor" not in said(3)

    slow = said(1)
    assert f"-a claude-code -m anthropic/{OPUS} --effort low" in slow
    assert "over three months" in slow
    assert "try_claude" not in slow


def test_harbor_gets_codexs_own_words():
    history = team(CodexLog, 1)
    text = as_text(how_to_check(history, advised(history, model="openai-codex/gpt-6-sol", thinking="off")))
    assert "-a codex -m openai/gpt-6-sol --effort none" in text


@pytest.mark.parametrize("each_day", [1, 10])
def test_a_local_models_folder_is_in_no_line(each_day):
    local = "local//home/zebra/m.gguf"
    history = team(PiLog, each_day, model=local, rates=(1, 5, 0.1, 1))
    advice = routerlib.recommend(history, {}, trade=0.2).advice[0]
    halving = replace(advice, saving=advice.saving._replace(value=0.5))
    for text in (advice.steps[0].lines, as_text(how_to_check(history, halving))):
        assert "YOUR-FOLDER/m.gguf" in text
        assert "zebra" not in text


def test_an_id_with_its_makers_name_stays_whole():
    assert without_path("together/meta-llama/llama-4") == "together/meta-llama/llama-4"
    assert without_path("local/C:\\zebra\\m") == "local/YOUR-FOLDER/m"


def test_tasks_that_were_run_are_not_asked_for_again():
    history = team(ClaudeLog, 1, model=OPUS)
    assert "harbor" not in as_text(how_to_check(history, advised(history, thinking="low", own_tasks=20)))


@pytest.mark.parametrize(("context", "name"), [(150_000, OPUS), (250_000, f"{OPUS}[1m]")])
def test_a_team_that_needs_the_long_window_keeps_it(context, name, tmp_path):
    history = team(ClaudeLog, model=OPUS, read=context)
    _, code, _ = how_to_check(history, advised(history, thinking="low"))
    assert {arguments[1] for arguments in launches(code.text, tmp_path, times=4)} == {name}
    (step,) = to_run(history, f"anthropic/{OPUS}", "low", ("Claude Code",), False)
    assert json.loads(step.lines)["model"] == name


@pytest.mark.parametrize(("context", "is_kept"), [(50_000, False), (165_000, True), (400_000, False)])
def test_a_larger_window_does_not_end_todays_compaction(context, is_kept):
    history, new = team(ClaudeLog, model=OPUS, read=context), "anthropic/claude-sonnet-5-6"
    _, *more = to_run(history, new, "low", ("Claude Code",), False, f"anthropic/{OPUS}")
    assert [json.loads(step.lines) for step in more] == [{"autoCompactWindow": 200_000}] * is_kept
    _, code, _ = how_to_check(history, advised(history, model=new))
    assert code.text.count("--autocompact 200000") == is_kept


def test_another_makers_model_is_given_to_pi():
    history = team(ClaudeLog, 1, model=OPUS)
    (step,) = to_run(history, "openai/gpt-6.2-sol", "low", ("Claude Code",), False)
    assert (step.agent, json.loads(step.lines)["defaultModel"]) == ("Pi", "gpt-6.2-sol")
    assert "would have to move to Pi" in step.note
    assert "-a pi -m openai/gpt-6.2-sol" in as_text(how_to_check(history, advised(history, model="openai/gpt-6.2-sol")))


def test_each_agent_is_given_lines_in_which_an_odd_name_stays_text():
    name = 'a"b\\c\n[d]'
    agents = "Pi", "Codex", "a table"
    pi, codex, router = to_run(team(CodexLog), f"openai/gpt-{name}", "low", agents, router_running=True)
    assert json.loads(pi.lines)["defaultModel"] == f"gpt-{name}"
    assert tomllib.loads(codex.lines) == {"model": f"gpt-{name}", "model_reasoning_effort": "low"}
    assert json.loads(router.lines) == {"enabled": False}


def test_no_line_launches_a_retired_model():
    history = team(ClaudeLog, model="claude-sonnet-4-5")
    advice = routerlib.recommend(history, {}).advice[0]
    assert advice.action != "keep"
    assert how_to_check(history, advice) == []


def test_a_router_cannot_be_drawn_outside_pi_and_keeping_needs_no_check():
    history = team(CodexLog)
    advice = advised(history, option="routed", model=None, thinking=None)
    assert "with `--by` and its date" in as_text(how_to_check(history, advice))
    assert how_to_check(history, replace(advice, action="keep", saving=None, next_best=None, other_level=None)) == []
