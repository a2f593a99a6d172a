"""The causes of a bill, the replay and the advice. Dollars are worked out by hand, at the prices of Sonnet 5."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import routerlib
from routerlib.context import as_json
from routerlib.context.result import context_cost
from routerlib.context.sizes import SHIPPED, measured_sizes, shipped_sizes
from routerlib.context.threads import Threads
from routerlib.errors import InputError
from tests.logs import ClaudeLog, CodexLog, PiLog
from tools.check_compaction import check
from tools.measure_compactions import shipped_from

OUTPUT, READ, WRITE, LONG_WRITE = 10e-6, 0.2e-6, 2.5e-6, 4e-6  # USD a token
CLAUDE = shipped_sizes().loc["Claude Code", "cost"]


def grown(contexts, breaks=(), *, kind=ClaudeLog, long=False, name="one", **fields):
    """A conversation of these contexts, each with 100 tokens of output. `breaks` has seconds by the request's place."""
    log, cached, breaks = kind(name).prompt("Go on"), 0, dict(breaks)
    if kind is PiLog:
        fields.setdefault("model", "anthropic/claude-sonnet-5")
    for place, context in enumerate(contexts):
        idle = breaks.get(place, 10)
        read = cached if idle < (3600 if long else 300) and cached <= context else 0
        if long and kind is ClaudeLog:
            fields["usage"] = {"cache_creation": {"ephemeral_1h_input_tokens": context - read}}
        log.wait(idle).reply(0, read, context - read, **fields)
        if long and kind is PiLog:
            log.records[-1]["message"]["usage"]["cacheWrite1h"] = context - read
        cached = context
    return log


def loaded(*logs):
    files = {f"{log.name}.jsonl": "\n".join(map(json.dumps, log.records)).encode() for log in logs}
    return routerlib.load(uploads=files)


def cost_of(*logs, thresholds=None):
    return context_cost(loaded(*logs), thresholds)


def names(cost):
    return [each.name for each in cost.advice]


LONG = range(20_000, 600_000, 2000)
SHORT = range(20_000, 60_000, 1000)
OFTEN = dict.fromkeys(range(5, 300, 5), 900)


# Causes


def test_each_token_has_one_cause():
    log = grown([20_000, 30_000, 40_000], {2: 400})
    log.wait(10).reply(0, 10_000, 35_000)  # 30,000 of the last context were missed
    assert cost_of(log).causes.to_dict() == pytest.approx(
        {
            "output": 400 * OUTPUT,
            "new context": 45_000 * WRITE,
            "carried context": 30_000 * READ,
            "expired cache": 30_000 * WRITE,
            "missed cache": 30_000 * WRITE,
            "fast mode": 0,
            "long context": 0,
            "other fees": 0,
        }
    )


def test_a_miss_within_the_hour_is_no_expiry_of_a_long_cache():
    log = grown([20_000], long=True).wait(400).reply(0, 0, 20_000)
    causes = cost_of(log).causes
    assert (causes["expired cache"], causes["missed cache"]) == pytest.approx((0, 20_000 * WRITE))


def test_the_context_after_a_compaction_is_new():
    causes = cost_of(grown([160_000, 40_000], {1: 400})).causes
    assert causes["new context"] == pytest.approx(200_000 * WRITE)


def test_a_sub_agent_has_a_context_of_its_own():
    log = grown([50_000]).reply(0, 0, 45_000, isSidechain=True, agentId="child").reply(0, 50_000, 1000)
    assert cost_of(log).causes["missed cache"] == 0


def test_a_surcharge_is_all_that_is_paid_over_the_plain_price():
    fast = cost_of(grown(SHORT, model="claude-opus-4-6", usage={"speed": "fast"}))
    assert fast.causes["fast mode"] == pytest.approx(fast.bill * 5 / 6)

    wide, narrow = (cost_of(CodexLog().prompt("a").reply(size, output=0)) for size in (400_000, 100_000))
    assert wide.causes["long context"] == pytest.approx(wide.bill - 4 * narrow.bill)
    assert wide.causes["long context"] > 0 == narrow.causes["long context"]


def test_a_discount_is_no_cause():
    log = CodexLog().prompt("a").add("turn_context", payload={"service_tier": "flex"}).reply(0, output=1000)
    cost = cost_of(log)
    assert cost.causes["output"] == cost.bill > 0


def test_opening_context_costs_what_a_longer_opening_adds_to_the_bill():
    contexts, breaks = np.array(SHORT), {7: 400, 20: 5000}
    lean, padded = (cost_of(grown((contexts + more).tolist(), breaks)) for more in (0, 10_000))
    assert lean.opening_cost == pytest.approx(padded.bill - lean.bill)


# Compaction


def test_a_compaction_pays_for_the_summary_for_caching_it_and_for_reading_again():
    cost = cost_of(grown([20_000, 190_000, 210_000, 215_000]), thresholds=[200_000, 300_000])
    resumed = CLAUDE.restart + CLAUDE.reread
    summary = 190_000 * READ + 20_000 * WRITE + CLAUDE.summary * OUTPUT
    before = 190_000 * WRITE + 20_000 * READ
    after = CLAUDE.cached * READ + (resumed - CLAUDE.cached) * WRITE + resumed * READ + 5000 * WRITE
    assert cost.compaction["cost"].tolist() == pytest.approx([before + summary + after + 400 * OUTPUT, cost.bill])
    assert cost.compaction["compactions"].tolist() == [1, 0]


def test_a_conversation_compacts_again_each_time_that_it_fills():
    room = 200_000 - CLAUDE.restart - CLAUDE.reread
    assert cost_of(grown(LONG)).compaction["compactions"][200_000] == np.ceil((LONG[-1] - 200_000) / room)


def test_a_real_compaction_starts_the_count_afresh():
    rise = range(70_000, 260_000, 2000)
    once, twice = (cost_of(grown([20_000, *rise] + [*rise] * more)) for more in (0, 1))
    costs, compactions = twice.as_run.compacting_at(200_000).compacted()
    assert compactions == 2 * once.compaction["compactions"][200_000] == 2
    unchanged = slice(1 + len(rise), 1 + len(rise) + rise.index(200_000))
    assert costs[0, unchanged] == pytest.approx(twice.threads.cost[unchanged])


def test_a_teams_own_compactions_outweigh_the_shipped_ones_as_they_add_up():
    def restart(compactions):
        logs = [grown([20_000, 160_000, 90_000], name=f"own-{number}") for number in range(compactions)]
        return cost_of(grown(SHORT), *logs).as_run.sizes["restart"][0, 0]

    assert restart(0) == CLAUDE.restart
    assert restart(5) == pytest.approx((CLAUDE.restart + 90_000) / 2)
    assert restart(45) > 85_000


def test_reading_again_is_the_growth_beyond_the_usual():
    after = np.cumsum([40_000, 13_000, 4000] + [1000] * 30).tolist()
    sizes = measured_sizes(Threads(loaded(grown([160_000, *after]))))
    assert sizes[["restart", "reread"]].to_numpy().tolist() == [[40_000, 15_000]]


def test_a_logged_summary_gives_its_length():
    log = grown([160_000], kind=PiLog)
    log.entry("compaction", summary="So far", usage={"input": 90_000, "output": 11_000})
    assert cost_of(log).as_run.sizes["summary"][0, 0] == pytest.approx((5 * 5000 + 11_000) / 6)


def test_pi_pays_afresh_for_part_of_what_it_summarises():
    replay = cost_of(grown([20_000, 190_000, 210_000], kind=PiLog)).as_run.compacting_at(200_000)
    before, _ = replay.compacted()
    replay.sizes["resent"] = 0
    after, _ = replay.compacted()
    assert before[0].sum() - after[0].sum() == pytest.approx(95_000 * (WRITE - READ))


def test_no_summary_shortens_the_instructions():
    lean, heavy = (cost_of(grown([opening, *range(130_000, 400_000, 2000)])) for opening in (20_000, 120_000))
    assert heavy.compaction["compactions"][175_000] > 2 * lean.compaction["compactions"][175_000]


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.integers(1, 700_000), st.sampled_from([1, 290, 310, 3000, 4000])), min_size=1, max_size=12),
    st.booleans(),
)
def test_any_log_adds_up_to_its_bill_and_lies_within_its_range(steps, long):
    contexts, breaks = zip(*steps, strict=True)
    history = loaded(grown(contexts, enumerate(breaks), long=long))
    cost = context_cost(history, [30_000, 200_000, 1_000_000])
    bill, curve = history.bill()["cost"].sum(), cost.compaction
    assert [cost.causes.sum(), *curve.loc[1_000_000, ["cost", "low", "high"]]] == pytest.approx([bill] * 4)
    assert (cost.causes > -1e-12).all()
    assert ((curve["low"] > 0) & (curve["low"] <= curve["cost"]) & (curve["cost"] <= curve["high"])).all()


# The cache's life


@pytest.mark.parametrize("long", [False, True])
def test_another_life_costs_what_a_log_with_that_life_does(long):
    breaks = {5: 100, 10: 900, 20: 2000, 30: 5000}
    replay = cost_of(grown(SHORT, breaks, long=not long)).as_run.with_life("Claude Code", long)
    assert replay.cost[0].sum() == pytest.approx(cost_of(grown(SHORT, breaks, long=long)).bill)


def test_an_hour_is_advised_for_many_short_breaks_and_five_minutes_for_none():
    assert names(cost_of(grown(SHORT, OFTEN))) == ["Keep Claude Code's cache for an hour"]
    assert names(cost_of(grown(SHORT, long=True))) == ["Keep Claude Code's cache for five minutes"]
    assert names(cost_of(grown(SHORT, OFTEN, long=True))) == names(cost_of(grown(SHORT))) == []


def test_five_minutes_are_not_advised_on_breaks_of_unknown_length():
    log = grown(SHORT, long=True)
    for record in log.records:
        del record["timestamp"]
    assert cost_of(log).advice == []


def test_sub_agents_move_to_five_minutes_but_not_to_an_hour():
    child = {"isSidechain": True, "agentId": "child"}
    short, long = (cost_of(grown(SHORT, long=long, **child)) for long in (False, True))
    assert long.as_run.with_life("Claude Code", False).cost[0].sum() == pytest.approx(short.bill)
    assert short.as_run.with_life("Claude Code", True).cost[0].sum() == pytest.approx(short.bill)


def test_a_conversation_opens_on_cached_instructions_only_soon_after_another():
    def with_five_minutes(later):
        second = ClaudeLog("two").wait(later).prompt("Go on")
        second.reply(0, 15_000, 5000, usage={"cache_creation": {"ephemeral_1h_input_tokens": 5000}})
        return cost_of(grown([20_000], long=True), second).as_run.with_life("Claude Code", False).cost[0].sum()

    assert with_five_minutes(900) - with_five_minutes(100) == pytest.approx(15_000 * (WRITE - READ))


def test_no_life_rescues_the_cache_of_another_model():
    log = grown([20_000]).wait(900).reply(0, 0, 21_000, model="claude-opus-4-6")
    in_each_case = cost_of(log).as_run.with_life("Claude Code", True).requests
    assert not any(requests["cache_read"].any() for requests in in_each_case)


def test_a_life_is_not_advised_unless_its_whole_range_saves_enough():
    cost = cost_of(grown(SHORT, {7: 900, 13: 900}))
    mean, *ends = 1 - cost.as_run.with_life("Claude Code", True).cost.sum(axis=1) / cost.bill
    assert 0 < min(ends) < 0.03 < mean
    assert cost.advice == []


def test_each_agent_gets_the_life_that_suits_it():
    cost = cost_of(grown(SHORT, long=True), grown(SHORT, OFTEN, kind=PiLog, name="two"))
    assert names(cost) == ["Keep Pi's cache for an hour", "Keep Claude Code's cache for five minutes"]
    assert cost.together.saving == pytest.approx(sum(each.saving for each in cost.advice))


def test_one_agent_is_never_told_both_lives():
    assert len(cost_of(grown(SHORT, long=True), grown(SHORT, OFTEN, name="two")).advice) == 1


def test_no_life_is_advised_where_none_is_sold():
    on_gpt = grown(SHORT, OFTEN, kind=PiLog, model="openai-codex/gpt-5.6-terra", name="two")
    cost = cost_of(grown(SHORT, OFTEN, kind=CodexLog), on_gpt)
    assert cost.causes["expired cache"] > cost.bill / 4
    assert not any(requests["long_write"].any() for requests in cost.as_run.with_life("Pi", True).requests)
    assert cost.advice == []


# Advice


def test_the_advice_is_the_highest_threshold_that_gets_most_of_the_saving():
    cost = cost_of(grown(LONG))
    (advice,) = cost.advice
    saved = cost.bill - cost.compaction["cost"]
    (threshold,) = saved.index[np.isclose(saved, advice.saving)]
    assert advice.name == f"Compact at {threshold:,} tokens"
    assert saved[saved.index > threshold].max() < 0.75 * saved.max() <= advice.saving < saved.max()
    assert not advice.exact
    assert "cannot show what a summary loses" in advice.assumes


def test_a_change_is_not_advised_unless_its_whole_range_saves_enough():
    cost = cost_of(grown(range(20_000, 170_000, 1500)), thresholds=100_000)
    saved = 1 - cost.compaction.loc[100_000] / cost.bill
    assert saved["high"] < 0.03 < saved["cost"]
    assert (cost.advice, cost.together, cost.remaining) == ([], None, {"claude": (1, 1, 1)})


def test_the_saving_of_fast_mode_is_exact():
    cost = cost_of(grown(SHORT, model="claude-opus-4-6", usage={"speed": "fast"}))
    (advice,) = cost.advice
    assert advice.exact
    assert [advice.low, advice.saving, advice.high] == pytest.approx([cost.causes["fast mode"]] * 3)


def test_savings_that_overlap_are_replayed_together():
    cost = cost_of(grown(LONG, model="claude-opus-4-6", usage={"speed": "fast"}))
    speed, compaction = cost.advice
    assert cost.together.saving == pytest.approx(speed.saving + compaction.saving / 6)
    assert cost.together.steps == speed.steps + compaction.steps


def test_a_change_that_loses_after_a_larger_one_is_left_out():
    cost = cost_of(grown(range(20_000, 980_000, 3000), {250: 900, 300: 900}))
    hour = cost.as_run.with_life("Claude Code", True)
    assert hour.cost.sum(axis=1).max() < 0.97 * cost.bill
    assert [each.lever for each in cost.advice] == ["compaction"]


def test_only_the_agents_and_families_that_gain_are_touched():
    cost = cost_of(grown(LONG), grown(SHORT, kind=CodexLog, name="two"))
    claude_bill = cost_of(grown(LONG)).bill
    assert [step.agent for step in cost.together.steps] == ["Claude Code"]
    assert cost.remaining["gpt"] == pytest.approx((1, 1, 1))
    assert cost.remaining["claude"].value == pytest.approx(1 - cost.together.saving / claude_bill)


# What a caller gives and gets


def test_a_prompt_table_is_told_that_it_holds_no_usage():
    with pytest.raises(InputError, match="holds no usage"):
        context_cost(pd.DataFrame({"prompt": ["Fix it"]}))


@pytest.mark.parametrize("thresholds", [[], 200, "200k", [np.nan], [np.inf], [None], range(1000, 10**12)])
def test_bad_thresholds_are_refused(thresholds):
    with pytest.raises(InputError, match="thresholds: expected"):
        cost_of(grown(SHORT), thresholds=thresholds)


def test_thresholds_may_come_in_any_form_and_order():
    assert cost_of(grown(SHORT), thresholds=np.array([3e5, 1e5, 3e5])).compaction.index.tolist() == [100_000, 300_000]


def test_work_with_no_known_price_gets_no_advice():
    cost = cost_of(grown(LONG, model="unheard-of"))
    assert (cost.bill, cost.advice) == (0, [])
    assert "no known cost" in repr(cost)


def test_the_result_shows_itself():
    cost = context_cost(routerlib.sample("long-contexts"))
    text, page = repr(cost), cost._repr_html_()
    for each in (*cost.advice, cost.together):
        assert each.name in text
        assert each.assumes in text
    assert '"autoCompactWindow"' in text
    assert page.count("<img") == 2
    assert json.loads(json.dumps(as_json.context(cost)))["advice"][0]["saving"] == cost.advice[0].saving


# The 27 teams


def test_the_replay_comes_within_a_tenth_of_conversations_that_really_compacted(teams):
    sums = check(sorted(teams.iterdir())).sum(numeric_only=True)
    assert sums["undone"] > 2 * sums["real"]
    assert sums["replayed"] == pytest.approx(sums["real"], rel=0.1)


def test_the_teams_figures_and_the_shipped_sizes(teams):
    history = routerlib.load(teams)
    cost = context_cost(history)
    assert cost.causes.sum() == pytest.approx(history.bill()["cost"].sum())
    assert 1 - cost.compaction["cost"][200_000] / cost.bill == pytest.approx(0.13, abs=0.01)
    assert shipped_from(measured_sizes(cost.threads)).to_csv(float_format="%g") == SHIPPED.read_text()
