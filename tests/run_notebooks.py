"""Running notebooks: in the test's own process, or in a real kernel to renew the outputs that nbval compares.

Renew them with `python -m tests.run_notebooks`, or give the numbers of some notebooks after that.
"""

import ast
import json
import os
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import nbformat
from matplotlib import pyplot
from nbclient import NotebookClient

from routerlib.plumbing.files import bundled
from routerlib.views.lab.saving import keep_pictures
from routerlib.views.widgets import notebook as opening


class Kernel:
    """A new kernel for the notebook of this name, as JupyterLab starts one. Making another is a restart."""

    def __init__(self, monkeypatch, name="a.ipynb"):
        self.displayed = []
        self.variables = {"display": self.displayed.append}
        self.enter_cell("first")
        monkeypatch.setenv("JPY_SESSION_NAME", name)
        monkeypatch.setattr(opening, "_opened", {})
        monkeypatch.setattr(opening, "get_ipython", lambda: self)
        monkeypatch.setattr(opening, "display", lambda bundle, raw: self.displayed.append(bundle))

    def enter_cell(self, name):
        self.parent_header = {"metadata": {"cellId": name}}

    def run_all(self, path):
        """Run each cell, and return what the cells showed."""
        shown = []
        for number, cell in enumerate(json.loads(Path(path).read_bytes())["cells"], 1):
            if cell["cell_type"] == "code":
                self.enter_cell(number)
                *statements, last = ast.parse("".join(cell["source"])).body
                if not isinstance(last, ast.Expr):
                    statements.append(last)
                exec(compile(ast.Module(statements, []), path, "exec"), self.variables)
                if isinstance(last, ast.Expr):
                    shown.append(eval(compile(ast.Expression(last.value), path, "eval"), self.variables))
        pyplot.close("all")
        return shown


def control(owner, name):
    """A control of a notebook's page, or of a widget's."""
    return getattr(owner, "notebook", owner).page.controls[name].widget


def button(panel, start):
    """The panel's button whose name starts so."""
    (found,) = (each for each in panel.controls if hasattr(each, "click") and each.description.startswith(start))
    return found


def upload(control, name, content):
    file = {"name": name, "type": "", "size": 1, "content": memoryview(content), "last_modified": datetime.now(UTC)}
    control.value = [file]


def enter(field):
    """What the browser sends when Enter is pressed in a field whose text has not changed."""
    field._handle_custom_msg({"event": "submit"}, [])


def renew(path, folder):
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, record_timing=False, timeout=300).execute(cwd=folder)
    keep_pictures({"type": "notebook", "content": notebook})
    nbformat.write(notebook, path)


if __name__ == "__main__":
    numbers = [number.zfill(2) for number in sys.argv[1:]] or [""]
    for path in sorted(path for number in numbers for path in bundled("notebooks").glob(f"{number}*.ipynb")):
        with tempfile.TemporaryDirectory() as empty:
            os.environ["PI_CODING_AGENT_DIR"] = empty
            renew(path, empty)
