"""Delegation, beyond the recorded cases of test_service.py."""

import random

import pytest

from routerlib import delegate
from routerlib.catalogue.bundled import common_models, full_catalogue
from routerlib.catalogue.models_file import read_models
from routerlib.router.delegation.targets import ROLES
from routerlib.router.families import family_of, release_of
from routerlib.router.models import LEVELS, as_model, exact
from routerlib.router.settings import DEFAULTS
from routerlib.views.widgets.survey import price_ratio, unplaced


@pytest.fixture(params=["bundled", "all of Pi's"])
def models(request):
    return (
        common_models()
        if request.param == "bundled"
        else read_models(request.getfixturevalue("real") / "pi-models.json")
    )


def release(model):
    family = family_of(model.id)
    return family, release_of(model.id, family).version


def test_a_child_is_its_parent_or_an_available_model_of_that_version_in_any_order(models):
    rng, moved = random.Random(0), 0
    for parent in models:
        kin = [model for model in models if family_of(model.id) and family_of(model.id) == family_of(parent.id)]
        for role in (*ROLES, "custom"):
            available = [model for model in kin if rng.random() < 0.8] + rng.sample(models, 10)
            effort = rng.choice([*LEVELS, None])
            decision = delegate(parent, role, parent_effort=effort, models=available)
            assert decision == delegate(parent, role, parent_effort=effort, models=available[::-1])
            child = parent if decision.retained else exact(decision.model, available)
            assert child is parent or release(child) == release(parent)
            assert decision.effort in (set(child.levels) - {"off"} or {None})
            moved += not decision.retained
    assert moved > 50


def test_a_decision_is_frozen_and_draws_users_text_as_text():
    decision = delegate("a/<b>", "<i>")
    with pytest.raises(AttributeError):
        decision.model = "other"
    assert "&lt;i&gt;: a/&lt;b&gt;" in decision._repr_html_()


def test_a_price_ratio_needs_both_prices():
    luna, sol = (exact(f"openai/gpt-5.6-{name}", common_models()) for name in ("luna", "sol"))
    assert price_ratio(luna, sol) == pytest.approx(1.4 / 35)
    assert price_ratio(luna, as_model({"provider": "a", "id": "b", "cost": {"input": 0}})) is None


def test_models_that_no_profile_places_are_listed_with_the_cause():
    causes = unplaced([as_model(f"a/{name}") for name in ("gpt-5.4", "gpt-9", "kimi")], DEFAULTS)
    assert causes == {"a/gpt-9": "the profile does not list its version", "a/kimi": "its family is unknown"}


def test_the_releases_in_pis_catalogue_that_have_no_ladder():
    """A new release in prices.json fails this until it has a ladder or a place here."""
    homes = {"anthropic", "openai", "google", "zai", "minimax", "xiaomi", "deepseek"}
    own = [m for m in full_catalogue() if m.provider in homes or m.identity.startswith("qwen-token-plan/qwen")]
    left = [as_model(name).id for name in unplaced(own, DEFAULTS)]
    older = "gpt-4.1 gpt-4.1-mini gpt-5.1 gpt-5.2 gpt-5.2-pro gpt-5.3-codex"
    older += " gemini-3-flash-preview"
    unranked = "gemini-4-carbon gemini-4-hydrogen gemini-4-neon gpt-5.6-cyber gpt-6-cyber"
    readable = {name for name in left if family_of(name) and release_of(name, family_of(name))}
    assert readable == {*older.split(), *unranked.split()}


@pytest.mark.parametrize(
    ("parent", "child"),
    [
        ("openai-codex/gpt-6.1-sol", "openai-codex/gpt-6.1-terra"),
        ("minimax/MiniMax-M3.1", "minimax/MiniMax-M3.1-Flash"),
    ],
)
def test_pis_own_spellings_are_on_the_ladders(parent, child):
    assert delegate(parent, models=full_catalogue()).model == child
