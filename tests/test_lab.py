"""Real JupyterLab in Chromium."""

import base64
import io
import json
import shutil

import nbformat
import pytest
from PIL import Image
from playwright.sync_api import expect

from routerlib.plumbing.files import bundled
from routerlib.views.lab import copy_notebooks
from tests.browser import IDLE, chromium, lab, run_all, save_notebook
from tests.logs import PiLog
from tests.pictures import alike
from tests.tables import save

expect.set_options(timeout=60_000)


def five_turns():
    log = PiLog()
    for number in range(5):
        log.wait(9).prompt(f"zebra {number}").reply(10_000)
    return log


@pytest.mark.slow
def test_a_slider_moves_the_picture_and_an_upload_stays_off_the_disk(tmp_path_factory):
    text = "zebra <b>costs</b> $5 or $6"
    table = save(tmp_path_factory.mktemp("data") / "mine.jsonl", [{"prompt": text, "profile": "fast"}])
    folder = tmp_path_factory.mktemp("lab")
    with chromium() as page, lab(folder) as run:
        run(page, "02-thresholds.ipynb")
        picture = page.locator("img.widget-image:visible").first
        source = picture.get_attribute("src")
        page.locator(".noUi-handle").first.press("Home")
        page.get_by_text("the router sends 3 (1%) to fast").wait_for()
        assert picture.get_attribute("src") != source

        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Upload (0)").click()
        chooser.value.set_files(table)
        page.get_by_text(text, exact=True).wait_for()
        page.get_by_text("It was read from the upload mine.jsonl.").wait_for()

        save_notebook(page)
        assert (page.errors, page.outside) == ([], [])
    saved = (folder / "routerlib-notebooks/02-thresholds.ipynb").read_text()
    assert "0 missed and 1 false escalation." in saved
    assert "This result is out of date" in saved and "mine.jsonl" not in saved
    assert "widget-view" not in saved  # or it would reopen as errors in place of pictures
    assert [path for path in folder.rglob("*") if path.is_file() and b"zebra <" in path.read_bytes()] == []


def test_without_a_kernel_every_widget_is_a_picture():
    for path in bundled("notebooks").glob("*.ipynb"):
        notebook = json.loads(path.read_bytes())
        cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
        assert "widgets" not in notebook["metadata"]
        assert all(cell["execution_count"] for cell in cells)
        assert "widget-view" not in path.read_text()


def test_nbval_tells_one_picture_from_another_and_from_a_pixel():
    cells = json.loads((bundled("notebooks") / "05-tuning.ipynb").read_bytes())["cells"]
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", ())]
    pictures = [data["image/png"] for data in outputs if "image/png" in data]
    Image.new("RGB", (1, 1)).save(pixel := io.BytesIO(), "png")
    assert not alike(pictures[0], base64.b64encode(pixel.getvalue()))
    assert [alike(pictures[2], each) for each in pictures[2:5]] == [True, False, False]


@pytest.mark.slow
def test_a_day_in_the_lab_and_the_next(tmp_path, agent):
    """Load, move a slider, save and write; reload the browser; then restart, resume and put the settings into Pi."""
    log = five_turns()
    log.save(tmp_path / "mine/a.jsonl")
    moved = "0 (0%) to fast, 6 (100%) to balanced"
    with chromium() as page:
        with lab(tmp_path) as run:
            run(page, "10-history.ipynb")
            path = page.get_by_placeholder("a path, then Enter")
            path.fill("mine")
            path.press("Enter")
            page.get_by_text("5 turns in 1 conversation, 0 labelled.").wait_for()
            log.wait(9).prompt("Rename the zebra").reply(10_000).save(tmp_path / "mine/a.jsonl")
            path.press("Enter")
            page.get_by_text("1 (17%) to fast").wait_for()
            page.locator(".noUi-handle").first.press("Home")
            page.get_by_text(moved).wait_for()
            page.get_by_role("button", name="Write the settings").click()
            page.get_by_text("Pi does not read it").wait_for()
            page.get_by_role("button", name="Write the report").click()
            with page.context.expect_page() as opened:
                page.get_by_role("link", name="Open the report").click()
            expect(opened.value.locator("body")).to_contain_text("6 turns in 1 conversation")
            opened.value.close()
            save_notebook(page)
            saved = (tmp_path / "routerlib-notebooks/10-history.ipynb").read_text()

            page.reload()
            page.wait_for_function(IDLE)
            run_all(page)
            expect(path).to_have_value(str(tmp_path / "mine"))
            expect(page.locator(".widget-html", has_text=moved)).to_be_visible()
        assert "6 (100%) to balanced" in saved
        assert not any(word in saved for word in ("zebra", str(tmp_path), "widget-view"))
        assert json.loads((tmp_path / "routing-settings.json").read_text())["fastThreshold"] == 1

        with lab(tmp_path) as run:
            run(page, "02-thresholds.ipynb")
            page.get_by_role("button", name="Resume my last data and settings").click()
            page.get_by_text("1 (17%) to fast").wait_for()  # the last data, and none of the other notebook's settings
            run(page, "10-history.ipynb")
            page.get_by_role("button", name="Resume my last data and settings").click()
            expect(page.locator(".widget-html", has_text=moved)).to_be_visible()
            page.get_by_role("button", name="Put the settings into Pi").click()
            page.get_by_text("Nothing has been written yet").wait_for()
            assert not (agent / "codex-router.json").exists()
            page.get_by_role("button", name="Yes, change Pi's settings").click()
            page.get_by_text("Pi reads it from its next prompt on").wait_for()
        assert page.errors == []
    assert json.loads((agent / "codex-router.json").read_text()) == {"fastThreshold": 1}


def with_last_cell(project, name, code):
    """The project's copy of a notebook, to which a user has added a cell."""
    copy_notebooks(project / "routerlib-notebooks")
    path = project / "routerlib-notebooks" / name
    notebook = nbformat.read(path, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(code))
    nbformat.write(notebook, path)
    return path


@pytest.mark.slow
def test_a_typed_percentage_is_taken_as_typed_and_a_mistyped_path_stops_its_cell(tmp_path):
    path = with_last_cell(tmp_path, "11-models-and-levels.ipynb", "open_notebook('mistyped.csv').history")
    with chromium() as page, lab(tmp_path) as run:
        run(page, path.name)
        expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_contain_text("no such file")
        readout = page.locator(".widget-slider", has_text="quality to give up").locator(".widget-readout")
        readout.fill("5%")
        readout.press("Enter")
        page.get_by_text("up to 5 fewer").first.wait_for()


@pytest.mark.slow
def test_a_notebook_run_twice_in_one_kernel_keeps_its_data_and_its_pictures(tmp_path):
    """The tuning notebook has a `.plot()` cell, and gets a last cell with a plot of the user's own."""
    five_turns().save(tmp_path / "mine/a.jsonl")
    path = with_last_cell(tmp_path, "05-tuning.ipynb", "_ = routerlib.load('mine').bill()['cost'].plot.bar()")
    with chromium() as page, lab(tmp_path) as run:
        run(page, path.name)
        plots = page.locator(".jp-RenderedImage img")
        expect(plots).to_have_count(2)
        page.get_by_placeholder("a path, then Enter").fill("mine")
        page.keyboard.press("Enter")
        page.get_by_text("This result is out of date").wait_for()

        run_all(page)
        expect(page.get_by_text("This is your data: 5 turns").first).to_be_visible()
        expect(plots).to_have_count(2)
        for words in ("This result is out of date", "sample data:", "Traceback"):
            expect(page.get_by_text(words)).to_have_count(0)


@pytest.mark.slow
def test_the_lab_opens_on_the_given_data_and_two_tabs_do_not_overwrite_a_label(tmp_path, agent):
    five_turns().save(tmp_path / "mine/a.jsonl")
    copy_notebooks(tmp_path / "routerlib-notebooks")
    shutil.copy(tmp_path / "routerlib-notebooks/06-labels.ipynb", tmp_path / "routerlib-notebooks/copy.ipynb")
    with chromium() as first, lab(tmp_path, "mine") as run:
        second = first.context.new_page()
        run(first, "06-labels.ipynb")
        run(second, "copy.ipynb")
        first.get_by_text("0 of 5 turns labelled.").wait_for()
        expect(first.get_by_text("sample data:")).to_have_count(0)

        first.wait_for_timeout(500)  # a new button turns away the second half of a double click
        buttons = [first.get_by_role("button", name=name, exact=True).element_handle() for name in ("fast", "balanced")]
        first.evaluate("buttons => buttons.forEach(button => button.click())", buttons)  # both before any answer
        first.get_by_text("1 of 5 turns labelled.").wait_for()
        second.get_by_role("button", name="advanced", exact=True).click()
        second.get_by_text("Another notebook has meanwhile changed that turn").wait_for()
        second.get_by_role("button", name="Undo", exact=True).click()
        second.get_by_text("There is nothing to undo.").wait_for()
    labels = json.loads((agent / "routerlib-labels.json").read_text())["labels"]
    assert [label["max_profile"] for label in labels.values()] == ["fast"]
    assert str(tmp_path / "mine") in (agent / "routerlib-lab.json").read_text()  # for Resume on another day
