"""The turn router, beyond the recorded cases of test_service.py."""

import doctest
import json

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from routerlib import InputError, route, router
from routerlib.router.models import as_model, as_models, clamp, exact
from tests.strategies import CONFIGS, PROMPTS, REQUESTS

LUNA, TERRA, SOL = (f"openai-codex/gpt-5.6-{name}" for name in ("luna", "terra", "sol"))


@pytest.mark.parametrize(
    ("prompt", "category", "score"),
    [
        ("Reorganising the\nhelpers", "refactor", 58),
        ("Clean\u00a0up the helpers", "refactor", 58),
        ("请fix这个", "bugfix", 35),
        ("Prefix the fixture names", "feature", 48),
        ("Call fix_all() from src/architecture/main.py", "feature", 48),
        ("See https://example.com/redesign", "feature", 48),
        ("Here:\n```\ndeadlock\n", "feature", 48),
        ("Show “Redesign” as the title", "feature", 48),
        ("Don’t redesign it, rename it", "simple", 10),
        ("Export it in CSV format", "feature", 48),
        ("Please format this file", "simple", 10),
        ("Explain how to build and test the architecture", "explanation", 18),
        ("Explain the error. Please fix it", "bugfix", 35),
        ("Migrate without data loss", "feature", 66),
        ("Rename a.py, a.py, ./a.py and a.py:3", "simple", 10),
        ("Rename a.py, b.ts, src/c and `d\\e.go`", "simple", 20),
        ("Rename and/or 1/2, read/write, e.g. Node.js", "simple", 10),
        ("", "feature", 48),
    ],
)
def test_only_what_the_person_says_is_evidence(prompt, category, score):
    decision = route(prompt)
    assert (decision.category, decision.score) == (category, score)


@given(CONFIGS, st.lists(REQUESTS, min_size=1, max_size=5))
def test_routes_are_repeatable_traceable_and_only_to_models_that_can_take_the_turn(config, requests):
    state = None
    for request in requests:
        decision = route(**request, config=config, state=state)
        assert decision == route(**request, config=config, state=state)
        assert 0 <= decision.score == sum(item.points for item in decision.evidence) <= 100
        assert all(request["prompt"][item.start : item.end] == item.text for item in decision.evidence if item.text)
        assert "\n" not in decision.reason
        if decision.model:
            model = exact(decision.model, as_models(request.get("models")))
            assert not model.obstacle(request["context_tokens"], request.get("has_images"))
            assert decision.thinking in model.levels
        state = json.loads(msgspec.json.encode(decision.state))


@given(PROMPTS)
def test_the_prompt_gives_at_most_95_and_the_repository_30(prompt):
    decision = route(prompt, repo={"files": 10_000, "diff_lines": 500, "languages": 4})
    repository = sum(item.points for item in decision.evidence if "repository" in item.kind + item.label)
    final_cap = sum(item.points for item in decision.evidence if item.label.startswith("final"))
    assert repository == 30
    assert decision.score - repository - final_cap <= 95


def test_a_route_is_frozen_and_draws_users_text_as_text():
    decision = route("Fix it", config={"models": {"balanced": "<b>$x$"}})
    with pytest.raises(AttributeError):
        decision.score = 0
    assert "&lt;b&gt;<span>$</span>" in decision._repr_html_()


@pytest.mark.parametrize("bad", [{"models": "a/b"}, {"repo": {"files": -1}}, {"context_tokens": "9"}, {"override": {}}])
def test_a_bad_argument_is_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        route("Fix it", **bad)


def test_clamping_agrees_with_pi(real):
    for row in map(json.loads, (real / "pi-clamp-table.jsonl").read_bytes().splitlines()):
        levels = as_model({"provider": "a", "id": "b"} | row).levels
        assert (list(levels), clamp(row["requested"], levels)) == (row["supportedLevels"], row["clamped"])


def cache_aware(*prompts, policy="cache-aware", **facts):
    state = None
    for prompt in prompts:
        decision = route(prompt, config={"switchPolicy": policy}, state=state, task_boundary=True, **facts)
        state = decision.state
    return decision


@pytest.mark.parametrize(
    ("prompts", "context", "idle", "model"),
    [
        (["Redesign it", "Add a page"], 200_000, 10, SOL),
        (["Redesign it", "Add a page"], 2_000, 10, TERRA),
        (["Redesign it", "Add a page"], 200_000, 301, TERRA),
        (["Redesign it", "Add a page", "Add a page"], 200_000, 10, TERRA),
        (["Redesign it", "Rename it"], 200_000, 10, LUNA),
        (["Rename it", "Add a page"], 200_000, 10, TERRA),
        (["Add a page", "Redesign it"], 200_000, 10, SOL),
    ],
)
def test_cache_aware_steps_down_only_when_it_pays_and_always_steps_up(prompts, context, idle, model):
    assert cache_aware(*prompts, context_tokens=context, idle_seconds=idle).model == model


def test_cache_aware_gives_both_amounts():
    """6 × 200k × $0.30 + 7k × $3.75 + 2k × $18 saved, against 200k × $2.30."""
    reason = cache_aware("Redesign it", "Add a page", context_tokens=200_000, idle_seconds=10).reason
    assert "saving $0.422 against $0.460" in reason


def test_cache_aware_keeps_a_higher_level_while_its_cache_is_warm():
    levels = [cache_aware("Refactor it", "Fix it", context_tokens=9e4, idle_seconds=s).thinking for s in (10, 900)]
    assert levels == ["high", "low"]


@given(
    st.lists(PROMPTS, min_size=1, max_size=4),
    st.sampled_from(
        [
            {},
            {"context_tokens": 9},
            {"idle_seconds": 9},
            {"context_tokens": 9, "idle_seconds": 9, "models": [SOL, TERRA]},
        ]
    ),
)
def test_cache_aware_is_stable_without_its_inputs(prompts, facts):
    assert cache_aware(*prompts, **facts) == cache_aware(*prompts, policy="stable", **facts)


@pytest.mark.parametrize(
    ("prompt", "category"),
    [
        ("<available_skills>\nredesign\n</available_skills>\nRename it", "simple"),
        ("Rename it\n<app-context a='b'><x_y>redesign</x_y> deadlock</app-context>", "simple"),
        ("<bug_report>deadlock</bug_report>", "debugging"),
        ("<user_request>Redesign it</user_request>\nthanks", "architecture"),
        ("Rename it\n<task>Redesign it</task>", "architecture"),
    ],
)
def test_a_block_of_an_unknown_name_is_injected_only_if_it_looks_so(prompt, category):
    assert route(prompt).category == category


@pytest.mark.parametrize(("tokens", "model"), [(255_616, LUNA), (255_617, None)])
def test_a_window_must_hold_pis_reserve_too(tokens, model):
    assert route("Rename it", context_tokens=tokens).model == model


@pytest.mark.parametrize(
    ("provider", "fields", "facts", "stays"),
    [
        ("openai-codex", {}, {}, False),
        ("openai", {}, {}, True),
        ("openai-codex", {"promptCache": {"short": 600}}, {}, True),
        ("openai-codex", {}, {"long_cache": True}, False),
        ("gateway", {}, {"long_cache": True}, True),
        ("openai", {}, {"config": {"cacheSeconds": 300}}, False),
    ],
)
def test_a_cache_lasts_as_the_settings_the_conversation_or_the_model_say(provider, fields, facts, stays):
    models = [msgspec.to_builtins(model) | fields | {"provider": provider} for model in as_models(None)]
    config = {"switchPolicy": "cache-aware", "models": {"balanced": "terra", "advanced": "sol"}} | facts.get(
        "config", {}
    )
    asked = facts | {
        "config": config,
        "models": models,
        "context_tokens": 200_000,
        "idle_seconds": 400,
        "task_boundary": True,
    }
    assert route("Add a page", state=route("Redesign it", **asked).state, **asked).retained == stays


@given(CONFIGS, st.lists(PROMPTS, min_size=1, max_size=8))
def test_a_trial_changes_no_later_decision_and_owes_nothing_to_the_prompt(config, prompts):
    plain = tried = None
    for prompt in prompts:
        asked = {"task_boundary": True, "trial_key": "key"}
        other = route(
            "Rename it", config={"trial": 0.5, "switchPolicy": "always"}, state=tried and tried.state, **asked
        )
        plain = route(prompt, config=config, state=plain and plain.state, **asked)
        tried = route(prompt, config=config | {"trial": 0.5}, state=tried and tried.state, **asked)
        assert tried.state == plain.state
        assert tried.trial == (other.trial if plain.profile == "fast" else None)
        assert tried.model == (TERRA if tried.trial == "control" else plain.model)


def test_a_trial_keeps_its_share():
    arms = [route("Rename it", config={"trial": 0.3}, trial_key=str(key)).trial for key in range(2000)]
    assert arms.count("control") == pytest.approx(600, abs=60)


def test_a_model_given_in_python_is_read_as_in_a_file():
    cost = {"Input": np.float64(2), "output": 12, "cache_read": 0.2}
    model = as_model({"provider": "a", "id": "b", "cost": cost, "context_window": 50_000})
    assert (model.tiers[0].input, model.tiers[0].cache_read, model.context_window) == (2, 0.2, 50_000)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"cost": {"input": 2, "ouput": 12}}, "unknown key 'ouput'"),
        ({"cost": {"input": 2, "output": 1, "tiers": [{"inptu": 4}]}}, "unknown key 'inptu'"),
        ({"cost": {"input": 2}}, "no output price"),
        ({"cost": {"input": 2, "output": -1}}, "cannot be negative"),
        ({"Pricing": {"input": 2, "output": 12}}, "'Pricing'; prices go under cost"),
    ],
)
def test_a_mistake_in_a_price_is_refused(fields, cause):
    with pytest.raises(InputError, match=cause):
        route("Fix it", models=[{"provider": "a", "id": "b", **fields}])


@pytest.mark.parametrize(
    ("name", "short", "long"),
    [
        ("openai/gpt-5.5", 300, 3600),
        ("openai/gpt-5.6-sol", 1800, 1800),
        ("openai/gpt-5.10-sol", 1800, 1800),
        ("openai/gpt-10", 1800, 1800),
        ("openai/gpt-oss-120b", 300, 3600),
        ("openai-codex/gpt-5.6-sol", 300, 300),
        ("azure/gpt-6-sol", 300, 1800),
        ("anthropic/claude-opus-5", 300, 3600),
    ],
)
def test_long_retention_lasts_as_long_as_pi_asks_the_provider_for(name, short, long):
    assert [as_model(name).cache_lifetime(is_long, None) for is_long in (False, True)] == [short, long]


@pytest.mark.parametrize(("own", "general", "fits"), [(None, 60_000, False), (0, 60_000, True), (60_000, 0, False)])
def test_the_reserve_is_the_models_own_or_else_the_general_one(own, general, fits):
    luna = {"provider": "openai-codex", "id": "gpt-5.6-luna", "contextWindow": 200_000, "reserveTokens": own}
    decision = route("Rename it", models=[luna, TERRA], context_tokens=160_000, reserve_tokens=general)
    assert decision.model == (LUNA if fits else TERRA)


def test_the_tour_gives_what_it_shows():
    assert doctest.testmod(router) == (0, 7)
