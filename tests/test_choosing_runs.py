"""A team's own runs in the options and in the advice."""

import math
from functools import partial

import pandas as pd
import pytest

import routerlib
from routerlib.catalogue.measured import Estimate, ModelAtLevel
from routerlib.choosing import tested, words
from tests.test_choosing import OPUS, RATES, in_claude_code, in_pi, only_advice, row, saved

SOL, NEWER = "openai-codex/gpt-5.6-sol", "openai-codex/gpt-6.2-sol"


@pytest.fixture
def load(here):
    return partial(saved, here)


def runs(old, new, ratio, tasks=200, solved=(0.5, 0.9)):
    """Each of two settings, as a model and a level, on the same tasks. The new one costs `ratio` times as much."""
    rows = [
        (f"secret-{task}", *setting, float(task % 10 < 10 * share), factor * (1 + task % 3))
        for task in range(tasks)
        for setting, factor, share in zip((old, new), (1, ratio), solved, strict=True)
    ]
    return pd.DataFrame(rows, columns=["task", "model", "thinking", "solved", "cost"])


def test_many_tasks_overrule_the_published_cost_and_the_other_levels_move_along(load):
    history = load(in_pi(SOL, "medium"))
    own = runs((SOL, "medium"), (NEWER, "low"), 1.5)
    before, after = routerlib.options(history, {}), routerlib.options(history, {}, runs=own)
    assert row(after, NEWER, "low").expected == pytest.approx(1.5 * row(after, "as run").cost, rel=0.02)
    moved = [row(after, NEWER, level).expected / row(before, NEWER, level).expected for level in ("low", "high")]
    assert moved[0] == pytest.approx(moved[1])
    assert only_advice(history, runs=own).option.model != NEWER
    assert routerlib.options(history, {}).equals(before)


@pytest.mark.parametrize(("tasks", "action"), [(2, "try"), (20, "switch")])
def test_enough_own_tasks_are_the_second_source_of_a_switch(load, tasks, action):
    advice = only_advice(load(in_pi(SOL, "medium")), runs=runs((SOL, "medium"), (NEWER, "low"), 0.2, tasks))
    assert (advice.action, advice.option.model, advice.option.own_tasks) == (action, NEWER, tasks)
    assert f"on {tasks} tasks" in advice.reason


@pytest.mark.parametrize("new", ["ollama/my-coder", "zai/glm-5.3", "openai/gpt-5.6-terra"])
def test_any_model_that_was_run_may_be_advised(load, new):
    history = load(in_pi(OPUS))
    own = runs((OPUS, "high"), (new, "low"), 0.1)
    advice = only_advice(history, runs=own)
    assert advice.option.model == new
    assert advice.option.expected == pytest.approx(0.1 * advice.spent, rel=0.05)
    assert new.partition("/")[2] in advice.steps[0].lines
    assert only_advice(history, runs=own, available=[OPUS]).action == "keep"


def test_own_runs_alone_are_one_source(load):
    advice = only_advice(load(in_pi(OPUS)), runs=runs((OPUS, "high"), ("ollama/my-coder", "off"), 0.1))
    assert (advice.action, advice.option.thinking, advice.option.sources) == ("try", "off", 1)
    assert math.isnan(advice.option.cost)


def test_running_the_assumed_level_oneself_removes_its_doubt(load):
    history, own = load(in_claude_code()), runs((OPUS, None), (OPUS, "low"), 0.5)
    assert routerlib.options(history, {}, runs=own).equals(routerlib.options(history, {}, runs=own, thinking="high"))


def test_a_model_that_is_off_the_agents_list_may_be_advised_once_it_was_run(load):
    history, old = load(in_pi(SOL, "medium")), "openai/gpt-5.2-codex"
    assert not row(routerlib.options(history, {}), old, "medium").available
    own = runs((SOL, "medium"), (old, "medium"), 0.1)
    assert row(routerlib.options(history, {}, runs=own), old, "medium").available


def test_a_saving_on_own_tasks_comes_before_a_larger_one_that_a_single_source_promises(load):
    own = runs((SOL, "medium"), (NEWER, "low"), 0.6, 20)
    assert only_advice(load(in_pi(SOL, "medium")), runs=own).option.own_tasks == 20


def test_runs_that_speak_against_a_change_are_told_of_too(load):
    own = runs((OPUS, "high"), (OPUS, "low"), 0.5, 20, solved=(0.9, 0.2))
    advice = only_advice(load(in_pi(OPUS)), runs=own, available=[OPUS])
    assert advice.action == "keep"
    assert "on 20 tasks" in advice.reason


def test_a_tie_on_own_tasks_counts_as_no_worse(load):
    own = runs((OPUS, "high"), (OPUS, "medium"), 0.5, solved=(0.7, 0.7))
    assert only_advice(load(in_pi(OPUS)), runs=own, available=[OPUS]).option.thinking == "medium"


def test_a_team_on_a_local_model_can_be_advised_one_that_it_ran(load):
    own = runs(("local/my-model", "high"), (OPUS, "low"), 0.5)
    for logged in (in_pi("local/my-model", rates=RATES), in_pi("local/my-model", rates=(0, 0, 0, 0))):
        advice = only_advice(load(logged), runs=own)
        assert advice.option.model == OPUS
        assert advice.saving.value == pytest.approx(0.5, abs=0.03)


def test_a_model_that_shares_no_task_with_another_is_not_advised_and_a_note_says_so(load):
    own = runs((OPUS, "high"), (NEWER, "low"), 0.1)
    own["task"] += own["model"]
    recommendation = routerlib.recommend(load(in_pi(OPUS), in_pi(SOL, "low", day=2)), {}, runs=own)
    assert "claude" in next(each for each in recommendation.advice if each.family == "claude").option.model
    assert "share no task" in recommendation.options.attrs["notes"][0]
    assert str(recommendation).count("share no task") == 1


def test_the_page_says_whose_evidence_it_is_marks_the_own_points_and_names_no_task(load):
    own = runs((SOL, "medium"), (NEWER, "low"), 0.2, 30)
    recommendation = routerlib.recommend(load(in_pi(SOL, "medium")), {}, runs=own)
    (advice,), page = recommendation.advice, str(recommendation)
    assert (advice.today.cost_per_solved, advice.option.cost_per_solved) == pytest.approx((2 / 0.5, 0.4 / 0.9))
    assert "30 own tasks" in page and "$0.44" in page
    assert "secret" not in page
    (marks,) = (line for line in recommendation.plot().lines if line.get_label() == "you ran it on your tasks")
    assert sorted(marks.get_xdata()) == pytest.approx([advice.option.expected, advice.today.expected])


def test_a_randomised_verdict_outranks_own_runs(load):
    recommendation = routerlib.recommend(
        load(in_pi(SOL, "medium")), {}, runs=runs((SOL, "medium"), (NEWER, "low"), 0.2)
    )
    arms = ModelAtLevel("gpt-5.6-sol", "medium"), ModelAtLevel("gpt-6.2-sol", "low")
    lost = recommendation.heeding(tested.Tested(*arms, Estimate(1.6, 1.3, 2), False))
    settings = [(each.advice[0].option.model, each.advice[0].option.thinking) for each in (recommendation, lost)]
    assert settings[0] == (NEWER, "low") != settings[1]


def test_a_run_of_another_makers_model_with_no_level_is_at_that_makers_default(load):
    table = routerlib.options(load(in_claude_code()), {}, runs=runs((OPUS, None), ("gpt-6.1-sol", None), 2))
    assert table.dropna(subset="cost_per_solved").query("option == 'fixed'")["thinking"].tolist() == ["high", "low"]


def test_a_job_in_which_every_trial_failed_is_told_of(load):
    nothing = routerlib.load_runs()
    nothing.attrs["notes"] = ["1 run was left out."]
    assert str(routerlib.recommend(load(in_pi(OPUS)), {}, runs=nothing)).count("1 run was left out.") == 1


def test_borrowed_figures_are_named_although_the_model_was_run_against_a_third(load):
    today = "anthropic/claude-opus-5-6"
    advice = only_advice(load(in_pi(today)), runs=runs((today, "high"), ("ollama/my-coder", "off"), 3))
    assert not advice.option.own_tasks
    assert "claude-opus-5-6 is not yet measured, so it borrows" in advice.reason


def test_the_runs_of_a_model_that_is_priced_at_nothing_are_free_and_not_unknown(load):
    free = {"provider": "ollama", "id": "my-coder", "cost": {"input": 0, "output": 0}}
    own = runs((OPUS, "high"), ("ollama/my-coder", "off"), 0)
    recommendation = routerlib.recommend(load(in_pi(OPUS), models=[free]), {}, runs=own)
    (advice,) = recommendation.advice
    assert (advice.option.model, advice.option.expected, advice.option.cost_per_solved) == ("ollama/my-coder", 0, 0)
    assert "or 100% less. " in advice.reason
    assert not recommendation.options.attrs["notes"]


def test_work_with_no_price_is_not_called_free_and_free_work_costs_the_same_at_any_level(load):
    log = in_pi("ollama/my-coder", rates=(0, 0, 0, 0))
    assert "has no price" in words.in_short(only_advice(load(log)))
    free = {"provider": "ollama", "id": "my-coder", "cost": {"input": 0, "output": 0}}
    assert only_advice(load(log, models=[free])).other_level.saving == (0, 0, 0)


def test_a_winner_over_a_free_model_has_its_estimated_cost(load):
    free = {"provider": "ollama", "id": "my-coder", "cost": {"input": 0, "output": 0}}
    history = load(in_pi("ollama/my-coder", rates=(0, 0, 0, 0)), models=[free])
    recommendation = routerlib.recommend(history, {}, runs=runs(("ollama/my-coder", "high"), (OPUS, "low"), 1))
    arms = ModelAtLevel("my-coder", "high"), ModelAtLevel("claude-opus-4-6", "low")
    (advice,) = recommendation.heeding(tested.Tested(*arms, Estimate(math.inf, math.inf, math.inf), True)).advice
    assert (advice.action, advice.option.model) == ("switch", OPUS)
    assert advice.option.expected > 0
    assert "inf" not in advice.reason


def test_a_comparison_is_told_of_only_under_the_family_that_it_starts_from(load):
    history, own = load(in_pi(OPUS), in_pi(NEWER, "low", day=2)), runs((OPUS, "high"), ("zai/glm-5.3", "high"), 9)
    page = str(routerlib.recommend(history, {}, runs=own))
    assert page.count("You ran glm-5.3") == 1
    assert "You have not run gpt-6.2-sol" in page


def test_harbor_is_offered_only_for_what_has_not_been_run(load):
    history = load(in_pi(SOL, "medium"), in_pi(SOL, "medium", day=9))
    against_another, against_it = (
        runs((SOL, "medium"), new, cost, 20) for new, cost in [((OPUS, "low"), 9), ((NEWER, "low"), 0.2)]
    )
    pages = [str(routerlib.recommend(history, {}, runs=own)) for own in (None, against_another, against_it)]
    assert [page.count("harbor run") for page in pages] == [2, 1, 0]


@pytest.mark.parametrize(("tasks", "family"), [(1, "claude"), (20, "gpt")])
def test_one_task_does_not_move_the_work_to_another_maker(load, tasks, family):
    today = "anthropic/claude-opus-5-6"
    own = runs((today, "medium"), ("openai/gpt-6.2-sol", "low"), 0.2, tasks)
    assert family in only_advice(load(in_pi(today, "medium")), runs=own).option.model
