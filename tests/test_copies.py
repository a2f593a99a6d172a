"""The one rule for copies: no copy, fork, split or reordering of a log changes its bill."""

import copy
import inspect
import textwrap
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routerlib import load
from routerlib.history.readers import files, log
from routerlib.history.records import TOKENS, Request
from tests.logs import ClaudeLog, CodexLog, PiLog
from tests.tables import history_of

REAL = Path(__file__).parent / "cases/agent-logs"
LATER = "2026-12-24T00:00:00Z"
TURNS = st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=3), min_size=1, max_size=4)


def conversation(kind, turns, ids):
    """A log with these outputs in each turn, where each of its turns begins, and what its requests add up to."""
    made, starts, context = kind(), [], 0
    for outputs in turns:
        starts.append(len(made.records))
        made.wait(60).prompt("go on")
        for output in outputs:
            context += 100
            if kind is ClaudeLog:  # a response takes two lines, of which the first counts less
                same = {"id": ids.format(context)}
                made.wait(1).reply(context, output=0, edit=1, **same).wait(1).reply(context, output=output, **same)
            else:
                made.wait(2).reply(context, output=output)
            made.tool_result("ok")
    count = context // 100
    return made.records, starts, [count, 100 * count * (count + 1) // 2, sum(map(sum, turns))]


def forked(kind, records, name, is_bare):
    """What each agent writes when it forks. A bare fork keeps as little of the original as any version does."""
    records = copy.deepcopy(records)
    if kind is PiLog:
        return [records[0] | {"id": name, "timestamp": LATER, "parentSession": "/pi/0_session.jsonl"}, *records[1:]]
    if kind is CodexLog:
        header = CodexLog(name).records[0] | {"timestamp": LATER}
        header["payload"]["forked_from_id"] = "session"
        return [header, *(record | {"timestamp": LATER} for record in records[is_bare:])]
    return [record | {"sessionId": name} | ({"uuid": name + record["uuid"]} if is_bare else {}) for record in records]


def side_question(records, name):
    """Claude Code's `/btw`, which repeats the conversation as a sub-agent's."""
    anew = {"isSidechain": True, "agentId": name, "requestId": name, "timestamp": LATER}
    return [record | anew | {"uuid": name + record["uuid"]} for record in records]


def billed(*logs):
    return history_of(*logs).bill()[["requests", "input", "output"]].sum().tolist()


@pytest.mark.parametrize("kind", [PiLog, CodexLog, ClaudeLog])
@settings(max_examples=40)
@given(turns=TURNS, ids=st.sampled_from(["relay", "m{}", "msg_{:024}"]), data=st.data())
def test_no_copy_fork_split_or_reordering_changes_the_bill(kind, turns, ids, data):
    records, starts, wanted = conversation(kind, turns, ids)
    anywhere = st.integers(starts[0] + 1, len(records))
    cut = data.draw(st.sampled_from([len(records), *starts[1:]]) if kind is CodexLog else anywhere)
    rest = records[cut:] and records[: starts[0]] + records[cut:]
    is_bare = data.draw(st.booleans())
    originals = [[records[:cut], rest], [forked(kind, records, "sole heir", is_bare)]]
    is_lost = data.draw(st.booleans())
    logs = originals[is_lost]
    for name in data.draw(st.lists(st.sampled_from(["backup", "fork", "other fork", "aside"]), max_size=4)):
        part = records[: data.draw(anywhere)]
        if name == "backup":
            logs.append(part)
        elif name == "aside" and kind is ClaudeLog and not is_lost:
            logs.append(side_question(part, name))
        else:
            logs.append(forked(kind, part, name, is_bare))
    assert billed(*data.draw(st.permutations(list(filter(None, logs))))) == wanted


@pytest.mark.parametrize("name", ["claude-typed", "claude-long-cache", "codex-typed"])
def test_nor_does_it_change_that_of_the_real_agents_logs(name):
    logs = {str(path): path.read_bytes() for path in sorted((REAL / name).rglob("*.jsonl*"))}
    copies = {f"half of {path}": content[: len(content) // 2] for path, content in logs.items()}
    if name.startswith("claude"):
        for path, content in list(logs.items()):
            lines = content.splitlines(keepends=True)
            if "subagents" not in path:
                logs |= {path: b"".join(lines[:40]), f"rest of {path}": b"".join(lines[40:])}
    columns = ["cost", "recorded_cost", *TOKENS]
    whole = load(REAL / name).bill()[columns].sum().tolist()
    assert load(uploads=copies | dict(reversed(logs.items()))).bill()[columns].sum().tolist() == pytest.approx(whole)


@pytest.mark.parametrize("kind", [PiLog, CodexLog, ClaudeLog])
def test_equal_work_in_two_conversations_counts_twice(kind):
    logs = [kind(name, day).prompt(name).reply() for day, name in enumerate("ab")]
    assert billed(*logs)[0] == 2


def test_so_does_equal_work_in_two_forks_of_a_lost_codex_thread():
    parent = CodexLog().prompt("first").reply()
    forks = [forked(CodexLog, copy.deepcopy(parent).prompt(name).reply().records, name, True) for name in "ab"]
    assert (billed(*forks)[0], history_of(*forks).prompts) == (3, ["first", "a", "b"])


def test_the_reader_in_the_docstring_bills_each_request_once(monkeypatch):
    names = {"Log": log.Log, "msgspec": msgspec, "seconds": log.seconds, "Request": Request}
    exec(textwrap.dedent(inspect.getdoc(log.Log).partition("::")[2]), names)
    monkeypatch.setattr(files, "READERS", [names["MyLog"]])
    asked = {"my_event": "prompt", "time": LATER, "text": "go on"}
    answered = {"my_event": "answer", "time": LATER, "in": 10, "out": 1, "model": "gpt-5.6-terra"}
    records = [answered, asked, answered, answered]
    assert billed(records[1:], records[1:]) == [2, 20, 2]
    assert billed(records) == [3, 30, 3]
