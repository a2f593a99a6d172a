"""What is billed in Claude Code's logs: responses, declined attempts, sub-agents and the session's cost record."""

import copy

import pytest

from tests.logs import ClaudeLog
from tests.tables import history_of

SONNET, HAIKU, OPUS, FABLE = "claude-sonnet-5", "claude-haiku-4-5", "claude-opus-4-8", "claude-fable-5"


def outputs(*logs):
    return history_of(*logs).requests["output"].tolist()


def costs(*logs, column="cost"):
    bill = history_of(*logs).bill()[column]
    return {name.removeprefix("anthropic/"): pytest.approx(usd) for name, usd in bill.items()}


def last_message(log):
    return log.records[-1]["message"]


def call(log, name, call_id="call", **usage):
    log.reply(**usage)
    last_message(log)["content"] = [{"type": "tool_use", "id": call_id, "name": name, "input": {}}]
    return log


def result(log, call_id="call", **details):
    return log.prompt([{"type": "tool_result", "tool_use_id": call_id}], toolUseResult=details)


def test_a_later_line_sets_the_speed_and_the_region():
    log = ClaudeLog().prompt("a").reply(10**5, output=0, id="m", model=OPUS)
    log.reply(10**5, output=0, id="m", model=OPUS, usage={"speed": "fast", "inference_geo": "us"})
    assert costs(log) == {OPUS: 0.5 * 2 * 1.1}


@pytest.mark.parametrize("message_id", ["relay", "msg_0", "msg_000000000000000000000000"])
@pytest.mark.parametrize("request_id", [{}, {"requestId": "same"}])
def test_responses_that_share_one_id_count_each_and_their_copies_do_not(message_id, request_id):
    same = {"id": message_id, **request_id}
    log = ClaudeLog().prompt("a").reply(100, output=1, **same).reply(100, output=10, **same).tool_result("ok")
    log.wait(1).reply(0, output=0, **same).reply(200, output=20, **same).wait(1).prompt("b").reply(300, **same)
    other = ClaudeLog("other", day=2).prompt("c").reply(400, output=40, **same)
    assert outputs(log, other, copy.deepcopy(log)) == [10, 20, 100, 40]


def test_equal_responses_under_one_id_are_told_apart_by_their_times_or_request_ids():
    logs = [ClaudeLog(name, day).prompt(name).reply(id="relay", text="Done") for day, name in enumerate("ab")]
    logs[0].wait(5).prompt("again").reply(id="relay", text="Done")
    assert len(outputs(*logs)) == 3
    assert len(outputs(ClaudeLog().prompt("a").reply(id="m", requestId="1").wait(1).reply(id="m", requestId="2"))) == 2


def test_under_a_shared_id_a_response_that_ended_is_not_continued():
    log = ClaudeLog().prompt("a")
    for number, fresh in enumerate((100, 150, 200)):
        last_message(call(log.wait(1), "Read", f"call {number}", id="relay", fresh=fresh))["stop_reason"] = "tool_use"
        if number == 0:
            result(log, "call 0")
    assert history_of(log).requests["input"].tolist() == [100, 150, 200]


@pytest.mark.parametrize("ids", [{"id": "chatcmpl-8Hq2v7LmX4pT9zR1"}, {"id": "relay"}, {"id": "m", "requestId": "r"}])
@pytest.mark.parametrize("stop_reason", [None, "tool_use"])
def test_a_result_between_two_calls_does_not_split_their_response(ids, stop_reason):
    log = call(ClaudeLog().prompt("a"), "Read", "first", output=1, **ids)
    last_message(log)["stop_reason"] = stop_reason
    result(log, "first").wait(1).reply(output=5, text="And then", **ids)
    requests = history_of(call(log.wait(1), "Read", "second", output=9, **ids)).requests
    assert requests[["output", "tool_calls"]].to_numpy().tolist() == [[9, 2]]


def test_the_calls_of_lines_that_have_no_usage_yet_are_kept():
    log = ClaudeLog().prompt("a").reply(0, output=0, id="m", edit=21).reply(id="m")
    assert history_of(log).turns.loc[0, ["requests", "edit_lines"]].tolist() == [1, 21]


@pytest.mark.parametrize(
    ("output", "category", "usd"), [(1000, "cyber", 1.05), (0, "bio", 1), (0, "cyber", None), (0, None, None)]
)
@pytest.mark.parametrize("split", [False, True])
def test_a_declined_attempt_is_billed_unless_it_is_free(output, category, usd, split):
    declined = {"type": "message", "model": FABLE, "input_tokens": 10**5, "output_tokens": output}
    answered = {"type": "fallback_message", "model": f"{OPUS}-20260528", "input_tokens": 10**5, "output_tokens": 0}
    block = {"type": "fallback", "from": {"model": FABLE}, "to": {"model": OPUS}, "trigger": {"category": category}}
    log = ClaudeLog().prompt("a")
    if split:
        log.reply(10**5, output=0, id="m", model=FABLE)
    for _ in range(2):
        log.reply(10**5, output=0, id="m", model=OPUS, usage={"iterations": [declined, answered]})
    log.records[1]["message"]["content"] = [block]
    assert costs(log) == {OPUS: 0.5} | ({FABLE: usd} if usd else {})
    assert history_of(log).turns.loc[0, ["requests", "model"]].tolist() == [1, f"anthropic/{OPUS}"]


@pytest.mark.parametrize(("output", "category", "count"), [(0, "cyber", 0), (0, "bio", 1), (5, "cyber", 1)])
def test_so_is_a_refusal_with_no_fallback(output, category, count):
    log = ClaudeLog().prompt("a").reply(output=output)
    last_message(log).update(stop_reason="refusal", stop_details={"category": category})
    assert len(outputs(log)) == count


def test_around_an_advisor_call_the_context_is_that_of_the_last_pass():
    iterations = [
        {"type": "message", "input_tokens": 60_000},
        {"type": "advisor_message", "model": OPUS, "input_tokens": 10**5},
        {"type": "message", "input_tokens": 70_000},
    ]
    small = "claude-haiku-5-5"  # five times as dear past 100,000 tokens
    log = ClaudeLog().prompt("a").reply(60_000, output=0, id="m", model=small)
    log.reply(130_000, output=0, id="m", model=small, usage={"iterations": iterations}).prompt("b")
    assert history_of(log).turns.loc[1, "context_tokens"] == 70_000
    assert costs(log) == {small: 0.013, OPUS: 0.5}


def sub_agent(**usage):
    return ClaudeLog("child").wait(1).reply(model=HAIKU, isSidechain=True, sessionId="session", agentId="a", **usage)


@pytest.mark.parametrize("progress_is_late", [False, True])
@pytest.mark.parametrize(("last_input", "own_log", "wanted"), [(9, False, [1, 7]), (3, False, [7]), (9, True, [1])])
def test_a_sub_agents_result_is_its_last_request(progress_is_late, last_input, own_log, wanted):
    child = sub_agent(fresh=3, output=1)
    parent = call(ClaudeLog().prompt("a"), "Agent")
    parent.entry("progress", data={"agentId": "a", "message": child.records[0] | {"isSidechain": False}})
    result(parent, agentId="a", usage={"input_tokens": last_input, "output_tokens": 7})
    if progress_is_late:
        parent.records[-2:] = parent.records[:-3:-1]
    requests = history_of(parent.wait(60).prompt("b"), *[child][:own_log]).requests.query("kind == 'sub-agent'")
    assert requests[["turn", "model", "output"]].to_numpy().tolist() == [[0, f"anthropic/{HAIKU}", n] for n in wanted]


def test_a_search_tools_result_counts_its_searches():
    log = result(call(ClaudeLog().prompt("a"), "WebSearch", fresh=10**5, output=0), searchCount=2)
    assert costs(log, copy.deepcopy(log)) == {SONNET: 0.2 + 0.02}


def record_cost(log, began=None, **by_model):
    """`by_model` gives the input tokens and USD of `sonnet` and `haiku`."""
    names = {"sonnet": f"{SONNET}[1m]", "haiku": f"{HAIKU}-20251001"}
    usage = {names[name]: {"inputTokens": tokens, "costUSD": usd} for name, (tokens, usd) in by_model.items()}
    record = {"type": "cost-state", "sessionId": log.name, "modelUsage": usage}
    record["totalCostUSD"] = sum(usd for _, usd in by_model.values())
    record["startTime"] = began or int(ClaudeLog().time.timestamp() * 1000)
    log.records.append(record)
    return log


def turn(log, fresh=10**5):
    return log.wait(60).prompt(f"turn {len(log.records)}").reply(fresh, output=0)


def totals(*logs):
    """What was listed, what was recorded, and the number of requests."""
    return pytest.approx(history_of(*logs).bill()[["cost", "recorded_cost", "requests"]].sum().tolist())


def test_a_cost_record_is_shared_out_and_adds_the_calls_that_have_no_line():
    log = record_cost(turn(turn(ClaudeLog()), 3 * 10**5), sonnet=(4 * 10**5, 0.4), haiku=(10**5, 0.1))
    requests = history_of(log).requests.sort_values("kind", ascending=False, kind="stable")
    assert requests["kind"].tolist() == ["turn", "turn", "other"]
    assert requests["recorded_cost"].tolist() == pytest.approx([0.1, 0.3, 0.1])
    assert requests["cost"].tolist() == pytest.approx([0.2, 0.6, 0.1])
    assert totals(log, copy.deepcopy(log)) == [0.9, 0.5, 3]


@pytest.mark.parametrize("new_start", [False, True])
def test_a_later_cost_record_replaces_the_one_that_it_continues(new_start):
    log = record_cost(turn(ClaudeLog()), sonnet=(10**5, 0.2), haiku=(10**4, 0.01))
    began = (log.time.timestamp() + 30) * 1000 if new_start else None
    record_cost(turn(log), began, sonnet=(2 * 10**5, 0.4), haiku=(10**4, 0.01))
    assert totals(log) == [0.41, 0.41, 3]


@pytest.mark.parametrize("tokens", [5 * 10**4, 3 * 10**5])
def test_the_counts_of_a_session_that_began_again_add_up(tokens):
    log = record_cost(turn(ClaudeLog()), sonnet=(10**5, 0.2))
    began = (log.time.timestamp() + 30) * 1000
    record_cost(turn(log, tokens), began, sonnet=(tokens, tokens * 2e-6))
    assert totals(log) == [0.2 + tokens * 2e-6] * 2 + [2]


def test_requests_after_the_last_cost_record_have_no_recorded_cost():
    assert totals(turn(record_cost(turn(ClaudeLog()), sonnet=(10**5, 0.2)))) == [0.4, 0.2, 2]


@pytest.mark.parametrize("own_log", [False, True])
def test_a_cost_record_covers_the_sub_agents_with_or_without_their_logs(own_log):
    parent = record_cost(turn(ClaudeLog()), sonnet=(10**5, 0.2), haiku=(10**5, 0.1))
    assert totals(parent, *[sub_agent(fresh=10**5, output=0)][:own_log]) == [0.3, 0.3, 2]


@pytest.mark.parametrize("counts_on", [False, True])
def test_a_forks_cost_record_counts_nothing_twice(counts_on):
    original = record_cost(turn(ClaudeLog()), sonnet=(10**5, 0.2), haiku=(10**4, 0.01))
    fork = ClaudeLog("fork").wait(600)
    fork.records = [record | {"sessionId": "fork"} for record in original.records[:2]]
    if counts_on:
        record_cost(turn(fork), sonnet=(2 * 10**5, 0.4), haiku=(10**4, 0.01))
    else:
        began = fork.time.timestamp() * 1000
        record_cost(turn(fork), began, sonnet=(10**5, 0.2))
    assert totals(original, fork) == [0.41, 0.41, 3]


def test_a_search_that_both_a_result_and_the_cost_record_count_has_one_fee():
    log = result(call(ClaudeLog().prompt("a"), "WebSearch", fresh=10**5, output=0), searchCount=2)
    record_cost(log, sonnet=(10**5, 0.2), haiku=(10**4, 0.03))
    log.records[-1]["modelUsage"][f"{HAIKU}-20251001"]["webSearchRequests"] = 2
    assert costs(log) == costs(log, column="recorded_cost") == {SONNET: 0.2, f"{HAIKU}-20251001": 0.03}


def test_a_cost_record_may_give_only_its_total_or_stand_alone():
    log = turn(ClaudeLog())
    log.records.append({"type": "cost-state", "sessionId": "session", "totalCostUSD": 0.25})
    alone = record_cost(ClaudeLog("alone"), haiku=(10**4, 0.01))
    assert totals(log, alone) == [0.21, 0.26, 2]


def test_a_model_that_answers_under_another_name_is_not_billed_twice():
    log = ClaudeLog().prompt("a").reply(10**5, output=0, model="glm-5")
    record_cost(log, sonnet=(10**5, 0.2), haiku=(10**4, 0.01))
    assert totals(log) == [0.11, 0.21, 2]
