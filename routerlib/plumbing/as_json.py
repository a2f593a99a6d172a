"""Figures in JSON, for programs that read what a command prints."""

import json
from typing import Any

import numpy as np
import pandas as pd

from routerlib.plumbing.amounts import is_known
from routerlib.plumbing.intervals import Interval

Json = dict[str, Any]


def _plain(value: Any) -> Any:
    """A value in JSON's own types: an interval is an object, a table an object of rows, and NaN is null."""
    match value:
        case Interval():
            return _plain(value._asdict())
        case pd.DataFrame():
            return _plain(value.to_dict("index"))
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case np.generic():
            return _plain(value.item())
    return value if is_known(value) and value not in (np.inf, -np.inf) else None


def dumps(value: Any) -> str:
    return json.dumps(_plain(value), indent=2)
