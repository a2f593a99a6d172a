"""What users stored with a release opens whole in every later one. Add to tests/stored; never change it."""

import json
from pathlib import Path

import routerlib
from routerlib.config import read_settings
from routerlib.history.sources import load

STORED = Path(__file__).parent / "stored" / "1"


def test_settings_and_weights():
    settings, stored = read_settings(STORED / "codex-router.json"), (STORED / "codex-router.json").read_text()
    assert settings.warnings == ()
    assert json.loads(stored).items() <= json.loads(json.dumps(settings.to_json())).items()
    points = {item.label: item.points for item in routerlib.route("Redesign it", config=settings).evidence}
    assert (points["base"], points["design work"]) == (40, 41)


def test_router_state():
    state = json.loads((STORED / "state.json").read_text())
    decision = routerlib.route("yes, go ahead", config={"classifier": "contextual"}, state=state, task_boundary=True)
    assert (decision.profile, decision.retained, decision.warnings) == ("advanced", True, ())


def test_tables_logs_and_labels():
    turns = load(STORED / "table.csv", STORED / "logs", labels=STORED / "labels.json").turns
    assert [turn.expected for turn in turns] == [(2, 2), (1, 2), (0, 1), (1, 2), (1, 2), (1, 2)]
    assert [turn.chosen for turn in turns] == [False, True, False, False, False, False]
    assert [turn.repo.files for turn in turns] == [1200, 1200, None, None, None, 1200]


def test_a_baseline(cli, here):
    data = STORED / "table.csv", STORED / "logs", "--labels", STORED / "labels.json"
    (here / "off.json").write_text('{"enabled": false}')
    failed = cli("evaluate", *data, "--baseline", STORED / "baseline.json", "--config", "off.json", status=1)
    assert "6 of 6 turns got worse" in failed.err


def test_the_public_names():
    assert routerlib.__all__ == ["Delegation", "InputError", "Route", "delegate", "route"]
