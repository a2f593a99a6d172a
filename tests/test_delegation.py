"""Delegation, beyond the recorded cases of test_service.py."""

import random

import pytest

from routerlib import delegate
from routerlib.config import DEFAULTS
from routerlib.delegation.survey import price_ratio, unplaced
from routerlib.delegation.targets import ROLES
from routerlib.families import family_of, release_of
from routerlib.models import LEVELS, as_model, catalogue, exact, read_models


@pytest.fixture(params=["bundled", "all of Pi's"])
def models(request):
    return (
        catalogue() if request.param == "bundled" else read_models(request.getfixturevalue("real") / "pi-models.json")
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
    luna, sol = (exact(f"openai/gpt-5.6-{name}", catalogue()) for name in ("luna", "sol"))
    assert price_ratio(luna, sol) == pytest.approx(1.4 / 24)
    assert price_ratio(luna, as_model({"provider": "a", "id": "b", "cost": {"input": 0}})) is None


def test_models_that_no_profile_places_are_listed_with_the_cause():
    causes = unplaced([as_model(f"a/{name}") for name in ("gpt-5.4", "gpt-9", "kimi")], DEFAULTS)
    assert causes == {"a/gpt-9": "the profile does not list its version", "a/kimi": "its family is unknown"}
