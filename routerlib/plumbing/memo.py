"""Keeping the latest few results of slow work, so that moving a slider does not repeat it."""

from collections.abc import Callable, Hashable
from types import MethodType
from typing import Any

import msgspec
from cachetools import LRUCache

from routerlib.errors import T

_KEPT = 32


def _name(key: object) -> Hashable:
    """What a key is known by: data by its value, and a function by its identity."""
    if isinstance(key, str | int | float | None):
        return key
    if isinstance(key, MethodType):  # `scorer.score` is a new object each time that it is written
        return id(key.__self__), id(key.__func__)
    if callable(key):
        return callable, id(key)
    if isinstance(key, msgspec.Struct):
        return type(key), _name(msgspec.structs.astuple(key))
    if isinstance(key, dict):
        return _name(list(key.items()))
    if isinstance(key, list | tuple):
        return tuple(map(_name, key))
    return repr(key)


class Memo:
    """Results by key. A key may hold settings, dicts, lists and functions. A pickled memo is empty."""

    def __init__(self) -> None:
        self._kept: LRUCache[Hashable, tuple[object, Any]] = LRUCache(_KEPT)

    def __reduce__(self) -> tuple[type["Memo"], tuple[()]]:
        return Memo, ()

    def get(self, key: object, work: Callable[[], T]) -> T:
        """The result that is kept under this key, or else that of the work."""
        name = _name(key)
        if name not in self._kept:
            # The key is kept too. While its functions live, no new one can be given their identity.
            self._kept[name] = key, work()
        result: T = self._kept[name][1]
        return result
