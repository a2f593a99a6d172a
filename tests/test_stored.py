"""What users stored with a release opens whole in every later one. Add to tests/stored; never change it."""

import json
import shutil
from pathlib import Path

import pytest

import routerlib
from routerlib.router.settings import read_settings
from routerlib.views import widgets
from tests.run_notebooks import button

STORED = Path(__file__).parent / "stored" / "1"
SECOND = STORED.with_name("0.2.0")  # made by that release, from the files beside them and those in STORED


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
    history = routerlib.load(STORED / "table.csv", STORED / "logs", labels=STORED / "labels.json")
    low, high, *_, chosen = history.expected
    assert list(zip(low, high, strict=True)) == [(2, 2), (1, 2), (0, 1), (1, 2), (1, 2), (1, 2)]
    assert chosen.tolist() == [False, True, False, False, False, False]
    files = [turn.facts.repo and turn.facts.repo.files for turn in history.records.turns]
    assert files == [1200, 1200, None, None, None, 1200]


def test_a_baseline(cli, here):
    data = STORED / "table.csv", STORED / "logs", "--labels", STORED / "labels.json"
    (here / "off.json").write_text('{"enabled": false}')
    failed = cli("evaluate", *data, "--baseline", STORED / "baseline.json", "--config", "off.json", status=1)
    assert "6 of 6 turns got worse" in failed.err


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_exports_with_prompts(suffix):
    columns = ["session", "prompt", "min_profile", "max_profile", "team"]
    table = routerlib.load(SECOND / f"table-export{suffix}")
    assert table.turns[columns].equals(routerlib.load(SECOND / "prompts.jsonl").turns[columns])
    assert routerlib.replay(table, {}).turns["profile"].tolist() == table.turns["routed_profile"].tolist()

    logs = routerlib.load(SECOND / f"logs-export{suffix}")
    assert (logs.prompts, logs.expected.low.tolist(), logs.heavy.tolist()) == (["Add a page"] * 3, [1] * 3, [0] * 3)
    assert routerlib.load(SECOND / f"logs-export{suffix}", STORED / "logs").turn_count == 3


@pytest.mark.parametrize("name", ["logs-export.csv", "logs-export.jsonl", "plain-export.csv"])
def test_an_export_is_replaced_unless_a_label_would_be_lost(cli, here, name):
    shutil.copy(SECOND / name, here)
    if name.startswith("logs"):
        assert "is not replaced" in cli("export", STORED / "logs", "-o", name, status=2).err
    cli("export", STORED / "logs", "-o", name, "--labels", STORED / "labels.json", "--include-prompts")
    assert "checksum" in (here / name).read_text("utf-8")


def test_the_labs_memory(here, agent):
    shutil.copytree(STORED, here, dirs_exist_ok=True)
    shutil.copy(STORED / "codex-router.json", "settings.json")
    shutil.copy(SECOND / "prices.json", here)
    memory = (SECOND / "routerlib-lab.json").read_text().replace('"/project', f'"{here.as_posix()}')
    (agent / "routerlib-lab.json").write_text(memory)
    notebook = widgets.open_notebook()
    button(notebook.data, "Resume").click()
    history, settings = notebook.current()
    assert (history.turn_count, history.expected.stored.sum(), history.prices[0].identity) == (3, 3, "mine/small")
    assert (settings.hysteresis, settings.weights) == (21, read_settings(STORED / "codex-router.json").weights)


def test_the_public_names():
    assert {"Delegation", "InputError", "Route", "delegate", "route"} <= set(routerlib.__all__)
    assert all(getattr(routerlib, name) for name in routerlib.__all__)
