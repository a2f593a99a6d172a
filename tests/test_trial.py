"""Reading a live trial back, in seeded simulations."""

import random
from datetime import date, timedelta

import pytest

from routerlib.history.complaints import is_complaint
from routerlib.tuning.trial.trial import compared, turns_needed
from tests.logs import PiLog, trial_log
from tests.tables import history_of

RATE, TURNS_EACH = 0.1, 20


def verdicts(runs, turns, fast):
    """The first verdict of each trial, if one looks after every five conversations."""
    rng, rates, days = random.Random(0), {"fast": fast, "control": RATE}, turns // TURNS_EACH
    found = []
    for _ in range(runs):
        history = history_of(*(trial_log(rng, number, TURNS_EACH, rates) for number in range(days)))
        ends = [date(2026, 11, 1) + timedelta(day) for day in range(days - 1, 8, -5)]
        looks = (compared(history.between(until=end)).verdict for end in reversed(ends))
        found.append(next((verdict for verdict in looks if verdict != "too early"), "too early"))
    return found


@pytest.mark.slow
def test_a_doubling_of_complaints_is_found_at_the_stated_size():
    assert turns_needed(RATE, 0.5) == 760
    found = verdicts(100, 760, 2 * RATE)
    assert found.count("fast is worse") >= 80
    assert found.count("fast is fine") <= 5


@pytest.mark.slow
def test_equal_arms_are_rarely_called_different():
    found = verdicts(100, 1200, RATE)
    assert found.count("fast is worse") <= 5
    assert found.count("fast is fine") >= 63


@pytest.mark.parametrize(("conversations", "verdict"), [(12, "too early"), (25, "fast is fine")])
def test_turns_without_any_trouble_are_fine_only_once_they_are_many(conversations, verdict):
    rng, rates = random.Random(0), {"fast": 0, "control": 0}
    history = history_of(*(trial_log(rng, number, TURNS_EACH, rates) for number in range(conversations)))
    assert compared(history).verdict == verdict


def test_a_small_trial_is_too_early_and_says_what_it_needs():
    trial = compared(history_of(trial_log(random.Random(0), 1, 40, {"fast": 0.9, "control": 0})))
    assert (trial.verdict, trial.table["low"].isna().all()) == ("too early", True)
    assert f"about {trial.more_turns:,} more turns" in str(trial)


def test_each_sign_by_hand():
    log = PiLog().routed("fast", trial="fast").prompt("Rename it")
    log.reply(0, 0, 100_000, 0, "openai-codex/gpt-5.6-luna", fails=True).entry(
        "custom", customType="routerlib.escalation", data={}
    )
    log.routed("balanced", trial="control").prompt("That didn't work").reply(0, 0, 100_000, 0, stopReason="aborted")
    log.entry("custom", customType="routerlib.control", data={"mode": "manual"})
    table = compared(history_of(log)).table
    fast = {
        "cost": 0.025 + 0.23,
        "requests": 1,
        "tokens": 100_000,
        "failed_steps": 1,
        "escalated": 1,
        "complaint": 1,
        "trouble": 1,
    }
    assert table["fast"].to_dict() == pytest.approx(fast | {"interrupted": 0, "manual_switch": 0})
    assert table["control"][["cost", "interrupted", "manual_switch", "complaint"]].tolist() == pytest.approx(
        [0.25, 1, 1, 0]
    )


COMPLAINTS = ["still broken", "no, that's wrong", "that didn't work", "you broke the build", "push still fails"]
COMPLAINTS += ["undo that, it's not what I asked", "还是不行", "你改壞了", "まだ直っていません", "아직도 안 돼"]
COMPLAINTS += ["still spinning", "I’m still seeing two rows", "The export button is not working"]
OTHERS = ["Fix the broken link", "if it still fails, add a retry", "is it still failing?", "no thanks", "undo that"]
OTHERS += ["we still need docs", 'Print "still broken"', "what is wrong with this query?", "修复这个错误", ""]
OTHERS += ["are we still using lodash?", "I am not working on that", "check which files are still unstaged"]


@pytest.mark.parametrize("prompt", COMPLAINTS + OTHERS)
def test_a_complaint_is_about_the_last_turns_work(prompt):
    assert is_complaint(prompt) == (prompt in COMPLAINTS)
