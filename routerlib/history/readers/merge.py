"""Join the files into one set of records, in which each turn and request stands once, however many files repeat it."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from routerlib.history.readers.log import Log, Threads, ancestors, by_thread
from routerlib.history.records import MAIN, REQUEST, SCRIPTED, Omissions, Records, Session, Turn
from routerlib.plumbing.arrays import Array
from routerlib.router.models import Model, Rates, unlimited


class _Conversation(NamedTuple):
    log: Log  # the eldest of its files
    turns: list[Turn]


def _eldest_first(logs: Sequence[Log]) -> list[Log]:
    """An order in which originals come before their forks, and a file before its backups, whatever they are called."""
    ended = {log.conversation: log.ended for log in sorted(logs, key=lambda log: log.ended)}
    return sorted(logs, key=lambda log: (bool(log.forked_from), log.began, ended[log.conversation], -log.line))


def _carry_over(eldest_first: Sequence[Log]) -> None:
    """Where a conversation goes on in a new file, tell that file's first turn what came before it."""
    latest: dict[str, Log] = {}
    for log in eldest_first:
        earlier = latest.get(log.conversation)
        if earlier and log.turns and log.turns[0].facts.context_tokens is None:
            first = log.turns[0]
            first.facts = earlier.facts(first.facts.prompt, first.time)
        latest[log.conversation] = log


def _conversations(logs: Sequence[Log], eldest_first: Sequence[Log]) -> list[_Conversation]:
    """The conversations, in the order of the files. In each log, a copy of a turn is replaced by its original."""
    originals: dict[Hashable, Turn] = {}
    found: dict[Hashable, _Conversation] = {}
    for log in eldest_first:
        for index, turn in enumerate(log.turns):
            if log.identities:
                log.turns[index] = originals.setdefault(log.identities[index], turn)
            if log.turns[index] is turn:
                name = log.agent, log.conversation, turn.session
                if name not in found:
                    found[name] = _Conversation(log, [])
                found[name].turns.append(turn)
    place = {id(log): index for index, log in enumerate(logs)}
    return sorted(found.values(), key=lambda each: (place[id(each.log)], each.turns[0].session))


def _session(log: Log, index: int = 0) -> Session:
    return Session(log.session_names[index], log.project or "unknown", log.agent, log.given)


def _with_origins(sessions: list[Session], conversations: Sequence[_Conversation]) -> list[Session]:
    """The sessions, each with how it began. Forks of a conversation that is gone have the first of them as trunk."""
    sessions = [session._replace(trunk=session.name, root=session.name) for session in sessions]
    by_thread: dict[Hashable, int] = {}
    logged = [conversation for conversation in conversations if conversation.log.identities]
    for log, (first, *_) in sorted(logged, key=lambda conversation: conversation.turns[0].time):
        opening, own = log.turns[0], first.session
        parent = by_thread.get(log.forked_from, own) if opening is first else opening.session
        before = by_thread.get(log.cleared_from, own) if parent == own else parent
        sessions[own] = sessions[own]._replace(
            began=opening.time,
            start="fork" if log.forked_from or parent != own else "clear" if log.is_cleared else "new",
            trunk=sessions[parent].trunk,
            root=sessions[before].root,
        )
        for thread in filter(None, (*log.threads, log.forked_from)):
            by_thread.setdefault(thread, own)
    return sessions


def _parents_turns(log: Log, threads: Threads) -> list[Turn]:
    """The turns, by time, of the nearest ancestor of a sub-agent that has any."""
    for files in ancestors(log, lambda each: each.parent, threads):
        if turns := [turn for file in files for turn in file.turns]:
            return sorted(turns, key=lambda turn: turn.time)
    return []


def _assign_turns(requests: Array, log: Log, threads: Threads, number: dict[int, int]) -> None:
    """Number a log's requests by the turns of the whole history. `number` is by the `id` of each turn."""
    numbers = np.array([*(number[id(turn)] for turn in log.turns), -1])
    requests["turn"] = numbers[requests["turn"]]

    # A sub-agent's requests go to the turn that was running.
    if timeline := _parents_turns(log, threads):
        loose = requests["turn"] < 0
        running = np.searchsorted([turn.time for turn in timeline], requests["time"][loose], "right") - 1
        numbers = np.array([number[id(turn)] for turn in timeline])
        requests["turn"][loose] = numbers[np.maximum(running, 0)]
    requests["kind"][(requests["turn"] < 0) & (requests["kind"] == MAIN)] = SCRIPTED


def _all_requests(
    logs: Sequence[Log], threads: Threads, turns: list[Turn], sessions: list[Session], models: list[Model]
) -> Array:
    """The requests of all logs, copies included, numbered by the whole history's lists. This may add to `sessions`."""
    model_number = {(model.provider, model.id): index for index, model in enumerate(models)}
    turn_number = {id(turn): index for index, turn in enumerate(turns)}
    session_of_turn = np.array([*(turn.session for turn in turns), -1])
    packed = bytearray()
    for log in logs:
        requests = np.frombuffer(log.packed, REQUEST)
        _assign_turns(requests, log, threads, turn_number)
        requests["model"] = np.array([model_number[name] for name in log.models], int)[requests["model"]]
        requests["session"] = session_of_turn[requests["turn"]]
        # Requests with no turn belong to their file's conversation. A file with no turns is one of its own.
        loose = requests["turn"] < 0
        if log.turns:
            requests["session"][loose] = log.turns[0].session
        elif loose.any():
            requests["session"][loose] = len(sessions)
            sessions.append(_session(log))
        packed += log.packed
        del log.packed
    return np.frombuffer(packed, REQUEST)


def _fullest_copies(requests: Array, logged_children: set[int]) -> Array:
    """The index of the fullest copy of each request, in the order of the turns and then of first appearance.

    A parent's account of a sub-agent is left out where the child's own log is there.
    """
    is_superseded = requests["second_hand"] & np.isin(requests["child"], np.array(list(logged_children), np.int64))
    order = np.lexsort((-requests["output"], requests["key"]))
    order = order[~is_superseded[order]]
    keys = requests["key"][order]
    firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
    fullest = order[firsts]
    # Only one of the copies may say what was paid.
    requests["recorded_cost"][fullest] = np.fmax.reduceat(requests["recorded_cost"][order], firsts)
    earliest = np.minimum.reduceat(order, firsts)
    return np.take(fullest, np.lexsort((earliest, requests["turn"][fullest])))


def _models(logs: Sequence[Log]) -> list[Model]:
    """Every logged model once, with the prices that its logged costs imply."""
    rates: dict[tuple[str, str], list[float]] = {}
    for log in logs:
        for name in log.models:
            implied = log.rates[name]
            rates[name] = [known or new for known, new in zip(rates.get(name, implied), implied, strict=True)]
    return [unlimited(*name, Rates(fresh, output, read, write)) for name, (fresh, read, write, output) in rates.items()]


def _with_unique_names(sessions: list[Session]) -> list[Session]:
    uses = Counter[str]()
    renamed = []
    for session in sessions:
        uses[session.name] += 1
        count = uses[session.name]
        renamed.append(session if count == 1 else session._replace(name=f"{session.name} ({count})"))
    return renamed


def _add_omissions(omissions: Omissions, logs: Sequence[Log], logged_children: set[int]) -> None:
    unaccounted = {child for log in logs if not log.sums_up_children for child in log.agents}
    omissions.children = len(unaccounted - logged_children)
    for log in logs:
        omissions.lines += log.omissions.lines
        omissions.footers += log.omissions.footers
        omissions.remarks += log.omissions.remarks
        omissions.columns |= log.omissions.columns


def merged(logs: Sequence[Log], omissions: Omissions) -> Records:
    """The records of all these closed logs, which are used up."""
    for reader in dict.fromkeys(type(log) for log in logs):
        reader.relate([log for log in logs if type(log) is reader])
    eldest_first = _eldest_first(logs)
    _carry_over(eldest_first)

    turns: list[Turn] = []
    sessions: list[Session] = []
    conversations = _conversations(logs, eldest_first)
    for conversation in conversations:
        sessions.append(_session(conversation.log, conversation.turns[0].session))
        for turn in conversation.turns:
            turn.session = len(sessions) - 1
        turns += conversation.turns

    threads = by_thread(logs)
    models = _models(logs)
    logged_children = {child for log in logs for child, thread in log.child_threads.items() if thread in threads}
    requests = _all_requests(eldest_first, threads, turns, sessions, models)
    requests = requests.take(_fullest_copies(requests, logged_children))
    _add_omissions(omissions, logs, logged_children)
    agents = {child: name for log in logs for child, name in log.agents.items()}
    sessions = _with_origins(_with_unique_names(sessions), conversations)
    return Records(turns, requests, sessions, models, agents, omissions)
