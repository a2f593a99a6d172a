"""Turns and settings to numbers."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
