"""Install a wheel or a git URL in a new environment, and use `report`, `pi` and `lab` away from the checkout.

Run as `python -m tests.check_install SOURCE`. It needs Chromium and the package index.
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from tests.browser import chromium, lab


def check(source, folder):
    venv.create(folder / "env", with_pip=True)
    python, routerlib = folder / "env/bin/python", folder / "env/bin/routerlib"
    subprocess.run([python, "-m", "pip", "install", "--quiet", source], check=True)
    os.environ["PI_CODING_AGENT_DIR"] = str(folder / "agent")
    for arguments in (["route", "Fix the typo"], ["delegate", "openai/gpt-5.4"], ["report"], ["pi", "install"]):
        subprocess.run([routerlib, *arguments], cwd=folder, check=True)
    assert "<h1>" in (folder / "routing-report.html").read_text("utf-8")
    extension = folder / "agent/extensions/routerlib"
    assert str(python) in (extension / "python.ts").read_text()
    assert (extension / "index.ts").exists()
    with chromium() as page, lab(folder, python=python) as run:
        run(page, "10-history.ipynb")
        page.locator(".widget-html", has_text="The router would cost").wait_for()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(sys.argv[1], Path(scratch))
