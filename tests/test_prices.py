"""List prices: their days, service tiers, regions and fees, and the user's own prices."""

from datetime import UTC, datetime

import numpy as np
import pytest
from genai_prices import Usage, calc_price
from hypothesis import given
from hypothesis import strategies as st

import routerlib
from routerlib.catalogue.bundled import PRICE_DAY, common_models, full_catalogue
from routerlib.catalogue.names import mixes_tokenizers
from routerlib.catalogue.prices import SERVICES, listed, priced, surcharge
from routerlib.history.bill import costs_of, price
from routerlib.history.records import REQUEST, Request, pack
from routerlib.router.models import as_model, exact
from tests.logs import ClaudeLog, CodexLog, PiLog
from tests.tables import history_of
from tools.renew import disagreements, on_price_day

SOL = "openai-codex/gpt-5.6-sol"
NO_RECORDED_COST = (0, 0, 0, 0)


def at(log, moment):
    log.time = datetime.fromisoformat(moment).astimezone(UTC)
    return log


def million(model, *moments):
    """A turn at each moment, whose one request has a million tokens of output."""
    log = PiLog()
    for moment in moments:
        at(log, moment).prompt("Add a page").reply(0, output=10**6, model=model, rates=NO_RECORDED_COST)
    return log


def own(name, fresh=1, output=1):
    provider, model_id = name.split("/", 1)
    return {"provider": provider, "id": model_id, "cost": {"input": fresh, "output": output}}


AROUND_THE_PROMOTION = "2026-08-20T23:59:59Z", "2026-08-21T00:00:00Z", "2026-11-30T23:59Z", "2026-11-30T19:00-05:00"


@pytest.mark.parametrize(
    ("model", "factor"),
    [
        *((name, 1) for name in (SOL, "openai/gpt-5.6-sol", "azure/gpt-5.6-sol", "my-proxy/openai/gpt-5.6-sol")),
        ("amazon-bedrock/us.openai.gpt-5.6-sol", 1.1),
    ],
)
def test_the_bill_has_each_days_price_and_comparisons_have_one(model, factor):
    history = history_of(million(model, *AROUND_THE_PROMOTION))
    assert history.requests["cost"].tolist() == pytest.approx(np.multiply([30, 20, 20, 30], factor))
    assert history.comparable_cost == pytest.approx([30 * factor] * 4)


def test_a_request_with_no_time_has_the_price_of_the_named_day():
    log = million(SOL, "2026-09-01T00:00Z")
    for record in log.records[1:]:
        del record["timestamp"], record["message"]["timestamp"]
    assert history_of(log).bill()["cost"].sum() == pytest.approx(30)


def test_a_long_context_price_that_ended_applies_only_before_its_end():
    log = ClaudeLog()
    for moment in ("2026-03-12T12:00Z", "2026-03-13T12:00Z"):
        at(log, moment).prompt("Add a page").reply(300_000, output=0, model="claude-opus-4-6")
    assert history_of(log).requests["cost"].tolist() == pytest.approx([3, 1.5])


def test_off_peak_hours_lower_the_bill_and_no_comparison():
    history = history_of(million("deepseek/deepseek-v4-pro", "2026-10-01T03:59Z", "2026-10-01T04:00Z"))
    assert history.requests["cost"].tolist() == pytest.approx([3.96, 1.98])
    assert history.comparable_cost == pytest.approx([3.96, 3.96])


@pytest.mark.parametrize("day", ["2026-02-01", "2026-07-29", "2026-09-01", "2027-02-01"])
def test_the_makers_dated_prices_are_those_of_genai_prices(day):
    when = datetime.fromisoformat(f"{day}T12:00Z")
    for model in common_models():
        if model.provider in ("openai", "anthropic"):
            usage = Usage(input_tokens=1000, output_tokens=1000)
            wanted = calc_price(usage, model.id, provider_id=model.provider, genai_request_timestamp=when).total_price
            rates = listed(model.provider, model.id, when=when).tiers[0]
            assert (rates.input + rates.output) / 1000 == pytest.approx(float(wanted)), model.identity


def test_the_bundled_catalogues_hold_the_prices_of_the_named_day():
    assert PRICE_DAY.isoformat() > "2026-11-30"
    assert (exact(SOL, common_models()).cost.input, exact(SOL, common_models()).cost.output) == (5, 30)
    for model in common_models():
        assert model.tiers == exact(model.identity, full_catalogue()).tiers
    assert [line for line in disagreements(full_catalogue()) if line.endswith("using genai-prices")] == []


def test_the_price_tool_reports_and_replaces_a_price_that_has_ended():
    ended, unlike = own(SOL, 4, 20), own("openai/gpt-5.5", 7, 7)
    lines = list(disagreements(map(as_model, [ended, unlike])))
    assert [(line.split(":")[0], line.split("using ")[1]) for line in lines] == [
        (SOL, "genai-prices"),
        ("openai/gpt-5.5", "Pi"),
    ]
    assert (on_price_day(ended)["cost"]["output"], on_price_day(unlike)) == (30, unlike)


@pytest.mark.parametrize(
    ("model", "service", "day", "factor"),
    [
        ("gpt-5.6-terra", "flex", "2026-12-11", 0.5),
        ("gpt-5.6-terra", "priority", "2026-12-11", 2),
        ("gpt-5.6-luna", "priority", "2026-07-01", 2),
        ("gpt-5.6-sol", "flex", "2026-11-01", 0.5),
        ("gpt-5.5", "priority", "2026-05-01", 2.5),
        ("gpt-4.1", "priority", "2026-12-11", 1.75),
        ("gpt-5-mini", "priority", "2026-12-11", 1.8),
        ("gpt-5.2-codex", "priority", "2026-12-11", 2),
        ("gpt-6.2-sol", "ultrafast", "2026-12-11", 3),
        ("gpt-6.2-sol", "ultrafast", "2027-03-01", 6),
        ("gpt-5.6-terra", "ultrafast", "2026-12-11", 1),
        ("claude-opus-4-6[1m]", "fast", "2026-12-11", 6),
        ("claude-opus-4-8", "fast", "2026-12-11", 2),
        ("claude-mythos-5-2", "fast", "2026-12-11", 2),
        ("claude-sonnet-5", "fast", "2026-12-11", 1),
        ("claude-sonnet-5", "priority", "2026-12-11", 1),
    ],
)
def test_a_service_tiers_factor(model, service, day, factor):
    when = datetime.fromisoformat(f"{day}T00:00Z")
    assert surcharge(as_model(f"any/{model}"), service, when=when) == pytest.approx(factor)


@pytest.mark.parametrize(("tier", "usd"), [("default", 10), ("flex", 10), ("fast", 20), ("ultrafast", 30)])
def test_codex_bills_the_tier_that_its_settings_name(tier, usd):
    log = CodexLog().prompt("a").add("turn_context", payload={"model": "gpt-6.2-sol", "service_tier": tier})
    assert history_of(log.reply(0, output=10**6)).bill()["cost"].sum() == pytest.approx(usd)


def test_flex_halves_the_bill():
    log = CodexLog().prompt("a").add("turn_context", payload={"service_tier": "flex"}).reply(0, output=10**6)
    assert history_of(log).bill()["cost"].sum() == pytest.approx(6)


@pytest.mark.parametrize(
    ("model", "usage", "usd"),
    [
        ("claude-sonnet-4-6", {"inference_geo": "us"}, 16.5),
        ("claude-sonnet-4-6", {"inference_geo": "global"}, 15),
        ("claude-haiku-4-5", {"inference_geo": "us"}, 5),
        ("us.anthropic.claude-sonnet-4-6", {"inference_geo": "us"}, 16.5),
        ("claude-opus-4-8", {"inference_geo": "us", "speed": "fast"}, 55),
        ("claude-opus-4-8", {"speed": "fast", "server_tool_use": {"web_search_requests": 3}}, 50.03),
    ],
)
def test_us_only_inference_adds_a_tenth_and_a_search_a_cent(model, usage, usd):
    history = history_of(ClaudeLog().prompt("a").reply(0, output=10**6, model=model, usage=usage))
    assert history.bill()["cost"].sum() == pytest.approx(usd)


def test_a_replay_keeps_the_surcharge_and_the_fees():
    usage = {"inference_geo": "us", "server_tool_use": {"web_search_requests": 3}}
    history = history_of(ClaudeLog().prompt("a").reply(0, output=10**6, model="claude-opus-4-6", usage=usage))
    assert routerlib.replay(history).summary.loc["always balanced", "cost"] == pytest.approx(16.5 + 0.03)


REQUESTS = st.builds(
    Request,
    input=st.integers(0, 300_000),
    cache_read=st.integers(1000, 300_000),
    cache_write=st.integers(1000, 9000),
    long_write=st.integers(0, 1000),
    reread=st.integers(0, 1000),
    output=st.integers(0, 9000),
    count=st.integers(1, 3),
    searches=st.integers(0, 3),
    service=st.integers(0, len(SERVICES) - 1),
    us_only=st.booleans(),
)


@given(st.lists(REQUESTS, max_size=5), st.sampled_from([SOL, "openai/gpt-6.2-sol", "anthropic/claude-opus-4-8"]))
def test_the_array_rule_equals_the_plain_one(requests, name):
    model = exact(name, common_models())
    costs = costs_of(model, np.frombuffer(pack(requests), REQUEST))
    assert costs.tolist() == pytest.approx([price(model, request) for request in requests])


@pytest.mark.parametrize(
    ("given_for", "used"),
    [
        (SOL, SOL),
        ("openai/gpt-5.6-sol", SOL),
        (SOL, "openai/gpt-5.6-sol"),
        ("openai/gpt-5.6-sol", "azure/gpt-5.6-sol"),
        ("anthropic/claude-haiku-4-5", "anthropic/claude-haiku-4-5-20251001"),
        ("amazon-bedrock/us.anthropic.claude-opus-4-6-v1", "anthropic/claude-opus-4-6"),
    ],
)
def test_the_users_price_holds_on_every_day_and_for_every_spelling(given_for, used):
    history = history_of(million(used, *AROUND_THE_PROMOTION), models=[own(given_for, output=7)])
    assert [*history.requests["cost"], *history.comparable_cost] == pytest.approx([7] * 8)
    assert history.unused_prices() == []


def test_the_users_price_for_another_spelling_changes_only_the_price():
    sol = exact(SOL, common_models())
    mine = [as_model(own("openai/gpt-5.6-sol", output=7)), as_model(own("openrouter/openai/gpt-5.6-sol", output=9))]
    for model in (priced(sol, mine), listed(sol.provider, sol.id, mine)):
        assert (model.cost.output, model.levels, model.context_window) == (7, sol.levels, sol.context_window)


@pytest.mark.parametrize("provider", ["openai", "openai-codex"])
def test_the_users_prices_reach_the_ladder(provider):
    mine = [own(f"{provider}/gpt-5.6-{name}", output=usd) for name, usd in (("luna", 1), ("terra", 2), ("sol", 3))]
    history = history_of(CodexLog().prompt("Add a page").reply(0, output=10**6), models=mine)
    costs = routerlib.replay(history).summary["cost"]
    assert costs[["always fast", "always balanced", "always advanced"]].tolist() == pytest.approx([1, 2, 3])


def test_a_price_that_matches_no_model_is_named():
    mine = [own("openai/gpt-5.6-tera"), own("openai/gpt-5.6-luna"), own("my/small")]
    history = history_of(CodexLog().prompt("Add a page").reply(), models=mine)
    assert history.unused_prices(["my/small"]) == ["openai/gpt-5.6-tera"]


def bill_at(cost, model="anthropic/claude-opus-4-6", **fields):
    """Of a million tokens of each kind: fresh, read, written and put out."""
    provider, model_id = model.split("/")
    log = PiLog().prompt("Add a page")
    log.reply(10**6, read=10**6, write=10**6, output=10**6, model=model, rates=NO_RECORDED_COST)
    entry = {"provider": provider, "id": model_id, "cost": cost, **fields}
    return history_of(log, models=[entry]).requests["cost"].sum(skipna=False)


FREE = {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0}


@pytest.mark.parametrize(
    ("model", "cost", "usd"),
    [
        ("anthropic/claude-opus-4-6", {"input": 4, "output": 20}, 4 + 0.4 + 5 + 20),
        ("anthropic/claude-opus-4-6", {"input": 4, "output": 20, "cache_read": 1}, 4 + 1 + 5 + 20),
        ("anthropic/claude-opus-9", {"input": 4, "output": 20}, 4 + 0.2 + 5 + 20),  # as Opus 5.6 lists them
        ("mine/small", {"input": 1, "output": 5, "cacheRead": 0.1, "cacheWrite": 0}, 1 + 0.1 + 1 + 5),
        ("mine/small", {"input": 1, "output": 5, "cacheRead": 0}, 1 + 0 + 1 + 5),
        ("ollama/qwen3-coder:30b", FREE, 0),
        ("ollama/qwen3-coder:30b", {"input": 0, "output": 0}, 0),
        ("anthropic/claude-opus-4-6", FREE, 0),
    ],
)
def test_a_missing_cache_price_is_scaled_and_a_given_0_is_free(model, cost, usd):
    assert bill_at(cost, model) == pytest.approx(usd)


def test_the_zeros_that_pi_writes_are_not_free():
    assert np.isnan(bill_at(FREE, "proxy/claude-opus-4-6", api="a", baseUrl="b", maxTokens=1))
    assert np.isnan(bill_at(FREE, "qwen-token-plan/qwen3.8-max"))


def test_a_cache_price_that_cannot_be_scaled_is_asked_for():
    with pytest.raises(routerlib.InputError, match=r"mine/small read from a cache.*no cacheRead"):
        bill_at({"input": 1, "output": 5}, "mine/small")


def test_a_price_without_input_is_refused():
    with pytest.raises(routerlib.InputError, match="no input price; write 0"):
        bill_at({"output": 5})


def test_claudes_two_tokenizers():
    older = ["claude-haiku-4-5-20251001", "us.anthropic.claude-opus-4-6-v1", "claude-3-5-sonnet", "claude-sonnet-4.6"]
    newer = ["claude-opus-4-7[1m]", "claude-opus-4-10", "claude-fable-5", "anthropic/claude-sonnet-5"]
    assert all(mixes_tokenizers([old, new]) for old in older for new in newer)
    assert (mixes_tokenizers([*older, "gpt-5.5"]), mixes_tokenizers(newer)) == (False, False)
