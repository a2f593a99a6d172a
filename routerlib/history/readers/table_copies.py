"""Rows of a prompt table that repeat turns read elsewhere, so that each turn counts once.

Short prompts such as "continue" are found in any two tables. So a table is taken for a copy only when most of its rows
repeat other data: a backup, an older version, the same table in another format, or an export.
"""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache
from operator import attrgetter

from routerlib.history.dates import time_cell
from routerlib.history.readers.exports import is_export, is_from_logs
from routerlib.history.readers.log import Log, seconds
from routerlib.history.records import Turn
from routerlib.plumbing.display import counted
from routerlib.plumbing.text import whole_characters

_FEWEST = 5  # repeated rows that make a copy of a table that has other rows too
_UNNAMED = re.compile(r"line \d+")
_routed_by = attrgetter("facts", "models", "config", "outcomes")
_Pair = tuple[Turn, Turn]  # a copy and its original


def _is_derived(turn: Turn) -> bool:
    return is_export(turn.other) or is_from_logs(turn.other)


def _marks(turn: Turn, log: Log) -> list[Hashable]:
    """What a turn is known by, the most exact first. Exports rename conversations, and keep times to a millisecond."""
    prompt = whole_characters(turn.facts.prompt).replace("\r\n", "\n")
    if type(log) is Log and not _is_derived(turn):
        session = log.session_names[turn.session]
        return [(prompt, "" if _UNNAMED.fullmatch(session) else session), prompt]
    time = seconds(time_cell(turn)) if turn.other else turn.time
    return [prompt] if math.isnan(time) else [(prompt, round(time * 1000)), prompt]


def _is_same(copy: Turn, original: Turn) -> bool:
    """Whether two rows with one prompt also agree in all else that routing reads. An export leaves some of it out."""
    return _is_derived(copy) or _routed_by(copy) == _routed_by(original)


def _pairs(table: Log, originals: Mapping[Hashable, list[Turn]]) -> list[_Pair]:
    """Each row that has an original, with it. The second "continue" of a table goes with the second original."""
    unused = cache(lambda mark: iter(originals.get(mark, ())))
    return [(turn, original) for turn in table.turns if (original := next(unused(_marks(turn, table)[0]), None))]


def _are_most(pairs: Sequence[_Pair], table: Log) -> bool:
    return len(pairs) == len(table.turns) or len(pairs) >= max(_FEWEST, len(table.turns) / 2)


def _hand_over_labels(pairs: Sequence[_Pair]) -> Iterator[str]:
    """Give each original its copy's label if it has none, and say what became of the copies' labels."""
    taken = differing = 0
    for copy, original in pairs:
        if copy.expected and original.expected:
            differing += copy.expected != original.expected
        elif copy.expected:
            original.expected = copy.expected
            taken += 1
        original.expected_thinking = original.expected_thinking or copy.expected_thinking
    if taken:
        yield f" That table still gives {counted(taken, 'label')}."
    if differing:
        yield f" It disagrees on {counted(differing, 'label')}; to use its labels, give that file alone."


def _leave_out_if_a_copy(table: Log, alike: Sequence[_Pair]) -> None:
    remarks = table.omissions.remarks
    same = [pair for pair in alike if _is_same(*pair)]
    if _are_most(same, table):
        copies = {id(copy) for copy, _ in same}
        table.turns = [turn for turn in table.turns if id(turn) not in copies]
        if not table.turns:
            remarks.clear()
        remarks.append(
            f"Left out {counted(len(same), 'row')} of a table for repeating other data, as a copy or an export does."
            + "".join(_hand_over_labels(same))
        )
    elif _are_most(alike, table):
        remarks.append(
            f"Two tables share {counted(len(alike), 'prompt')} but differ in other columns, so both are counted. "
            "If one is a copy, leave it out."
        )


def leave_out_copies(logs: Sequence[Log]) -> None:
    """Take the repeated rows out of the tables. Logs come before tables, and a longer table before a shorter one."""
    tables = [log for log in logs if type(log) is Log]
    if not tables or len(logs) == 1:
        return
    tables.sort(key=lambda table: (_is_derived(table.turns[0]), -len(table.turns)))
    originals = defaultdict[Hashable, list[Turn]](list)  # the turns read so far, by their marks
    for log in [*(log for log in logs if type(log) is not Log), *tables]:
        if type(log) is Log:
            _leave_out_if_a_copy(log, _pairs(log, originals))
        for turn in log.turns:
            for mark in _marks(turn, log):
                originals[mark].append(turn)
