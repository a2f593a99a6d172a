"""Join the files into one set of records, in which each turn and request stands once, however many files repeat it."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from routerlib.history.readers.copies import each_once, join_keys
from routerlib.history.readers.log import Log
from routerlib.history.readers.origins import Conversation, project_of, with_origins
from routerlib.history.records import MAIN, REQUEST, SCRIPTED, Omissions, Records, Session, Turn
from routerlib.plumbing.arrays import Array
from routerlib.router.models import Model, Rates, unlimited

_Threads = Mapping[Hashable, Sequence[Log]]  # the files of each


def _eldest_first(logs: Sequence[Log]) -> list[Log]:
    """An order in which originals come before their forks, and a file before its backups, whatever they are called."""
    ended = {log.conversation: log.ended for log in sorted(logs, key=lambda log: log.ended)}
    return sorted(logs, key=lambda log: (bool(log.forked_from), log.began, ended[log.conversation], -log.line))


def _conversations(logs: Sequence[Log], eldest_first: Sequence[Log]) -> list[Conversation]:
    """The conversations, in the order of the files. In each log, a copy of a turn is replaced by its original."""
    originals: dict[Hashable, Turn] = {}
    found: dict[Hashable, Conversation] = {}
    for log in eldest_first:
        # Scrubbed logs may all have one id. A backup also has its original's first turn.
        name = log.agent, log.conversation, None if log.has_pages or not log.turns else log.turns[0].identity
        for index, turn in enumerate(log.turns):
            log.turns[index] = originals.setdefault(turn.identity or id(turn), turn)
            if log.turns[index] is turn:
                found.setdefault((name, turn.session), Conversation(log, [])).turns.append(turn)
    place = {log: index for index, log in enumerate(logs)}
    return sorted(found.values(), key=lambda each: place[each.log])


def _session(log: Log, index: int = 0) -> Session:
    return Session(log.session_names[index], project_of(log.folder) or "unknown", log.agent, log.given)


def _parents_turns(log: Log, threads: _Threads) -> list[Turn]:
    """The turns, by time, of the nearest ancestor of a sub-agent that has any."""
    seen = set()
    while log.parent in threads and log.parent not in seen:
        seen.add(log.parent)
        if turns := [turn for file in threads[log.parent] for turn in file.turns]:
            return sorted(turns, key=lambda turn: turn.time)
        log = threads[log.parent][0]
    return []


def _assign_turns(log: Log, timeline: list[Turn], number: dict[int, int]) -> None:
    """Number a log's requests by the turns of the whole history. `number` is by the `id` of each turn."""
    requests = log.packed
    if timeline:  # a sub-agent's requests go to the turn that was running
        running = np.searchsorted([turn.time for turn in timeline[1:]], requests["time"], "right")
        requests["turn"] = np.where(requests["turn"] < 0, len(log.turns) + running, requests["turn"])
    requests["turn"] = np.take([*(number[id(turn)] for turn in log.turns + timeline), -1], requests["turn"])
    requests["kind"][(requests["turn"] < 0) & (requests["kind"] == MAIN)] = SCRIPTED


def _all_requests(
    logs: Sequence[Log], threads: _Threads, turns: list[Turn], sessions: list[Session], models: list[Model]
) -> Array:
    """The requests of all logs, copies included, numbered by the whole history's lists. This may add to `sessions`."""
    model_number = {(model.provider, model.id): index for index, model in enumerate(models)}
    turn_number = {id(turn): index for index, turn in enumerate(turns)}
    session_of_turn = np.array([*(turn.session for turn in turns), -1])
    homes: dict[str, int] = {}
    packed = bytearray()
    for log in logs:
        requests = log.packed
        _assign_turns(log, _parents_turns(log, threads), turn_number)
        requests["model"] = np.array([model_number[name] for name in log.models], int)[requests["model"]]
        requests["session"] = session_of_turn[requests["turn"]]
        # Requests with no turn belong to their file's conversation, which may have no turns at all.
        loose = requests["turn"] < 0
        if log.turns:
            homes[log.conversation] = log.turns[-1].session
        if loose.any():
            requests["session"][loose] = homes.setdefault(log.conversation, len(sessions))
            if homes[log.conversation] == len(sessions):
                sessions.append(_session(log))
        packed += requests.view(np.uint8).data
        del log.packed, log.sightings
    return np.frombuffer(packed, REQUEST)


def _models(logs: Sequence[Log]) -> list[Model]:
    """Every logged model once, with the prices that its logged costs imply."""
    prices = {key: price for log in reversed(logs) for key, price in log.prices.items()}
    names = dict.fromkeys(name for log in logs for name in log.models)
    kinds = ("input", "output", "cache_read", "cache_write")
    return [unlimited(*name, Rates(*(prices.get((name, kind), 0) for kind in kinds))) for name in names]


def _add_omissions(omissions: Omissions, logs: Sequence[Log], logged_children: set[int]) -> None:
    unaccounted = {child for log in logs if not log.sums_up_children for child in log.agents}
    omissions.children = len(unaccounted - logged_children)
    for log in logs:
        omissions.lines += log.omissions.lines
        omissions.remarks += log.omissions.remarks
        omissions.columns |= log.omissions.columns


def merged(logs: Sequence[Log], omissions: Omissions) -> Records:
    """The records of all these closed logs, which are used up."""
    join_keys(b"".join(log.sightings for log in logs), [log.packed for log in logs])
    eldest_first = _eldest_first(logs)
    for reader in dict.fromkeys(type(log) for log in logs):
        reader.relate([log for log in eldest_first if type(log) is reader])

    turns: list[Turn] = []
    sessions: list[Session] = []
    conversations = _conversations(logs, eldest_first)
    for conversation in conversations:
        sessions.append(_session(conversation.log, conversation.turns[0].session))
        for turn in conversation.turns:
            turn.session = len(sessions) - 1
        turns += conversation.turns

    threads = defaultdict(list)
    for log in eldest_first:
        for thread in log.threads:
            threads[thread].append(log)
    models = _models(logs)
    logged_children = {child for log in logs for child, thread in log.child_threads.items() if thread in threads}
    # Each file keeps its own order, even where its times step back.
    clock = np.concatenate([np.fmax.accumulate(log.packed["time"]) for log in eldest_first])
    requests = _all_requests(eldest_first, threads, turns, sessions, models)
    # A parent's account of a sub-agent gives way to the child's own log.
    is_superseded = requests["second_hand"] & np.isin(requests["child"], np.array(list(logged_children), np.int64))
    requests = each_once(requests, np.flatnonzero(~is_superseded), clock)
    _add_omissions(omissions, logs, logged_children)
    agents = {child: name for log in logs for child, name in log.agents.items()}
    sessions = with_origins(sessions, conversations, requests)
    return Records(turns, requests, sessions, models, agents, omissions)
