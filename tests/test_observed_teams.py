"""How often a comparison is wrong, and how soon it is right, on the real conversations of 27 teams.

Run as `python -m tests.test_observed_teams FOLDER` to measure the rates in docs/evidence.md on the unpacked logs.
"""

import sys
from pathlib import Path

import numpy as np
import pytest

import routerlib
from routerlib.cost import planning
from routerlib.cost.conversations import sessions_of
from routerlib.plumbing.sequences import ratio_of_means

UNDECIDED = ("too early", "no real difference")
TOKENS = ["input", "cache_read", "cache_write", "output", "long_write"]
MOST, STEP = 300, 20  # conversations


def toss(history, rng, share=0.5):
    """A group for each conversation, in a random order."""
    sessions = rng.permutation(history.conversations["session"].to_numpy(str))
    return {session: "b" if rng.random() < share else "a" for session in sessions}


def first_verdict(history, groups):
    """The first verdict if one looks after every STEP conversations, and how many it took."""
    for size in range(STEP, min(MOST, len(groups)) + 1, STEP):
        so_far = dict(list(groups.items())[:size])
        if len(set(so_far.values())) == 2:
            verdict = routerlib.observed(history, so_far, second="b", randomised=True).verdict
            if verdict not in UNDECIDED:
                return verdict, size
    return None, np.inf


def share_different(history, runs, share=0.5):
    rng = np.random.default_rng(1)
    return np.mean([first_verdict(history, toss(history, rng, share))[0] is not None for _ in range(runs)])


def sizes_that_found_a_halving(history, runs):
    """Each request of the second group has half of its real tokens. A size is infinite if the test missed that."""
    rng, sizes = np.random.default_rng(2), []
    for _ in range(runs):
        groups, requests = toss(history, rng), history.requests
        requests.loc[requests["session"].map(groups) == "b", TOKENS] //= 2
        verdict, size = first_verdict(history.with_requests(requests), groups)
        sizes.append(size if verdict == "cheaper" else np.inf)
    return np.array(sizes)


def found_at_the_planned_size(history, runs):
    """For each project: plan on its earlier conversations, then seek a halving in draws from its later ones."""
    rng, shares = np.random.default_rng(0), []
    for _, sessions in sessions_of(history).sort_values("began").groupby("project"):
        if len(sessions) >= 20:
            half = len(sessions) // 2
            size = planning.needed(0.5, planning.spread_of(sessions[:half]))
            is_second = np.arange(size) % 2 == 1
            draws = rng.choice(sessions["cost"][half:], (runs, size)) * np.where(is_second, 0.5, 1)
            shares.append(np.mean([ratio_of_means(costs, is_second, np.zeros(size, int)).high < 1 for costs in draws]))
    return np.array(shares)


@pytest.fixture(scope="module")
def history(teams):
    return routerlib.load(teams)


def test_equal_groups_are_rarely_called_different_at_any_look(history):
    assert share_different(history, runs=100) <= 0.06


def test_a_halving_is_found_by_300_conversations(history):
    assert np.isfinite(sizes_that_found_a_halving(history, runs=60)).mean() >= 0.85


def test_the_planned_size_finds_a_halving_in_later_conversations(history):
    shares = found_at_the_planned_size(history, runs=50)
    assert len(shares) >= 10
    assert shares.mean() >= 0.75


def measure(folder, runs=500):
    history = routerlib.load(folder)
    for share in (0.5, 0.2):
        print(f"equal groups, {share:.0%} in the second: {share_different(history, runs, share):.1%}", flush=True)
    sizes = sizes_that_found_a_halving(history, runs)
    print(f"a halving by {MOST}: {np.isfinite(sizes).mean():.1%}, half of them by {np.median(sizes):.0f}", flush=True)
    found = found_at_the_planned_size(history, runs)
    print(f"a halving at the planned size: {found.mean():.1%}, by project {np.sort(found).round(2)}", flush=True)
    teams = [team for team in map(routerlib.load, sorted(folder.glob("team-*"))) if team.conversation_count >= 40]
    wrong = np.mean([share_different(team, runs // 5) for team in teams])
    print(f"equal groups within each of {len(teams)} teams: {wrong:.1%}")


if __name__ == "__main__":
    measure(Path(sys.argv[1]))
