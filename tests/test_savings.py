"""The list of what would save most."""

import pytest

import routerlib
from routerlib.views.savings import Savings

TITLE = "What would save most"


def savings_of(history, **choice):
    return Savings(routerlib.recommend(history, {}, **choice).advice, routerlib.context_cost(history))


@pytest.fixture(scope="module")
def long_contexts():
    return routerlib.load(routerlib.sample("long-contexts"))


def test_the_joint_figure_multiplies_the_shares_that_are_left(long_contexts):
    savings, context = savings_of(long_contexts), routerlib.context_cost(long_contexts)
    (advice,) = routerlib.recommend(long_contexts, {}).advice
    each = [lever.saves.value for lever in savings.levers()]
    left = (context.bill - context.together.saving) * (1 - advice.saving.value)
    assert each == sorted(each, reverse=True)
    assert savings.together().value == pytest.approx(context.bill - left)
    assert max(each) < savings.together().value < sum(each)


def test_a_surcharge_that_the_new_model_sheds_is_saved_once(long_contexts):
    on_opus = long_contexts.requests.assign(model="anthropic/claude-opus-5")
    standard, fast = map(long_contexts.with_requests, (on_opus, on_opus.assign(service="fast")))
    assert routerlib.recommend(fast, {}, available=["claude-sonnet-5-5"]).advice[0].shed > 0

    def left(history):
        return history.bill()["cost"].sum() - savings_of(history, available=["claude-sonnet-5-5"]).together().value

    assert left(fast) == pytest.approx(left(standard), rel=0.05)


def test_the_headline_names_a_change_to_context_that_saves_most(cli, long_contexts):
    today = long_contexts.bill().index[0]
    printed = cli("evaluate", routerlib.sample("long-contexts"), "--available", today, "--thinking", "low").out
    assert "To save most, compact at" in printed.splitlines()[2]
    assert printed.index(TITLE) < printed.index("autoCompactWindow")


def test_a_team_with_nothing_to_gain_on_context_sees_no_list(cli):
    assert not routerlib.context_cost(routerlib.load(routerlib.sample("experiment"))).advice
    printed = cli("evaluate", routerlib.sample("experiment")).out
    assert TITLE not in printed
    assert "cost of context" not in printed
