"""Made-up logs on which a comparison is easily wrong."""

import tarfile
from pathlib import Path

import pytest

import routerlib
from routerlib import observed


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verdicts")
    with tarfile.open(Path(__file__).parent / "cases/verdicts/logs.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def test_the_tails_of_older_conversations_join_no_group(cases):
    result = observed(routerlib.load(cases / "since-tails", since="2026-12-01"), "model")
    assert (list(result.conversations.values()), result.verdict) == ([20, 20], "no real difference")
    assert "leaves out 10 conversations of which the dates cut" in str(result)


def test_a_fork_counts_with_the_conversation_that_it_came_from(cases):
    history = routerlib.load(cases / "fork-across-date")
    result = observed(history, "2026-12-01")
    assert list(result.conversations.values()) == [1, 1]
    assert result.table.loc["turns", ["first", "second"]].tolist() == [6, 1]
    with pytest.raises(routerlib.InputError, match="every conversation began from"):
        observed(history.between("2026-12-01"), "2026-12-02T09:30")


def test_a_backup_taken_midway_is_no_second_conversation(cases):
    logs = cases / "older-copy/logs"
    alone = observed(routerlib.load(logs / "current"), "2026-12-01")
    for folders in ([logs], [logs / "backup", logs / "current"]):
        result = observed(routerlib.load(*folders), "2026-12-01")
        assert (result.conversations, result.cost) == (alone.conversations, pytest.approx(alone.cost))


def test_the_arms_of_two_tosses_are_not_mixed(cases):
    history = routerlib.load(cases / "two-tosses/home/.pi", cases / "two-tosses/home/.claude")
    in_pi = {"gpt-5.6-sol at medium": 18, "gpt-5.6-terra at medium": 22}
    in_claude = {"claude-opus-4-6 at high": 24, "claude-sonnet-5-5 at high": 19}
    assert observed(history, "model", randomised=True).conversations in (in_pi, in_claude)
    assert observed(history, "model", second="terra", randomised=True).conversations == in_pi
    assert observed(history, "model", second="sonnet", randomised=True).conversations == in_claude


@pytest.mark.parametrize(
    ("case", "troubled"),
    [
        ("haiku", "claude-haiku-5-5 at high"),
        ("sonnet", "claude-sonnet-5-5 at high"),
        ("low", "claude-opus-5-5 at high"),
    ],
)
def test_more_trouble_on_either_side_reaches_the_headline(cases, case, troubled):
    history = routerlib.load(cases / "trouble-one-sided" / case)
    for place, verdict in (("second", "more trouble"), ("first", "less trouble")):
        result = observed(history, "model", randomised=True, **{place: troubled})
        assert result.verdict == verdict
        assert f"Conversations on {troubled} went badly more often" in result.blocks()[0].verdict
