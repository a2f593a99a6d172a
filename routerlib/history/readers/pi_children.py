"""Telling the session files of Pi's sub-agents from those of conversations, and counting their spend once.

Pi has no sub-agents of its own. Each package that adds them saves a child as an ordinary session, so a child is known
by clues: some in its own file, and some in its parent's.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from routerlib.history.readers.log import Log
from routerlib.history.records import SUBAGENT, TOKENS, Turn
from routerlib.plumbing.arrays import Array

SUBAGENT_TOOL = re.compile(r"agent|task|delegate|spawn|bg_wait", re.IGNORECASE)
"""Part of the name of a tool that launches sub-agents or fetches their results."""
TASK_PREFIX = "Task: "
_START_SECONDS = 30  # that a background child may take to open, once the call has returned
_QUEUE_SECONDS = 3600  # that a child may wait for its place among others


@dataclass
class Launch:
    """A call of a tool that launches sub-agents. Times are epoch seconds."""

    called: float
    returned: float
    task: str


class PiFile(Log):
    """A session's file, with what it shows of being a sub-agent's, and of having launched some."""

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.named_parent: Hashable = None  # the thread that its header, its folder or our extension names
        self.role = ""  # the agent that its title names
        self.first_task: int | None = None  # the first of its turns that is known to be a task
        self.taken_over: int | None = None  # the turn from which a person went on with the child's session
        self.launches: dict[str | None, Launch] = {}  # by the id of the call
        self.pooled: set[int] = set()  # the `child` of each request that sums up unnamed children

    @classmethod
    def relate(cls, files: Sequence["PiFile"]) -> None:
        """Turn the tasks of each child into sub-agent requests, and take those out of its parent's sums."""
        by_thread = {thread: file for file in reversed(files) for thread in file.threads}
        by_task = defaultdict(list)
        for file in files:
            for launch in file.launches.values():
                by_task[launch.task].append((launch, file))

        unnamed = defaultdict(list)  # by the parent's source: the requests of children that its results do not name
        for file in files:
            parent = by_thread.get(file.named_parent)
            if file.first_task is None and parent and _opens_during_a_launch(file, parent):
                file.first_task = 0
            if file.first_task is None or not parent:
                parent = _claim_by_task(file, by_task) or parent
            if file.first_task is None:
                continue
            requests = _as_child(file)
            if parent and file.threads.isdisjoint(parent.child_threads.values()):
                unnamed[parent.source].append(requests)

        remainders: dict[int, Array] = {}
        for file in files:
            if file.pooled:
                _take_out_of_sums(file, unnamed[file.source], remainders)


def _has_turn(file: PiFile, turn: Turn) -> bool:
    return any(each.identity == turn.identity for each in file.turns)


def _opens_during_a_launch(file: PiFile, parent: PiFile) -> bool:
    """Whether a file that names its parent, and copies nothing from it, opened while a launch was under way there."""
    if not file.turns or _has_turn(parent, file.turns[0]):
        return False
    # A prompt that our extension routed after the call had returned was typed, in a new session.
    delay = 0 if file.turns[0].live else _START_SECONDS
    launches = parent.launches.values()
    return any(launch.called <= file.opened <= launch.returned + delay for launch in launches)


def _claim_by_task(file: PiFile, by_task: dict[str, list[tuple[Launch, PiFile]]]) -> PiFile | None:
    """The file that had just launched a child with the words of this one's first prompt, which is then a task."""
    first = next((index for index, turn in enumerate(file.turns) if turn.time >= file.opened), None)
    if first is None:
        return None
    task = file.turns[first].facts.prompt.removeprefix(TASK_PREFIX).strip()
    for launch, parent in by_task.get(task, ()) if task else ():
        is_own_call = parent is file or _has_turn(parent, file.turns[first])
        if not is_own_call and 0 <= file.opened - launch.called <= _QUEUE_SECONDS:
            file.first_task = first
            file.named_parent = parent.source
            return parent
    return None


def _as_child(file: PiFile) -> Array:
    """Make a file's tasks no turns, and their requests a sub-agent's. Return those requests."""
    tasks = range(len(file.turns))[file.first_task : file.taken_over]
    requests = file.packed
    of_tasks = (requests["turn"] >= tasks.start) & (requests["turn"] < tasks.stop)
    own = of_tasks & ~requests["second_hand"]
    child = hash(file.turns[tasks.start].identity)
    requests["turn"][requests["turn"] >= tasks.stop] -= len(tasks)
    requests["turn"][of_tasks] = -1
    requests["kind"][own] = SUBAGENT
    requests["child"][own] = child
    del file.turns[tasks.start : tasks.stop]

    file.parent = file.named_parent
    if file.role:
        file.agents[child] = file.role
    # A parent that names no file for its child knows it by the sum of its tokens.
    file.threads.add(tuple(int(requests[kind][own].sum()) for kind in TOKENS))
    return requests.compress(own)


def _take_out_of_sums(file: PiFile, children: list[Array], remainders: dict[int, Array]) -> None:
    """Leave in a parent's sums only what no child's own file shows. A fork's copy of a sum gets the same remainder."""
    amounts = (*TOKENS, "recorded_cost")
    logged = {name: sum(np.nansum(requests[name]) for requests in children) for name in amounts}
    requests = file.packed
    for index in np.flatnonzero(np.isin(requests["child"], list(file.pooled))):
        key = int(requests["key"][index])
        if key not in remainders:
            remainders[key] = requests[index].copy()
            for name in amounts:
                shown = min(np.nan_to_num(requests[name][index]), logged[name])
                remainders[key][name] -= shown
                logged[name] -= shown
        for name in amounts:
            requests[name][index] = remainders[key][name]
    has_tokens = np.any([requests[kind] > 0 for kind in TOKENS], axis=0)
    file.packed = requests.compress(has_tokens)
