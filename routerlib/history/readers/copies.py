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

from array import array
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from routerlib.history.records import Request, contexts
from routerlib.plumbing.arrays import Array

_OF_THE_ELDEST = ("time", "turn", "session", "kind", "child")


class Marks:
    """What the requests of one file are known by. A mark is a hash of an id, the input tokens and a place."""

    def __init__(self) -> None:
        self.own = array("q")  # a key and a mark, in turns
        self.inherited = array("q")  # likewise, with the mark that it would have had where its file was forked from

    def add(self, request: Request, name: Hashable, places: Iterable[Hashable], forked_from: Hashable) -> None:
        """Note a request under an id. Its first mark is its key."""
        likeness = hash((name, request.input, request.cache_read, request.cache_write))
        for place in filter(None, places):
            mark = hash((likeness, place))
            request.key = request.key or mark
            self.own.extend((request.key, mark))
        if forked_from:
            self.inherited.extend((request.key, hash((likeness, forked_from))))


def _pairs(files: Sequence[Marks]) -> Array:
    """Rows of two keys that share a mark. An inherited mark counts only if it is some request's own."""
    own = np.concatenate([file.own for file in files]).reshape(-1, 2)
    inherited = np.concatenate([file.inherited for file in files]).reshape(-1, 2)
    marked = np.concatenate([own, inherited[np.isin(inherited[:, 1], own[:, 1])]])
    keys, marks = marked.take(marked[:, 1].argsort(), axis=0).T
    shared = np.flatnonzero((marks[1:] == marks[:-1]) & (keys[1:] != keys[:-1]))
    return np.column_stack([keys[shared], keys[shared + 1]])


def join_keys(marks: Sequence[Marks], requests: Sequence[Array]) -> None:
    """Give all records of one request the same key. There are marks and requests for each file."""
    keys, pairs = np.unique(_pairs(marks), return_inverse=True)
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
    order = np.lexsort((-contexts(requests)[rows], -requests["output"][rows], keys))
    firsts = np.flatnonzero(np.diff(keys[order], prepend=keys[order[:1]] - 1))
    return rows[order[firsts]], np.minimum.reduceat(rows[order], firsts)


def each_once(requests: Array, rows: Array, clock: Array) -> Array:
    """One record for each request among these rows, in the order of the turns and then of `clock`."""
    fullest, eldest = fullest_and_eldest(requests, rows)
    paid = np.full(len(fullest), np.nan)  # only one of the copies may say
    np.fmax.at(paid, requests["key"][fullest].searchsorted(requests["key"][rows]), requests["recorded_cost"][rows])
    requests["recorded_cost"][fullest] = paid
    for name in _OF_THE_ELDEST:
        requests[name][fullest] = requests[name][eldest]
    return requests.take(fullest[np.lexsort((eldest, clock[eldest], requests["turn"][eldest]))])
