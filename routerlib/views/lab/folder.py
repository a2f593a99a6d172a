"""Putting the notebooks into the user's folder, which may hold those of an earlier release, edited or not."""

import hashlib
import json
import os
from itertools import count
from pathlib import Path
from typing import Any

from routerlib.errors import InputError
from routerlib.plumbing.files import bundled
from routerlib.plumbing.writing import write_text

START = "00-start.ipynb"
_EARLIER = "earlier"  # the folder for outdated notebooks, whose saved outputs may still be wanted
_STAMP = "routerlib_cells"  # a copy carries the digest of the cells that it came with


def _digest(notebook: Any) -> str:
    """Tells versions of a notebook apart. To run and save one changes its outputs and may add an empty cell."""
    sources = ["".join(cell["source"]).strip() for cell in notebook["cells"]]
    return hashlib.sha256("\0".join(filter(None, sources)).encode()).hexdigest()[:12]


def _versions(path: Path) -> tuple[str, str] | tuple[()]:
    """The digests of the cells that a copy holds and of those that it came with. Any other file has none."""
    try:
        notebook = json.loads(path.read_bytes())
        return _digest(notebook), notebook["metadata"].get(_STAMP)
    except (OSError, ValueError, KeyError, TypeError):
        return ()


def _put_away(path: Path) -> None:
    """Move a notebook to the folder of earlier ones, under a name that is free there."""
    folder = path.parent / _EARLIER
    names = (path.name if number == 1 else f"{path.stem}-{number}.ipynb" for number in count(1))
    try:
        folder.mkdir(exist_ok=True)
        path.rename(next(folder / name for name in names if not os.path.lexists(folder / name)))
    except OSError as error:
        raise InputError(f"cannot move {path} to {folder}: {error.strerror}") from None


def copy_notebooks(folder: Path) -> list[str]:
    """Give the folder the current version of each notebook, and say in sentences what became of those that it held.

    Nothing is overwritten. An outdated notebook is moved away, and an edited one gets the new version beside it.
    """
    current = {}
    for source in sorted(bundled("notebooks").glob("*.ipynb")):
        notebook = json.loads(source.read_bytes())
        notebook["metadata"][_STAMP] = _digest(notebook)
        current[_digest(notebook)] = source.name, notebook

    messages = []
    for path in sorted(folder.glob("[0-9]*-*.ipynb")):
        match _versions(path):
            case cells, stamp if cells == stamp and stamp not in current:
                _put_away(path)
                messages.append(f"{path.name} is from an earlier release, and has moved to {folder / _EARLIER}.")
    for stamp, (name, notebook) in current.items():
        path = folder / name
        while os.path.lexists(path) and stamp not in _versions(path):
            path = path.with_stem(f"{path.stem}-new")
        if path.name != name:
            messages.append(f"You have edited {name}, so it stays as it is. The current version is {path.name}.")
        if not os.path.lexists(path):
            write_text(path, json.dumps(notebook, indent=1, ensure_ascii=False) + "\n")
    return messages
