"""The table of options, and the recommendation that is chosen from it."""

import json
import math
import re
import tomllib
from functools import partial
from types import SimpleNamespace

import pytest

import routerlib
from routerlib.catalogue.measured import ModelAtLevel, measured
from routerlib.router.settings import as_settings, warnings_of
from tests.logs import ClaudeLog, CodexLog, PiLog

OPUS, TERRA = "anthropic/claude-opus-4-6", "openai-codex/gpt-5.6-terra"
RATES = 2, 10, 0.2, 2.5


def converse(log, prompt="Add a filter to the list", **reply):
    """Two turns, of which the second is heavy."""
    log.wait(5).prompt(prompt).wait(5).reply(write=20_000, output=500, **reply)
    return log.wait(5).prompt(prompt).wait(5).reply(read=20_000, write=900, output=800, edit=40, **reply)


def in_pi(model, level="high", day=1, **reply):
    return converse(PiLog(f"pi-{day}", day), model=model, level=level, **reply)


def in_claude_code(model="claude-opus-4-6", day=1):
    return converse(ClaudeLog(f"claude-{day}", day), model=model)


def routed_in_pi(day=1, **entry):
    log = PiLog(f"routed-{day}", day)
    for _ in range(2):
        log.wait(5).routed("balanced", **entry).prompt("Add a filter").wait(5).reply(write=9000, edit=40)
    return log


def saved(here, *logs, **keywords):
    return routerlib.load([log.save(here / f"{log.name}.jsonl") for log in logs], **keywords)


@pytest.fixture
def load(here):
    return partial(saved, here)


def row(table, option, thinking=None):
    """The one row of this kind of option, or of this model and level."""
    rows = table[(table["model"] == option) & (table["thinking"] == thinking)] if thinking else None
    (found,) = (table[table["option"] == option] if rows is None else rows).itertuples()
    return found


def only_advice(history, config=None, **keywords):
    (advice,) = routerlib.recommend(history, config or {}, **keywords).advice
    return advice


def test_what_ran_costs_the_bill_and_so_does_the_same_model_at_the_same_level(load):
    history = load(in_pi(OPUS))
    table, bill = routerlib.options(history, {}), history.bill()["cost"].sum()
    for each in (row(table, "as run"), row(table, OPUS, "high")):
        assert (each.cost, each.expected, each.low, each.high) == pytest.approx([bill] * 4)
        assert each.quality == 0


def test_an_option_is_its_cost_at_equal_tokens_times_its_measured_use(load):
    table = routerlib.options(load(in_pi(OPUS)), {})
    sonnet = row(table, "anthropic/claude-sonnet-4-6", "low")
    change = ModelAtLevel("claude-opus-4-6", "high"), ModelAtLevel("claude-sonnet-4-6", "low")
    assert sonnet.cost == pytest.approx(0.6 * row(table, "as run").cost)
    assert (sonnet.expected, sonnet.low, sonnet.high) == pytest.approx(
        [sonnet.cost * factor for factor in measured().use(*change)]
    )
    assert sonnet.quality == pytest.approx(measured().quality(*change).value)


def test_sonnet_4_6_lists_lower_than_opus_but_is_not_expected_to_cost_much_less(load):
    table = routerlib.options(load(in_pi(OPUS)), {})
    assert row(table, "anthropic/claude-sonnet-4-6", "high").expected > 0.85 * row(table, "as run").cost


def test_the_new_tokenizer_is_not_counted_on_top_of_measured_use(load):
    table = routerlib.options(load(in_pi(OPUS)), {})
    newer = row(table, "anthropic/claude-opus-4-8", "high")
    use = measured().use(ModelAtLevel("claude-opus-4-6", "high"), ModelAtLevel("claude-opus-4-8", "high"))
    assert newer.expected == pytest.approx(row(table, "as run").cost * use.value)


def test_a_model_with_no_figures_to_borrow_has_equal_tokens_the_widest_range_and_no_quality(load):
    new = {"provider": "openai-codex", "id": "gpt-7-vega", "reasoning": True, "cost": {"input": 1, "output": 5}}
    table = routerlib.options(load(in_pi(TERRA), models=[new]), {})
    unmeasured = row(table, "openai-codex/gpt-7-vega", "high")
    assert unmeasured.expected == pytest.approx(unmeasured.cost)
    assert math.isnan(unmeasured.quality)
    known = table[(table["thinking"] == "high") & (table["sources"] > 0)]
    assert unmeasured.high / unmeasured.low > (known["high"] / known["low"]).max()


def test_the_router_costs_what_its_replay_does_and_a_lower_level_saves(load):
    history = load(in_pi(TERRA, "medium"))
    medium, low = (row(routerlib.options(history, {"defaultThinking": level}), "routed") for level in ("medium", "low"))
    assert medium.cost == pytest.approx(routerlib.replay(history, {}).cost)
    assert low.cost == pytest.approx(medium.cost)
    assert low.expected < 0.8 * medium.expected


def test_the_routers_quality_is_that_of_its_heavy_turns(load):
    log = PiLog().prompt("Fix the typo in the readme").reply(write=5000)
    history = load(log.wait(5).prompt("Add a filter to the list").reply(write=5000, edit=40))
    config = {"classifier": lambda prompt: 0 if "typo" in prompt else 50, "switchPolicy": "always"}
    light, heavy = routerlib.replay(history, config).turns.itertuples()
    table = routerlib.options(history, config)
    assert row(table, light.model, light.thinking).quality < 0
    assert row(table, "routed").quality == row(table, heavy.model, heavy.thinking).quality


def test_each_family_prices_its_own_conversations_on_its_own_models(load):
    claude, codex = in_claude_code(), converse(CodexLog("codex", 2))
    both = routerlib.options(load(claude, codex), {})
    for family, log in {"claude": claude, "gpt": codex}.items():
        own, alone = both[both["family"] == family], routerlib.options(load(log), {})
        assert own["expected"].tolist() == pytest.approx(alone["expected"].tolist())
        assert own["model"].dropna().str.contains(family).all()


def test_a_sub_agent_stays_as_it_ran(load):
    log = in_claude_code()
    plain = routerlib.options(load(log), {})
    with_child = routerlib.options(load(log.reply(write=50_000, model="claude-haiku-4-5", isSidechain=True)), {})
    added = with_child["expected"] - plain["expected"]
    assert added.iloc[0] > 0
    assert added.tolist() == pytest.approx([added.iloc[0]] * len(added))


def test_sub_agents_count_in_the_saving_and_in_both_ends_of_its_range(load):
    log = in_pi(OPUS), in_claude_code(day=2)
    plain = only_advice(load(*log))
    log[1].reply(write=200_000, model="claude-haiku-4-5", isSidechain=True)
    with_child = only_advice(load(*log))
    assert with_child.spent > 1.5 * plain.spent
    assert list(with_child.saved) == pytest.approx(list(plain.saved))
    assert list(with_child.saving) == pytest.approx([share * plain.spent / with_child.spent for share in plain.saving])


def test_a_fixed_model_costs_the_same_under_any_router_settings(load):
    log = PiLog().prompt("Add a filter")
    for _ in range(5):
        log.wait(5).reply(read=9000, write=500, edit=10)
    history = load(log)
    plain, escalating = (routerlib.options(history, config) for config in ({}, {"escalateAfter": 2}))
    assert plain.query("option != 'routed'").equals(escalating.query("option != 'routed'"))


def test_the_router_moves_sub_agents_if_delegation_is_on_and_they_keep_their_level(load):
    history = load(in_claude_code("claude-opus-5").reply(write=50_000, model="claude-opus-5", isSidechain=True))
    plain, delegating = (row(routerlib.options(history, {"delegation": on}), "routed") for on in (False, True))
    now = routerlib.replay(history, {"delegation": True})
    assert delegating.cost == pytest.approx(now.cost)
    child = ModelAtLevel(now.requests["model"].iloc[-1].split("/")[1], "high")
    was, will = history.requests["cost"].iloc[-1], now.requests["cost"].iloc[-1]
    assert will < was
    use = measured().use(ModelAtLevel("claude-opus-5", "high"), child).value
    assert delegating.expected == pytest.approx(plain.expected - was + will * use)


def test_logs_with_no_level_take_the_agents_default_unless_the_user_states_one(load):
    history = load(in_claude_code())
    for stated, taken in {None: "high", "low": "low", "xhigh": "high"}.items():  # Opus 4.6 has no xhigh
        same = row(routerlib.options(history, {}, thinking=stated), OPUS, taken)
        assert same.expected == pytest.approx(same.cost)
    assert "assumed (high for claude-opus-4-6)" in only_advice(history).assumed_level
    assert "as you stated" in only_advice(history, thinking="low").assumed_level


def test_a_stated_level_does_not_replace_a_logged_one(load):
    history = load(in_pi(OPUS, "medium"))
    assert routerlib.options(history, {}, thinking="low").equals(routerlib.options(history, {}))
    assert not only_advice(history).assumed_level


def test_the_level_that_ran_has_a_row_though_the_catalogue_lacks_it(load):
    same = row(routerlib.options(load(in_pi(OPUS, "xhigh")), {}), OPUS, "xhigh")
    assert same.low == same.high


def test_prompts_without_usage_have_no_options():
    recommendation = routerlib.recommend(routerlib.load(), {})
    assert recommendation.options.empty
    assert {"family", "option", "expected", "quality"} <= set(recommendation.options)
    assert recommendation.advice == ()
    assert recommendation.tuning_leads(None)


def test_logs_with_no_price_are_compared_with_nothing(load):
    advice = only_advice(load(in_claude_code("claude-opus-99")))
    assert (advice.action, advice.option.option) == ("keep", "as run")
    assert math.isnan(advice.option.cost)
    assert "no price" in advice.reason


def test_work_with_no_price_is_left_out_of_every_option(load):
    priced = routerlib.options(load(in_claude_code()), {})
    history = load(in_claude_code(), in_claude_code("claude-opus-99", day=2))
    assert routerlib.options(history, {})["cost"].dropna().tolist() == pytest.approx(priced["cost"].tolist())
    assert any("no price" in sentence for sentence in only_advice(history).assumptions)


def test_nothing_is_advised_over_a_model_of_unknown_quality(load):
    advice = only_advice(load(in_pi("local/my-model", rates=RATES)))
    assert (advice.family, advice.action) == ("other", "keep")
    assert (advice.next_best.option.model, advice.next_best.option.thinking) == ("local/my-model", "medium")


@pytest.mark.parametrize(
    ("model", "level", "action"),
    [
        ("anthropic/claude-sonnet-4-6", "high", "switch"),
        (OPUS, "high", "try"),
        ("openai-codex/gpt-6.2-sol", "low", "keep"),
    ],
)
def test_the_action_says_how_sure_the_advice_is(load, model, level, action):
    recommendation = routerlib.recommend(load(in_pi(model, level)), {})
    (advice,), ran = recommendation.advice, row(recommendation.options, "as run")
    option = advice.option
    assert advice.action == action
    assert option in recommendation.rows
    assert (option.high < ran.cost and option.quality_low > 0.03) == (action == "switch")
    assert (option.expected < ran.cost and option.quality >= 0) == (action != "keep")
    assert bool(advice.steps) == (action != "keep")
    assert advice.next_best.option.expected < option.expected
    assert advice.next_best.option.quality < option.quality
    assert advice.next_best.option.thinking != "max"


def test_a_saving_that_is_only_expected_is_no_reason_to_switch(load):
    advice = only_advice(load(in_pi(OPUS)), available=[OPUS, "claude-opus-4-8"], trade=0.5)
    assert advice.saving.low < 0 < advice.saving.value
    assert advice.action == "try"


def test_a_successor_is_one_whatever_levels_todays_model_runs_at(load):
    levels = in_pi("openai-codex/gpt-5.6-sol", "high"), in_pi("openai-codex/gpt-5.6-sol", "xhigh", day=2)
    assert only_advice(load(*levels)).option.model == "openai-codex/gpt-6.2-sol"


def test_advice_on_one_source_names_a_better_known_option_and_must_succeed_most_of_today(load):
    recommendation = routerlib.recommend(load(in_pi("anthropic/claude-fable-5")), {})
    (fable,) = recommendation.advice
    assert re.search(f"better known +{fable.better_known.option.model.split('/')[1]}", str(recommendation))
    assert (fable.option.sources, fable.better_known.option.sources > 1) == (1, True)
    mixed = only_advice(load(in_pi("anthropic/claude-fable-5"), in_pi("anthropic/claude-opus-5", day=2)))
    assert mixed.option.sources > 1
    assert mixed.better_known is None


@pytest.mark.parametrize("prefix", ["openai-codex/", "openrouter/openai/"])
def test_pi_keeps_its_provider_though_codex_spent_more_on_the_family(load, prefix):
    in_codex = [converse(CodexLog(f"codex-{day}", day)) for day in range(2, 6)]
    history = load(in_pi(f"{prefix}gpt-5.6-terra", rates=RATES), *in_codex)
    advice = only_advice(history)
    steps = {step.agent: step.lines for step in advice.steps}
    provider = prefix.partition("/")[0]
    assert json.loads(steps["Pi"])["defaultProvider"] == provider
    assert tomllib.loads(steps["Codex CLI"])["model"] == advice.option.model.removeprefix(prefix)
    assert {model.provider for model in history.ladder} == {provider}


def test_trading_quality_opens_cheaper_options(load):
    history = load(in_pi("openai-codex/gpt-6.2-sol", "low"))
    advice = only_advice(history, trade=0.4)
    assert advice.action != "keep"
    assert -0.4 <= advice.quality.value < 0 < advice.saving.value


def test_a_model_of_one_source_gives_way_to_a_better_known_one_and_is_named(load):
    recommendation = routerlib.recommend(load(in_pi(OPUS)), {})
    assert recommendation.advice[0].option.sources > 1
    assert "looks better, but is not advised, as it rests on one source" in str(recommendation)


def test_a_team_that_is_advised_another_tier_hears_of_its_own_tiers_newer_model(load):
    history = load(in_pi(OPUS))
    advice = only_advice(history, available=["claude-sonnet-5-5", "claude-opus-4-8"])
    assert advice.option.model == "anthropic/claude-sonnet-5-5"
    assert advice.same_tier.option.model == "anthropic/claude-opus-4-8"
    assert only_advice(history, available=["claude-opus-5-5"]).same_tier is None


def test_a_model_of_one_source_leads_only_if_nothing_else_qualifies_or_it_succeeds_todays(load):
    assert only_advice(load(in_pi("anthropic/claude-fable-5"))).option.model == "anthropic/claude-fable-5-2"
    assert only_advice(load(in_pi("anthropic/claude-opus-5"))).option.sources > 1
    history, haiku = load(in_pi(OPUS)), "anthropic/claude-haiku-5-5"
    assert only_advice(history, available=[haiku, "claude-sonnet-5-5"]).option.model != haiku
    assert only_advice(history, available=[OPUS, haiku]).option.model == haiku


def test_codex_users_are_offered_only_its_models(load):
    table = routerlib.options(load(converse(CodexLog())), {})
    assert row(table, "openai/gpt-6.2-sol", "low").available
    assert not row(table, "openai/gpt-5-mini", "low").available


def test_only_available_models_of_measured_quality_are_advised(load):
    given = [OPUS, "anthropic/claude-opus-5-5"]
    assert only_advice(load(in_pi(OPUS)), available=given).option.model == given[1]
    unmeasured = only_advice(load(in_pi(OPUS)), available=[OPUS, "claude-haiku-4-5"])
    assert (unmeasured.action, unmeasured.next_best.option.model) == ("keep", OPUS)
    assert "anthropic/claude-sonnet-5-5" in routerlib.recommend(load(in_pi(OPUS)), {}, available=given).ruled_out


def test_a_model_that_is_no_longer_sold_or_too_small_is_priced_but_not_available(load):
    table = routerlib.options(load(in_pi(OPUS, fresh=300_000)), {})
    assert not row(table, "anthropic/claude-sonnet-4-5", "high").available
    assert not row(table, "anthropic/claude-opus-4-5", "high").available
    assert row(table, "anthropic/claude-opus-5-5", "high").available


def test_a_gateways_users_are_given_its_models(load):
    advice = only_advice(load(in_pi("openrouter/anthropic/claude-opus-4.6", rates=RATES)))
    assert advice.option.model == "openrouter/anthropic/claude-opus-5.5"
    assert json.loads(advice.steps[0].lines)["defaultModel"] == "anthropic/claude-opus-5.5"


@pytest.mark.parametrize("days", [[90], [9, 10, 11]], ids=["months later", "three in a row"])
def test_the_advice_is_against_what_runs_today(load, days):
    earlier = [in_pi("openai-codex/gpt-5.6-sol", day=day) for day in range(1, 9)]
    recommendation = routerlib.recommend(
        load(*earlier, *(in_pi("openai-codex/gpt-6.2-sol", "low", d) for d in days)), {}
    )
    (advice,) = recommendation.advice
    assert (advice.action, advice.option.model, advice.option.thinking) == ("keep", "openai-codex/gpt-6.2-sol", "low")
    assert advice.today.expected == pytest.approx(advice.option.expected)


def test_a_saving_against_today_is_that_of_logs_on_todays_model_alone(load):
    moved = only_advice(load(in_pi(TERRA), in_pi("openai-codex/gpt-5.6-sol", day=90)))
    always = only_advice(load(in_pi("openai-codex/gpt-5.6-sol", day=90)))
    assert moved.saving == pytest.approx(always.saving)
    assert moved.quality == pytest.approx(always.quality)


def test_one_odd_conversation_is_not_what_runs_today(load):
    advice = only_advice(
        load(*(in_pi(OPUS, day=day) for day in range(1, 6)), in_pi("anthropic/claude-opus-5-5", day=6))
    )
    assert advice.today.model == OPUS


def test_a_mix_is_named_by_where_the_money_goes(load):
    logs = (in_pi(f"openai-codex/gpt-5.6-{tier}", day=day) for day, tier in enumerate(["luna", "sol", "luna", "terra"]))
    advice = only_advice(load(*logs))
    assert advice.today.model == "openai-codex/gpt-5.6-sol"
    assert "a mix of gpt-5.6-sol at high thinking, gpt-5.6-terra at high thinking and others" in advice.reason


def test_a_model_that_is_named_by_its_path_is_shown_without_it(load):
    advice = only_advice(load(in_pi("local//home/me/small.gguf", level=None, rates=RATES)))
    assert "small.gguf" in advice.reason
    assert "home" not in advice.reason + advice.assumed_level


def test_a_running_router_is_what_runs_today_and_must_be_turned_off(load):
    advice = only_advice(load(routed_in_pi()))
    assert advice.router_running
    assert json.loads(advice.steps[-1].lines) == {"enabled": False}
    assert not only_advice(load(routed_in_pi(shadow=True))).router_running


def test_the_router_is_advised_where_it_wins_with_settings_that_load(load):
    log = PiLog().prompt("Fix the typo").reply(write=200_000, model="openai-codex/gpt-5.6-sol")
    log.wait(5).prompt("Add a filter").reply(write=5000, edit=40, model="openai-codex/gpt-5.6-sol")
    config = {"switchPolicy": "always", "defaultThinking": "medium"}
    config["models"] = {"fast": "openai-codex/gpt-5.6-luna", "balanced": "openai-codex/gpt-5.6-sol"}
    advice = only_advice(load(log), config, available=["gpt-5.6-luna", "gpt-5.6-sol"])
    assert advice.option.option == "routed"
    written = as_settings(json.loads(advice.steps[0].lines))
    assert not warnings_of(written)
    assert written.to_json() == as_settings(config).to_json()


def test_threshold_advice_leads_only_for_a_router_and_only_if_it_saves_at_measured_use(load):
    def leads(history, level):
        before, advised = (routerlib.replay(history, {"defaultThinking": each}) for each in ("medium", level))
        return routerlib.recommend(history, {}).tuning_leads(SimpleNamespace(before=before, advised=advised))

    assert leads(load(routed_in_pi()), "low")
    assert not leads(load(routed_in_pi()), "high")
    assert not leads(load(in_pi(TERRA)), "low")


@pytest.mark.parametrize(
    "keywords", [{"thinking": "lots"}, {"trade": 1}, {"trade": math.nan}, {"available": ["opsu"]}, {"available": 3}]
)
def test_bad_keywords_are_refused_by_name(load, keywords):
    with pytest.raises(routerlib.InputError, match=next(iter(keywords))):
        routerlib.recommend(load(in_pi(OPUS)), {}, **keywords)


def test_the_teams_options_add_up_to_their_bill_and_their_advice_holds(teams):
    history = routerlib.load(teams / "team-12", teams / "team-22", teams / "team-23")
    recommendation = routerlib.recommend(history, {})
    table = recommendation.options
    assert table.query("option == 'as run'")["cost"].sum() == pytest.approx(history.comparable_cost.sum())
    assert table.query("option == 'routed'")["cost"].sum() == pytest.approx(routerlib.replay(history, {}).cost)
    today = {advice.family: advice.today.model for advice in recommendation.advice}
    assert today["gpt"] == "openai/gpt-5.6-sol"
    assert "claude-sonnet-4-5" not in str(routerlib.replay(routerlib.load(teams / "team-23"), {}).ladder)
