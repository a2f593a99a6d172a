"""What a History tells of itself, and the new histories that are made from one."""

import gc
import json
import pickle

import pandas as pd
import pytest

import routerlib
from routerlib.history import words
from routerlib.plumbing.amounts import money
from tests.tables import history_of


@pytest.fixture(scope="module")
def logs():
    return routerlib.load(routerlib.sample("logs"), labels=routerlib.sample("labels.json"))


def test_a_history_tells_what_was_read(logs):
    table = history_of([{"prompt": "a", "session": "x"}, {"prompt": "b"}, {"prompt": "c", "session": "x"}])
    assert (table.is_sample, table.has_usage, table.turn_count, table.conversation_count) == (False, False, 3, 2)
    assert table.conversations[["session", "first_turn", "turns"]].values.tolist() == [["x", 0, 2], ["line 2", 2, 1]]
    assert (table.prompts, table.turn(1).line) == (["a", "c", "b"], 3)
    assert (logs.is_sample, logs.has_usage, len(logs.files)) == (True, True, 15)
    assert set(logs.conversations["agent"]) == {"Claude Code", "Codex", "Pi"}
    assert table.period is None and logs.period[0] <= logs.turns["time"].min() < logs.period[1]


def test_a_result_is_remembered_for_the_very_function_that_gave_it():
    history = history_of([{"prompt": "a"}])
    for score in range(40):  # a new function often takes the address of one that is gone
        assert history.remembered(("scores", lambda: None), lambda score=score: score) == score
        gc.collect(0)

    class Scorer(list):  # unhashable, and its repr changes
        def __call__(self):
            self.append(1)
            return len(self)

    scorer = Scorer()
    assert [history.remembered([scorer], scorer) for _ in range(2)] == [1, 1]
    assert [history.remembered(scorer.__call__, scorer) for _ in range(2)] == [2, 2]


def test_a_history_can_be_pickled_after_tuning(logs):
    routerlib.tune(logs, {})
    copy = pickle.loads(pickle.dumps(logs))
    pd.testing.assert_frame_equal(routerlib.replay(copy, {}).turns, routerlib.replay(logs, {}).turns)


@pytest.mark.parametrize(("requests", "lines", "heavy"), [(10, 20, 0), (11, 0, 1), (0, 21, 1)])
def test_a_turn_is_heavy_past_10_requests_or_20_lines(requests, lines, heavy):
    assert history_of([{"prompt": "a", "requests": requests, "edit_lines": lines}]).heavy.tolist() == [heavy]


def test_recorded_costs_stand_beside_the_list_prices_of_the_same_requests(logs):
    recorded = logs.requests.dropna(subset="recorded_cost")
    paid, count, listed = recorded[["recorded_cost", "count", "cost"]].sum()
    assert 0 < len(recorded) < len(logs.requests)
    assert f"{money(paid)} as paid for {count:,.0f} requests, which list at {money(listed)}" in words.bill(logs)


def test_the_sample_is_known_by_any_path(monkeypatch):
    monkeypatch.chdir(routerlib.sample("logs"))
    assert routerlib.load("../prompts.jsonl").is_sample


def test_an_entry_that_gives_only_a_price_keeps_the_models_levels_and_limits(tmp_path):
    entry = {"provider": "anthropic", "id": "claude-haiku-4-5", "cost": {"input": 7, "output": 9}}
    (tmp_path / "prices.json").write_text(json.dumps([entry]))
    for models in ([entry], tmp_path / "prices.json"):
        (model,) = routerlib.load(models=models).prices
        assert (model.cost.input, model.context_window, "high" in model.levels) == (7, 200_000, True)
    assert routerlib.load(models=[entry | {"Reasoning": False}]).prices[0].levels == ("off",)
