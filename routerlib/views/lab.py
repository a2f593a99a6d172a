"""Opening the notebooks in JupyterLab."""

import os
from pathlib import Path
from typing import Any

from routerlib.errors import MAX_LINE_BYTES
from routerlib.files import bundled, write_text

PROJECT_VARIABLE = "ROUTERLIB_PROJECT"
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def copy_notebooks(folder: Path) -> None:
    """A notebook that is already there may hold edits, so it is left alone."""
    for notebook in bundled("notebooks").glob("*.ipynb"):
        if not os.path.lexists(folder / notebook.name):
            write_text(folder / notebook.name, notebook.read_text("utf-8"))


def keep_pictures(model: dict[str, Any], **_: object) -> None:
    """Before a notebook is saved, drop the live side of each panel.

    A saved widget reopens as an error in place of its picture, and saved widget state would hold prompts.
    """
    if model["type"] == "notebook":
        model["content"]["metadata"].pop("widgets", None)
        for cell in model["content"]["cells"]:
            for output in cell.get("outputs", ()):
                if "image/png" in output.get("data", ()):
                    output["data"].pop(WIDGET_VIEW, None)


def open_lab(folder: Path, options: list[str]) -> None:
    """Run JupyterLab on the folder until it is shut down. `options` go to JupyterLab."""
    from jupyterlab.labapp import LabApp

    copy_notebooks(folder)
    os.environ[PROJECT_VARIABLE] = str(Path.cwd())  # kernels start in the folder, away from the project's settings
    uploads = {"websocket_max_message_size": 4 * MAX_LINE_BYTES}
    ours = [
        f"--ServerApp.root_dir={folder.resolve()}",
        "--LabApp.default_url=/lab/tree/0-start.ipynb",
        f"--ContentsManager.pre_save_hook={__name__}.keep_pictures",
        f"--ServerApp.tornado_settings={uploads}",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in options:
        ours.append("--allow-root")
    LabApp.launch_instance([*ours, *options])
