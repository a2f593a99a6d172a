"""A pytest plugin that makes nbval compare pictures too. It allows for how fonts and library versions differ."""

import base64
import io
import re

import numpy as np
from nbval.plugin import IPyNbCell
from PIL import Image

_EMBEDDED = re.compile(r"data:image/png;base64,([\w+/=]+)")
_TOLERANCE = 40  # of 255, in any cell of a coarse grid


def alike(stored, new):
    pictures = [Image.open(io.BytesIO(base64.b64decode(each))).convert("RGB") for each in (stored, new)]
    if not np.allclose(pictures[0].size, pictures[1].size, rtol=0.03):
        return False
    cells = [np.asarray(each.resize((40, 10), Image.Resampling.BOX), float) for each in pictures]
    return np.abs(cells[0] - cells[1]).max() <= _TOLERANCE


def _take_pictures(outputs):
    """Remove the pictures that pages embed, which nbval would compare to the byte, and return all pictures."""
    found = []
    for data in (output.get("data", {}) for output in outputs):
        found += [data["image/png"]] if "image/png" in data else []
        if "text/html" in data:
            found += _EMBEDDED.findall(data["text/html"])
            data["text/html"] = _EMBEDDED.sub("", data["text/html"])
    return found


def pytest_configure():
    compare_text = IPyNbCell.compare_outputs

    def compare_outputs(cell, new, stored, **options):
        pictures = _take_pictures(stored), _take_pictures(new)
        if not compare_text(cell, new, stored, **options):
            return False
        cell.comparison_traceback.append("a picture differs from the stored one")
        return len(pictures[0]) == len(pictures[1]) and all(map(alike, *pictures))

    IPyNbCell.compare_outputs = compare_outputs
