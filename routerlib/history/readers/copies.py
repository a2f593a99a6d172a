"""The one rule for copies, so that no copy, fork, split or reordering of a log changes its bill.

**Two records are the same request if they have the same id and the same input tokens, and their logs agree on where
it was made.** They agree if they are of one conversation, or of a conversation and its fork, or if they name one
*place*: anything that a copy may keep, and that another request would not share, such as a time.

| Agent       | The id of a request                     | Its places                                     |
| ----------- | --------------------------------------- | ---------------------------------------------- |
| Claude Code | that of the message                     | its time, its request id, the id of its line   |
| Codex       | the thread's running total of tokens    | its turn, its response id                      |
| Pi          | that of the entry, with its time        | the prompt that it follows in the tree         |

An id alone would not do: a gateway may give every response the same one, and two threads may reach the same total.
Of the records of one request, the fullest gives its tokens, and the eldest says when it was made and for which turn.
"""

from collections.abc import Hashable, Sequence

import numpy as np

from routerlib.history.records import contexts
from routerlib.plumbing.arrays import Array, differs

_OF_THE_ELDEST = ("time", "turn", "session", "kind", "child")
Places = tuple[Hashable, Hashable, Hashable]  # None for each that a log does not give
_NO_PLACE = hash(None)
_KEY, _LIKENESS, _FORKED_FROM, _CONVERSATION = range(4)  # the columns of a sighting, as `Log.add` notes it
_COLUMNS = 7  # with its three places


def _pairs(sightings: bytes) -> Array:
    """Rows of two keys whose records are alike and agree on where they were made. A sighting is a row of hashes."""
    rows = np.frombuffer(sightings, np.int64).reshape(-1, _COLUMNS)
    _, alike, counts = np.unique(rows[:, _LIKENESS], return_inverse=True, return_counts=True)
    rows = rows.compress(counts[alike] > 1, axis=0)
    marks = rows ^ rows[:, [_LIKENESS]]
    is_place = rows != _NO_PLACE
    is_place[:, [_KEY, _LIKENESS]] = False
    # Two forks of one conversation agree only on what that conversation holds.
    is_place[:, _FORKED_FROM] &= np.isin(marks[:, _FORKED_FROM], marks[:, _CONVERSATION])
    order = marks[is_place].argsort()
    keys, marks = rows[is_place.nonzero()[0][order], _KEY], marks[is_place][order]
    shared = np.flatnonzero((marks[1:] == marks[:-1]) & (keys[1:] != keys[:-1]))
    return np.column_stack([keys[shared], keys[shared + 1]])


def join_keys(sightings: bytes, requests: Sequence[Array]) -> None:
    """Give all records of one request the same key. There is an array of requests for each file."""
    keys, pairs = np.unique(_pairs(sightings), return_inverse=True)
    if not len(keys):
        return
    left, right = pairs.reshape(-1, 2).T
    least = keys.copy()
    while (least[left] != least[right]).any():
        np.minimum.at(least, left, least[right])
        np.minimum.at(least, right, least[left])
    for rows in requests:
        found = keys.searchsorted(rows["key"]).clip(max=len(keys) - 1)
        rows["key"] = np.where(keys[found] == rows["key"], least[found], rows["key"])


def fullest_and_eldest(requests: Array, rows: Array) -> tuple[Array, Array]:
    """For each request among these rows, which stand eldest first: its fullest record, and its eldest."""
    keys = requests["key"][rows]
    fullest_first = np.lexsort((-contexts(requests)[rows], -requests["output"][rows], keys))
    starts = np.flatnonzero(differs(keys[fullest_first]))
    return rows[fullest_first[starts]], rows[np.minimum.reduceat(fullest_first, starts)]


def each_once(requests: Array, rows: Array, clock: Array) -> Array:
    """One record for each request among these rows, in the order of the turns and then of `clock`."""
    fullest, eldest = fullest_and_eldest(requests, rows)
    paid = rows[~np.isnan(requests["recorded_cost"][rows])]  # only one of the copies may say
    kept = fullest[requests["key"][fullest].searchsorted(requests["key"][paid])]
    np.fmax.at(requests["recorded_cost"], kept, requests["recorded_cost"][paid])
    for name in _OF_THE_ELDEST:
        requests[name][fullest] = requests[name][eldest]
    return requests.take(fullest[np.lexsort((eldest, clock[eldest], requests["turn"][eldest]))])
