"""Small steps on one-dimensional arrays, which the rest of the package is built from."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def ranges(starts: Array, counts: Array) -> Array:
    """`range(start, start + count)` for each pair, end to end.

    >>> ranges(np.array([10, 20]), np.array([2, 3])).tolist()
    [10, 11, 20, 21, 22]
    """
    offsets = counts.cumsum() - counts
    joined: Array = np.arange(counts.sum()) + np.repeat(starts - offsets, counts)
    return joined


def in_step(lengths: Array) -> Iterator[Array]:
    """For runs of these lengths laid end to end: the first place of each, then the second of each, and so on.

    The longest run comes first, so that those that have ended drop off the end.

    >>> [places.tolist() for places in in_step(np.array([1, 3, 2]))]
    [[1, 4, 0], [2, 5], [3]]
    """
    longest_first = np.argsort(-lengths, kind="stable")
    firsts = (lengths.cumsum() - lengths)[longest_first]
    unfinished = np.searchsorted(-lengths[longest_first], -np.arange(lengths.max(initial=0)))
    for step, count in enumerate(unfinished):
        yield firsts[:count] + step


def differs(*columns: Array) -> Array:
    """Whether each place differs from the one before it in any of these columns. The first place does.

    >>> differs(np.array([7, 7, 8, 8])).tolist()
    [True, False, True, False]
    """
    found = np.zeros(len(columns[0]), bool)
    found[:1] = True
    for column in columns:
        found[1:] |= column[1:] != column[:-1]
    return found


def latest(marks: Array) -> Array:
    """For each place, the latest marked place up to and including it; 0 if there is none.

    >>> latest(np.array([True, False, False, True, False])).tolist()
    [0, 0, 0, 3, 3]
    """
    return np.maximum.accumulate(np.arange(len(marks)) * marks)


def previous_equal(values: Array) -> Array:
    """For each place, the latest earlier place that has the same value; -1 if there is none. Values are small indexes.

    >>> previous_equal(np.array([0, 1, 1, 0])).tolist()
    [-1, -1, 1, 0]
    """
    found = np.full(len(values), -1)
    for value in np.flatnonzero(np.bincount(values)):
        places = np.flatnonzero(values == value)
        found[places[1:]] = places[:-1]
    return found
