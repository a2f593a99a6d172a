"""Opening the notebooks in JupyterLab: what `routerlib lab` does."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from routerlib.errors import MAX_LINE_BYTES, InputError
from routerlib.plumbing.display import printable
from routerlib.plumbing.files import PROJECT_VARIABLE
from routerlib.views.lab.folder import START, copy_notebooks
from routerlib.views.lab.given import Given, give
from routerlib.views.lab.memory import remember_data
from routerlib.views.lab.saving import FRAMES_VARIABLE, keep_pictures

__all__ = ["copy_notebooks", "open_lab", "takes_value"]


def takes_value(flag: str) -> bool:
    """Whether JupyterLab reads the word after this flag as its value, as it does after `--port`."""
    from jupyter_server.serverapp import ServerApp
    from jupyterlab.labapp import LabApp

    if not flag.startswith("-") or "=" in flag:
        return False
    name = flag.lstrip("-")
    return "." in name or name in LabApp().aliases or name in ServerApp().aliases


def _existing(paths: Iterable[Path] | None) -> list[str]:
    """A mistyped path is reported in the terminal, before a browser opens."""
    found = [Path(path).expanduser().absolute() for path in paths or ()]
    for path in found:
        if not os.path.exists(path):  # noqa: PTH110  (this one never raises)
            raise InputError(f"{path}: no such file or folder")
    return [str(path) for path in found]


def open_lab(
    folder: Path,
    options: list[str],
    *,
    data: Iterable[Path] = (),
    agent_logs: bool = False,
    labels: Iterable[Path] | None = None,
    models: Iterable[Path] | None = None,
    since: str | None = None,
    until: str | None = None,
    time_zone: str | None = None,
) -> None:
    """Run JupyterLab on the folder until it is shut down. `options` go to JupyterLab, and the rest to each notebook."""
    from jupyterlab.labapp import LabApp

    from routerlib.history.readers import agents

    paths = [*data, *(agents.agent_logs() if agent_logs else ())]
    dates = {"since": since, "until": until, "time_zone": time_zone}
    dates_given = {name: value for name, value in dates.items() if value}
    given = Given(_existing(paths), _existing(labels), _existing(models), dates_given)
    give(given)
    os.environ[PROJECT_VARIABLE] = str(Path.cwd())  # kernels start in the folder, away from the project's settings
    if given.data:
        remember_data(given)
    for message in copy_notebooks(folder):
        print(printable(message), file=sys.stderr, flush=True)

    uploads = {"websocket_max_message_size": 4 * MAX_LINE_BYTES}
    ours = [
        f"--ServerApp.root_dir={folder.resolve()}",
        f"--LabApp.default_url=/lab/tree/{START}",
        f"--ContentsManager.pre_save_hook={keep_pictures.__module__}.keep_pictures",
        f"--ServerApp.tornado_settings={uploads}",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in options:
        ours.append("--allow-root")
    with TemporaryDirectory(prefix="routerlib-") as frames:
        os.environ[FRAMES_VARIABLE] = frames
        LabApp.launch_instance([*ours, *options])
