"""What the readers tell of a conversation beyond its bill: where it came from, and who chose its model."""

import copy
from pathlib import Path

import pytest

from routerlib import load
from routerlib.history import by_source, notes
from tests.logs import ClaudeLog, CodexLog, PiLog
from tests.tables import history_of

REAL = Path(__file__).parent / "cases/agent-logs"
OPUS, SONNET = "claude-opus-5", "claude-sonnet-5"


def event(log, kind, **fields):
    return log.add("event_msg", payload={"type": kind, **fields})


def origins(history):
    return history.conversations[["start", "trunk", "root", "is_cut"]].to_numpy().tolist()


@pytest.mark.parametrize("kind", [PiLog, CodexLog, ClaudeLog])
@pytest.mark.parametrize("order", [1, -1])
def test_a_backup_is_no_second_conversation(kind, order):
    backup = kind().prompt("a").reply()
    logs = [backup, copy.deepcopy(backup).wait(60).prompt("b").reply(9)][::order]
    table = history_of(*logs).conversations
    assert table[["source", "turns"]].to_numpy().tolist() == [["file 1" if order == 1 else "file 0", 2]]


@pytest.mark.parametrize("kind", [PiLog, ClaudeLog])
def test_logs_that_share_only_their_id_are_two_conversations(kind):
    assert history_of(*(kind(day=day).prompt(str(day)).reply(day) for day in (1, 2))).conversation_count == 2


def test_a_fork_knows_its_trunk_and_is_cut_with_it():
    trunk = ClaudeLog().prompt("a").reply()
    fork = ClaudeLog("fork", day=3)
    fork.records = [record | {"sessionId": "fork"} for record in trunk.records]
    history = history_of(fork.prompt("b").reply(), trunk, ClaudeLog("other", day=3).prompt("c").reply())
    whole = ["new", "file 2", "file 2", False]
    assert origins(history) == [["fork", "file 1", "file 1", False], ["new", "file 1", "file 1", False], whole]
    assert origins(history.between("2026-11-03")) == [["fork", "file 1", "file 1", True], whole]


def test_what_follows_clear_is_of_the_same_launch():
    table = load(REAL / "claude-default-model").conversations
    assert (table["start"].tolist(), table["root"].nunique(), table["trunk"].nunique()) == (["new", "clear"], 1, 2)


@pytest.mark.parametrize(("pause", "typing", "start"), [(60, 9, "clear"), (60, 1, "new"), (3600, 9, "new")])
def test_new_in_codex_is_known_by_its_timing(pause, typing, start):
    first, second = CodexLog("a").prompt("a").reply(), CodexLog("b").wait(pause)
    second.records = []
    second.begin()
    assert history_of(first, second.wait(typing).prompt("b").reply()).conversations["start"][1] == start


def test_only_the_users_own_change_of_model_is_a_switch():
    log = ClaudeLog().prompt("plan", permissionMode="plan").reply(1, model=OPUS)
    log.prompt("do", permissionMode="default").reply(2)
    log.prompt("<command-name>/review</command-name>").reply(3, model=OPUS)
    log.prompt("use a skill").reply(4, model=OPUS, attributionSkill="docs")
    log.prompt("refused").reply(5, model=OPUS).records[-1]["message"]["content"] = [{"type": "fallback"}]
    log.prompt("stays").reply(6, model=OPUS).prompt("back").reply(7).prompt("by hand").reply(8, model=OPUS)
    history = history_of(log, ClaudeLog("b").prompt("only a plan", permissionMode="plan").reply())
    assert history.turns["prompt"][history.switched].tolist() == ["by hand"]
    assert history.chosen.tolist() == [1, -1]


@pytest.mark.parametrize("has_tasks", [False, True])
def test_a_change_of_speed_in_codex_holds_from_the_next_turn(has_tasks):
    log = CodexLog()
    for tier in ("priority", "default", None):
        event(log, "task_started" if has_tasks else "other").prompt("a").reply()
        event(log, "thread_settings_applied", thread_settings={"model": "gpt-5.6-luna", "service_tier": tier}).reply()
        event(log, "task_complete")
    requests = history_of(log).requests
    assert (requests["service"] == "priority").tolist() == [False, False, True, True, False, False]
    assert set(requests["model"]) == {"openai/gpt-5.6-terra"}


def test_each_goal_that_codex_works_on_is_one_turn():
    def goal(objective, status="active"):
        return event(log, "thread_goal_updated", goal={"objective": objective, "status": status})

    log = CodexLog()
    goal("dropped"), goal("dropped", "paused")
    event(goal("first"), "task_started").reply(text="Started").prompt("steering").reply()
    event(event(goal("first"), "task_complete"), "task_started").reply()
    event(event(goal("first", "complete"), "task_complete"), "task_started").prompt("typed").reply()
    event(goal("set by the model").reply(), "task_complete")
    event(goal("second"), "task_started").reply()
    turns = history_of(log, copy.deepcopy(log)).turns[["prompt", "kind", "requests"]].to_numpy().tolist()
    assert turns == [["/goal first", "command", 3], ["typed", "typed", 2], ["/goal second", "command", 1]]


@pytest.mark.parametrize(("effort", "level"), [("ultra", "xhigh"), ("persistent", "max"), ("none", "off")])
def test_codexs_own_levels_are_read_as_what_it_sends(effort, level):
    log = CodexLog().prompt("a").add("turn_context", payload={"model": "gpt-6.3-astra", "effort": effort}).reply()
    assert history_of(log).requests["thinking"].tolist() == [level]


def test_a_codex_sub_agent_has_only_its_own_tool_calls_and_titles_are_said_to_be_missing():
    history = load(REAL / "codex-typed")
    assert history.requests.query("kind == 'sub-agent'")["tool_calls"].tolist() == [0]
    assert any("title" in note for note in notes.on_history(history))


def test_claude_codes_compactions_belong_to_their_turns_and_keep_their_long_writes():
    requests = load(REAL / "claude-long-cache").requests
    rows = requests.query("turn == 2")[["kind", "thinking", "long_write"]].to_numpy().tolist()
    assert rows == [["compaction", "medium", 2008], ["compaction", "medium", 2007], ["turn", "medium", 2009]]
    assert requests["cost"].sum() == pytest.approx(0.1539, abs=1e-4)


def test_a_cost_record_is_shared_out_by_the_models_own_prices():
    requests = load(REAL / "claude-typed").requests
    assert requests["recorded_cost"].tolist() == pytest.approx(requests["cost"].tolist(), rel=1e-3)


def test_the_long_window_is_known_from_the_model_that_was_asked_for():
    log = ClaudeLog().prompt("a").reply(1, requestedModel=f"{SONNET}[1m]").reply(2, requestedModel=SONNET)
    assert history_of(log).records.requests["long_window"].tolist() == [True, False]


def test_each_source_has_its_spend_and_what_it_runs_today(tmp_path):
    ClaudeLog("old").prompt("a").reply(10**6, output=0, model=OPUS).save(tmp_path / "ann/old.jsonl")
    ClaudeLog("new", day=40).prompt("b").reply(10**5, output=0, effort="low").save(tmp_path / "ann/new.jsonl")
    CodexLog().prompt("c").reply(10**5, output=0).save(tmp_path / "bo/a.jsonl")
    history = load(tmp_path / "bo", tmp_path / "ann")
    assert history.bill("source")["cost"].to_dict() == pytest.approx({f"{tmp_path}/ann": 5.2, f"{tmp_path}/bo": 0.2})
    assert history.bill("thinking")["cost"].to_dict() == pytest.approx({"unknown": 5, "low": 0.2, "medium": 0.2})
    rows = [(row["source"], row["model"], row["thinking"]) for row in by_source.sources(history, names=False)]
    assert rows == [("source 1", f"anthropic/{SONNET}", "low"), ("source 2", "openai/gpt-5.6-terra", "medium")]
    assert ["ann" in str(by_source.blocks(history, names)) for names in (False, True)] == [False, True]
    assert by_source.blocks(load(tmp_path), names=True) == []
