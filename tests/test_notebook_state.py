"""What a notebook keeps and remembers: each rule, and each way in which it was once broken. Nothing is drawn."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from ipywidgets import Widget

import routerlib
from routerlib.views import widgets
from routerlib.views.lab import memory
from routerlib.views.lab.given import DATA_VARIABLE
from routerlib.views.lab.saving import WIDGET_VIEW
from routerlib.views.widgets import open_notebook
from routerlib.views.widgets.panel import Panel
from tests.logs import PiLog
from tests.run_notebooks import Kernel, button, control, enter, upload
from tests.tables import save

pytestmark = pytest.mark.usefixtures("here", "undrawn")
WITH_DATA = [widgets.PromptSet, widgets.Conversation, widgets.Logs, widgets.Tuner, widgets.Checker, widgets.Chooser]
PATHS = "files or folders"
PRICES = '[{"provider": "a", "id": "b", "cost": {"input": 1, "output": 2}}]'


def panels_of(explorer):
    found = {name: getattr(explorer, name) for name in dir(explorer) if not name.startswith("_")}
    if explorer.notebook.sample:
        found["data"] = explorer.notebook.data
    return {name: each for name, each in found.items() if isinstance(each, Panel)}


def press(explorer, start):
    """Click a button of the first panel, and return its answer."""
    data = explorer.notebook.data
    button(data, start).click()
    return data.message.value


def remembered(agent):
    memory.flush()
    return "".join(path.read_text() for path in agent.glob("routerlib-lab.json"))


@pytest.fixture
def mine(here):
    """A log of three turns."""
    log = PiLog()
    for prompt in ("Add a zebra page", "commit and push", "Redesign the zebra"):
        log.wait(9).prompt(prompt).reply(10_000)
    return log.save(here / "mine/a.jsonl").parent


@pytest.fixture
def start(monkeypatch):
    """Start a kernel for the notebook of a name, and run a first cell that makes this kind of widget."""

    def run(kind=widgets.Logs, name="a.ipynb", **asked):
        Kernel(monkeypatch, name)
        notebook = open_notebook(**asked)
        assert notebook.data
        return kind(notebook)

    return run


# Whose data.


@pytest.mark.parametrize("kind", WITH_DATA)
def test_every_panel_opens_on_the_labs_data_and_says_so(kind, mine, monkeypatch):
    monkeypatch.setenv(DATA_VARIABLE, json.dumps({"data": [str(mine)]}))
    for name, panel in panels_of(kind()).items():
        assert "your data" in panel.caption.lower() and "3 turns" in panel.text.value, name
        assert not any(word in panel.caption for word in ("zebra", str(mine))), name
    assert open_notebook().history.turn_count == 3
    assert routerlib.load().is_sample


def test_every_panel_says_that_it_shows_the_sample():
    for name, panel in panels_of(widgets.Logs()).items():
        assert "sample" in panel.caption and "sample" in panel.text.value, name


def test_the_labs_dates_and_prices_hold_in_each_notebook(here, monkeypatch):
    (here / "m.json").write_text(PRICES)
    logs, dates = routerlib.sample("experiment"), {"since": "2026-12-06"}
    monkeypatch.setenv(
        DATA_VARIABLE, json.dumps({"data": [str(logs)], "dates": dates, "models": [str(here / "m.json")]})
    )
    history = open_notebook().history
    assert history.turn_count == routerlib.load(logs, **dates).turn_count < routerlib.load(logs).turn_count
    assert [model.id for model in history.prices] == ["b"]


def test_all_widgets_and_cells_of_a_notebook_share_its_data_and_settings(start, mine):
    tuner = start(widgets.Tuner)
    one = widgets.OnePrompt(notebook=tuner.notebook)
    control(tuner, PATHS).value = "mine"
    tuner.advanced_threshold.value = 99
    history, settings = tuner.notebook.current()
    assert (history.turn_count, settings.advanced_threshold, one.route().profile) == (3, 99, "balanced")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_cell_says_whose_data_it_shows_and_when_it_is_out_of_date(agent, monkeypatch):
    PiLog().prompt("a").save(agent / "sessions/s.jsonl")
    kernel = Kernel(monkeypatch)
    logs = widgets.Logs(open_notebook())
    logs.notebook.current()
    line = Widget.widgets[kernel.displayed[0][WIDGET_VIEW]["model_id"]]
    assert "sample" in line.value and "out of date" not in line.value
    for moved, there, back in [(logs.hysteresis, 30, 12), (logs.available["fast"], False, True)]:
        moved.value = there
        assert "out of date" in line.value
        moved.value = back
        assert "out of date" not in line.value
    press(logs, "Find")
    assert "sample" in line.value and "out of date" in line.value


def test_data_comes_from_paths_an_upload_or_the_agents_and_bad_data_loses_nothing(start, here, mine, agent):
    prompts = start(widgets.PromptSet)
    data, paths = prompts.notebook.data, control(prompts, PATHS)
    table = save(here / "my, table.jsonl", [{"prompt": "<b>zebra", "profile": "fast", "team": "web"}])
    paths.value = f'"{table}"'
    assert "&lt;b&gt;zebra" in prompts.misrouted.text.value
    assert prompts.routes()[["profile", "team"]].to_numpy().tolist() == [["balanced", "web"]]
    paths.value = "gone.csv"
    assert data.caption.startswith("1 turn in 1 conversation, 1 labelled.") and "no such file" in data.message.value
    paths.value = "mine; my, table.jsonl"
    assert data.caption.startswith("4 turns")
    PiLog().prompt("One more").save(mine / "b.jsonl")
    enter(paths)
    assert data.caption.startswith("5 turns")
    upload(control(prompts, "Upload"), "u.csv", b"prompt\na\nb")
    assert (data.caption[:7], paths.value, "no labels" in prompts.misrouted.caption) == ("2 turns", "", True)
    assert "no agent logs" in press(prompts, "Find")
    PiLog().prompt("a").prompt("b").prompt("c").save(agent / "sessions/s.jsonl")
    press(prompts, "Find")
    assert data.caption.startswith("3 turns")
    press(prompts, "Use the sample")
    assert prompts.notebook.history.fingerprint == routerlib.load(routerlib.sample("logs")).fingerprint


def test_a_relative_path_means_the_same_in_a_cell_and_in_a_control(start, here, mine, monkeypatch):
    (here / "notebooks").mkdir()
    monkeypatch.setenv("ROUTERLIB_PROJECT", str(here))
    monkeypatch.chdir("notebooks")
    logs = start()
    control(logs, PATHS).value = "mine"
    assert logs.notebook.history.fingerprint == routerlib.load("mine").fingerprint
    assert Path("mine").is_dir()


def test_the_samples_weights_go_when_other_data_is_loaded(start, mine):
    refitter = start(widgets.Refitter, sample="labelled logs")
    refitter.force.value = True
    refitter.fit.click()
    assert refitter.settings.weights and refitter.classifier.value == "contextual"
    control(refitter, PATHS).value = "mine"
    assert (refitter.settings.weights, refitter.classifier.value) == (None, "rules")
    later = start(widgets.Refitter, sample="labelled logs")
    press(later, "Resume")
    assert (later.settings.weights, later.notebook.history.turn_count) == (None, 3)


# Cells.


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (lambda: open_notebook("mistyped.csv", config={"hysteresis": 5}), "no such file"),
        (lambda: open_notebook("mine", config="mistyped.json"), "mistyped.json"),
        (lambda: open_notebook("mine", config={"hysterisis": 5}), "did you mean hysteresis"),
        (lambda: open_notebook(labels="mistyped.json"), "no such file"),
        (lambda: open_notebook(sample="lgos"), "no sample"),
        (lambda: open_notebook().change(hysteresis=500), "from 1 to 100"),
        (lambda: open_notebook().change(classifier=lambda prompt: 1 / 0), "ZeroDivisionError"),
        (lambda: open_notebook(config={"classifier": lambda prompt: 1 / 0}), "ZeroDivisionError"),
        (lambda: widgets.Logs("mistyped.csv"), "no such file"),
        (lambda: widgets.Delegator("mistyped.json"), "mistyped.json"),
    ],
)
def test_a_cell_that_cannot_do_what_it_says_raises_and_changes_nothing(start, mine, cell, cause):
    notebook = start().notebook
    before = notebook.history.fingerprint, notebook.settings
    with pytest.raises(routerlib.InputError, match=cause):
        cell()
    assert (notebook.history.fingerprint, notebook.settings) == before


def test_run_all_takes_in_new_files_and_keeps_the_choices_until_the_first_cell_changes(start, mine, agent):
    logs = start()
    control(logs, PATHS).value, logs.hysteresis.value = "mine", 30
    (agent / "codex-router.json").write_text('{"fastThreshold": 9}')
    PiLog().prompt("One more").save(mine / "b.jsonl")
    again = widgets.Logs(open_notebook())
    assert (again.notebook.history.turn_count, again.settings.hysteresis, again.fast_threshold.value) == (4, 30, 9)
    assert open_notebook(pd.DataFrame({"prompt": ["a"]})).history.turn_count == 1
    assert open_notebook().history.is_sample
    assert open_notebook(config={"hysteresis": 7}).settings.hysteresis == 7


@pytest.mark.parametrize("name", [PATHS, "settings file", "prices file"])
def test_run_all_names_a_chosen_file_that_is_gone_and_then_goes_on_without_it(start, here, name):
    chosen = here / "chosen.json"
    chosen.write_text({PATHS: '[{"prompt": "a"}]', "settings file": "{}", "prices file": PRICES}[name])
    control(start(), name).value = chosen.name
    chosen.unlink()
    with pytest.raises(routerlib.InputError, match=r"chosen.json.*Run this cell again"):
        open_notebook()
    assert control(open_notebook(), name).value == ""


def test_a_side_cell_changes_nothing_that_is_remembered(here, mine, agent, monkeypatch):
    kernel = Kernel(monkeypatch)
    widgets.Logs(open_notebook("mine")).hysteresis.value = 30
    before = remembered(agent)
    kernel.enter_cell("later")
    other = save(here / "t.jsonl", [{"prompt": "a"}])
    for side in (widgets.Logs(other), widgets.PromptSet(), widgets.OnePrompt(), widgets.Delegator()):
        side.hysteresis.value = 40
    assert open_notebook(other).settings.hysteresis == 30
    assert str(mine) in before and remembered(agent) == before


# Resuming.


def test_a_snapshot_belongs_to_one_notebook(start, mine):
    first = start(name="first.ipynb")
    control(first, PATHS).value, first.classifier.value, first.available["fast"].value = "mine", "contextual", False
    second = start(name="second.ipynb")
    second.fast_threshold.value = 20

    second = start(name="second.ipynb")
    press(second, "Resume")
    assert (second.fast_threshold.value, second.classifier.value, second.notebook.unavailable) == (20, "rules", [])
    assert second.notebook.history.is_sample
    third = start(name="third.ipynb")
    third.hysteresis.value = 5
    press(third, "Resume")
    assert (third.notebook.history.turn_count, third.classifier.value, third.hysteresis.value) == (3, "rules", 5)


def test_data_that_is_typed_into_the_first_cell_is_part_of_the_snapshot(start, mine):
    start().hysteresis.value = 30
    open_notebook("mine")
    later = start()
    press(later, "Resume")
    assert (later.hysteresis.value, later.notebook.history.turn_count) == (30, 3)


def test_outside_jupyterlab_a_notebook_is_known_by_its_kind(start):
    start(name="").hysteresis.value = 30
    assert "nothing to resume" in press(start(widgets.PromptSet, name=""), "Resume")
    again = start(name="")
    press(again, "Resume")
    assert again.hysteresis.value == 30


def test_a_control_that_is_used_before_resume_loses_nothing(start):
    start().hysteresis.value = 33
    later = start()
    later.hysteresis.value, later.fast_threshold.value = 20, 21
    press(later, "Resume")
    assert (later.hysteresis.value, later.fast_threshold.value) == (33, 35)
    later.hysteresis.value = 34
    press(later, "Resume")
    assert later.hysteresis.value == 34


def test_the_labs_data_does_not_wipe_the_last_data_that_a_notebook_chose(start, here, mine, monkeypatch):
    monkeypatch.setenv(DATA_VARIABLE, json.dumps({"data": [str(mine)]}))
    control(start(), PATHS).value = str(save(here / "t.jsonl", [{"prompt": "a"}]))
    later = start(name="b.ipynb")
    press(later, "Resume")
    assert later.notebook.history.turn_count == 1


def test_resume_after_an_upload_names_it_and_loads_no_older_data(start, mine):
    earlier = start()
    control(earlier, PATHS).value = "mine"
    upload(control(earlier, "Upload"), "week 9.csv", b"prompt\na\nb")
    data = earlier.notebook.data
    assert "the upload week 9.csv" in data.text.value and "week 9" not in data.caption
    press(earlier, "Resume")
    assert earlier.notebook.history.turn_count == 2
    for name in ("a.ipynb", "b.ipynb"):
        later = start(name=name)
        assert "the upload week 9.csv" in press(later, "Resume") and later.notebook.history.is_sample


def test_resume_names_a_file_that_is_gone_and_brings_back_the_rest(start, here, mine):
    (here / "a.json").write_text("{}")
    earlier = start()
    control(earlier, PATHS).value, control(earlier, "settings file").value = "mine", "a.json"
    earlier.hysteresis.value = 33
    (here / "a.json").unlink()
    later = start()
    assert "a.json: No such file" in press(later, "Resume")
    assert (later.hysteresis.value, later.notebook.history.turn_count) == (33, 3)


def test_undo_forgets_moved_settings_and_unticked_models_for_good(start):
    chooser = start(widgets.Chooser, sample="long sessions")
    before = chooser.picture.caption
    model = chooser.recommendation().advice[0].option.model
    control(chooser, memory.ALLOWED.format(model)).value = False
    chooser.hysteresis.value, chooser.available["fast"].value, chooser.trade.value = 30, False, 10
    assert chooser.recommendation().ruled_out == (model,)
    press(chooser, "Undo")
    later = start(widgets.Chooser, sample="long sessions")
    press(later, "Resume")
    for each in (chooser, later):
        assert (each.hysteresis.value, each.notebook.unavailable, each.trade.value) == (12, [], 0)
        assert (each.recommendation().ruled_out, each.picture.caption) == ((), before)


def test_a_drag_is_written_once_and_a_typed_prompt_never(start, agent, monkeypatch):
    chat = start(widgets.Conversation)
    memory.flush()
    writes = []
    monkeypatch.setattr(memory.threading.Timer, "start", lambda timer: None)
    monkeypatch.setattr(memory, "write_json", lambda path, value: writes.append(json.dumps(value)))
    chat.script.value = "zebra"
    for value in range(20, 30):
        chat.hysteresis.value = value
    assert writes == []
    memory.flush()
    assert len(writes) == 1 and '"hysteresis": 29' in writes[0] and "zebra" not in writes[0]


def test_a_kernel_that_exits_at_once_still_leaves_its_snapshot(agent):
    code = "from routerlib.views.lab.memory import *; remember('a', Snapshot(settings={'hysteresis': 29}))"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert memory.recall().snapshot_of("a").settings == {"hysteresis": 29}


def test_a_memory_of_version_1_opens_whole_and_only_on_resume(start, here, agent):
    (here / "s.json").write_text('{"fastThreshold": 9}')
    (here / "m.json").write_text(PRICES)
    (here / "l.json").write_text('{"version": 1, "labels": {}}')
    old = {
        "data": [str(routerlib.sample("long-sessions"))],
        "dates": {"since": "2020-01-01"},
        "labels": [str(here / "l.json")],
        "prices_file": str(here / "m.json"),
        "settings_file": str(here / "s.json"),
        "edits": {"hysteresis": 33},
        "unavailable": ["fast"],
        "ruled_out": ["anthropic/claude-sonnet-5-5"],
        "trade": 0.07,
        "thinking": "low",
    }
    (agent / "routerlib-lab.json").write_text(json.dumps({"version": 1, "projects": {str(here): old, "/b": old}}))
    start(name="other.ipynb").hysteresis.value = 50
    chooser = start(widgets.Chooser)
    assert chooser.fast_threshold.value == 35
    press(chooser, "Resume")
    history, advice = chooser.notebook.history, chooser.recommendation()
    assert (chooser.fast_threshold.value, chooser.hysteresis.value, chooser.notebook.unavailable) == (9, 33, ["fast"])
    assert (history.conversation_count, history.prices[0].id, history.label_files) == (10, "b", (here / "l.json",))
    assert (advice.trade, advice.thinking) == (0.07, "low") and old["ruled_out"][0] in advice.ruled_out
    assert "since 2020-01-01" in chooser.notebook.data.text.value
    projects = json.loads(remembered(agent))["projects"]
    assert projects["/b"] == {key: projects[str(here)][key] for key in ("last_data", "shared")}


def test_a_memory_that_cannot_be_read_is_left_alone(start, agent):
    (agent / "routerlib-lab.json").write_text('{"version": 3}')
    logs = start()
    logs.hysteresis.value = 30
    assert "routerlib-lab.json" in press(logs, "Resume")
    assert (remembered(agent), logs.settings.hysteresis) == ('{"version": 3}', 30)


# A classifier of one's own.


def by_length(prompt):
    return min(len(prompt), 100)


@pytest.mark.parametrize("kind", [*WITH_DATA, widgets.OnePrompt])
def test_ones_own_classifier_works_in_every_panel(kind):
    explorer = kind(config={"classifier": by_length})
    panels = panels_of(explorer)
    explorer.fast_threshold.value = 20
    assert {name: panel.message.value for name, panel in panels.items() if panel.message.value} == {}
    assert explorer.classifier.label == "by_length()"


def test_ones_own_classifier_gives_the_apis_routes_and_stays_on_resume(start, mine):
    earlier = start()
    control(earlier, PATHS).value, earlier.classifier.value = "mine", "contextual"
    logs = start()
    logs.notebook.change(classifier=by_length)
    logs.classifier.value = "rules"
    logs.classifier.value = by_length
    press(logs, "Resume")
    assert logs.routes()["score"].tolist() == [16, 15, 18]


def test_a_conversation_scores_each_prompt_once_however_the_sliders_move(mine):
    asked = []
    chat = widgets.Conversation(mine, config={"classifier": lambda prompt: asked.append(prompt) or 50})
    assert chat.timeline
    before = len(asked)
    chat.hysteresis.value = 40
    assert len(asked) == before
    chat.script.value = "A typed prompt"
    assert "you typed" in chat.timeline.caption and asked[before:] == ["A typed prompt"]
