"""A user's own function as the classifier of an analysis."""

import os
from dataclasses import dataclass

import pandas as pd
import pytest

import routerlib
from routerlib import InputError
from routerlib.history import records
from tests.tables import history_of, save


def by_length(prompt):
    return min(len(prompt), 100)


@pytest.fixture
def history():
    return routerlib.load(routerlib.sample("logs"), labels=routerlib.sample("labels.json"))


def test_a_replay_routes_by_its_scores():
    history = history_of([{"prompt": "x" * length} for length in (34, 35, 70)])
    turns = routerlib.replay(history, {"classifier": by_length}).turns
    assert turns["score"].tolist() == [34, 35, 70]
    assert turns["profile"].tolist() == ["fast", "balanced", "advanced"]


@pytest.mark.slow
def test_it_is_called_once_for_each_turn_and_in_this_process(history, here, monkeypatch):
    monkeypatch.setattr(records, "_BATCH", 10)
    monkeypatch.setattr(records, "_PARALLEL_FROM", 10)
    calls = []

    def scorer(prompt):
        calls.append(os.getpid())
        return by_length(prompt)

    own = {"classifier": scorer}
    routerlib.compare(history, {"ours": {}, "own": own, "low": own | {"defaultThinking": "low"}})
    for other_work in range(100):
        history.remembered(other_work, dict)
    routerlib.tune(history.with_labels({}), own)
    routerlib.report(history, here / "report.html", own)
    assert calls == [os.getpid()] * history.turn_count


def test_two_functions_never_share_a_result(history):
    @dataclass
    class Constant:  # it cannot be hashed, and all of them print alike
        score: int

        def __call__(self, prompt):
            return self.score

        def __repr__(self):
            return "constant"

    for score in range(0, 100, 4):
        for scorer in (lambda prompt, score=score: score, Constant(score + 1)):
            assert set(routerlib.replay(history, {"classifier": scorer}).turns["score"]) == {scorer("")}
    assert routerlib.tune(history, {"classifier": Constant(5)}).config["classifier"].score == 5


def test_tune_searches_its_thresholds_and_keeps_it(here):
    lengths = [10, 30, 45, 55, 62, 80, 95]
    profiles = ["fast"] * 3 + ["balanced"] * 3 + ["advanced"]
    rows = [{"prompt": "x" * length, "profile": profile} for length, profile in zip(lengths, profiles, strict=True)]
    tuning = routerlib.tune(history_of(rows * 10), {"classifier": by_length})
    assert (tuning.recommendation, tuning.advised.in_range) == ("change", 1)
    assert tuning.config["classifier"] is by_length
    assert set(tuning.grid["classifier"]) == {"by_length()"}
    assert "by_length()" in str(tuning)
    with pytest.raises(InputError, match="Python function"):
        tuning.write(here / "settings.json")
    assert not (here / "settings.json").exists()


@pytest.mark.parametrize("fault", [lambda prompt: {}[prompt], lambda prompt: prompt, lambda prompt: 101])
def test_a_fault_names_the_turn_and_not_its_prompt(fault):
    frame = pd.DataFrame(
        {"prompt": ["Add a page", "Rename the zebra and all of the pages that link to it"]}, ["a", "b"]
    )
    with pytest.raises(InputError, match="turn 'b'") as error:
        routerlib.replay(frame, {"classifier": lambda prompt: fault(prompt) if "zebra" in prompt else 1})
    assert "Rename" not in str(error.value)


def test_fit_says_that_it_cannot_change_a_function(history):
    with pytest.raises(InputError, match=r"cannot change by_length\(\)"):
        routerlib.fit(history, {"classifier": by_length})


def test_a_comparison_with_weights_that_were_fitted_on_its_prompts_says_so(cli, here):
    rows = [{"session": n, "prompt": f"Update the readme for part {n}", "profile": "fast"} for n in range(30)]
    history = routerlib.load(save(here / "t.jsonl", rows))
    routerlib.fit(history).write("fitted.json", force=True)
    with pytest.warns(UserWarning, match="fitted on these same prompts"):
        table = routerlib.compare(history, {"mine": {"classifier": by_length}, "fitted": "fitted.json"})
    assert "fitted on these same prompts" in repr(table)
    assert "fitted on these same" in cli("compare", "t.jsonl", "--config", "fitted.json", "--json").err
    assert "fitted on" not in repr(routerlib.compare(history, {"mine": {}, "shipped": {"classifier": "contextual"}}))
