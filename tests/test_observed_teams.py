"""How often a comparison is wrong, and how soon it is right, on the real conversations of 27 teams.

Run as `python -m tests.test_observed_teams FOLDER` to measure the rates in docs/evidence.md on the unpacked logs.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import routerlib
from routerlib.checking.measures import measured, strata_of
from routerlib.checking.observed import verdict_of
from routerlib.cost import planning
from routerlib.cost.conversations import whole
from routerlib.plumbing.sequences import difference_of_rates, ratio_of_means

TOKENS = ["input", "cache_read", "cache_write", "output", "long_write"]
MOST, STEP = 300, 20  # conversations


def verdict(both, is_second, factor):
    """That of `observed`, had the second group cost `factor` times as much. Leaving out the rest makes it quick."""
    strata, _ = strata_of(both, is_second)
    cost = ratio_of_means(both["cost"].to_numpy() * np.where(is_second, factor, 1), is_second, strata)
    trouble = difference_of_rates(both["trouble"].to_numpy(), both["turns"].to_numpy(), is_second, strata)
    return verdict_of(cost, trouble)


def first_verdicts(conversations, runs, factor=1, share=0.5, in_order=False):
    """The first difference that each test reports, and at what size, with a look after every STEP conversations."""
    rng, found = np.random.default_rng(1), []
    conversations = conversations[[*planning.ALIKE, "cost", "trouble", "turns", "began"]]
    for _ in range(runs):
        drawn = conversations.iloc[rng.permutation(len(conversations))[:MOST]]
        drawn = drawn.sort_values("began") if in_order else drawn
        is_second = rng.random(len(drawn)) < share
        looks = ((verdict(drawn[:n], is_second[:n], factor), n) for n in range(STEP, len(drawn) + 1, STEP))
        different = (look for look in looks if look[0] not in ("too early", "no real difference"))
        found.append(next(different, ("none", np.inf)))
    return pd.DataFrame(found, columns=["verdict", "size"])


def found_at_the_planned_size(conversations, runs):
    """For each project: plan on its earlier conversations, then seek a halving in draws from its later ones."""
    rng, shares = np.random.default_rng(0), []
    for _, own in conversations.groupby("project"):
        if len(own) >= 20:
            half = len(own) // 2
            size = planning.needed(0.5, planning.spread_of(own[:half]))
            is_second = np.arange(size) % 2 == 1
            draws = rng.choice(own["cost"][half:], (runs, size)) * np.where(is_second, 0.5, 1)
            shares.append(np.mean([ratio_of_means(costs, is_second, np.zeros(size, int)).high < 1 for costs in draws]))
    return np.array(shares)


@pytest.fixture(scope="module")
def history(teams):
    return routerlib.load(teams)


@pytest.fixture(scope="module")
def conversations(history):
    return whole(measured(history))


def test_equal_groups_are_rarely_called_different_at_any_look(conversations):
    assert (first_verdicts(conversations, 200)["verdict"] != "none").mean() <= 0.06


def test_a_halving_is_found_by_300_conversations(conversations):
    assert (first_verdicts(conversations, 100, factor=0.5)["verdict"] == "cheaper").mean() >= 0.85


def test_the_quick_verdict_is_that_of_observed_on_halved_tokens(history, conversations):
    drawn = conversations.sample(MOST, random_state=0)
    is_second = np.arange(MOST) % 2 == 1
    requests = history.requests
    requests.loc[requests["session"].isin(drawn["name"][is_second]), TOKENS] //= 2
    halved = history.with_requests(requests)
    sizes = range(STEP, MOST + 1, STEP)
    groups = (dict(zip(drawn["name"][:n], is_second[:n], strict=True)) for n in sizes)
    verdicts = [routerlib.observed(halved, each, second="True").verdict for each in groups]
    assert verdicts == [verdict(drawn[:n], is_second[:n], 0.5) for n in sizes]
    assert {"too early", "cheaper"} <= set(verdicts)


def test_the_planned_size_finds_a_halving_in_later_conversations(conversations):
    shares = found_at_the_planned_size(conversations, runs=50)
    assert len(shares) >= 10
    assert shares.mean() >= 0.8


def measure(folder, runs=500):
    conversations = whole(measured(routerlib.load(folder)))
    for options in ({}, {"in_order": True}, {"share": 0.2}):
        wrong = (first_verdicts(conversations, runs, **options)["verdict"] != "none").mean()
        halved = first_verdicts(conversations, runs, factor=0.5, **options)
        found = (halved["verdict"] == "cheaper").mean()
        print(f"{options}: wrong {wrong:.1%}, halving found {found:.1%}, median {halved['size'].median()}", flush=True)
    teams = [own for _, own in conversations.groupby("project") if len(own) >= 40]
    wrong = np.mean([first_verdicts(own, runs // 2)["verdict"] != "none" for own in teams])
    print(f"within each of {len(teams)} teams: wrong {wrong:.1%}")
    found = found_at_the_planned_size(conversations, runs)
    print(f"a halving at the planned size: {found.mean():.1%}, by project {np.sort(found).round(2)}")


if __name__ == "__main__":
    measure(Path(sys.argv[1]))
