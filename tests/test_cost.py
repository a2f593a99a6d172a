"""Replayed costs, against sums done by hand. Terra lists $2, $12, $0.20 and $2.50; Sol 2.5 times that."""

from itertools import product

import numpy as np
import pytest
from hypothesis import strategies as st

import routerlib
from routerlib.cost.spending import spending_on
from routerlib.router.escalation import is_stuck
from routerlib.router.models import PROFILES, as_model
from routerlib.tuning.searching.as_json import of_tuning
from tests.logs import ClaudeLog, PiLog
from tests.strategies import CONFIGS, for_all
from tests.tables import figures_of, history_of

ORDINARY, HARD = "Add a page", "Redesign it"
SOL = "openai-codex/gpt-5.6-sol"
DEFAULT = {"advanced": SOL}
CLAUDE = dict(zip(PROFILES, ("claude-haiku-4-5", "claude-sonnet-4-6", "claude-opus-4-6"), strict=True))


def conversation(*prompts, idle=10, **reply):
    """A context of 100,000 tokens that is written once and then read."""
    log = PiLog()
    for number, prompt in enumerate(prompts):
        log.wait(idle).prompt(prompt).reply(0, *((100_000, 0) if number else (0, 100_000)), output=0, **reply)
    return log


def priced(log, prices=(), **config):
    """The figures of `evaluate`, once the plain statement of the rule has agreed with them."""
    history, config = history_of(log, models=prices), {"switchPolicy": "always", "models": DEFAULT} | config
    figures = figures_of(history, config)
    assert routerlib.replay(history, config).requests["cost"].sum() == pytest.approx(figures["cost"] or 0)
    return figures


def own(**fields):
    """Arguments of `priced` that put every profile on one model of the user's."""
    models = dict.fromkeys(("fast", "balanced", "advanced"), "my/model")
    return {"prices": [{"provider": "my", "id": "model", "reasoning": True} | fields], "models": models}


def test_a_switch_pays_to_write_the_context_again():
    figures = priced(conversation(ORDINARY, HARD))
    parts = {"input": 0, "cache_read": 0, "cache_write": 0.25 + 0.625, "output": 0, "switching": 0.625 - 0.05}
    assert figures["cost_parts"] == pytest.approx(parts)
    assert [b["cost"] for b in figures["baselines"].values()] == pytest.approx([0.027, 0.27, 0.675])
    assert figures["recorded_cost"] == pytest.approx(0.27)


@pytest.mark.parametrize(("idle", "lifetime", "back"), [(10, 300, 0.02), (200, 300, 0.25), (200, 3600, 0.02)])
def test_each_model_keeps_its_own_cache_until_it_expires(idle, lifetime, back):
    figures = priced(conversation(ORDINARY, HARD, ORDINARY, idle=idle), cacheSeconds=lifetime)
    assert figures["cost"] == pytest.approx(0.25 + 0.625 + back)


@pytest.mark.parametrize(("compat", "second"), [({}, 0.1), ({"supportsMidConvoEffort": True}, 0.01)])
def test_a_change_of_level_loses_the_cache_unless_the_model_keeps_it(compat, second):
    """A write price of 0 stands for the input price."""
    model = own(cost={"input": 1, "output": 1, "cacheRead": 0.1, "cacheWrite": 0}, compat=compat)
    assert priced(conversation(ORDINARY, "Refactor it"), **model)["cost"] == pytest.approx(0.1 + second)


def test_a_logged_miss_stays_and_a_logged_switch_is_undone():
    missed = conversation(ORDINARY).prompt(ORDINARY).reply(0, 0, 100_000, 0)
    switched = conversation(ORDINARY).prompt(ORDINARY).reply(0, 0, 100_000, 0, model=SOL)
    assert (priced(missed)["cost"], priced(switched)["cost"]) == pytest.approx((0.5, 0.27))
    assert history_of(switched).comparable_cost.sum() == pytest.approx(0.875)


@pytest.mark.parametrize(("tokens", "rate"), [(1000, 1), (1001, 3)])
def test_a_tier_prices_the_whole_request_once_it_is_exceeded(tokens, rate):
    model = own(cost={"input": 1, "output": 1, "tiers": [{"inputTokensAbove": 1000, "input": 3, "output": 3}]})
    assert priced(PiLog().prompt(ORDINARY).reply(tokens, output=0), **model)["cost"] == pytest.approx(
        tokens * rate / 1e6
    )


def test_an_unknown_price_is_never_free_but_a_users_zero_is():
    free = {"cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0}}
    figures = [priced(conversation(ORDINARY), **own(**fields)) for fields in ({}, free)]
    assert [(each["cost"], each["unpriced_requests"]) for each in figures] == [(None, 1), (0, 0)]


def test_a_pi_log_gives_the_prices_of_a_model_that_the_catalogue_lacks():
    log = conversation(ORDINARY, ORDINARY, model="old/model", rates=(1, 5, 0.5, 7)).reply(
        1000, output=1000, model="old/model", rates=(1, 5, 0.5, 7)
    )
    figures = priced(log, models={"balanced": "old/model"})
    assert figures["cost"] == pytest.approx(figures["recorded_cost"]) == 0.7 + 0.05 + 0.006


def hourly(*prompts, idle=10, models=(), between=0):
    """As `conversation`, with one-hour writes. Sonnet lists $3 and Opus $5; a read is a tenth, a write double."""
    log, before = ClaudeLog(), None
    for prompt, model in zip(prompts, models or ["claude-sonnet-4-6"] * len(prompts), strict=True):
        written = 100_000 * (model != before)
        usage = {"cache_creation": {"ephemeral_1h_input_tokens": written}}
        log.wait(idle).prompt(prompt).reply(0, 100_000 - written, written, 0, model=model, usage=usage)
        for _ in range(between * (prompt == HARD)):
            log.reply(0, 100_000, 0, 0, model=model)
        before = model
    return log


def test_a_one_hour_cache_is_rewritten_and_refunded_at_its_own_price():
    assert priced(hourly(ORDINARY, HARD), models=CLAUDE)["cost"] == pytest.approx(0.6 + 1.0)
    switched = priced(hourly(ORDINARY, ORDINARY, models=["claude-sonnet-4-6", "claude-opus-4-6"]), models=CLAUDE)
    assert (switched["cost"], switched["bill"]["total"]) == pytest.approx((0.6 + 0.03, 0.6 + 1.0))


@pytest.mark.parametrize(("config", "back"), [({}, 0.03), ({"cacheSeconds": 300}, 0.6)])
def test_a_cache_lasts_as_the_log_says_unless_the_settings_say(config, back):
    assert priced(hourly(ORDINARY, HARD, ORDINARY, idle=600), models=CLAUDE, **config)["cost"] == pytest.approx(
        1.6 + back
    )


def test_advice_gives_no_cache_life_that_the_user_did_not_set():
    history = history_of(hourly(ORDINARY))
    advised = [of_tuning(routerlib.tune(history, config))["config"] for config in ({}, {"cacheSeconds": 60})]
    assert [config.get("cacheSeconds") for config in advised] == [None, 60]


@pytest.mark.parametrize(("between", "back"), [(9, 0.03), (10, 0.6)])
def test_claude_finds_no_cache_more_than_twenty_blocks_back(between, back):
    figures = priced(hourly(ORDINARY, HARD, ORDINARY, between=between), models=CLAUDE)
    assert figures["cost"] == pytest.approx(1.6 + 0.05 * between + back)


def test_a_batch_of_parallel_tool_calls_counts_as_one_in_the_look_back():
    history = history_of(hourly(ORDINARY, HARD, ORDINARY, between=9))
    busy = history.with_requests(history.requests.assign(tool_calls=5))
    now = routerlib.replay(busy, {"switchPolicy": "always", "models": CLAUDE})
    assert [now.cost, now.requests["cost"].sum()] == pytest.approx([1.6 + 0.45 + 0.03] * 2)


def test_no_cache_survives_compaction():
    log = conversation(ORDINARY, HARD).reply(0, 0, 10_000, 0).prompt(ORDINARY).reply(0, 10_000, 0, 0)
    assert priced(log)["cost"] == pytest.approx(0.25 + 0.625 + 0.0625 + 0.025)


def test_a_stuck_turn_pays_for_its_move():
    log = PiLog().prompt(ORDINARY).reply(0, 0, 100_000, 0, fails=True)
    log.reply(0, 100_000, 0, 0, fails=True).reply(0, 100_000, 0, 0).reply(0, 100_000, 0, 0)
    assert [priced(log, escalateAfter=n)["cost"] for n in (2, 3)] == pytest.approx([0.27 + 0.625 + 0.05, 0.31])


def test_a_sub_agent_stays_on_its_model_and_compaction_follows_the_route():
    log = conversation(HARD).entry("compaction", usage={"input": 100_000})
    log.entry("usage", kind="subagent", provider="anthropic", model="claude-haiku-4-5", usage={"input": 10**6})
    assert priced(log)["cost"] == pytest.approx(0.625 + 0.5 + 1)


def test_turns_that_outgrow_every_window_are_priced_alike_and_counted():
    log = ClaudeLog().prompt(ORDINARY).reply(0, 0, 260_000, 0).prompt(ORDINARY).reply(0, 260_000, 0, 0)
    figures = priced(log)
    assert figures["cost"] == figures["baselines"]["balanced"]["cost"] == pytest.approx(0.65 + 0.052)
    assert (figures["unrouted"], figures["outgrown"]["all"], sum(figures["profiles"].values())) == (1, 1, 1)


def mixed(*more):
    return history_of(hourly(ORDINARY, HARD), conversation(ORDINARY, HARD), *more)


def test_each_family_is_replayed_on_its_own_ladder():
    now = routerlib.replay(mixed(), {})
    apart = [routerlib.replay(history_of(log), {}) for log in (hourly(ORDINARY, HARD), conversation(ORDINARY, HARD))]
    assert now.ladders == {"claude": apart[0].ladder, "gpt": apart[1].ladder}
    assert now.ladder == apart[0].ladder
    assert now.summary["cost"].tolist() == pytest.approx(sum(each.summary["cost"] for each in apart).tolist())
    assert now.requests["cost"].sum() == pytest.approx(now.cost)


def test_named_models_take_every_family_but_a_results_own_config_names_none():
    now = routerlib.replay(mixed(), {})
    assert routerlib.replay(now.history, now.config | {"debug": True}).ladders == now.ladders
    named = routerlib.replay(now.history, {"models": now.ladder})
    assert set(named.turns["model"]) <= set(now.ladder.values())
    edited = now.config
    edited["models"]["fast"] = SOL
    assert routerlib.replay(now.history, edited).ladders["gpt"] == now.ladder | {"fast": SOL}


def test_a_family_with_no_ladder_stays_as_it_was_logged():
    other = PiLog("other").prompt("Rename it").reply(10**6, output=0, model="my/llama", rates=(1, 1, 1, 1))
    now = routerlib.replay(mixed(other), {})
    without = routerlib.replay(mixed(), {})
    assert now.left_as_logged == pytest.approx({"other": 1})
    assert (now.summary["cost"] - without.summary["cost"]).tolist() == pytest.approx([1] * 6)
    assert now.count("unrouted") == 1


def test_the_ceiling_leaves_a_light_turn_on_balanced_where_the_switch_costs_more_than_it_saves():
    log = conversation("Rename it").prompt("Rename it").reply(0, 100_000, 0, 0, edit=21)
    figures = priced(log)
    assert (figures["ceiling"], figures["cost"], figures["heavy_on_fast"]) == pytest.approx((0.27, 0.027, 1))


@pytest.mark.parametrize(("light_turns", "ceiling"), [(1, 0.25 + 0.02), (2, 0.25 + 0.025 + 0.002)])
def test_the_ceiling_switches_once_enough_light_turns_share_the_rewrite(light_turns, ceiling):
    log = PiLog().prompt(ORDINARY).reply(0, 0, 100_000, 0, edit=21)
    for _ in range(light_turns):
        log.wait(10).prompt(ORDINARY).reply(0, 100_000, 0, 0)
    assert priced(log)["ceiling"] == pytest.approx(ceiling)


@pytest.fixture
def with_children():
    """Three sub-agents that read a million tokens each: two on their parent's $4 model, and one pinned to a $1 one."""

    def child(agent, model):
        return {"agent": agent, "model": f"anthropic/claude-{model}", "usage": {"input": 10**6}}

    results = [child("scout", "opus-5-5"), child("mine", "opus-5-5"), child("reviewer", "haiku-4-5")]
    log = PiLog().prompt("a").reply(model="anthropic/claude-opus-5-5")
    return history_of(log.message("toolResult", details={"results": results}))


@pytest.mark.parametrize("config", [{}, {"enabled": False}])
def test_delegation_is_priced_once_it_is_on(with_children, config):
    saved = (4 - 0.5) + (4 - 2)
    off, on = (routerlib.replay(with_children, config | {"delegation": value}) for value in (False, True))
    table = routerlib.compare(with_children, {"off": off.config, "on": on.config})
    costs = [
        table.loc["on", "cost"],
        on.cost,
        on.turns["cost"].sum(),
        on.requests["cost"].sum(),
        on.spending().cost.sum(),
    ]
    assert costs == pytest.approx([off.cost - saved] * 5)
    assert table.loc["on", "cost_change"] == pytest.approx(-saved / off.cost)
    # It is no merit of routing, so the baselines and the ceiling have it too.
    assert (off.summary["cost"] - on.summary["cost"]).tolist() == pytest.approx([saved] * 5 + [0])


def test_what_delegation_would_have_saved(with_children):
    table = routerlib.replay(with_children).delegation
    assert table["delegated_cost"].to_dict() == pytest.approx({"explore": 0.5, "worker": 2, "reviewer": 1})
    assert table["pinned"].to_dict() == {"explore": 0, "worker": 0, "reviewer": 1}


def test_spending_is_split_by_what_ran_and_can_be_put_on_any_model():
    log = conversation(ORDINARY).prompt(HARD).reply(0, 0, 100_000, 0, model=SOL)
    log.entry("usage", kind="subagent", provider="anthropic", model="claude-haiku-4-5", usage={"input": 10**6})
    now = routerlib.replay(history_of(log), {"models": DEFAULT})
    routed, terra = now.spending(), now.history.models[0]
    assert [now.history.models[index].id for index in routed.ran_on] == [terra.id, "gpt-5.6-sol", "claude-haiku-4-5"]
    assert routed.follows.tolist() == [True, True, False]
    assert routed.cost == pytest.approx([0.25, 0.625, 1])
    assert spending_on(now.history).cost == pytest.approx([0.25, 0.625, 1])
    assert spending_on(now.history, terra).ran_cost == pytest.approx([0.25, 0.625, 1])
    assert spending_on(now.history, terra).cost == pytest.approx([0.25, 0.02, 1])

    small = as_model({"provider": "my", "id": "small", "cost": {"input": 1, "output": 1}, "contextWindow": 50_000})
    assert spending_on(now.history, small).cost == pytest.approx([0.1, 0.1, 1])


STEPS = st.fixed_dictionaries(
    {
        "prompt": st.sampled_from([None, None, ORDINARY, HARD, "Rename it", "Refactor it"]),
        "idle": st.sampled_from([5, 5, 400, 4000]),
        "growth": st.sampled_from([1.02, 1.02, 1.02, 3, 0.3]),
        "hit": st.sampled_from([1, 1, 0.5, 0]),
        "model": st.sampled_from([SOL] * 3 + ["anthropic/claude-sonnet-4-6", "openai/gpt-6-sol", "no/price"]),
        "level": st.sampled_from(["medium", "medium", "high"]),
        "kind": st.sampled_from([None] * 6 + ["cache_warm", "subagent"]),
        "fails": st.booleans(),
        "long": st.booleans(),
    }
)
LOGS = st.lists(st.lists(STEPS, min_size=2, max_size=16), min_size=1, max_size=2)


def generated(day, steps):
    log, context = PiLog(str(day), day), 60_000
    for step in steps:
        if step["prompt"]:
            log.wait(step["idle"]).prompt(step["prompt"])
        if step["kind"]:
            log.entry("usage", kind=step["kind"], usage={"cacheRead": context})
        before, context = context, min(int(context * step["growth"]) + 100, 900_000)
        read = int(min(before, context) * step["hit"])
        written = (context - read) * 3 // 4
        log.reply(
            context - read - written, read, written, 50, step["model"], step["level"], [0] * 4, fails=step["fails"]
        )
        log.records[-1 - step["fails"]]["message"]["usage"]["cacheWrite1h"] = written // 2 * step["long"]
    return log


@pytest.mark.filterwarnings("ignore:fastThreshold is above")
@for_all(
    LOGS,
    CONFIGS,
    st.sampled_from([{}, {"models": CLAUDE}, {"models": DEFAULT}, {"enabled": False}]),
    st.sampled_from([{}, {"cacheSeconds": 600}, {"escalateAfter": 2}]),
    quick=12,
    thorough=150,
)
def test_the_array_twin_equals_the_plain_rule(logs, config, models, extra):
    now = routerlib.replay(history_of(*(generated(*each) for each in enumerate(logs))), config | models | extra)
    plain = now.requests
    by_turn = plain.groupby("turn")["cost"].sum().reindex(now.turns.index, fill_value=0).to_numpy()
    assert now.counts["cost"] == pytest.approx(by_turn)
    turns, routes = np.arange(len(by_turn)), now.router.routes
    searched = now._plan.ledger.turn_costs(turns, routes, now._plan.once_stuck(turns, routes))
    assert searched == pytest.approx(by_turn)
    assert (now.cost or 0) == pytest.approx(plain["cost"].sum())
    assert (now.ceiling or 0) <= (now.figures["always balanced"]["cost"] or 0) + 1e-9
    assert now.spending().cost.sum() == pytest.approx(plain["cost"].sum())
    assert (now.figures["logged models"]["cost"] or 0) == pytest.approx(np.nansum(now.history.comparable_cost))


@for_all(LOGS, st.integers(1, 3), quick=5, thorough=30)
def test_a_turn_moves_up_at_the_request_where_the_router_would_find_it_stuck(logs, escalate_after):
    history = history_of(*(generated(*each) for each in enumerate(logs)))
    config = {"models": DEFAULT, "switchPolicy": "always", "advancedThreshold": 100, "fastThreshold": 1}
    calm, moved = (
        routerlib.replay(history, config | more).requests for more in ({}, {"escalateAfter": escalate_after})
    )
    routed = routerlib.replay(history, config).turns["profile"]
    for turn, requests in history.requests.query("kind == 'turn'").groupby("turn"):
        failures, stuck = 0, False
        for index, fails in (requests["tool_errors"] > 0).items():
            assert (moved["model"][index] != calm["model"][index]) == (stuck and routed[turn] == "balanced")
            failures = failures + 1 if fails else 0
            stuck = stuck or is_stuck(failures, escalate_after)


TURNS = st.tuples(st.booleans(), st.sampled_from([5, 5, 100, 400]), st.sampled_from([0, 200, 8000]), st.integers(0, 9))


@for_all(st.lists(TURNS, min_size=2, max_size=7), st.sampled_from([DEFAULT, CLAUDE]), quick=3, thorough=25)
def test_the_ceiling_is_the_least_of_all_routings_that_keep_heavy_turns_on_balanced(turns, models):
    """Each conversation of the log is one such routing, which the router follows since it is told by the prompts."""
    routings = list(product(*([ORDINARY] if is_heavy else [ORDINARY, "Rename it"] for is_heavy, *_ in turns)))
    logs = [PiLog(str(day), day) for day in range(len(routings))]
    for log, prompts in zip(logs, routings, strict=True):
        context = 0
        for prompt, (is_heavy, idle, output, more_requests) in zip(prompts, turns, strict=True):
            log.wait(idle).prompt(prompt).reply(0, context, 20_000, output, edit=21 * is_heavy)
            context += 20_000
            for _ in range(more_requests):
                log.wait(1).reply(0, context, 0, 0)
    now = routerlib.replay(history_of(*logs), {"switchPolicy": "always", "models": models})
    least = now.router.by_conversation["cost"].min()
    assert now.routing("ceiling").by_conversation["cost"] == pytest.approx([least] * len(logs))


@pytest.mark.slow
def test_on_each_team_the_ceiling_is_under_always_balanced(teams):
    for team in sorted(teams.iterdir()):
        cost = routerlib.replay(routerlib.load(team), {}).summary["cost"]
        assert cost["ceiling"] <= cost["always balanced"] + 1e-9


@pytest.mark.filterwarnings("ignore:fastThreshold is above")
@for_all(LOGS, CONFIGS, st.permutations([50_000, 200_000, 400_000]), quick=4, thorough=50)
def test_three_models_of_one_flat_price_cost_the_same_under_any_routing(logs, config, windows):
    flat = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 2)
    models = [
        {"provider": "my", "id": p, "reasoning": True, "cost": flat, "contextWindow": w}
        for p, w in zip(PROFILES, windows, strict=True)
    ]
    history = history_of(*(generated(*each) for each in enumerate(logs)), models=models)
    costs = routerlib.replay(history, config | {"models": {p: f"my/{p}" for p in PROFILES}}).summary["cost"].fillna(0)
    assert costs.drop("logged models").tolist() == pytest.approx([costs["router"]] * 5)
