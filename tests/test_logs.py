"""Reading the logs of Pi, Codex CLI and Claude Code."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routerlib import InputError
from routerlib.config import DEFAULTS
from routerlib.history.sources import agent_logs, load
from routerlib.tuning.evaluation import Evaluation
from routerlib.tuning.plan import Plan
from tests.logs import ClaudeLog, CodexLog, PiLog
from tests.strategies import JSON
from tests.tables import as_lines, read

each_agent = pytest.mark.parametrize("kind", [PiLog, CodexLog, ClaudeLog])


def talk(kind, name="session"):
    log = kind(name).prompt("first").reply(fresh=1000, output=10).tool_result("not a prompt")
    return log.wait(60).prompt("second").reply(fresh=5, read=1000, output=20)


def seen(history):
    return [turn.prompt for turn in history.turns], history.requests[["turn", "output"]].tolist()


@each_agent
def test_prompts_usage_context_and_idle_time(kind, tmp_path):
    path = talk(kind).save(tmp_path / "any-name.txt")
    before, history = path.read_bytes(), load(path)
    assert seen(history) == (["first", "second"], [(0, 10), (1, 20)])
    assert history.requests[["input", "cache_read"]].tolist() == [(1000, 0), (5, 1000)]
    assert (history.turns[1].context_tokens, history.turns[1].idle_seconds) == (1010, 60)
    assert path.read_bytes() == before


@each_agent
def test_broken_lines_are_skipped_and_counted(kind):
    lines = as_lines(talk(kind).records).encode().splitlines()
    history = read(b"\n".join([b"\xff", *lines[:2], b"", b'{"type": "new"}', b"[" * 9999, *lines[2:], lines[-1][:40]]))
    assert (seen(history), history.skipped_lines) == ((["first", "second"], [(0, 10), (1, 20)]), 3)


@each_agent
def test_what_a_fork_copies_counts_once(kind, tmp_path):
    parent = talk(kind)
    parent.save(tmp_path / "1.jsonl")
    fork = copy.deepcopy(parent).wait(5).prompt("first").reply(output=30)
    if kind is CodexLog:  # it opens with its own id, and replays the parent under new timestamps
        fork.records = CodexLog("fork").records + [r | {"timestamp": "2026-12-01T00:00:00Z"} for r in fork.records]
    fork.save(tmp_path / "2.jsonl")
    assert seen(load(tmp_path)) == (["first", "second", "first"], [(0, 10), (1, 20), (2, 30)])


def test_pi_counts_compaction_and_forgets_the_context_size_after_it():
    log = talk(PiLog).entry("compaction", summary="s", usage={"input": 900, "output": 7}).prompt("third")
    history = read(as_lines(log.records))
    assert seen(history)[1] == [(0, 10), (1, 20), (1, 7)]
    assert history.turns[2].context_tokens is None


def test_codex_reads_both_prompt_shapes_and_no_look_alike():
    log = CodexLog().prompt("# Files mentioned\na.py\n## My request for Codex:\ntyped").reply(output=10)
    log.records.append(log.records[-1])
    log.add("event_msg", payload={"type": "token_count", "info": None})
    log.add("response_item", payload={"type": "message", "role": "user", "content": [{"text": "typed"}]})
    item = {"type": "UserMessage", "content": [{"type": "text", "text": "newer"}]}
    log.add("event_msg", payload={"type": "item_completed", "item": item}).reply(output=20)
    assert seen(read(as_lines(log.records))) == (["typed", "newer"], [(0, 10), (1, 20)])
    log.records[0]["payload"]["source"] = {"subagent": "review"}
    assert seen(read(as_lines(log.records))) == ([], [])


def test_claude_reads_typed_text_and_the_last_line_of_each_response(tmp_path):
    log = ClaudeLog().prompt("<ide_selection>x</ide_selection>typed").reply(output=1, id="a").reply(output=10, id="a")
    for text in ("<command-name>/clear</command-name>", "[Request interrupted by user]", "<bash-input>ls</bash-input>"):
        log.prompt(text)
    log.prompt("caveat", isMeta=True).prompt("summary", isCompactSummary=True).reply(model="<synthetic>")
    log.wait(9).entry("attachment", attachment={"type": "queued_command", "commandMode": "prompt", "prompt": "queued"})
    log.save(tmp_path / "session.jsonl")
    child = ClaudeLog("child").wait(3).prompt("from the parent", isSidechain=True, sessionId="session")
    child.reply(output=7, isSidechain=True, sessionId="session").save(tmp_path / "session/subagents/agent-1.jsonl")
    prompts, requests = seen(load(tmp_path))
    assert (prompts, sorted(requests)) == (["typed", "queued"], [(0, 7), (0, 10)])


def test_each_agents_usual_folder_is_found(agent, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    with pytest.raises(InputError, match="no agent logs in"):
        agent_logs()
    talk(PiLog, "a").save(agent / "sessions/project/a.jsonl")
    talk(CodexLog, "b").save(tmp_path / "codex/sessions/2026/b.jsonl")
    talk(ClaudeLog, "c").save(tmp_path / "claude/projects/project/c.jsonl")
    shares = []
    assert repr(load(*agent_logs(), progress=shares.append)) == "6 turns in 3 conversations, 0 labelled"
    assert (sorted(shares), shares[-1]) == (shares, 1)


@settings(max_examples=400)
@given(st.sampled_from([PiLog, CodexLog, ClaudeLog]), JSON, st.data())
def test_any_value_anywhere_in_a_log_is_read_or_skipped(kind, value, data):
    records = talk(kind).records
    inside = data.draw(st.sampled_from(records[1:]))
    while isinstance(inside[key := data.draw(st.sampled_from(list(inside)))], dict) and data.draw(st.integers(0, 3)):
        inside = inside[key]
    inside[key] = value
    figures = Evaluation(Plan(read(as_lines(records)), DEFAULTS)).to_json()
    assert figures["turns"] in (1, 2)
    assert json.dumps(figures, allow_nan=False)


@pytest.mark.parametrize(
    ("name", "turns", "cost"),
    [
        ("pi/before-compaction", 55, 42.60),
        ("pi/large-session", 88, 30.33),
        ("codex/interactive", 4, None),
        ("codex/review-subagent", 0, None),
        ("claude/prompt-source", 4, None),
        ("claude/commands-and-interrupt", 1, None),
        ("claude/agent-sidechain", 0, None),
    ],
)
def test_real_logs_give_their_known_counts_and_replay_to_their_cost(cli, real, name, turns, cost):
    figures = cli("evaluate", real / f"logs/{name}.jsonl", "--json").json
    assert (figures["turns"], figures["recorded_cost"]) == (turns, pytest.approx(cost, abs=0.005))
    if cost:
        assert figures["logged_models_cost"] == pytest.approx(cost, rel=0.02)
