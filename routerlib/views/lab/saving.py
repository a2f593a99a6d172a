"""What a saved notebook keeps of the live widgets: a picture and a caption, and never a prompt.

A notebook knows only what a panel showed when its cell ran, and to redraw the cell would drop a slider that is being
dragged. So each panel leaves its latest frame in a temporary folder, where the server finds it when it saves.
"""

import base64
import io
import os
from pathlib import Path
from typing import Any

from routerlib.plumbing.display import escape

FRAMES_VARIABLE = "ROUTERLIB_FRAMES"  # names the folder of frames
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


def live_view(widget_id: str) -> dict[str, Any]:
    """The part of an output that JupyterLab shows while the kernel runs."""
    return {WIDGET_VIEW: {"version_major": 2, "model_id": widget_id}}


def still_picture(caption: str, picture: bytes) -> dict[str, str]:
    """The part of a panel's output that is saved. JupyterLab shows only the picture, so the caption is drawn on top."""
    from PIL import Image  # the server should not wait for these before it starts

    from routerlib.plumbing.canvas import Canvas, words

    parts = [Image.open(io.BytesIO(png)) for png in (Canvas().png(words(caption)), picture) if png]
    whole = Image.new("RGB", (parts[0].width, sum(part.height for part in parts)))
    whole.paste(parts[0])
    if picture:
        whole.paste(parts[1], (0, parts[0].height))
    png = io.BytesIO()
    whole.save(png, "png")
    return {"image/png": base64.b64encode(png.getvalue()).decode(), "text/plain": caption}


def still_text(caption: str) -> dict[str, str]:
    """The part of a live line of text that is saved."""
    return {"text/html": f'<p style="opacity:.75">{escape(caption)}</p>', "text/plain": caption}


def _frame_file(widget_id: object) -> Path | None:
    folder = os.environ.get(FRAMES_VARIABLE)
    if folder and str(widget_id).isalnum() and Path(folder).is_dir():
        return Path(folder, str(widget_id))
    return None


def leave_frame(widget_id: str, caption: str, picture: bytes = b"") -> None:
    """Tell the server what a widget shows now."""
    if file := _frame_file(widget_id):
        draft = file.with_suffix(".new")
        draft.write_bytes(caption.encode() + b"\0" + picture)
        draft.replace(file)


def _make_still(output: dict[str, Any]) -> None:
    file = _frame_file(output.pop(WIDGET_VIEW).get("model_id"))
    if file and file.exists():
        caption, _, picture = file.read_bytes().partition(b"\0")
        if "image/png" in output:
            output |= still_picture(caption.decode(), picture)
        else:
            output |= still_text(caption.decode())


def keep_pictures(model: dict[str, Any], **_others: object) -> None:
    """Before a notebook is saved, put each widget's latest frame in place of its live view.

    A saved live view would reopen as an error, and saved widget state would hold prompts.
    """
    if model["type"] != "notebook":
        return
    model["content"]["metadata"].pop("widgets", None)
    for cell in model["content"]["cells"]:
        for output in cell.get("outputs", ()):
            data = output.get("data", {})
            if WIDGET_VIEW in data and ("image/png" in data or "text/html" in data):
                _make_still(data)
