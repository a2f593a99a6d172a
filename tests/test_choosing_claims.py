"""The advice claims no more than its evidence, and neither a new model nor a ruled-out one stalls it."""

import json
import math
import re
from datetime import date
from functools import partial

import pytest

import routerlib
from routerlib.catalogue.measured import Estimate, ModelAtLevel
from routerlib.choosing import shown, tested, words
from routerlib.plumbing.blocks import Code, Table
from tests.logs import ClaudeLog, PiLog
from tests.test_choosing import (
    OPUS,
    RATES,
    TERRA,
    converse,
    in_claude_code,
    in_pi,
    only_advice,
    routed_in_pi,
    row,
    saved,
)

SONNET, SOL = "anthropic/claude-sonnet-4-6", "openai-codex/gpt-5.6-sol"
NEW_OPUS = {"provider": "anthropic", "id": "claude-opus-9", "reasoning": True}
NEW_OPUS["cost"] = {"input": 5, "output": 25, "cacheRead": 0.5, "cacheWrite": 6.25}


@pytest.fixture
def load(here):
    return partial(saved, here)


def chat(day, number, tokens=300):
    log = PiLog(f"chat-{day}-{number}", day).wait(100 * number).prompt(f"What is {number} in binary?")
    return log.reply(write=tokens, output=20, model="anthropic/claude-haiku-4-5", level="high")


def test_a_model_that_only_a_price_file_names_gets_advice_that_says_it_borrows_and_is_at_most_a_try(load):
    advice = only_advice(
        load(in_pi("anthropic/claude-opus-9", rates=RATES), models=[NEW_OPUS]), trade=0.5, available="claude-opus-9"
    )
    assert advice.action == "try"
    assert "only a try, as fewer than two independent sources measured how much claude-opus-9 solves" in advice.reason
    assert (
        f"claude-opus-9 is not yet measured, so it borrows the figures of {advice.today.borrowed_from}" in advice.reason
    )


def test_the_other_levels_of_a_model_are_offered_though_it_has_no_price(load):
    recommendation = routerlib.recommend(load(in_claude_code("claude-opus-99")), {})
    (advice,) = recommendation.advice
    lower = advice.other_level
    assert (lower.option.model, advice.action) == (advice.today.model, "keep")
    assert lower.quality.value < 0 < lower.saving.value < 1
    assert math.isnan(lower.option.expected)
    assert row(recommendation.options, "anthropic/claude-sonnet-5-5", "low").expected > 0


def test_a_model_at_its_lowest_level_is_offered_the_next_one_up(load):
    assert only_advice(load(in_pi(SOL, "low"))).other_level.option.thinking == "medium"


def test_a_model_is_not_advised_to_go_back_to_the_one_that_it_borrows_from(load):
    newest = "anthropic/claude-opus-5-6"
    advice = only_advice(load(in_pi(newest)), available=[newest, "claude-opus-5-5"])
    assert (advice.action, advice.next_best.option.model) == ("keep", newest)


@pytest.mark.parametrize(("model", "action"), [(OPUS, "try"), ("anthropic/claude-sonnet-5-5", "keep")])
def test_the_successor_of_what_is_advised_is_named_if_it_may_be_used(load, model, action):
    history, older = load(in_pi(model)), [model, "claude-sonnet-5-5"]
    advice = only_advice(history, available=[*older, "claude-sonnet-5-6"])
    assert (advice.action, advice.successor) == (action, "anthropic/claude-sonnet-5-6")
    assert "claude-sonnet-5-5 has a successor, claude-sonnet-5-6" in advice.reason
    assert only_advice(history, available=older).successor is None


def test_one_source_gives_a_try_however_clear_its_figures_are(load):
    advice = only_advice(load(in_pi(SOL, "medium")))
    assert advice.saving.low > 0.3 and advice.quality.low > 0.06
    assert (advice.option.sources, advice.action) == (1, "try")


def test_a_level_that_is_only_assumed_widens_every_range_but_that_of_what_ran(load):
    history = load(in_claude_code())
    assumed, stated = (routerlib.options(history, {}, thinking=level) for level in (None, "high"))
    assert assumed["expected"].tolist() == pytest.approx(stated["expected"].tolist(), nan_ok=True)
    assert row(assumed, "as run").low == row(assumed, "as run").high
    assert (assumed["low"] < stated["low"])[1:].all() and (assumed["high"] > stated["high"])[1:].all()
    assert row(assumed, SONNET, "low").quality_low < row(stated, SONNET, "low").quality_low


@pytest.mark.parametrize(("day", "count", "tokens"), [(7, 3, 300), (60, 3, 300), (7, 40, 100)])
def test_cheap_chats_do_not_change_what_runs_today(load, day, count, tokens):
    work = [in_pi(OPUS, day=day, fresh=50_000) for day in range(1, 7)]
    plain = only_advice(load(*work))
    advice = only_advice(load(*work, *(chat(day, number, tokens) for number in range(count))))
    assert (advice.today.model, advice.action) == (OPUS, plain.action)
    assert (advice.option.model, advice.option.thinking) == (plain.option.model, plain.option.thinking)


def test_chats_do_not_hide_a_move(load):
    logs = [in_pi(SONNET if day > 4 else OPUS, day=day) for day in range(1, 9)]
    assert only_advice(load(*logs, *(chat(9, number) for number in range(3)))).today.model == SONNET


def test_today_costs_what_was_spent_since_the_move_however_long_ago_that_was(load):
    history = load(*(in_pi(SONNET, day=day) for day in (1, 2, 3)), *(in_pi(OPUS, day=day) for day in range(10, 60, 10)))
    advice = only_advice(history)
    since = history.between("2026-11-11").bill()["cost"].sum()
    assert advice.period == (date(2026, 11, 11), date(2026, 12, 21))
    assert (advice.spent, advice.today.expected) == pytest.approx((since, since))
    assert advice.spent_overall == pytest.approx(history.bill()["cost"].sum())
    assert advice.saved.value == pytest.approx(since - advice.option.expected)
    assert (
        f"from 2026-11-11 to 2026-12-21, ran on claude-opus-4-6 at high thinking and cost ${since:.2f}" in advice.reason
    )


@pytest.mark.parametrize(
    ("allowed", "dearer", "weaker"), [("claude-fable-5", True, False), ("claude-sonnet-4-6", False, True)]
)
def test_a_model_that_may_not_be_used_is_left_for_the_best_that_may(load, allowed, dearer, weaker):
    recommendation = routerlib.recommend(load(in_pi("anthropic/claude-opus-5-5", "medium")), {}, available=[allowed])
    (advice,) = recommendation.advice
    assert (advice.action, advice.option.model, advice.today_allowed) == ("try", f"anthropic/{allowed}", False)
    assert (advice.saving.value < 0) >= dearer and (advice.quality.value < 0) >= weaker
    lines = [block.text for block in recommendation.blocks() if isinstance(block, Code)]
    assert lines and not any("opus-5-5" in each for each in lines)


def test_a_model_whose_quality_is_unknown_is_named_if_no_other_is_allowed(load):
    advice = only_advice(load(in_pi(OPUS)), available=["claude-haiku-4-5"])
    assert advice.option.model == "anthropic/claude-haiku-4-5"
    assert "No run compares the quality" in advice.reason


def test_the_only_allowed_model_is_named_though_the_turns_outgrow_it(load):
    recommendation = routerlib.recommend(load(in_pi(OPUS, fresh=300_000)), {}, available=["claude-haiku-4-5"])
    (advice,) = recommendation.advice
    assert (advice.action, advice.option.model) == ("try", "anthropic/claude-haiku-4-5")
    assert "not among your available models" in advice.reason and "compacted to fit its window" in advice.reason
    assert "$" not in words.does_routing_pay(recommendation)


def test_a_retired_model_is_not_kept_whatever_else_costs(load):
    advice = only_advice(load(in_claude_code("claude-sonnet-4-5")), available="claude-sonnet-4-5, claude-fable-5")
    assert (advice.option.model, advice.today_allowed) == ("anthropic/claude-fable-5", False)
    assert "claude-sonnet-4-5, which is retired" in advice.reason


@pytest.mark.parametrize("available", [[], [TERRA]])
def test_with_nothing_allowed_the_advice_says_so_and_prints_no_line(load, available):
    recommendation = routerlib.recommend(load(in_pi(OPUS)), {}, available=available)
    assert recommendation.advice[0].action == "none"
    assert "No available model can be advised." in str(recommendation)
    assert not any(isinstance(block, Code) for block in recommendation.blocks())


def test_a_small_model_beside_a_large_one_is_not_ruled_out_by_the_large_ones_contexts(load):
    small = [in_pi("anthropic/claude-haiku-4-5", day=day, fresh=150_000) for day in (1, 3)]
    assert only_advice(load(*small, in_pi(OPUS, day=2, fresh=250_000))).today_allowed


def test_a_model_holds_what_it_was_logged_holding(load):
    small = NEW_OPUS | {"contextWindow": 100_000}
    table = routerlib.options(load(in_pi("anthropic/claude-opus-9", fresh=300_000, rates=RATES), models=[small]), {})
    assert row(table, "anthropic/claude-opus-9", "low").available


def test_a_price_file_limits_nothing_until_it_is_given_as_the_available_models(load, here):
    file = here / "models.json"
    file.write_text(json.dumps([{"provider": "anthropic", "id": f"claude-opus-{each}"} for each in ("4-6", "5-5")]))
    assert only_advice(load(in_pi(OPUS), models=file)).option.model == only_advice(load(in_pi(OPUS))).option.model
    for given in (file, str(file), [str(file)], "claude-opus-4-6, anthropic/Claude-Opus-5.5"):
        assert only_advice(load(in_pi(OPUS)), available=given).option.model == "anthropic/claude-opus-5-5"
    with pytest.raises(routerlib.InputError, match=r"missing\.json"):
        only_advice(load(in_pi(OPUS)), available="missing.json")


def test_the_part_of_a_saving_that_is_a_lost_fast_mode_is_known(load):
    plain, fast = (
        load(converse(ClaudeLog(), model="claude-opus-4-6", usage=usage)) for usage in ({}, {"speed": "fast"})
    )
    surcharge = 1 - plain.cost.sum() / fast.cost.sum()
    assert only_advice(fast, available="claude-sonnet-5-5").shed == pytest.approx(surcharge) != 0
    assert only_advice(fast, available="claude-opus-4-7").shed == only_advice(plain).shed == 0


def test_nothing_costs_less_than_a_free_model(load):
    free = {
        "provider": "ollama",
        "id": "coder",
        "cost": dict.fromkeys(["input", "output", "cacheRead", "cacheWrite"], 0),
    }
    recommendation = routerlib.recommend(load(in_pi("ollama/coder", rates=RATES), models=[free]), {})
    assert (recommendation.advice[0].action, recommendation.advice[0].spent) == ("keep", 0)
    assert "It is free" in recommendation._repr_html_()


HIGH, LOW = ModelAtLevel("claude-opus-4-6", "high"), ModelAtLevel("claude-opus-4-6", "low")
HALF = Estimate(0.5, 0.4, 0.8)


def test_the_winner_of_a_randomised_test_is_advised_at_its_measured_cost(load):
    recommendation = routerlib.recommend(load(in_pi(OPUS), in_pi(OPUS, "low", day=2)), {})
    doubled = Estimate(2, 1.25, 2.5)
    for test in (tested.Tested(HIGH, LOW, HALF, True), tested.Tested(LOW, HIGH, doubled, False)):
        (advice,) = recommendation.heeding(test).advice
        assert (advice.action, advice.option.model, advice.option.thinking) == ("switch", OPUS, "low")
        assert list(advice.saving) == pytest.approx([0.25, 0.1, 0.3])  # half of the work is on it already
        assert "How to check" not in str(recommendation.heeding(test))
    assert not recommendation.advice[0].tested


@pytest.mark.parametrize("won", [False, None])
def test_an_option_that_did_not_win_its_test_is_not_advised(load, won):
    recommendation = routerlib.recommend(load(in_pi(OPUS)), {})
    estimated = recommendation.advice[0].option
    arm = ModelAtLevel(estimated.model.partition("/")[2], estimated.thinking)
    (advice,) = recommendation.heeding(tested.Tested(HIGH, arm, Estimate(1.5, 0.9, 2), won)).advice
    assert (advice.option.model, advice.option.thinking) != (estimated.model, estimated.thinking)
    assert not advice.tested


def test_a_free_arm_may_lose_its_test(load):
    recommendation = routerlib.recommend(load(in_pi(OPUS)), {})
    lost = tested.Tested(HIGH, ModelAtLevel("coder", "off"), Estimate(0, 0, 0), False)
    assert recommendation.heeding(lost).advice[0].option == recommendation.advice[0].option


def test_a_router_that_lost_its_test_is_turned_off(load):
    arm = ModelAtLevel("gpt-5.6-terra", "low")
    (advice,) = routerlib.recommend(load(routed_in_pi()), {}).heeding(tested.Tested(None, arm, HALF, True)).advice
    assert (advice.option.model, advice.saving.value) == (TERRA, 0.5)
    assert json.loads(advice.steps[-1].lines) == {"enabled": False}


def test_the_first_page_gives_dollars_in_its_text_and_the_runners_up_as_rows(load):
    recommendation = routerlib.recommend(load(in_pi(OPUS)), {}, trade=0.05)
    (advice,) = recommendation.advice
    lead, table, *rest = shown.blocks(recommendation)
    assert f"${advice.spent:.2f}" in lead.details[0] and f"${advice.option.expected:.4f}" in lead.details[1]
    assert isinstance(table, Table)
    assert [each["role"] for each in table.rows][:2] == ["today", "advised"]
    assert table.rows[-1]["option"] == "claude-opus-4-6 at medium"
    assert any("As you asked" in block for block in rest if isinstance(block, str))


def test_the_picture_has_a_key_for_each_mark_and_puts_the_advice_at_its_dollars(load):
    recommendation = routerlib.recommend(load(in_pi(SONNET), in_pi(OPUS, day=90)), {})
    (advice,), axes = recommendation.advice, recommendation.plot()
    marks = {line.get_label(): line.get_xydata()[0].tolist() for line in axes.lines}
    assert marks["today"] == pytest.approx([advice.spent, 0])
    assert marks["advised"] == pytest.approx([advice.option.expected, 100 * advice.quality.value])
    keys = {text.get_text() for text in axes.get_legend().get_texts()}
    assert {"today", "advised", "its likely range", "other models", "one source, or none"} <= keys


@pytest.mark.parametrize("log", [in_pi(OPUS), in_pi(TERRA, "medium"), ClaudeLog().prompt("Hi").reply(write=900)])
def test_whether_routing_pays_is_one_sentence_with_one_figure(load, log):
    recommendation = routerlib.recommend(load(log), {})
    sentence = words.does_routing_pay(recommendation)
    (figure,) = re.findall(r"\d[\d.,]*\d", sentence)
    assert float(figure) == pytest.approx(row(recommendation.options, "routed").expected, abs=0.005)
    assert sentence.startswith("No: ") and ". " not in sentence
