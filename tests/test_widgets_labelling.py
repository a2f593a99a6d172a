"""Labelling turns in a notebook. Nothing is drawn."""

import json
import subprocess
import sys
import time

import pytest

import routerlib
from routerlib.views import widgets
from tests.logs import PiLog
from tests.tables import save

pytestmark = pytest.mark.usefixtures("here", "undrawn")


def held(path):
    return json.loads(path.read_text())


def click_in_browser(button):
    button._handle_custom_msg({"event": "click"}, [])


def opened(*data):
    labeller = widgets.Labeller(*data)
    assert labeller.labeller
    return labeller


@pytest.fixture
def mine(here):
    log = PiLog()
    for number in range(12):
        log.wait(9).prompt(f"{('Add a page', 'commit and push', 'Redesign it')[number % 3]} {number}").reply(10_000)
    return log.save(here / "mine/a.jsonl").parent


def test_labels_are_saved_at_once_undone_and_read_by_the_commands(cli, agent, mine):
    logs = opened(mine)
    labeller, path = logs.labeller, agent / "routerlib-labels.json"
    first = labeller.text.value
    logs.ranges["fast to balanced"].click()
    (label,) = json.loads(path.read_text())["labels"].values()
    assert label == {"min_profile": "fast", "max_profile": "balanced", "sample": "chosen"}
    figures = cli("evaluate", mine, "--json").json
    assert (figures["labelled"], any("not a random sample" in note for note in figures["notes"])) == (1, True)
    logs.undo.click()
    assert (json.loads(path.read_text()), labeller.text.value) == ({"version": 1, "labels": {}}, first)
    logs.undo.click()
    assert "nothing to undo" in labeller.message.value
    logs.skip.click()
    assert labeller.text.value != first
    logs.order.value = "random"
    logs.ranges["advanced"].click()
    assert cli("evaluate", mine, "--json").json["chosen_labels"] == 0
    path.write_text('{"version": 2}')
    logs.ranges["fast"].click()
    assert (path.read_text(), "version 1" in labeller.message.value) == ('{"version": 2}', True)


def test_the_most_disputed_turn_is_offered_first(here):
    logs = opened(save(here / "t.jsonl", [{"prompt": "Add a login page"}, {"prompt": "commit and push"}]))
    assert "commit and push" in logs.labeller.text.value


def test_a_label_can_be_found_changed_and_removed_after_a_reload(here, agent):
    log = (
        PiLog().prompt("first").reply(text="Shall I?", edit=30).prompt("commit it").reply(edit=2).save(here / "a.jsonl")
    )
    logs = opened(log)
    assert all(
        words in logs.labeller.text.value for words in ("had said: Shall I?", "light: 1 request, 2 lines edited")
    )
    logs.ranges["advanced"].click()
    logs = opened(log)
    assert logs.labelled.options[1] == ("1. advanced: commit it", 1)
    logs.labelled.index = 1
    logs.ranges["fast"].click()
    assert routerlib.load(log).turns["max_profile"].dropna().to_dict() == {1: "fast"}
    logs.labelled.index = 1
    logs.remove.click()
    assert held(agent / "routerlib-labels.json")["labels"] == {}


@pytest.mark.slow
def test_labels_from_two_tabs_and_two_processes_are_all_kept(mine, agent):
    tabs = opened(mine), opened(mine)
    tabs[1].order.value = "random"
    code = (
        "import sys; from routerlib.history.labels import *\n"
        "for n in range(50): save_labels(default_label_path(), {sys.argv[1] + str(n): Label('fast', 'fast')})"
    )
    others = [subprocess.Popen([sys.executable, "-c", code, name]) for name in "ab"]
    stored = 0
    for tab in tabs * 5:
        tab.ranges["fast"].click()
        stored += "Another notebook" not in tab.labeller.message.value
    assert [other.wait() for other in others] == [0, 0]
    assert len(held(agent / "routerlib-labels.json")["labels"]) == 100 + stored > 105


def test_a_second_tab_neither_overwrites_a_label_nor_undoes_it(mine, agent):
    first, second = opened(mine), opened(mine)
    assert first.labeller.text.value == second.labeller.text.value
    first.ranges["fast"].click()
    second.ranges["advanced"].click()
    assert "Another notebook has meanwhile changed that turn" in second.labeller.message.value
    assert first.labeller.text.value == second.labeller.text.value
    second.undo.click()
    assert [label["max_profile"] for label in held(agent / "routerlib-labels.json")["labels"].values()] == ["fast"]


def test_a_click_that_was_made_before_the_next_turn_appeared_labels_nothing(mine, monkeypatch):
    logs = opened(mine)
    on_screen = dict(logs.ranges)
    now = time.monotonic() + 5
    monkeypatch.setattr(time, "monotonic", lambda: now)
    click_in_browser(on_screen["fast"])
    click_in_browser(logs.ranges["advanced"])  # the new button, too soon for anyone to have read the turn
    now += 5
    click_in_browser(on_screen["balanced"])  # the old button, on a slow connection
    assert len(logs.notebook.history.labels) == 1
    click_in_browser(logs.ranges["advanced"])
    assert len(logs.notebook.history.labels) == 2


def test_the_samples_labels_are_never_stored(agent):
    logs = opened()
    logs.ranges["fast"].click()
    assert (logs.labeller.caption[:4], list(agent.iterdir())) == ("1 of", [])
