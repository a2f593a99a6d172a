"""The array replay, the search, and outcomes."""

import doctest
import json
import random
import sys

import numpy as np
import pytest
from hypothesis import strategies as st

import routerlib
from routerlib import InputError, replay, route, sample, tune
from routerlib.plumbing import arrays
from routerlib.plumbing.intervals import ratio
from routerlib.router.models import DEFAULT_MODELS, PROFILES
from routerlib.router.settings import DEFAULTS, as_settings
from routerlib.tuning import _arrays
from routerlib.tuning._arrays import grid_of, plan_for, sweep, totals
from routerlib.tuning.plain.decisions import routes, situations
from routerlib.tuning.searching.objective import middle_of
from routerlib.tuning.searching.words import reason, recommendation
from tests.logs import PiLog
from tests.strategies import CONFIGS, KNOBS, REQUESTS, for_all
from tests.tables import figures_of, history_of

ROUTE = ["profile", "model", "thinking", "retained"]
OWN = st.sampled_from([{}, {}, {}, {"hysteresis": 40}, {"enabled": False}, {"hysteresis": 0, "defaultThinking": "max"}])


@pytest.fixture(scope="module")
def labelled():
    return routerlib.load(sample("logs"), labels=sample("labels.json"))


def taken(now):
    return now.turns[ROUTE].astype(object).where(now.turns[ROUTE].notna(), None).to_dict("records")


@pytest.mark.parametrize("module", [_arrays, arrays])
def test_the_examples_in_the_docstrings_hold(module):
    result = doctest.testmod(module)
    assert (result.failed, result.attempted > 0) == (0, True)


@pytest.mark.filterwarnings("ignore:fastThreshold is above")
@for_all(
    st.lists(st.lists(st.tuples(REQUESTS, OWN), min_size=1, max_size=8), min_size=1, max_size=3),
    CONFIGS,
    st.lists(KNOBS, min_size=1, max_size=4),
    quick=12,
    thorough=200,
)
def test_the_array_replay_equals_the_router(conversations, config, grid):
    rows = [turn | {"session": i, "config": own} for i, turns in enumerate(conversations) for turn, own in turns]
    history = history_of(rows)
    plan = plan_for(history, as_settings(config))
    together = sweep(plan, grid_of(map(as_settings, grid)), np.arange(len(conversations)))
    for column, knobs in enumerate(grid):
        expected = []
        for turns in conversations:
            state = None
            for request, own in turns:
                valid = {key: value for key, value in own.items() if value != 0 or key == "enabled"}
                decision = route(**request, config=config | knobs | valid, state=state)
                state = decision.state
                expected.append({name: getattr(decision, name) for name in ROUTE})
        alone = replay(history, config | knobs)
        assert taken(alone) == expected
        assert (together.route[:, column] == alone.router.routes).all()


@pytest.mark.parametrize("gone", PROFILES)
def test_without_a_model_the_replay_falls_back_as_pi_would(labelled, gone):
    now = replay(labelled, {"classifier": "contextual"}, unavailable=[gone])
    live = routes(list(situations(labelled, labelled.records.turns, now.settings, [gone])), as_in_pi=True)
    assert taken(now) == [{name: getattr(each, name) for name in ROUTE} for each in live]
    assert gone not in set(now.turns["profile"])
    assert now.cost != replay(labelled, {"classifier": "contextual"}).cost


def test_a_provider_can_be_taken_away():
    history = history_of([{"prompt": "Add a page"}, {"prompt": "Redesign it"}])
    config = {"models": {"advanced": "anthropic/claude-opus-4-6"}}
    for gone, profiles in (("anthropic", {"balanced"}), ("openai-codex", {"none", "advanced"})):
        assert set(replay(history, config, unavailable=[gone]).turns["profile"].fillna("none")) == profiles


@pytest.mark.parametrize("gone", [["openai"], ["codex"], [""], [3], 3])
def test_a_name_that_would_take_nothing_away_is_refused(gone):
    with pytest.raises(InputError, match="unavailable"):
        replay(history_of([{"prompt": "Add a page"}]), unavailable=gone)


@pytest.mark.parametrize("block", [2**21, 64])
def test_grid_totals_equal_each_setting_replayed_alone(monkeypatch, labelled, block):
    monkeypatch.setattr(sys.modules[totals.__module__], "_SWEPT_AT_ONCE", block)
    rng, fixed = random.Random(0), {"classifier": "contextual", "escalateAfter": 1}
    each = [
        replay(
            labelled,
            fixed | {"fastThreshold": rng.randint(1, 60), "hysteresis": rng.randint(1, 40), "switchPolicy": policy},
        )
        for policy in ("stable", "always", "cache-aware") * 10
    ]
    groups = [np.arange(0, 15, 2), np.arange(1, 15, 2)]
    sums = totals(labelled, plan_for(labelled, each[0].settings), grid_of(now.settings for now in each), groups)
    for column, now in enumerate(each):
        assert {name: sums[name][:, column].sum() for name in sums} == pytest.approx(
            {name: now.counts[name].sum() for name in sums}
        )


def test_shares_switches_and_baselines_by_hand():
    rows = [
        {"session": 1, "prompt": "Rename it", "profile": "advanced", "min_thinking": "high"},
        {"session": 1, "prompt": "Redesign it", "max_profile": "balanced", "min_thinking": "high"},
        {"session": 1, "prompt": "Add a page"},
        {"session": 2, "prompt": "Rename it", "profile": "fast"},
        {"session": 3, "prompt": "Add a page", "profile": "balanced", "models": []},
    ]
    figures = figures_of(history_of(rows))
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


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5))])
def test_the_search_finds_planted_settings(seed):
    planted = {"fastThreshold": 14, "advancedThreshold": 80}
    tuning = tune(history_of(simulated(seed, planted, 0.1, 60)))
    assert tuning.change
    assert tuning.held_out.gain.low > 0
    assert 10 < tuning.settings.fast_threshold <= 18
    assert replay(history_of(simulated(99, planted, 0)), tuning.config).in_range > 0.95
    assert len(tuning.errors_moved()[0]) > len(tuning.errors_moved()[1])


@pytest.mark.slow
@pytest.mark.parametrize(("noise", "conversations"), [(0.15, 30), (0.4, 12)])
def test_the_best_settings_are_never_changed_in_thirty_runs(noise, conversations):
    runs = [tune(history_of(simulated(seed, {}, noise, conversations))) for seed in range(30)]
    assert all(tuning.held_out.gain for tuning in runs)
    assert not any(tuning.change for tuning in runs)


def test_the_middle_of_a_plateau_beats_a_lucky_peak():
    loss = np.full((1, 1, 1, 12, 1), 150.0)
    loss[0, 0, 0, 1], loss[0, 0, 0, 5:10] = 100, 102
    assert middle_of(loss < 105, (0, 0, 0, 11, 0)) == (0, 0, 0, 7, 0)


def test_too_little_data_and_settings_without_effect_are_said():
    tuning = tune(history_of([{"prompt": "Add a page", "profile": "fast"}] * 20))
    assert (tuning.recommendation, tuning.config) == ("keep", DEFAULTS.to_json())
    assert all(words in str(tuning) for words in ("too little data", "hysteresis has no effect"))


def test_the_search_is_the_same_wherever_the_settings_stand_and_keeps_values_off_its_grid(labelled):
    first, second = (tune(labelled, {"hysteresis": band, "advancedThreshold": 72.5}) for band in (3, 33))
    assert first.searched is second.searched
    over_the_limit = {"classifier": "contextual", "fastThreshold": 70, "advancedThreshold": 72.5}
    unlabelled = tune(labelled.with_labels({}), over_the_limit, max_heavy_on_fast=0.3)
    assert (unlabelled.change, unlabelled.config["advancedThreshold"]) == (True, 72.5)


def test_writing_advice_sets_only_what_differs_from_the_file(here):
    (here / "s.json").write_text('{"fastThreshold": 5, "debug": true}')
    tuning = tune(work({"Add a page"}), "s.json")
    assert tuning.changes_to("s.json") == tuning.changes
    assert tuning.write("s.json") == list(tuning.changes) == ["fastThreshold"]
    assert json.loads((here / "s.json").read_text()) == {"fastThreshold": tuning.config["fastThreshold"], "debug": True}
    assert tuning.write("s.json") == []


def test_advice_from_the_sample_warns_before_it_reaches_pi(agent):
    with pytest.warns(UserWarning, match="sample data"):
        tune(routerlib.load()).write(agent / "codex-router.json")


def test_a_dearer_miss_gives_fewer_misses(labelled):
    missed = [tune(labelled, miss_weight=weight).after.count("missed_escalation") for weight in (0.2, 20)]
    assert missed[0] > missed[1]


def test_a_budget_is_kept_or_said_to_be_out_of_reach(labelled):
    tuning = tune(labelled, budget=7)
    assert tuning.change
    assert tuning.after.cost <= 7 < tuning.before.cost
    assert "No setting is within the budget" in str(tune(labelled, budget=0.01))
    with pytest.raises(InputError, match="budget needs agent logs"):
        tune(history_of([{"prompt": "a"}]), budget=5)


@pytest.mark.parametrize(
    "aim", [{"budget": 7, "max_heavy_on_fast": 0.05}, {"budget": 0.01}, {"budget": 7.5}, {"budget": 99}]
)
def test_advice_that_leaves_the_budget_broken_says_so_in_its_verdict(labelled, aim):
    for history in (labelled, labelled.between(until=labelled.period[0].date())):
        tuning = tune(history, **aim)
        said = ["over the budget of" in text for text in (recommendation(tuning).verdict, reason(tuning))]
        assert said == [tuning.advised.cost > aim["budget"]] * 2


def test_advice_that_leaves_the_limit_broken_says_so_in_its_verdict():
    tuning = tune(work({"Explain it", "Add a page"}), budget=0.01)
    assert "put 50.0% of the heavy turns on fast, which is over the limit" in recommendation(tuning).verdict


def work(heavy_prompts):
    """Forty conversations in which a rename, an explanation and a feature each cost the same tokens."""
    logs = [PiLog(str(day), day) for day in range(40)]
    for log in logs:
        for prompt in ("Rename it", "Explain it", "Add a page"):
            log.wait(900).prompt(prompt).reply(10_000, edit=30 * (prompt in heavy_prompts))
    return history_of(*logs)


def test_without_labels_the_search_finds_the_least_cost_within_the_limit(labelled):
    tuning = tune(work({"Add a page"}), {"fastThreshold": 5})
    assert (tuning.ground, tuning.held_out.heavy_on_fast.value) == ("cheaper", 0)
    assert tuning.advised.turns["profile"][:3].tolist() == ["fast", "fast", "balanced"]
    assert ["error" in str(each) for each in (tuning, tune(labelled))] == [False, True]
    assert "what each logged turn went on to do" in str(tuning)


def test_settings_over_the_limit_are_changed_even_at_a_cost():
    history = work({"Explain it", "Add a page"})
    tuning = tune(history)
    assert (tuning.ground, tuning.before.heavy_on_fast, tuning.advised.heavy_on_fast) == (
        "back within the limit",
        0.5,
        0,
    )
    assert tuning.advised.cost > tuning.before.cost
    assert tune(history, max_heavy_on_fast=0.7).recommendation == "keep"


def test_with_no_heavy_turn_nothing_is_sent_to_fast_for_being_cheap():
    assert tune(work(set())).ground == "too little data"


def test_with_labels_the_limit_can_be_added(labelled):
    free, limited = tune(labelled, miss_weight=0.2), tune(labelled, miss_weight=0.2, max_heavy_on_fast=0.1)
    assert limited.after.heavy_on_fast <= 0.1 < free.after.heavy_on_fast


@pytest.mark.slow
def test_tuned_without_labels_on_half_of_the_teams_conversations_the_other_half_costs_less(teams):
    """At the default advancedThreshold, the turns on advanced use the saving up: see docs/evidence.md."""
    files = sorted(teams.glob("*/*.jsonl"))
    config = {"models": dict(zip(PROFILES, DEFAULT_MODELS, strict=True)), "advancedThreshold": 100}
    for seen, other in ((files[::2], files[1::2]), (files[1::2], files[::2])):
        now = replay(routerlib.load(*other), tune(routerlib.load(*seen), config).config)
        assert now.saving.value >= 0.04
        assert now.saving.low > 0
        assert now.heavy_on_fast <= 0.15


def test_a_refit_is_judged_on_held_out_conversations():
    rows = [{"session": n // 4, "prompt": f"Update the readme for part {n}", "profile": "balanced"} for n in range(60)]
    rows += [{"session": n, "prompt": "commit this", "profile": "balanced"} for n in range(15)] * 3
    result = routerlib.fit(history_of(rows), {"classifier": "contextual"})
    assert (result.better, result.config["weights"]["version"]) == (True, 1)
    assert "beat the current ones" in str(result)


def test_a_refit_gains_nothing_from_labels_that_only_their_own_conversation_could_teach():
    """Each conversation has words of its own and a label drawn at random, which a fit that saw it would know."""
    rng, rows = random.Random(0), []
    for session in range(20):
        words = " ".join("".join(rng.choices("bcdfgklmnprst", k=6)) for _ in range(5))
        label = "fast" if session % 2 else "balanced"
        rows += [{"session": session, "prompt": f"Update the {words}", "profile": label}] * 8
    history = history_of(rows)
    result = routerlib.fit(history, {"classifier": "contextual"})
    assert replay(history, result.settings).in_range > 0.9
    assert result.gain.value < 0.2
    assert not result.better


def test_an_interval_is_as_wide_as_the_textbook_95_percent_one():
    amounts = np.random.default_rng(0).normal(10, 2, 400)
    mean, low, high = ratio(amounts, np.ones(400))
    assert mean == pytest.approx(amounts.mean())
    assert (high - low) / 2 == pytest.approx(1.96 * amounts.std() / 20, rel=0.06)


def test_a_refit_learns_from_what_turns_did_and_keeps_none_of_their_words():
    logs = [PiLog(str(day), day) for day in range(30)]
    for log in logs:
        for prompt, lines in (("Update the zebra readme", 30), ("Add a zebra toggle", 0)) * 3:
            log.wait(9).prompt(prompt).reply(edit=lines)
    result = routerlib.fit(history_of(*logs))
    assert (result.by_labels, result.gain.low > 0) == (False, True)
    assert "zebra" not in str(result.settings.to_json())


def tasks(strong_solves_alone):
    def row(prompt):
        weak = {"solved": prompt != strong_solves_alone, "cost": 1}
        return {"prompt": prompt, "outcomes": {"small": weak, "large": {"solved": True, "cost": 3}}}

    models = {"fast": "small", "balanced": "small", "advanced": "large"}
    return replay(history_of([row("Rename it"), row("Redesign it")] * 20), {"models": models}).outcomes()


def test_outcomes_by_hand():
    good, bad = tasks("Redesign it"), tasks("Rename it")
    assert (good.solved, good.cost, good.random_solved, good.apgr.value) == (1, 2, 0.75, 0.75)
    assert (bad.solved, bad.random_solved, bad.apgr.value) == (0.5, 0.75, 0.25)
    assert [str(each).count("no better") for each in (good, bad)] == [0, 1]


@pytest.mark.slow
def test_on_swebench_the_router_is_no_better_than_random(real):
    observed = replay(routerlib.load(real / "swebench-verified.jsonl")).outcomes()
    assert (100 * observed.singles["solved"]).round(1).tolist() == [34.8, 45.0, 59.8, 64.8, 65.0, 67.6]
    assert observed.singles["cost"].round(3).tolist() == [0.038, 0.210, 0.035, 0.371, 0.280, 1.131]
    assert observed.apgr.low < 0.5 < observed.apgr.high
    assert "no better than random" in str(observed)
