"""The catalogue's tables agree, and a model that they lack needs no release."""

import copy
import math

import pytest
from genai_prices import data
from genai_prices.types import ClauseEquals

import routerlib
from routerlib.catalogue import dated, prices
from routerlib.catalogue.agents import CLAUDE_CODE, CODEX, PI
from routerlib.catalogue.bundled import common_models, dropped_models, full_catalogue
from routerlib.catalogue.ladder import serves, successor
from routerlib.catalogue.measured import ModelAtLevel, measured
from routerlib.catalogue.names import canonical, standing_of
from routerlib.catalogue.prices import listed
from routerlib.router.models import DEFAULT_MODELS, PROFILES, as_model, default_models, exact
from tests.logs import ClaudeLog, CodexLog
from tests.tables import history_of


def test_each_model_stands_in_one_table_of_prices():
    identities = [model.identity for model in (*full_catalogue(), *dropped_models())]
    assert len(identities) == len(set(identities))


def test_the_routers_default_models_are_the_catalogues():
    assert default_models() == tuple(exact(name, common_models()) for name in DEFAULT_MODELS)


def test_every_measured_model_has_a_price_and_a_tier():
    for name in measured().models:
        assert listed("any", name).tiers, name
        assert standing_of(name).family, name


@pytest.mark.parametrize("agent", [CLAUDE_CODE, CODEX], ids=["claude", "codex"])
def test_every_model_that_an_agent_offers_is_ready_to_be_advised(agent):
    on_sale = {canonical(model.id): model for model in common_models() if model.provider == agent.provider}
    assert on_sale.keys() <= agent.models.keys()
    for name, defaults in agent.models.items():
        if defaults.retires is None:
            model = listed(agent.provider, name)
            assert defaults.level in (None, *model.levels), name
            assert measured().figures(name).sources, name
            assert any(serves(model, profile, agent.family) for profile in PROFILES), name


def test_a_price_that_pi_lists_early_does_not_count_before_its_day():
    assert listed("google", "gemini-3.8-flash").cost.input == 0.75


def test_a_model_that_pi_has_dropped_keeps_its_price_and_levels():
    assert exact("openai/gpt-5", full_catalogue()) is None
    assert listed("openai", "gpt-5").levels == ("minimal", "low", "medium", "high")


def test_an_unmeasured_model_borrows_from_its_predecessor_with_a_wider_range():
    old = ModelAtLevel("claude-sonnet-5", "high")
    lender, borrower = (ModelAtLevel(name, "low") for name in ("claude-opus-5-5", "claude-opus-7"))
    assert (measured().borrowed_from(borrower.model), measured().sources(borrower.model)) == (lender.model, 0)
    assert measured().borrowed_from(lender.model) is None
    for change in (measured().use, measured().quality):
        own, borrowed = change(old, lender), change(old, borrower)
        assert borrowed.low < own.low < own.value == borrowed.value < own.high < borrowed.high


def test_levels_are_known_on_any_model():
    high, low = (ModelAtLevel("unheard-of", level) for level in ("high", "low"))
    assert measured().use(high, low).high < 1
    assert -0.3 < measured().quality(high, low).value < 0


def test_a_successor_lists_no_higher():
    def after(name):
        found = successor(exact(name, common_models()), common_models())
        return found and found.id

    assert after("anthropic/claude-sonnet-5-5") == "claude-sonnet-5-6"
    assert after("anthropic/claude-sonnet-5-6") is None
    dearer = as_model({"provider": "a", "id": "claude-sonnet-9", "cost": {"input": 99, "output": 99}})
    assert successor(listed("anthropic", "claude-sonnet-5-6"), [dearer]) is None


@pytest.mark.parametrize(
    ("agent", "name", "retired"),
    [
        (CLAUDE_CODE, "anthropic/claude-sonnet-4-5-20250929", True),
        (CLAUDE_CODE, "anthropic/claude-opus-4-5", True),
        (CLAUDE_CODE, "anthropic/claude-opus-4-1", True),
        (CLAUDE_CODE, "anthropic/claude-haiku-4-5", False),
        (CLAUDE_CODE, "anthropic/glm-4.7", False),
        (CODEX, "openai/gpt-5.4", True),
        (CODEX, "ollama/gpt-oss:20b", False),
        (PI, "openai/gpt-5.4", False),
        (PI, "openai/gpt-5", True),
        (PI, "anthropic/claude-opus-4-5", True),
    ],
)
def test_retired_models(agent, name, retired):
    assert agent.is_retired(as_model(name)) == retired


def levels_offered(history, model_id):
    table = routerlib.options(history, {}).query("option == 'fixed' and available")
    return table[table["model"].str.endswith(f"/{model_id}")].set_index("thinking")


def claude_team(model, **load):
    logs = (ClaudeLog(f"s{n}", n).prompt("Add a page").reply(model=model, effort="high") for n in range(3))
    return history_of(*logs, **load)


FIVE_LEVELS = ["low", "medium", "high", "xhigh", "max"]


def test_a_model_that_only_the_logs_name_is_offered_at_its_predecessors_levels():
    assert list(levels_offered(claude_team("claude-opus-7"), "claude-opus-7").index) == FIVE_LEVELS


@pytest.mark.parametrize("logged", ["claude-opus-7", "claude-opus-4-6"])
def test_a_price_file_adds_a_model_and_limits_none(logged):
    price = {"provider": "anthropic", "id": "claude-opus-7", "cost": {"input": 1, "output": 5}}
    history = claude_team(logged, models=[price])
    rows = levels_offered(history, "claude-opus-7")
    assert list(rows.index) == FIVE_LEVELS
    assert all(map(math.isfinite, [*rows["expected"], *rows["quality"]]))
    assert len(levels_offered(history, "claude-sonnet-5-6")) == len(FIVE_LEVELS)


def test_a_price_alone_does_not_take_the_levels_from_a_model_of_no_family():
    price = {"provider": "anthropic", "id": "house", "cost": {"input": 1, "output": 5, "cacheRead": 0.1}}
    assert {"low", "medium", "high"} <= set(levels_offered(claude_team("house", models=[price]), "house").index)


@pytest.fixture
def newer_genai_prices(monkeypatch):
    """It lists an Opus 7."""
    providers = [copy.copy(provider) for provider in data.providers]
    anthropic = next(provider for provider in providers if provider.id == "anthropic")
    entry = copy.copy(anthropic.find_model("claude-opus-5-6"))
    entry.id, entry.match = "claude-opus-7", ClauseEquals("claude-opus-7")
    anthropic.models = [entry, *anthropic.models]
    monkeypatch.setattr(data, "providers", providers)
    caches = dated._provider, dated._makers_listings, prices.newly_listed, prices._list_model
    for each in caches:
        each.cache_clear()
    yield
    for each in caches:
        each.cache_clear()


def test_a_newer_genai_prices_adds_a_model(newer_genai_prices):
    rows = levels_offered(claude_team("claude-opus-4-6"), "claude-opus-7")
    assert list(rows.index) == FIVE_LEVELS
    assert all(map(math.isfinite, [*rows["expected"], *rows["quality"]]))


def test_codexs_logs_are_judged_by_codexs_windows():
    log = CodexLog()
    for prompt in ("Add a page", "Go on"):
        log.prompt(prompt).add("turn_context", payload={"model": "gpt-6.2-sol"}).reply(400_000)
    history = history_of(log)
    offered = routerlib.options(history, {}).query("option == 'fixed' and available")["model"]
    assert {name.partition("/")[2] for name in offered} == {"gpt-6.1-sol", "gpt-6.1-terra", "gpt-6.2-sol"}


def test_a_model_that_takes_no_level_has_one_row():
    assert len(levels_offered(claude_team("claude-opus-4-6"), "claude-haiku-4-5")) == 1
