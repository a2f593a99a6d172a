"""Reading the logs of Pi, Codex CLI and Claude Code."""

import copy
import gzip
import json
from functools import reduce
from pathlib import Path

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from routerlib import InputError, load, sample
from routerlib.history.labels import Label
from routerlib.history.readers import sources
from routerlib.history.records import digest
from routerlib.history.words import size
from routerlib.pi.service import answer
from tests.logs import ClaudeLog, CodexLog, PiLog
from tests.strategies import JSON
from tests.tables import as_lines, figures_of, history_of, read

REPORTS = sorted((Path(__file__).parent / "cases/reports").glob("*/expect.json"))
each_agent = pytest.mark.parametrize("kind", [PiLog, CodexLog, ClaudeLog])


def talk(kind, name="session"):
    log = kind(name).prompt("first").reply(fresh=1000, output=10).tool_result("not a prompt")
    return log.wait(60).prompt("second").reply(fresh=5, read=1000, output=20)


def seen(history):
    return history.records.prompts, history.records.requests[["turn", "output"]].tolist()


@each_agent
def test_prompts_usage_context_and_idle_time(kind, tmp_path):
    path = talk(kind).save(tmp_path / "any-name.txt")
    before, history = path.read_bytes(), load(path)
    assert seen(history) == (["first", "second"], [(0, 10), (1, 20)])
    assert history.records.requests[["input", "cache_read"]].tolist() == [(1000, 0), (5, 1000)]
    assert history.turns.loc[1, ["context_tokens", "idle_seconds"]].tolist() == [1010, 60]
    assert path.read_bytes() == before


@each_agent
def test_broken_lines_are_skipped_and_counted(kind):
    lines = as_lines(talk(kind).records).encode().splitlines()
    history = read(b"\n".join([b"\xff", *lines[:2], b"", b'{"type": "new"}', b"[" * 9999, *lines[2:], lines[-1][:40]]))
    assert (seen(history), history.records.omissions.lines) == ((["first", "second"], [(0, 10), (1, 20)]), 3)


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
    assert history.records.turns[2].facts.context_tokens is None


def test_codex_reads_both_prompt_shapes_and_no_look_alike():
    log = CodexLog().prompt("# Files mentioned\na.py\n## My request for Codex:\ntyped").reply(output=10)
    log.records.append(log.records[-1])
    log.add("event_msg", payload={"type": "token_count", "info": None})
    log.add("response_item", payload={"type": "message", "role": "user", "content": [{"text": "typed"}]})
    item = {"type": "UserMessage", "content": [{"type": "text", "text": "newer"}]}
    log.add("event_msg", payload={"type": "item_completed", "item": item}).reply(output=20)
    assert seen(read(as_lines(log.records))) == (["typed", "newer"], [(0, 10), (1, 20)])
    log.records[0]["payload"]["source"] = {"subagent": "review"}
    assert seen(read(as_lines(log.records))) == ([], [(-1, 10), (-1, 20)])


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
    assert (prompts, sorted(requests)) == (["typed"], [(0, 7), (0, 10)])


def test_each_agents_usual_folder_is_found(agent, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    with pytest.raises(InputError, match=r"no agent logs in .* `routerlib report -o report.html`"):
        load(agent_logs=True)
    talk(PiLog, "a").save(agent / "sessions/project/a.jsonl")
    talk(CodexLog, "b").save(tmp_path / "codex/sessions/2026/b.jsonl")
    talk(ClaudeLog, "c").save(tmp_path / "claude/projects/project/c.jsonl")
    (agent / "settings.json").write_text(json.dumps({"sessionDir": str(tmp_path / "moved")}))
    PiLog("d").prompt("x").prompt("y").save(tmp_path / "moved/d.jsonl")
    shares = []
    assert size(load(agent_logs=True, progress=shares.append)) == "8 turns in 4 conversations, 0 labelled"
    assert (sorted(shares), shares[-1]) == (shares, 1)


@pytest.mark.slow
@settings(max_examples=200)
@given(st.sampled_from([PiLog, CodexLog, ClaudeLog]), JSON, st.data())
def test_any_value_anywhere_in_a_log_is_read_or_skipped(kind, value, data):
    records = talk(kind).records
    inside = data.draw(st.sampled_from(records[1:]))
    while isinstance(inside[key := data.draw(st.sampled_from(list(inside)))], dict) and data.draw(st.integers(0, 3)):
        inside = inside[key]
    inside[key] = value
    figures = figures_of(history_of(records))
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
        ("claude/commands-and-interrupt", 2, None),
        ("claude/agent-sidechain", 0, None),
    ],
)
def test_real_logs_give_their_known_counts_and_replay_to_their_cost(cli, real, name, turns, cost):
    figures = cli("evaluate", real / f"logs/{name}.jsonl", "--json").json
    assert (figures["turns"], figures["recorded_cost"]) == (turns, pytest.approx(cost, abs=0.005))
    if cost:
        assert figures["logged_models_cost"] == pytest.approx(cost, rel=0.02)


@pytest.mark.parametrize("case", REPORTS, ids=lambda path: path.parent.name)
def test_a_reported_kind_of_log_or_request(case, cli, monkeypatch):
    wanted = json.loads(case.read_text())
    monkeypatch.chdir(case.parent)
    got = answer(wanted["serve"]) if "serve" in wanted else cli(*wanted["args"]).json
    found = {key: reduce(dict.get, key.split("."), got) for key in wanted["expect"]}
    assert found == {key: pytest.approx(value) for key, value in wanted["expect"].items()}, wanted["why"]


@each_agent
def test_what_a_turn_did_and_the_reply_before_it(kind):
    log = kind().prompt("first").reply(edit=21).reply(fails=True).reply(text="Shall I go on?").prompt("yes").reply()
    if kind is PiLog:
        log.reply(0, output=0, stopReason="aborted")
    elif kind is CodexLog:
        log.add("event_msg", payload={"type": "turn_aborted"})
    else:
        log.prompt("[Request interrupted by user]")
    history = history_of(log)
    did = history.turns[["requests", "tool_calls", "tool_errors", "edit_lines", "heavy", "interrupted"]]
    assert did.to_numpy().tolist() == [[3, 2, 1, 21, True, False], [1, 0, 0, 0, False, True]]
    assert history.turns.loc[0, "reply"] == history.turns.loc[1, "previous_reply"] == "Shall I go on?"
    assert history.requests["tool_errors"].tolist() == [0, 1, 0, 0]


@each_agent
def test_half_a_surrogate_pair_loses_nothing(kind):
    assert seen(history_of(kind().prompt("cut \ud83d").reply(text="\ud83d"))) == (["cut ?"], [(0, 100)])


@pytest.mark.parametrize(("suffix", "pack"), [(".gz", gzip.compress), (".zst", zstandard.compress)])
def test_compressed_logs_in_several_frames_or_damaged(tmp_path, suffix, pack):
    first, *rest = as_lines(talk(CodexLog).records).encode().splitlines(keepends=True)
    (tmp_path / f"a.jsonl{suffix}").write_bytes(pack(first) + pack(b"".join(rest)))
    (tmp_path / f"b.jsonl{suffix}").write_bytes(b"not compressed")
    history = load(tmp_path)
    assert (seen(history), len(history.records.omissions.files)) == (seen(history_of(talk(CodexLog))), 1)


def test_reading_on_several_cores_gives_the_same(monkeypatch):
    alone = load(sample("logs"))
    monkeypatch.setattr(sources, "_PARALLEL_FROM", 0)
    together = load(sample("logs"))
    assert (together.turns.equals(alone.turns), together.requests.equals(alone.requests)) == (True, True)


@pytest.mark.parametrize(
    "text", ["<task-notification>x</task-notification>", "<teammate-message a>x", "<scheduled-task>"]
)
def test_claude_keeps_the_requests_of_prompts_that_a_program_wrote(text):
    log = ClaudeLog().prompt("typed", promptSource="sdk").reply().prompt(text).reply(output=7)
    assert seen(history_of(log)) == (["typed"], [(0, 100), (0, 7)])
    scripted = history_of(ClaudeLog().prompt("from a script", entrypoint="sdk-cli").reply())
    assert (len(scripted.turns), scripted.bill("kind").index.tolist()) == (0, ["scripted"])


def test_a_claude_command_with_arguments_is_a_turn_only_once_it_is_answered():
    command = (
        "<command-message>m</command-message>\n<command-name>/{}</command-name>\n<command-args>it</command-args>".format
    )
    log = ClaudeLog().prompt(command("model")).prompt("<local-command-stdout>x</local-command-stdout>")
    log.prompt(command("review")).prompt("expanded", isMeta=True).reply().prompt(command("exit"))
    assert history_of(log).turns[["prompt", "kind"]].to_numpy().tolist() == [["/review it", "command"]]


@pytest.mark.parametrize("own_log", [False, True])
def test_a_claude_sub_agent_counts_once_on_its_own_model(own_log):
    child = ClaudeLog("child").reply(
        id="c", model="claude-haiku-4-5", isSidechain=True, sessionId="session", agentId="a"
    )
    parent = ClaudeLog().prompt("typed").reply()
    parent.entry(
        "progress",
        data={"type": "agent_progress", "agentId": "a", "message": child.records[0] | {"isSidechain": False}},
    )
    history = history_of(parent, *[child][:own_log])
    assert history.requests[["turn", "kind", "model"]].to_numpy().tolist() == [
        [0, "turn", "anthropic/claude-sonnet-5"],
        [0, "sub-agent", "anthropic/claude-haiku-4-5"],
    ]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("new_ids", [False, True])
def test_a_claude_fork_counts_once_whatever_the_files_are_called(order, new_ids):
    parent = talk(ClaudeLog)
    fork = ClaudeLog("fork")
    for record in parent.records[:2]:
        renamed = {"uuid": f"new-{record['uuid']}", "forkedFrom": {"messageUuid": record["uuid"]}} if new_ids else {}
        fork.records.append(record | {"sessionId": "fork"} | renamed)
    fork.wait(900).prompt("third").reply(output=30)
    turns = history_of(*[parent, fork][::order]).turns
    assert sorted(turns.groupby("session")["prompt"].agg(list)) == [["first", "second"], ["third"]]
    assert turns["requests"].tolist() == [1, 1, 1]


def test_codex_steering_and_heartbeats_are_no_turns_and_stored_keys_still_match():
    log = (
        CodexLog("t").add("event_msg", payload={"type": "task_started"}).prompt("typed").reply().prompt("steer").reply()
    )
    attached = "<in-app-browser-context>deadlock</in-app-browser-context>\n## My request:\nRename it"
    log.add("event_msg", payload={"type": "task_complete"}).prompt("<heartbeat>x</heartbeat>").reply().prompt(attached)
    history = history_of(log).with_labels({digest("t#4", attached): Label("fast", "fast")})
    assert history.turns[["prompt", "requests"]].to_numpy().tolist() == [["typed", 3], ["Rename it", 0]]
    assert history.expected.labelled.tolist() == [False, True]


def test_a_codex_resend_continues_its_conversation():
    first, again = CodexLog("t").prompt("try again").reply(), CodexLog("t", day=2).prompt("try again").reply(output=7)
    again.records[0]["payload"]["history_base"] = {"thread_id": "t"}
    history = history_of(again, first)
    assert (size(history), len(history.requests)) == ("2 turns in 1 conversation, 0 labelled", 2)
    assert history.turns.loc[1, "context_tokens"] == 103


def test_a_codex_grandchild_goes_to_the_turn_that_was_running():
    def child(name, parent):
        log = CodexLog(name).wait(70).prompt("from an agent").reply(output=7)
        log.records[0]["payload"]["source"] = {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}
        return log

    history = history_of(child("b", "a"), child("a", "session"), talk(CodexLog))
    assert seen(history) == (["first", "second"], [(0, 10), (1, 20), (1, 7), (1, 7)])


def test_a_codex_log_with_no_header_keeps_its_labels_under_any_path(here):
    log = talk(CodexLog)
    del log.records[0]
    old, new = load(log.save(here / "a.jsonl")), load(log.save(here / "moved/b.jsonl"))
    assert [keys[0] for keys in old.records.keys] == [keys[0] for keys in new.records.keys]
    assert old.with_labels({digest("a.jsonl#1", "first"): Label("fast", "fast")}).expected.labelled[0]


def test_pi_prices_usage_entries_fallbacks_and_children_on_their_own_models():
    usage, haiku = {"input": 10**6}, {"provider": "anthropic", "model": "claude-haiku-4-5"}
    log = (
        PiLog()
        .prompt("a")
        .reply(1, output=0, responseModel="gpt-5.6-luna")
        .entry("usage", kind="x", usage=usage, **haiku)
    )
    results = [{"agent": "scout", "model": "anthropic/claude-sonnet-4-6:low", "usage": usage | {"turns": 3}}]
    bill = history_of(log.message("toolResult", details={"results": results})).bill()
    assert bill["cost"].round(2).to_dict() == {
        "anthropic/claude-sonnet-4-6": 3,
        "anthropic/claude-haiku-4-5": 1,
        "openai-codex/gpt-5.6-luna": 0,
    }
    assert bill["requests"].tolist() == [3, 1, 1]


def test_pi_cache_warming_resets_the_idle_time():
    log = talk(PiLog).wait(809).entry("usage", kind="cache_warm", usage={"cacheRead": 1000}).wait(90).prompt("third")
    assert history_of(log).turns.loc[2, "idle_seconds"] == 90


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("original_is_cut", [False, True])
def test_of_two_copies_of_a_request_the_fullest_is_kept(order, original_is_cut):
    cut = ClaudeLog().prompt("typed").reply(output=1, id="m")
    whole = copy.deepcopy(cut).reply(output=500, id="m")
    (whole if original_is_cut else cut).wait(60).prompt("later")
    assert history_of(*[cut, whole][::order]).requests["output"].tolist() == [500]


@each_agent
@pytest.mark.parametrize(
    "folder",
    [
        "/srv/ferry/.claude/worktrees/fares",
        "/srv/ferry/.claude/worktrees/fix/fares/.claude/worktrees/agent-1/src",
        "C:\\srv\\ferry\\.claude\\worktrees\\fares\\",
        "/srv/ferry/.worktrees/fares",
        "/srv/ferry.worktrees/fares",
        "/home/me/.codex/worktrees/3fa4/ferry",
        "/home/me/.cursor/worktrees/ferry/abc",
        "/srv/worktrees/ferry",
    ],
)
def test_a_repositorys_worktrees_are_one_project(kind, folder):
    logs = kind("a", 1, "/srv/ferry").prompt("a").reply(), kind("b", 2, folder).prompt("b").reply()
    assert history_of(*logs).bill("project")["requests"].to_dict() == {"ferry": 2}


def test_a_codex_session_that_an_app_opened_is_no_sub_agent():
    log = talk(CodexLog)
    log.records[0]["payload"]["source"] = {"custom": "chatgpt"}
    assert seen(history_of(log)) == seen(history_of(talk(CodexLog)))


def test_codex_work_after_an_import_counts_and_keeps_its_keys():
    def task(log, turn_id, text):
        log.add("event_msg", payload={"type": "task_started", "turn_id": turn_id})
        log.add("event_msg", payload={"type": "user_message", "message": text}).reply(output=len(text))
        return log.add("event_msg", payload={"type": "task_complete"})

    history = history_of(task(task(CodexLog("t"), "external-import-turn-1", "imported"), "own", "typed"))
    assert seen(history) == (["typed"], [(0, 5)])
    assert history.records.keys[0][0] == digest("t#2", "typed")
    assert "imported from another agent" in history.records.omissions.remarks[0]


def test_a_codex_search_has_one_fee_and_opening_a_page_has_none():
    log = CodexLog().prompt("a")
    for action in ("search", "open_page", "search"):
        log.add("event_msg", payload={"type": "web_search_end", "action": {"type": action}})
        log.add("response_item", payload={"type": "web_search_call", "action": {"type": action}})
    log.reply(0, output=1000).reply(0, output=1000)
    assert history_of(log).requests["cost"].tolist() == pytest.approx([0.032, 0.012])


def test_pis_one_hour_writes_cost_twice_the_input_price():
    log = PiLog().prompt("a").reply(0, write=10**5, output=0, model="anthropic/claude-haiku-4-5")
    log.records[-1]["message"]["usage"]["cacheWrite1h"] = 10**5
    assert history_of(log).requests.loc[0, ["long_write", "cost"]].tolist() == [10**5, pytest.approx(0.2)]
