"""Renew docs/screenshot.png, which shows the thresholds on our sample. Run as `python -m tests.screenshot`."""

import os
import tempfile
from pathlib import Path

from tests.browser import chromium, lab

TARGET = Path(__file__).parents[1] / "docs/screenshot.png"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ["PI_CODING_AGENT_DIR"] = empty
        with chromium(viewport={"width": 1366, "height": 2400}) as page, lab(Path(empty)) as run:
            run(page, "02-thresholds.ipynb")
            scores = page.locator(".jp-CodeCell", has_text="prompts.scores")
            scores.locator("img.widget-image:visible").wait_for()
            scores.locator(".jp-OutputArea-output").screenshot(path=TARGET)
