"""The gate for CI never passes in silence, and says how to go on when it fails."""

import json
import shlex

import pytest

from tests.tables import save

ROWS = [
    {"prompt": "Rename it", "profile": "fast"},
    {"prompt": "Rename the page", "profile": "balanced"},
    {"prompt": "Rename the file", "profile": "balanced"},
    {"prompt": "Redesign it", "profile": "advanced"},
]


@pytest.fixture
def evaluate(cli, here):
    """Run `evaluate` on a small table, under some settings. A baseline of the defaults is there already."""

    def run(config, *flags, status=0):
        (here / "s.json").write_text(json.dumps(config))
        return cli("evaluate", "t.jsonl", "--config", "s.json", *flags, status=status)

    save(here / "t.jsonl", ROWS)
    run({}, "--save-baseline", "my base.json")
    return run


@pytest.mark.parametrize("more", [(), ("--max-changed", "0")])
def test_a_failed_baseline_counts_both_ways_and_its_way_to_accept_works(evaluate, more):
    gate = {"fastThreshold": 5}, "--baseline", "my base.json", *more
    told = evaluate(*gate, status=1).err
    assert "1 of 4 turns got worse than in the baseline, and 2 got better" in told
    accept = told.partition("run once with ")[2].partition(" in place of")[0]
    evaluate({"fastThreshold": 5}, *shlex.split(accept))
    evaluate(*gate)


def test_a_new_baseline_is_not_offered_for_a_broken_limit(evaluate):
    assert "To accept" not in evaluate({}, "--baseline", "my base.json", "--min-in-range", "1", status=1).err


@pytest.mark.parametrize(
    ("config", "flags"),
    [
        ({"fastTreshold": 5}, ("--min-in-range", "0")),
        ({"hysteresis": "wide"}, ("--max-false-escalation", "1")),
        ({"switchPolicy": "never"}, ("--max-missed-escalation", "1")),
        ({"models": {"fsat": "a/b"}}, ("--baseline", "my base.json")),
        ({"models": {"fast": "no-such-model"}}, ("--save-baseline", "new.json")),
    ],
)
def test_a_bad_setting_is_bad_input_with_any_gate_flag_and_a_warning_without(evaluate, here, config, flags):
    refused = evaluate(config, *flags, status=2)
    assert (refused.out, "other settings than yours" in refused.err) == ("", True)
    assert not (here / "new.json").exists()
    assert "warning:" in evaluate(config).err


def test_a_broken_layer_or_a_bad_config_column_stops_the_gate_too(cli, here):
    cli("evaluate", save(here / "own.jsonl", [ROWS[0] | {"config": {"hysterisis": 3}}]), "--min-in-range", 0, status=2)
    (here / ".pi").mkdir()
    (here / ".pi/codex-router.json").write_text('{"hysteresis": ')
    cli("evaluate", save(here / "t.jsonl", ROWS), "--min-in-range", 0, status=2)


def test_legal_settings_that_only_surprise_pass(evaluate):
    assert "warning:" in evaluate({"classifier": "contextual", "fastThreshold": 80}, "--min-in-range", "0").err
