"""Real JupyterLab in Chromium."""

import json

from routerlib.files import bundled
from tests.browser import chromium, lab
from tests.tables import save


def test_a_slider_moves_the_picture_and_an_upload_stays_off_the_disk(tmp_path_factory):
    text = "zebra <b>costs</b> $5 or $6"
    table = save(tmp_path_factory.mktemp("data") / "mine.jsonl", [{"prompt": text, "profile": "fast"}])
    folder = tmp_path_factory.mktemp("lab")
    with chromium() as page, lab(folder) as run:
        run(page, "2-prompt-set.ipynb")
        picture = page.locator("img.widget-image:visible").first
        before = picture.screenshot()
        source = picture.get_attribute("src")
        page.locator(".noUi-handle").first.press("ArrowRight")
        page.wait_for_function("([image, old]) => image.src !== old", arg=[picture.element_handle(), source])
        assert picture.screenshot() != before

        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Upload (0)").click()
        chooser.value.set_files(table)
        page.get_by_text(text, exact=True).wait_for()

        # Running the cells again makes their stored pictures and captions those of the user's data.
        page.locator(".jp-MarkdownCell").nth(1).click()
        for command in ("notebook:run-all-below", "docmanager:save"):
            page.evaluate(f"jupyterapp.commands.execute('{command}').then(() => null)")
        assert (page.errors, page.outside) == ([], [])
    saved = (folder / "routerlib-notebooks/2-prompt-set.ipynb").read_text()
    assert "0 missed and 1 false escalations" in saved
    assert "widget-view" not in saved  # or it would reopen as errors in place of pictures
    assert [path for path in folder.rglob("*") if path.is_file() and b"zebra <" in path.read_bytes()] == []


def test_without_a_kernel_every_widget_is_a_picture():
    for path in bundled("notebooks").glob("[1-9]*.ipynb"):
        notebook = json.loads(path.read_bytes())
        cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
        assert "widgets" not in notebook["metadata"]
        assert all(cell["execution_count"] and "image/png" in cell["outputs"][0]["data"] for cell in cells)
