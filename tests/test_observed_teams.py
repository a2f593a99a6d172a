"""How often a comparison is wrong, on the real conversations of 27 teams. docs/checking.md gives the measured rates.

Run as `python -m tests.test_observed_teams FOLDER` to measure them on the unpacked logs, with many more runs.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import routerlib

DIFFERENT = ("cheaper", "dearer", "more trouble")
SIZES = [(10, 10), (30, 30), (200, 200), (15, 300), (300, 15)]
TOKENS = ["input", "cache_read", "cache_write", "output", "long_write"]


def split(sessions, sizes, rng):
    chosen = rng.permutation(sessions)[: sum(sizes)]
    return dict(zip(chosen, np.repeat(["a", "b"], sizes), strict=True))


def names_of(history):
    return history.conversations["session"].to_numpy(str)


def verdicts_of_equal_groups(history, sizes, runs):
    rng, sessions = np.random.default_rng(sizes), names_of(history)
    return [routerlib.observed(history, split(sessions, sizes, rng), randomised=True).verdict for _ in range(runs)]


def verdicts_within_teams(folder, runs):
    """Each team that has 40 conversations or more, in two halves."""
    verdicts = []
    for team in sorted(folder.glob("team-*")):
        if len(list(team.rglob("*.jsonl"))) >= 40:
            history = routerlib.load(team)
            if history.conversation_count >= 40:
                verdicts += verdicts_of_equal_groups(history, [history.conversation_count // 2] * 2, runs)
    return verdicts


def halvings(history, size, plantings, runs):
    """Comparisons in which each request of the second group has half of its real tokens."""
    rng, sessions, results = np.random.default_rng(size), names_of(history), []
    for _ in range(plantings):
        whole, halved = np.array_split(rng.permutation(sessions), 2)
        requests = history.requests
        requests.loc[requests["session"].isin(halved), TOKENS] //= 2
        planted = history.with_requests(requests)
        for _ in range(runs):
            first, second = (rng.permutation(half)[:size] for half in (whole, halved))
            groups = dict.fromkeys(first, "a") | dict.fromkeys(second, "b")
            results.append(routerlib.observed(planted, groups, randomised=True))
    return results


def share_different(verdicts):
    return np.isin(verdicts, DIFFERENT).mean()


@pytest.fixture(scope="module")
def history(teams):
    return routerlib.load(teams)


def test_halves_of_one_team_are_rarely_called_different(teams):
    verdicts = verdicts_within_teams(teams, runs=15)
    assert len(verdicts) >= 120
    assert share_different(verdicts) <= 0.10


def test_a_halving_is_found_with_200_conversations_in_each_group(history):
    results = halvings(history, 200, plantings=5, runs=10)
    assert np.mean([result.verdict == "cheaper" for result in results]) >= 0.8
    assert np.mean([result.cost.low <= 0.5 <= result.cost.high for result in results]) >= 0.85


def measure(folder, runs=1000):
    def show(title, verdicts):
        shares = ", ".join(f"{name} {count / len(verdicts):.1%}" for name, count in Counter(verdicts).most_common())
        print(f"{title}: different {share_different(verdicts):.1%} of {len(verdicts)} ({shares})", flush=True)

    history = routerlib.load(folder)
    for sizes in SIZES:
        show(f"equal groups of {sizes}", verdicts_of_equal_groups(history, sizes, runs))
    show("halves of one team", verdicts_within_teams(folder, runs // 5))
    for size in (50, 100, 200):
        results = halvings(history, size, plantings=runs // 10, runs=5)
        show(f"a halving, {size} in each", [result.verdict for result in results])
        print(
            f"  the interval holds a half: {np.mean([each.cost.low <= 0.5 <= each.cost.high for each in results]):.1%}"
        )


if __name__ == "__main__":
    measure(Path(sys.argv[1]))
