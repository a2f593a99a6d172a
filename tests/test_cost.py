"""Replayed costs, against sums done by hand. Terra lists $2, $12, $0.20 and $2.50; Sol twice that, bar $20 output."""

import pytest

from routerlib.config import as_settings
from routerlib.history.sources import load
from routerlib.models import as_models
from routerlib.tuning.evaluation import Evaluation
from routerlib.tuning.plan import Plan
from tests.logs import PiLog
from tests.tables import as_lines, read

ORDINARY, HARD = "Add a page", "Redesign it"
SOL = "openai-codex/gpt-5.6-sol"


def conversation(*prompts, idle=10, **reply):
    """A context of 100,000 tokens that is written once and then read."""
    log = PiLog()
    for number, prompt in enumerate(prompts):
        log.wait(idle).prompt(prompt).reply(0, *((100_000, 0) if number else (0, 100_000)), output=0, **reply)
    return log


def priced(log, prices=(), **config):
    settings = as_settings({"switchPolicy": "always"} | config)
    return Evaluation(Plan(read(as_lines(log.records)), settings, as_models(prices))).to_json()


def own(**fields):
    """Arguments of `priced` that put every profile on one model of the user's."""
    models = dict.fromkeys(("fast", "balanced", "advanced"), "my/model")
    return {"prices": [{"provider": "my", "id": "model", "reasoning": True} | fields], "models": models}


def test_a_switch_pays_to_write_the_context_again():
    figures = priced(conversation(ORDINARY, HARD))
    parts = {"input": 0, "cache_read": 0, "cache_write": 0.25 + 0.5, "output": 0, "switching": 0.5 - 0.04}
    assert figures["cost_parts"] == pytest.approx(parts)
    assert [b["cost"] for b in figures["baselines"].values()] == pytest.approx([0.027, 0.27, 0.54])
    assert figures["recorded_cost"] == pytest.approx(0.27)


@pytest.mark.parametrize(("idle", "lifetime", "back"), [(10, 300, 0.02), (200, 300, 0.25), (200, 3600, 0.02)])
def test_each_model_keeps_its_own_cache_until_it_expires(idle, lifetime, back):
    figures = priced(conversation(ORDINARY, HARD, ORDINARY, idle=idle), cacheSeconds=lifetime)
    assert figures["cost"] == pytest.approx(0.25 + 0.5 + back)


@pytest.mark.parametrize(("compat", "second"), [({}, 0.1), ({"supportsMidConvoEffort": True}, 0.01)])
def test_a_change_of_level_loses_the_cache_unless_the_model_keeps_it(compat, second):
    """A write price of 0 stands for the input price."""
    model = own(cost={"input": 1, "output": 1, "cacheRead": 0.1, "cacheWrite": 0}, compat=compat)
    assert priced(conversation(ORDINARY, "Refactor it"), **model)["cost"] == pytest.approx(0.1 + second)


def test_a_logged_miss_stays_and_a_logged_switch_is_undone():
    missed = conversation(ORDINARY).prompt(ORDINARY).reply(0, 0, 100_000, 0)
    switched = conversation(ORDINARY).prompt(ORDINARY).reply(0, 0, 100_000, 0, model=SOL)
    assert (priced(missed)["cost"], priced(switched)["cost"]) == pytest.approx((0.5, 0.27))
    assert priced(switched)["logged_models_cost"] == pytest.approx(0.75)


@pytest.mark.parametrize(("tokens", "rate"), [(1000, 1), (1001, 3)])
def test_a_tier_prices_the_whole_request_once_it_is_exceeded(tokens, rate):
    model = own(cost={"input": 1, "tiers": [{"inputTokensAbove": 1000, "input": 3}]})
    assert priced(PiLog().prompt(ORDINARY).reply(tokens, output=0), **model)["cost"] == pytest.approx(
        tokens * rate / 1e6
    )


@pytest.mark.parametrize("fields", [{}, {"cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0}}])
def test_an_unknown_or_plan_price_is_never_free(fields):
    figures = priced(conversation(ORDINARY), **own(**fields))
    assert figures["cost"] is None
    assert any("No price is known for my/model" in note for note in figures["notes"])


def test_a_pi_log_gives_the_prices_of_a_model_that_the_catalogue_lacks():
    log = conversation(ORDINARY, ORDINARY, model="old/model", rates=(1, 5, 0.5, 7)).reply(
        1000, output=1000, model="old/model", rates=(1, 5, 0.5, 7)
    )
    figures = priced(log, models={"balanced": "old/model"})
    assert figures["cost"] == pytest.approx(figures["recorded_cost"]) == 0.7 + 0.05 + 0.006


def test_on_real_logs_contextual_and_cache_aware_cost_less_than_balanced_and_stable(real):
    history, config = load(real / "logs"), {"classifier": "contextual"}
    aware, stable = (
        Evaluation(Plan(history, as_settings(config | {"switchPolicy": policy}))).costs["cost"]
        for policy in ("cache-aware", "stable")
    )
    assert aware["router"] <= min(0.95 * aware["always balanced"], stable["router"])
