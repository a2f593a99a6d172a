"""Where each conversation came from: its project, the conversation that it was forked from, and its launch."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from routerlib.history.readers.log import Log
from routerlib.history.records import MAIN, Session, Turn, runs_of
from routerlib.plumbing.arrays import Array, differs

# Where `/new` leaves no mark, it is assumed if a log opens soon after another ends, and waits for its first prompt.
_SOON_SECONDS = 1800
_TYPING_SECONDS = 3
_NEAREST = 50  # earlier conversations among which the one that was cleared is looked for
_WORKTREES = [  # where agents and editors keep a repository's worktrees
    re.compile(r"/\.codex/worktrees/[0-9a-f]{4,}/(?P<repository>[^/]+)"),
    re.compile(r"/(?:\.cursor/worktrees|\.claude-worktrees)/(?P<repository>[^/]+)/"),
    re.compile(r"(?:^|/)(?P<repository>[^/]+)(?:/\.(?:claude|codex|pi)/|/?\.)worktrees/"),
]


class Conversation(NamedTuple):
    log: Log  # the eldest of its files
    turns: list[Turn]  # without those that it copied


def project_of(folder: str) -> str:
    """The name of a working folder, or of the repository whose worktree it lies in."""
    path = folder.replace("\\", "/").rstrip("/")
    for layout in _WORKTREES if "worktrees" in path else ():
        if found := layout.search(path):
            return found["repository"]
    return path.rpartition("/")[2]


def _choices(requests: Array) -> tuple[dict[int, Hashable], dict[int, Hashable]]:
    """By session: the model and level that the user had set at its start, and at its end."""
    is_chosen = (requests["kind"] == MAIN) & ~requests["imposed"]
    sessions, choices = requests["session"][is_chosen], runs_of(requests)[is_chosen]
    is_new = differs(sessions, choices)
    sessions, choices = sessions[is_new].tolist(), choices[is_new].tolist()
    return dict(zip(sessions[::-1], choices[::-1], strict=True)), dict(zip(sessions, choices, strict=True))


def _cleared(log: Log, alike: Sequence[Conversation]) -> int | None:
    """The session that `/clear` or `/new` ended where a log began, among the earlier ones of its folder and model.

    No log names it, so it is taken for the one that ended last.
    """
    may_be_cleared = log.clears_unmarked and log.began - log.opened > _TYPING_SECONDS
    if not log.is_cleared and not may_be_cleared:
        return None
    ends = ((each.log.ended, each.turns[0].session) for each in alike if each.log.ended <= log.opened)
    ended, session = max(ends, default=(0, None))
    return session if log.is_cleared or log.opened - ended < _SOON_SECONDS else None


def _named_apart(sessions: list[Session]) -> Iterator[Session]:
    """Each with a name of its own, and as its own trunk and root."""
    uses = Counter[str]()
    for session in sessions:
        uses[session.name] += 1
        count = uses[session.name]
        name = session.name if count == 1 else f"{session.name} ({count})"
        yield session._replace(name=name, trunk=name, root=name)


def with_origins(sessions: list[Session], conversations: Sequence[Conversation], requests: Array) -> list[Session]:
    """The sessions, each with how it began. Forks of a conversation that is gone have the first of them as trunk."""
    sessions = list(_named_apart(sessions))
    first_choices, last_choices = _choices(requests)
    by_thread: dict[Hashable, int] = {}
    by_choice = defaultdict[Hashable, list[Conversation]](list)
    logged = [conversation for conversation in conversations if conversation.turns[0].identity]
    for conversation in sorted(logged, key=lambda each: each.turns[0].time):
        log, own = conversation.log, conversation.turns[0].session
        opening = log.turns[0]
        parent = by_thread.get(log.forked_from, own) if opening.session == own else opening.session
        session = sessions[own]._replace(began=opening.time)
        cleared = _cleared(log, by_choice[log.agent, log.folder, first_choices.get(own)][-_NEAREST:])
        if log.forked_from or parent != own:
            session = session._replace(start="fork", trunk=sessions[parent].trunk, root=sessions[parent].root)
        elif cleared is not None:
            session = session._replace(start="clear", root=sessions[cleared].root)
        elif log.is_cleared:
            session = session._replace(start="clear")
        sessions[own] = session

        for thread in filter(None, (*log.threads, log.forked_from)):
            by_thread.setdefault(thread, own)
        if own in last_choices:
            by_choice[log.agent, log.folder, last_choices[own]].append(conversation)
    return sessions
