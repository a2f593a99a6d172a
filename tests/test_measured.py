"""Measured use and quality, the fit behind them, and the ladders that follow from them."""

import math

import pytest

import routerlib
from routerlib.catalogue.agents import agent_named
from routerlib.catalogue.bundled import common_models, full_catalogue
from routerlib.catalogue.ladder import ladder_of
from routerlib.catalogue.measured import MEASURED_LEVELS, ModelAtLevel, measured, run_of
from routerlib.catalogue.prices import listed
from routerlib.catalogue.proposal import propose_ladder
from routerlib.router.models import as_models, exact
from tests.logs import ClaudeLog
from tools import fit_use

OPUS = ModelAtLevel("claude-opus-4-6", "high")


def width(estimate):
    return estimate.high / estimate.low


def test_the_same_run_is_no_change_even_if_nobody_measured_it():
    for run in (OPUS, ModelAtLevel("unheard-of", "off")):
        assert measured().use(run, run) == (1, 1, 1)
        assert measured().quality(run, run) == (0, 0, 0)


def test_a_higher_level_uses_more_and_solves_no_less():
    for name, model in measured().models.items():
        assert 1.15 < model.step < 2.1, name
        assert list(model.solved) == sorted(model.solved), name


def test_a_change_and_its_reverse_cancel():
    new = ModelAtLevel("claude-sonnet-5-5", "low")
    assert measured().use(OPUS, new).value * measured().use(new, OPUS).value == pytest.approx(1)
    assert measured().quality(OPUS, new).value == pytest.approx(-measured().quality(new, OPUS).value)


def test_the_range_widens_from_a_level_to_a_model_to_one_with_few_sources_to_one_with_none():
    others = ("claude-opus-4-8", "claude-opus-5-5", "claude-fable-5-2", "unheard-of")
    changes = [ModelAtLevel(OPUS.model, "medium"), *(ModelAtLevel(name, "high") for name in others)]
    widths = [width(measured().use(OPUS, new)) for new in changes]
    assert widths == sorted(set(widths))


def test_an_unmeasured_model_uses_equal_tokens_and_has_no_quality():
    unknown = ModelAtLevel("unheard-of", "high")
    assert measured().use(OPUS, unknown).value == measured().use(unknown, OPUS).value == 1
    assert measured().use(OPUS, ModelAtLevel("unheard-of", "xhigh")).value == measured().usual.step
    assert math.isnan(measured().quality(OPUS, unknown).value)


def test_minimal_is_low_where_the_model_sends_low_for_it():
    assert run_of(exact("openai-codex/gpt-5.6-luna", common_models()), "minimal").level == "low"
    assert run_of(listed("openai", "gpt-5"), "minimal").level == "minimal"


@pytest.mark.parametrize(
    ("model", "agent", "level"),
    [
        ("claude-opus-4-6", "Claude Code", "high"),
        ("claude-opus-4-7", "Claude Code", "xhigh"),
        ("claude-opus-5-5", "Claude Code", "medium"),
        ("claude-opus-4-6", "Pi", "medium"),
        ("gpt-5.5", "Codex", "medium"),
        ("gpt-6.2-sol", "Codex", "low"),
        ("gpt-6.9-sol", "Codex", "low"),
        ("claude-opus-5-6[1m]", "Claude Code", "medium"),
        ("gpt-6.2-sol", "a table", "medium"),
    ],
)
def test_default_levels(model, agent, level):
    assert agent_named(agent).default_level(model) == level


def test_the_shipped_figures_are_a_refit_and_foretell_the_sources_that_it_leaves_out(real):
    runs = fit_use.read_runs(real / "runs.csv")
    refit = fit_use.fit(runs)
    assert fit_use.as_text(refit) == fit_use.FILE.read_text("utf-8")
    assert set(MEASURED_LEVELS) == set(runs["level"])
    checked = fit_use.check(runs, refit)
    scores = checked.loc["within a family"]
    assert scores["miss"] <= 1.57 < 1.8 < scores["miss at equal tokens"]
    assert scores["ordered rightly"] >= 0.8
    assert 0.77 < scores["cost in range"] < 0.83
    assert 0.77 < checked.loc["with no borrowed figures", "quality in range"] < 0.83
    assert checked.loc["a new model, against another", ["cost in range", "quality in range"]].between(0.77, 0.83).all()


def test_version_5_10_comes_after_5_6():
    models = as_models(f"openai/gpt-{version}-{tier}" for version in ("5.2", "5.10") for tier in ("luna", "terra"))
    ladder = ladder_of(as_models(["openai/gpt-5.11-sol"]), models)
    assert [model.id for model in ladder] == ["gpt-5.10-luna", "gpt-5.10-terra", "gpt-5.11-sol"]


def ladder_of_logs(tmp_path, *replies):
    log = ClaudeLog()
    for model, output in replies:
        log.wait(5).prompt("Go on").reply(output=output, model=model)
    return [model.id for model in routerlib.load(log.save(tmp_path / "log.jsonl")).ladder]


def test_a_ladder_follows_dollars_and_not_requests(tmp_path):
    many_small = [("claude-opus-4-6", 100)] * 5
    assert ladder_of_logs(tmp_path, *many_small, ("claude-opus-4-8", 9000))[2] == "claude-opus-4-8"


def test_a_ladder_passes_over_a_model_that_is_no_longer_sold(tmp_path):
    ladder = ladder_of_logs(tmp_path, ("claude-sonnet-4-5-20250929", 9000), ("claude-opus-4-6", 100))
    assert ladder == ["claude-haiku-4-5", "claude-sonnet-4-6", "claude-opus-4-6"]


def proposed(provider, current):
    models = [model for model in full_catalogue() if model.provider == provider]
    return propose_ladder(models, listed(provider, current))


@pytest.mark.parametrize(
    ("provider", "current", "ladder"),
    [
        ("anthropic", "claude-opus-4-6", ["claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-6"]),
        ("openai-codex", "gpt-5.6-terra", ["gpt-6-luna", "gpt-6.1-terra", "gpt-6.2-sol"]),
        ("openai", "gpt-5", ["gpt-6-luna", "gpt-6.1-terra", "gpt-6.2-sol"]),
    ],
)
def test_a_first_ladder_takes_newer_cheaper_models(provider, current, ladder):
    assert [model.id for model in proposed(provider, current).ladder] == ladder


def test_a_first_ladder_stays_in_the_users_region():
    ladder = proposed("amazon-bedrock", "eu.anthropic.claude-opus-4-7").ladder
    assert [model.id[:3] for model in ladder] == ["eu."] * 3


def test_the_first_level_keeps_up_with_the_current_model():
    assert proposed("anthropic", "claude-opus-4-6").thinking == "medium"
    assert proposed("anthropic", "claude-opus-5-5").thinking == "high"
    assert proposed("openai", "gpt-5-mini").thinking == "low"


def test_an_unmeasured_family_is_proposed_by_its_tiers_and_an_unknown_one_not_at_all():
    assert "No published run" in proposed("google", "gemini-3.5-flash").reason
    assert propose_ladder(as_models(["local/small", "local/large"]), None) is None
