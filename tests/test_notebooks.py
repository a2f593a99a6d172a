"""Today's notebooks on the user's data, users' copies of released ones, and the folder that holds both."""

import json
import re
from pathlib import Path

import pytest

import routerlib
from routerlib.errors import InputError
from routerlib.plumbing.files import bundled
from routerlib.views.lab import copy_notebooks, open_lab
from routerlib.views.lab.given import DATA_VARIABLE
from routerlib.views.widgets.panel import Panel
from tests.logs import PiLog
from tests.run_notebooks import Kernel
from tests.tables import save

# Without their outputs, and under names that nbval does not collect.
RELEASED = Path(__file__).with_name("released_notebooks")
TODAY = sorted(bundled("notebooks").glob("*.ipynb"))

pytestmark = pytest.mark.usefixtures("here", "undrawn")


def run(path, monkeypatch):
    """Run each cell, and return the notebook's variables and what its cells showed."""
    kernel = Kernel(monkeypatch)
    shown = kernel.run_all(path)
    assert [each.message.value for each in shown if isinstance(each, Panel) and each.message.value] == []
    return kernel.variables, [each.caption if isinstance(each, Panel) else repr(each) for each in shown]


def give(monkeypatch, path):
    monkeypatch.setenv(DATA_VARIABLE, json.dumps({"data": [str(path)]}))


def unpack(release, folder):
    for path in (RELEASED / release).iterdir():
        (folder / path.stem).write_bytes(path.read_bytes())


def cells_of(path):
    return [cell["source"] for cell in json.loads(path.read_bytes())["cells"]]


def rewrite(path, change):
    notebook = json.loads(path.read_bytes())
    change(notebook["cells"])
    path.write_text(json.dumps(notebook))


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/*")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_copy_of_a_released_notebook_still_runs(path, monkeypatch):
    _, shown = run(path, monkeypatch)
    assert all(shown)


@pytest.mark.parametrize("kind", ["log", "table"])
@pytest.mark.parametrize("path", TODAY[2:], ids=lambda path: path.stem)
def test_a_notebook_runs_from_top_to_bottom_on_the_labs_data(path, kind, here, monkeypatch):
    log = PiLog().prompt("Add a zebra").reply(10_000).prompt("commit it").reply(10_000).save(here / "a.jsonl")
    give(monkeypatch, log if kind == "log" else save(here / "t.jsonl", [{"prompt": "zebra"}, {"prompt": "b"}]))
    variables, shown = run(path, monkeypatch)
    assert variables["notebook"].history.turn_count == 2
    assert not [text for text in shown if "sample" in text or "zebra" in text]


def test_the_cookbook_starts_from_ones_own_settings_and_its_what_ifs_change_the_bill(agent, monkeypatch):
    (agent / "codex-router.json").write_text('{"fastThreshold": 60, "classifier": "contextual"}')
    variables, _ = run(bundled("notebooks") / "14-cookbook.ipynb", monkeypatch)
    history, rivals = variables["history"], variables["rivals"]
    assert [each.fast_threshold for each in rivals.values()] == [60, 60, 60]
    assert all(name.startswith("anthropic/") for name in routerlib.replay(history, rivals["mine"]).ladder.values())

    on_fast = history.with_requests(variables["requests"]).bill(by="kind")["cost"]
    logged = history.bill(by="kind")["cost"]
    assert on_fast["turn"] == pytest.approx(logged["turn"]) and on_fast["sub-agent"] < logged["sub-agent"]


def test_a_released_notebook_is_put_away_unless_it_was_edited(here):
    unpack("0.3.0", here)
    rewrite(here / "5-history.ipynb", lambda cells: cells[1]["source"].append("\n# mine"))
    rewrite(here / "6-tuning.ipynb", lambda cells: cells.append({"cell_type": "code", "source": "", "outputs": []}))
    (here / "2-prompt-set.ipynb").rename(here / "team.ipynb")
    edited, only_run = (here / "5-history.ipynb").read_bytes(), (here / "6-tuning.ipynb").read_bytes()

    message = " ".join(copy_notebooks(here))
    assert "6-tuning.ipynb" in message and (here / "earlier/6-tuning.ipynb").read_bytes() == only_run
    assert (here / "5-history.ipynb").read_bytes() == edited
    assert {path.name for path in here.glob("*.ipynb")} == {"5-history.ipynb", "team.ipynb", *(p.name for p in TODAY)}

    before = {path: path.read_bytes() for path in here.rglob("*.ipynb")}
    assert copy_notebooks(here) == []
    assert {path: path.read_bytes() for path in here.rglob("*.ipynb")} == before


def test_an_older_notebook_of_the_same_name_is_renewed_or_gets_the_new_one_beside_it(here):
    unpack("0.3.0", here)
    (here / "6-tuning.ipynb").rename(here / "05-tuning.ipynb")
    rewrite((here / "5-history.ipynb").rename(here / "10-history.ipynb"), lambda cells: cells.pop())
    assert "You have edited 10-history.ipynb" in copy_notebooks(here)[-1]
    for path in TODAY:
        assert cells_of(here / path.name.replace("10-history", "10-history-new")) == cells_of(path)


def test_the_start_page_lists_the_notebooks_in_order_and_every_link_leads_to_one():
    links = [re.findall(r"\]\(([\w-]+\.ipynb)\)", path.read_text()) for path in TODAY]
    assert links[0] == [path.name for path in TODAY[1:]]
    assert {name for each in links for name in each} <= set(links[0])


def test_an_edited_copy_of_todays_notebook_and_a_file_that_is_no_notebook_stay(here):
    (here / "00-start.ipynb").write_text("edited")
    copy_notebooks(here)
    rewrite(here / "10-history.ipynb", lambda cells: cells.pop())
    edited = (here / "10-history.ipynb").read_bytes()
    copy_notebooks(here)
    assert ((here / "00-start.ipynb").read_text(), (here / "10-history.ipynb").read_bytes()) == ("edited", edited)
    assert len(list(here.rglob("*.ipynb"))) == len(TODAY) + 1


def test_a_mistyped_path_is_refused_before_the_lab_starts(here):
    with pytest.raises(InputError, match="gone: no such file"):
        open_lab(here / "notebooks", [], data=[Path("gone")])
    assert list(here.iterdir()) == []


def test_the_delegation_notebooks_table_of_roles_agrees_with_its_panel(monkeypatch):
    path = bundled("notebooks") / "09-delegation.ipynb"
    child = run(path, monkeypatch)[0]["child"]
    rows = re.findall(r"\| `(\w+)`.*\| (gpt-[\w.-]+\w)", "".join(line for cell in cells_of(path) for line in cell))
    assert len(rows) == 4
    for child.role.value, model in rows:
        assert child.decision().model == f"openai/{model}"


def test_the_cookbook_keeps_empty_weeks_and_dates_the_dearest_turns(here, monkeypatch):
    give(
        monkeypatch, PiLog().prompt("a").reply(10_000).wait(21 * 86400).prompt("b").reply(10_000).save(here / "a.jsonl")
    )
    variables, _ = run(bundled("notebooks") / "14-cookbook.ipynb", monkeypatch)
    assert (variables["by_week"].sum(axis="columns") > 0).tolist() == [True, False, False, True]
    assert variables["turns"]["time"].notna().all()
