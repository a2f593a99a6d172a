"""Prompt tables and agent logs to a History: turns, requests and the bill."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
