"""The `experiment` setting and its draw, as `serve` answers them. tests/pi/test_experiments.py runs them in Pi."""

import pytest

from routerlib.pi.service import answer
from routerlib.router.settings import as_settings, layered

LUNA, TERRA, SOL = (f"openai-codex/gpt-5.6-{name}" for name in ("luna", "terra", "sol"))
ARMS = {"now": {"model": SOL, "thinking": "xhigh"}, "new": {"models": {"fast": "terra"}, "delegation": True}}


def asked(arms=ARMS, config=None, **request):
    return answer({"prompt": "Rename it", "config": {"experiment": arms, **(config or {})}, **request})


def in_arm(name, arms=ARMS):
    return asked(arms, experiment_key="any")["enrolment"] | {"arm": name}


@pytest.mark.parametrize(
    ("arms", "cause"),
    [
        (True, "Expected `object`"),
        ({"now": {}}, "two arms"),
        ({"a": {}, "b": {}, "c": {}}, "two arms"),
        ({"a": {}, " ": {}}, "two arms"),
        ({"a": {}, "b": SOL}, "Expected `object`"),
        ({"a": {}, "b": {"model": ""}}, "experiment.b.model must be"),
        ({"a": {}, "b": {"model": SOL, "thinking": "hard"}}, "experiment.b.thinking must be"),
        ({"a": {}, "b": {"model": SOL, "hysteresis": 5}}, "not 'hysteresis'"),
        ({"a": {}, "b": {"clasifier": "rules"}}, "did you mean classifier?"),
        ({"a": {}, "b": {"classifier": len}}, "cannot be a function"),
        ({"a": {}, "b": {"experiment": ARMS}}, "cannot hold experiment"),
    ],
)
def test_an_experiment_with_any_fault_is_refused_whole(arms, cause):
    settings = as_settings({"experiment": arms})
    assert settings.experiment is None
    assert cause in settings.warnings[0]


def test_an_experiment_is_written_as_it_was_given_and_a_later_layer_can_end_it():
    settings = as_settings({"experiment": ARMS})
    assert settings.to_json()["experiment"] == ARMS
    assert layered(settings, {"experiment": False}, "project") == as_settings(None)


def test_the_draw_is_fair_and_owes_nothing_to_the_prompt():
    def draws(prompt):
        return [asked(experiment_key=f"session {n}", prompt=prompt)["enrolment"]["arm"] for n in range(400)]

    arms = draws("Rename it")
    assert arms == draws("Redesign it")
    assert 170 < arms.count("new") < 230


def test_the_id_and_the_draw_stay_as_stored_sessions_know_them():
    assert asked(experiment_key="a")["enrolment"] == {
        "experiment": "70533a5db537",
        "arm": "now",
        "arms": ("now", "new"),
    }


def test_each_kind_of_arm_runs_as_it_says():
    fixed, routed = (asked(enrolment=in_arm(name), config={"escalateAfter": 1}) for name in ARMS)
    assert (fixed["model"], fixed["thinking"], fixed["escalate_after"]) == (SOL, "xhigh", None)
    assert (routed["model"], routed["thinking"], routed["escalate_after"]) == (TERRA, "low", 1)
    assert [asked(op="delegate", enrolment=in_arm(name))["delegation"] for name in ARMS] == [False, True]
    assert asked(enrolment=in_arm("now"), override={"target": "fast"})["model"] == LUNA


def test_other_arms_are_another_experiment_which_takes_in_no_running_conversation():
    changed = ARMS | {"now": {"model": SOL, "thinking": "low"}}
    respelt = ARMS | {"now": {"thinking": "xhigh", "model": SOL}}
    assert in_arm("now", changed) != in_arm("now") == in_arm("now", respelt)
    left = asked(changed, enrolment=in_arm("now"))
    assert (left["enrolment"], left["model"]) == (None, LUNA)


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"config": {"enabled": False}}, '"enabled" is false'),
        ({"config": {"shadow": True}}, '"shadow" is true'),
        ({"models": [LUNA, TERRA]}, f"arm 'now', {SOL}, is not available"),
        ({"arms": {"a": {}, "b": {"model": "gpt"}}}, "fits several models"),
    ],
)
def test_an_experiment_that_cannot_run_takes_in_nobody_and_says_why(request_, cause):
    paused = asked(experiment_key="any", **request_)
    assert paused["enrolment"] is None
    assert cause in paused["warnings"][0]


def test_the_trial_rests_inside_an_experiment():
    arms = {"a": {}, "b": {}}
    assert asked(arms, {"trial": 1})["trial"] == "control"
    assert asked(arms, {"trial": 1}, experiment_key="any")["trial"] is None
