"""The commands."""

import io
import json
import sys

import pytest

from routerlib.errors import MAX_PROMPT_CHARS
from routerlib.files import bundled
from routerlib.views.lab import copy_notebooks
from tests.tables import save

ROWS = [
    {"prompt": "Investigate the secret production outage", "profile": "advanced"},
    {"prompt": "Rename it", "profile": "fast"},
    {"prompt": "commit the secret \x1b[31m", "profile": "fast"},
]


def test_route_from_an_argument_or_standard_input(cli, monkeypatch):
    assert cli("route", "Redesign", "it").out.startswith("advanced: openai-codex/gpt-5.6-sol, thinking high\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\xef\xbb\xbfRename \xff it")))
    assert cli("route", "--json").json["profile"] == "fast"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a" * (MAX_PROMPT_CHARS + 1))))
    assert "limit of 4,000,000" in cli("route", status=2).err


def test_config_replaces_the_layers_and_a_bad_value_only_warns(cli, here, agent):
    (agent / "codex-router.json").write_text('{"defaultThinking": "max"}')
    (here / "own.json").write_text('{"hysteresis": 0}')
    assert cli("route", "Add it", "--json").json["thinking"] == "max"
    done = cli("route", "Add it", "--json", "--config", "own.json")
    assert (done.json["thinking"], done.err.count("warning: own.json: hysteresis")) == ("medium", 1)


def test_delegate_prints_what_pi_takes(cli):
    assert cli("delegate", "openai/gpt-5.6-sol:high", "--pi-model").out == "openai/gpt-5.6-terra:medium\n"
    assert cli("delegate", "openai/gpt-5.4-nano", "--role", "debug", "--json").json["model"] == "openai/gpt-5.4-pro"
    assert "available models are" in cli("delegate", "openai/gpt-5.4", "--model", "a/b", status=2).err


def test_the_gate_takes_limits_and_names_turns_without_their_text(cli, here):
    table = save(here / "t.jsonl", ROWS)
    cli("evaluate", table, "--min-in-range", "60%", "--max-missed-escalation", "0")
    failed = cli("evaluate", table, "--max-false-escalation", "0.3", status=1)
    assert "t.jsonl, line 3: now balanced, expected fast" in failed.err
    assert "secret" not in failed.out + failed.err
    shown = cli("evaluate", table, "--min-in-range", "1", "--include-prompts", status=1)
    assert "commit the secret \\x1b[31m" in shown.err
    assert "\x1b" not in shown.out + shown.err


def test_the_gate_lists_what_got_worse_than_a_baseline(cli, here):
    table = save(here / "t.jsonl", ROWS)
    cli("evaluate", table, "--save-baseline", "base.json")
    cli("evaluate", table, "--baseline", "base.json")
    (here / "new.json").write_text('{"advancedThreshold": 90}')
    failed = cli("evaluate", table, "--baseline", "base.json", "--config", "new.json", "--json", status=1).json
    assert [(t["line"], t["what"]) for t in failed["failed_turns"]] == [
        (1, "was advanced, now balanced, expected advanced")
    ]


def test_tune_writes_its_result_and_keeps_other_keys(cli, here):
    (here / "s.json").write_text('{"debug": true, "mine": 1}')
    result = cli("tune", "--json", "--write", "s.json").json
    written = json.loads((here / "s.json").read_text())
    assert (result["recommendation"], written["debug"], written["mine"]) == ("change", True, 1)
    assert written["classifier"] == result["config"]["classifier"] == "contextual"
    assert cli("evaluate", "--json", "--config", "s.json").json["in_range"] == result["candidate"]["in_range"]
    assert cli("tune", "--config", "s.json").out.startswith("Keep your settings.")


def test_fit_writes_weights_that_evaluate_knows_were_fitted_on_its_data(cli):
    assert "On held-out conversations" in cli("fit", "-o", "s.json").out
    assert "fitted on these same prompts" in cli("evaluate", "--config", "s.json").out


def test_own_prices_replace_the_bundled_ones(cli, here):
    listed = {"providers": {"openai-codex": {"models": [{"id": "gpt-5.6-terra", "cost": {"input": 1, "output": 1}}]}}}
    (here / "models.json").write_text(json.dumps(listed))
    figures = cli("evaluate", bundled("fixtures") / "logs", "--models", "models.json", "--json").json
    assert figures["baselines"]["balanced"]["cost"] == pytest.approx(sum(figures["tokens"].values()) / 1e6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("evaluate gone.csv", "gone.csv: no such file"),
        ("evaluate t.jsonl --config t.jsonl", "not valid JSON"),
        ("evaluate t.jsonl --labels gone.json", "no such file"),
        ("evaluate t.jsonl --max-cost 5", "needs usage"),
        ("evaluate --agent-logs", "no agent logs"),
        ("report t.jsonl -o t.jsonl", "is part of the data"),
        ("tune t.jsonl --miss-weight 0", "above 0"),
        ("fit t.jsonl -o s.json", "at least 20"),
        ("report t.jsonl -o .", "not a regular file"),
        ("delegate gpt-5.4", "provider/id"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_loses_nothing(cli, here, arguments, cause):
    before = save(here / "t.jsonl", ROWS).read_text()
    assert cause in cli(*arguments.split(), status=2).err
    assert [path.read_text() for path in here.iterdir()] == [before]


def test_lab_never_overwrites_an_edited_notebook(tmp_path):
    (tmp_path / "0-start.ipynb").write_text("edited")
    copy_notebooks(tmp_path)
    assert (tmp_path / "0-start.ipynb").read_text() == "edited"
    assert len(list(tmp_path.glob("*.ipynb"))) == 7
