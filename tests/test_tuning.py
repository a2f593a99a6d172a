"""The array replay, the search, and outcomes."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routerlib import InputError, route
from routerlib.config import DEFAULTS, as_settings
from routerlib.files import bundled
from routerlib.history.sources import load
from routerlib.models import PROFILES
from routerlib.tuning import metrics
from routerlib.tuning.evaluation import Evaluation
from routerlib.tuning.outcomes import outcomes
from routerlib.tuning.plan import Plan, knobs_of
from routerlib.tuning.refit import refit
from routerlib.tuning.search import choose, objective_of, tune
from routerlib.tuning.space import Space
from routerlib.tuning.sweep import sweep
from routerlib.views import summary
from tests.strategies import CONFIGS, KNOBS, REQUESTS
from tests.tables import plan_of

FIXTURES = bundled("fixtures")
OWN = st.sampled_from([{}, {}, {}, {"hysteresis": 40}, {"enabled": False}, {"hysteresis": 0, "defaultThinking": "max"}])


def sample_logs(**config):
    return Plan(load(FIXTURES / "logs", labels=FIXTURES / "labels.json"), as_settings(config))


def tuned(plan, miss_weight=None, budget=None):
    return tune(Space(plan), objective_of(miss_weight, budget))


@settings(max_examples=200)
@given(
    st.lists(st.lists(st.tuples(REQUESTS, OWN), min_size=1, max_size=8), min_size=1, max_size=3),
    CONFIGS,
    st.lists(KNOBS, min_size=1, max_size=4),
)
def test_the_array_replay_equals_the_router(conversations, config, grid):
    rows = [turn | {"session": i, "config": own} for i, turns in enumerate(conversations) for turn, own in turns]
    plan = plan_of(rows, **config)
    together = sweep(plan, np.array([knobs_of(as_settings(knobs)) for knobs in grid]))[0]
    for column, knobs in enumerate(grid):
        expected = []
        for turns in conversations:
            state = None
            for request, own in turns:
                valid = {key: value for key, value in own.items() if value != 0 or key == "enabled"}
                decision = route(**request, config=config | knobs | valid, state=state)
                state = decision.state
                expected.append(
                    {name: getattr(decision, name) for name in ("profile", "model", "thinking", "retained")}
                )
        alone = Evaluation(plan, as_settings(config | knobs))
        assert alone.routes_table()[list(expected[0])].to_dict("records") == expected
        assert (together[:, column] == alone.routes[:, 0]).all()


@pytest.mark.parametrize("block", [2**20, 8])
def test_grid_totals_equal_each_setting_evaluated_alone(monkeypatch, block):
    monkeypatch.setattr(metrics, "_BLOCK", block)
    plan, rng = sample_logs(classifier="contextual"), random.Random(0)
    grid = [
        as_settings({"fastThreshold": rng.randint(1, 60), "hysteresis": rng.randint(1, 40), "switchPolicy": policy})
        for policy in ("stable", "always", "cache-aware") * 10
    ]
    sums = metrics.totals(plan, np.array([knobs_of(each) for each in grid]))
    for column, each in enumerate(grid):
        alone = Evaluation(plan, each)
        assert sums["cost"][0, column] == pytest.approx(alone.costs["cost"]["router"])
        assert all(sums[name][0, column] == alone.count(name) for name in alone.counts)


def test_shares_switches_and_baselines_by_hand():
    rows = [
        {"session": 1, "prompt": "Rename it", "profile": "advanced", "min_thinking": "high"},
        {"session": 1, "prompt": "Redesign it", "max_profile": "balanced", "min_thinking": "high"},
        {"session": 1, "prompt": "Add a page"},
        {"session": 2, "prompt": "Rename it", "profile": "fast"},
        {"session": 3, "prompt": "Add a page", "profile": "balanced", "models": []},
    ]
    figures = Evaluation(plan_of(rows)).to_json()
    wanted = {"in_range": 0.25, "false_escalation": 0.25, "missed_escalation": 0.25, "thinking_in_range": 0.5}
    wanted |= {"turns": 5, "sessions": 3, "switches": 2, "unrouted": 1, "cost": None, "tokens": None}
    assert {name: figures[name] for name in wanted} == wanted
    assert [baseline["in_range"] for baseline in figures["baselines"].values()] == [0.5, 0.5, 0.25]


def simulated(seed, config, noise, conversations=30):
    """Labels are the routes that `config` takes, with a share of them replaced at random."""
    rng, rows = random.Random(seed), []
    verbs = ["Rename", "Explain", "Fix", "Add to", "Refactor", "Investigate", "Investigate", "Redesign"]
    things = ["the page", "the page", "production", "security", "production security", "security backups"]
    for session in range(conversations):
        state, careless = None, 2 * noise * rng.random()  # errors cluster in conversations
        for _ in range(rng.randint(3, 12)):
            prompt = f"{rng.choice(verbs)} {rng.choice(things)}"
            decision = route(prompt, config=config, state=state, task_boundary=True)
            state, label = decision.state, rng.choice(PROFILES) if rng.random() < careless else decision.profile
            rows.append({"session": session, "prompt": prompt, "profile": label})
    return rows


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_planted_settings(seed):
    planted = {"fastThreshold": 14, "advancedThreshold": 80}
    tuning = tuned(plan_of(simulated(seed, planted, 0.1, 60)))
    assert tuning.change
    assert tuning.gain.low > 0
    assert 10 < tuning.settings.fast_threshold <= 18
    assert Evaluation(plan_of(simulated(99, planted, 0)), tuning.settings).shares()["in_range"] > 0.95
    assert tuning.removed_and_added()[0]["turns"].max() > 1


@pytest.mark.parametrize(("noise", "conversations"), [(0.15, 30), (0.4, 12)])
def test_the_best_settings_are_changed_in_at_most_one_run_in_ten(noise, conversations):
    runs = [tuned(plan_of(simulated(seed, {}, noise, conversations))) for seed in range(30)]
    assert all(tuning.gain for tuning in runs)
    assert sum(tuning.change for tuning in runs) <= 3


def test_the_middle_of_a_plateau_beats_a_lucky_peak():
    loss = np.full((1, 1, 1, 12, 1), 150.0)
    loss[0, 0, 0, 1], loss[0, 0, 0, 5:10] = 100, 102
    assert choose(loss, (0, 0, 0, 11, 0)) == (0, 0, 0, 7, 0)


def test_too_little_data_and_settings_without_effect_are_said():
    result = tuned(plan_of([{"prompt": "Add a page", "profile": "fast"}] * 20)).to_json()
    assert (result["recommendation"], result["config"]) == ("keep", DEFAULTS.to_json())
    assert "too little data" in result["reason"]
    assert {"hysteresis", "advancedThreshold"} <= set(result["no_effect"])


def test_a_dearer_miss_gives_fewer_misses():
    missed = [tuned(sample_logs(), weight).after.count("missed_escalation") for weight in (0.2, 20)]
    assert missed[0] > missed[1]


def test_a_budget_is_kept_or_said_to_be_out_of_reach():
    tuning = tuned(sample_logs(), budget=5)
    assert tuning.change
    assert tuning.after.costs["cost"]["router"] <= 5 < tuning.before.costs["cost"]["router"]
    assert "no setting is within the budget" in tuned(sample_logs(), budget=0.01).reason
    with pytest.raises(InputError, match="budget needs agent logs"):
        tuned(plan_of([{"prompt": "a"}]), budget=5)


def test_cache_aware_is_recommended_on_cost_alone():
    tuning = tuned(Plan(load(FIXTURES / "logs"), DEFAULTS))
    assert (tuning.change, tuning.changes()) == (True, {"switchPolicy": ("stable", "cache-aware")})
    assert tuning.saving.low > 0


def test_a_refit_is_judged_on_held_out_conversations():
    rows = [{"session": n // 4, "prompt": f"Update the readme for part {n}", "profile": "balanced"} for n in range(60)]
    rows += [{"session": n, "prompt": "commit this", "profile": "balanced"} for n in range(15)] * 3
    result = refit(plan_of(rows))
    assert result.gain.low > 0
    assert "beat the shipped ones" in str(result)


def tasks(strong_solves_alone):
    def row(prompt):
        weak = {"solved": prompt != strong_solves_alone, "cost": 1}
        return {"prompt": prompt, "outcomes": {"small": weak, "large": {"solved": True, "cost": 3}}}

    models = {"fast": "small", "balanced": "small", "advanced": "large"}
    return outcomes(Evaluation(plan_of([row("Rename it"), row("Redesign it")] * 20, models=models)))


def test_outcomes_by_hand():
    good, bad = tasks("Redesign it"), tasks("Rename it")
    assert (good.solved, good.cost, good.random_solved, good.apgr.value) == (1, 2, 0.75, 0.75)
    assert (bad.solved, bad.random_solved, bad.apgr.value) == (0.5, 0.75, 0.25)
    assert [summary.on_outcomes(each)[0].count("no better") for each in (good, bad)] == [0, 1]


def test_on_swebench_the_router_is_no_better_than_random(real):
    observed = outcomes(Evaluation(Plan(load(real / "swebench-verified.jsonl"), DEFAULTS)))
    assert (100 * observed.singles["solved"]).round(1).tolist() == [34.8, 45.0, 59.8, 64.8, 65.0, 67.6]
    assert observed.singles["cost"].round(3).tolist() == [0.038, 0.210, 0.035, 0.371, 0.280, 1.131]
    assert observed.apgr.low < 0.5 < observed.apgr.high
    assert "no better than random" in summary.on_outcomes(observed)[0]
