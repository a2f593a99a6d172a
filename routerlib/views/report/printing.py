"""Fitting the report's summary on one sheet of paper, which CSS alone cannot do."""

import math
from collections.abc import Sequence

from routerlib.plumbing.blocks import Block, as_text

# All in points, and for Letter paper, which is shorter than A4, or for A4, which is narrower. See style.css.
_WIDTH = 530
_HEIGHT = 520  # what the margins and the picture leave
_CHARACTER_WIDTH = 0.53  # as a share of the font size, in a wide font
_LINE_HEIGHT = 1.25
_HEADING_LINES = 3  # what the line on the data and the large type of the heading add
_GAP = 3  # between two blocks
_FONT_SIZES = (10, 9.5, 9, 8.5, 8, 7.5, 7)


def _height(lines: list[str], font_size: float) -> float:
    characters = _WIDTH / (_CHARACTER_WIDTH * font_size)
    rows = _HEADING_LINES + sum(math.ceil(len(line) / characters) for line in lines)
    return rows * _LINE_HEIGHT * font_size + _GAP * lines.count("")


def font_size(summary: Sequence[Block]) -> float:
    """The largest type in which the summary should fit. Logs of several agents and families make it long."""
    lines = as_text(summary).splitlines()
    fitting = [size for size in _FONT_SIZES if _height(lines, size) <= _HEIGHT]
    return max(fitting, default=min(_FONT_SIZES))
