"""Renew the outputs that the notebooks store, which nbval compares. Run as `python -m tests.run_notebooks`."""

import os
import tempfile

import nbformat
from nbclient import NotebookClient

from routerlib.files import bundled

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ["PI_CODING_AGENT_DIR"] = empty
        for path in sorted(bundled("notebooks").glob("*.ipynb")):
            notebook = nbformat.read(path, 4)
            # Saved widget state would hide the pictures from readers without a kernel.
            options = {"store_widget_state": False, "record_timing": False, "timeout": 120}
            NotebookClient(notebook, **options).execute(cwd=empty)
            nbformat.write(notebook, path)
