"""How a team's own runs correct the published estimate, and what is said of them."""

import math
import shlex
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from routerlib import load_runs
from routerlib.catalogue.measured import MEASURED_LEVELS, Estimate, ModelAtLevel, measured
from routerlib.catalogue.names import canonical
from routerlib.choosing.runs import words
from routerlib.choosing.runs.combined import Combined
from routerlib.choosing.runs.models import models_run
from routerlib.choosing.runs.offer import offer
from routerlib.router.models import as_model

OPUS, SONNET = ModelAtLevel("claude-opus-4-8", "high"), ModelAtLevel("claude-sonnet-5", "high")
NOT_RUN, LOCAL = ModelAtLevel("claude-opus-4-6", "high"), ModelAtLevel("tiny", "high")
PUBLISHED = measured().use(OPUS, SONNET)


def runs_of(setting, tasks, cost=1.0, solved=1.0, first=0):
    """Tasks that differ in size, and cost `cost` times that."""
    numbers = np.arange(first, first + tasks)
    cells = {"model": setting.model, "thinking": setting.level, "solved": solved, "cost": cost * (1 + numbers % 3)}
    return pd.DataFrame({"task": numbers, **cells})


class WithFactors(Combined):
    def use(self, old, new):
        return Estimate(*np.exp(self.log_use(old, new)))


def combined(*frames, **prices):
    """All models have one price unless it is given, so use is the ratio of dollars."""
    runs = load_runs(frames)
    models = models_run(runs, [], [])
    at_equal_tokens = {canonical(model.id): 1.0 for model in models} | prices
    return WithFactors(runs, models, at_equal_tokens, lambda model: "high")


def width(estimate):
    return estimate.high / estimate.low


def test_without_runs_the_figures_are_the_published_ones():
    known = combined()
    assert known.use(OPUS, SONNET) == pytest.approx(PUBLISHED)
    assert known.quality(OPUS, SONNET) == measured().quality(OPUS, SONNET)
    assert (words.on_evidence(known, OPUS, SONNET), words.notes(known), words.table(known)) == ("", [], [])


@pytest.mark.parametrize("factor", [0.5, 2])
def test_few_tasks_move_the_estimate_a_little_and_many_overrule_it(factor):
    cost = factor * PUBLISHED.value
    uses = [combined(runs_of(OPUS, n), runs_of(SONNET, n, cost)).use(OPUS, SONNET) for n in (1, 5, 20, 500)]
    moved = [math.log(use.value / PUBLISHED.value, factor) for use in uses]
    assert moved == sorted(moved)
    assert 0 < moved[0] < 0.35
    assert 0.99 < moved[-1] < 1
    assert all(width(before) > width(after) for before, after in pairwise([PUBLISHED, *uses]))


def test_many_tasks_overrule_the_published_quality():
    known = combined(runs_of(OPUS, 500, solved=0.5), runs_of(SONNET, 500, solved=0.75))
    assert measured().quality(OPUS, SONNET).value < 0.1
    assert known.quality(OPUS, SONNET) == pytest.approx((0.25, 0.25, 0.25), abs=0.01)


def test_the_ratio_of_prices_is_not_counted_twice():
    known = combined(runs_of(OPUS, 500), runs_of(SONNET, 500, 0.3), **{SONNET.model: 0.6})
    assert known.use(OPUS, SONNET).value == pytest.approx(0.5, rel=0.01)


def test_only_shared_tasks_with_a_cost_count_and_each_counts_once():
    shared = runs_of(OPUS, 10), runs_of(SONNET, 10, 2)
    repeats, unshared = runs_of(SONNET, 2, 2), runs_of(SONNET, 5, 100, first=50)
    without_cost = runs_of(OPUS, 5, 0, first=50), runs_of(SONNET, 3, 0)
    use = combined(*shared).use(OPUS, SONNET)
    assert combined(*shared, repeats, unshared).use(OPUS, SONNET) == pytest.approx(use)
    assert combined(*shared, unshared, *without_cost).use(OPUS, SONNET) == pytest.approx(use)


def test_dear_tasks_weigh_as_they_do_in_a_bill():
    old, new = runs_of(OPUS, 2).assign(cost=[1, 9]), runs_of(SONNET, 2).assign(cost=[4, 9])
    assert combined(old, new).paired(OPUS, SONNET).cost.value == pytest.approx(math.log(1.3))


def test_the_other_levels_of_a_model_move_with_it():
    known = combined(runs_of(OPUS, 100), runs_of(SONNET, 100, 3))
    shift = known.use(OPUS, SONNET).value / PUBLISHED.value
    for level in MEASURED_LEVELS:
        new, same_model = SONNET._replace(level=level), OPUS._replace(level=level)
        assert known.use(OPUS, new).value == pytest.approx(shift * measured().use(OPUS, new).value)
        assert width(known.use(OPUS, new)) <= width(measured().use(OPUS, new)) * 1.0001
        assert known.use(OPUS, same_model) == pytest.approx(measured().use(OPUS, same_model))


def test_a_level_between_two_that_were_run_lies_between_them():
    low, medium = OPUS._replace(level="low"), OPUS._replace(level="medium")
    known = combined(runs_of(OPUS, 500), runs_of(low, 500, 0.9))
    assert known.use(OPUS, low).value < known.use(OPUS, medium).value < 1


def test_runs_that_lack_todays_model_set_only_their_own_ratio():
    known = combined(runs_of(OPUS, 500), runs_of(SONNET, 500, 4 * PUBLISHED.value))
    for new, shift in ((OPUS, 0.5), (SONNET, 2)):
        use, published = known.use(NOT_RUN, new), measured().use(NOT_RUN, new)
        assert use.value == pytest.approx(shift * published.value, rel=0.01)
        assert width(use) == pytest.approx(width(published), rel=0.3)


def test_a_model_that_borrows_its_figures_is_no_way_round_bad_runs_of_the_lender():
    unmeasured = SONNET._replace(model="claude-sonnet-99")
    lender = SONNET._replace(model=measured().borrowed_from(unmeasured.model))
    known = combined(runs_of(OPUS, 100), runs_of(lender, 100, 9, solved=0.2))
    assert known.use(OPUS, unmeasured).value == pytest.approx(known.use(OPUS, lender).value)
    assert known.quality(OPUS, unmeasured).value == pytest.approx(known.quality(OPUS, lender).value)
    assert known.paired(OPUS, unmeasured).tasks == 0


def test_a_model_that_nobody_knows_rests_on_the_runs_alone():
    known = combined(runs_of(OPUS, 20), runs_of(LOCAL, 20, 0.1, solved=0.9))
    assert known.use(OPUS, LOCAL).value == pytest.approx(0.1)
    assert known.quality(OPUS, LOCAL).value == pytest.approx(-0.1)
    assert known.quality(NOT_RUN, LOCAL).value == pytest.approx(measured().quality(NOT_RUN, OPUS).value - 0.1)
    assert known.has_quality("tiny") and "tiny" in known.models
    assert "your own runs alone" in words.on_evidence(known, OPUS, LOCAL)


def test_a_model_with_no_price_and_no_recorded_cost_is_not_free():
    known = combined(runs_of(OPUS, 20), runs_of(LOCAL, 20, 0))
    assert math.isnan(known.use(OPUS, LOCAL).value)
    assert "missing or zero in 20 runs" in words.notes(known)[0]


def test_runs_that_share_no_task_change_nothing_and_say_so():
    known = combined(runs_of(OPUS, 20), runs_of(SONNET, 20, 9, first=20))
    assert known.use(OPUS, SONNET) == pytest.approx(PUBLISHED)
    assert not known.was_run(SONNET)
    assert "claude-opus-4-8 at high and claude-sonnet-5 at high share no task" in words.notes(known)[0]


def test_twenty_tasks_settle_the_cost_and_the_stated_number_more_settle_the_quality():
    def said(tasks):
        flips = np.resize([1, 1, 1, 1, 1, 1, 1, 1, 1, 0], tasks)
        known = combined(runs_of(OPUS, tasks, solved=flips), runs_of(SONNET, tasks, 0.5, solved=np.roll(flips, 1)))
        return words.on_evidence(known, OPUS, SONNET)

    assert "0.50 times as much, which settles the cost" in said(20)
    assert "about 120 more tasks" in said(20)
    assert "settles the quality" in said(140)
    assert "only narrows the cost" in said(2)


def test_runs_are_told_of_when_the_advice_is_another():
    known = combined(runs_of(OPUS, 20), runs_of(SONNET, 20, 2))
    found = "You ran claude-sonnet-5 at high against claude-opus-4-8 at high on 20 tasks."
    assert words.on_evidence(known, OPUS, OPUS).startswith(found)
    assert f"this rests on published runs. {found}" in words.on_evidence(known, OPUS, NOT_RUN)


def test_the_cost_for_each_solved_task_includes_the_failures():
    known = combined(runs_of(OPUS, 3, solved=[1, 0, 0.5]), runs_of(SONNET, 3, solved=0))
    assert known.cost_per_solved(OPUS) == 4
    assert math.isnan(known.cost_per_solved(SONNET))


def test_a_model_is_one_model_under_any_spelling():
    names = ["claude-opus-4.8", "anthropic/claude-opus-4-8", "gpt-5.5", "ollama/tiny", "mine"]
    runs = pd.DataFrame({"model": names})
    models = models_run(runs, [as_model("openai-codex/gpt-5.5")], [as_model("vllm/mine")])
    assert [model.identity for model in models] == ["anthropic/claude-opus-4-8", "vllm/mine", "ollama/tiny"]
    assert [bool(model.tiers) for model in models] == [True, False, False]


def test_the_offer_gives_two_commands_and_what_they_will_cost():
    text, code, reading_back = offer("codex", {("openai/gpt-5.5", "high"): 2, ("openai/a b;c", "none"): 0.5})
    today, new = map(shlex.split, code.text.splitlines())
    assert " ".join(today) == "harbor run -p ./tasks -a codex -m openai/gpt-5.5 --effort high -o routerlib-jobs"
    assert new[6:10] == ["-m", "openai/a b;c", "--effort", "none"]
    assert "about $40 and $10" in text
    assert "--runs routerlib-jobs" in reading_back


def test_the_offer_names_no_cost_or_level_that_it_does_not_know():
    text, code, _ = offer("pi", {("ollama/a", None): math.nan, ("together/meta-llama/b", None): 1})
    assert "-m together/meta-llama/b " in code.text
    assert "$" not in text
    assert "--effort" not in code.text


def test_a_ratio_that_hangs_on_one_dear_task_is_not_settled():
    old, new = runs_of(OPUS, 20), runs_of(SONNET, 20)
    new.loc[0, "cost"] = 400
    use = combined(old, new).use(OPUS, SONNET)
    assert use.low < 1.5
