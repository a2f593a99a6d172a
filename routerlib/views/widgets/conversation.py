"""A conversation: what holds a route from turn to turn, and what moves it."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

from msgspec.structs import replace

from routerlib.history.history import History
from routerlib.history.records import Turn, digest
from routerlib.plumbing.blocks import Table
from routerlib.plumbing.display import counted, excerpt, printable
from routerlib.router.facts import Facts
from routerlib.router.models import PROFILES
from routerlib.router.settings import Settings
from routerlib.router.turn import Route
from routerlib.tuning.plain.decisions import routes, situations
from routerlib.views.widgets.explorer import panel
from routerlib.views.widgets.panel import View
from routerlib.views.widgets.scores import timeline
from routerlib.views.widgets.sharing import Exporter

MOST_TURNS = 1000
MOST_CONVERSATIONS = 500
_BOUNDARIES = [("as in the data", "data"), ("at every prompt (Pi)", "all"), ("none", "none")]


def _on_changes(policy: str, run: list[Route]) -> str:
    steps = list(pairwise(route for route in run if route.model))
    switches = sum(before.model != after.model for before, after in steps)
    levels = sum(before.thinking != after.thinking for before, after in steps)
    return f"The {policy} policy makes {counted(switches, 'model switch')} and {counted(levels, 'thinking change')}."


@lru_cache(1)
def _longest(history: History) -> dict[str, Any]:
    """The conversations on offer. Each is known by a hash, which holds no name and stays when new logs come."""
    longest = history.conversations.nlargest(MOST_CONVERSATIONS, "turns").sort_index()
    return {digest(row["session"], history.prompts[row["first_turn"]]): row for row in longest.to_dict("records")}


class Conversation(Exporter):
    _sample = "prompts"

    def _add_controls(self) -> None:
        super()._add_controls()
        page = self._page
        self.conversation = page.dropdown("conversation", self._names, part="of_data")
        self.boundaries = page.dropdown("task boundaries", _BOUNDARIES)
        self.lost_model = page.dropdown("take a model away", ["none", *PROFILES])
        self.script = page.prompt("Or type a conversation, one prompt a line", rows=2)
        self.lost_from = page.slider("from turn", 6, 1, self._last_turn)

    def _names(self) -> Iterator[tuple[str, str]]:
        for key, row in _longest(self.notebook.history).items():
            yield f"{printable(row['session'])} ({counted(row['turns'], 'turn')})", key

    def _chosen(self) -> Any:
        return _longest(self.notebook.history)[self.conversation.value]

    def _length(self) -> int:
        return len(self._typed()) or int(self._chosen()["turns"])

    def _last_turn(self) -> int:
        """The slider's end. A lower one than the chosen turn would move it."""
        return max(min(self._length(), MOST_TURNS), int(self.notebook.chosen.page.get("from turn", 6)), 2)

    def _typed(self) -> list[Turn]:
        return [Turn(Facts(line, task_boundary=True)) for line in self.script.value.splitlines() if line.strip()]

    def _turns(self) -> list[Turn]:
        """The typed conversation, or else the chosen one, with the chosen task boundaries."""
        history = self.notebook.history
        first, length = self._chosen()["first_turn"], min(self._length(), MOST_TURNS)
        turns = self._typed() or [history.turn(position) for position in range(first, first + length)]
        if self.boundaries.value != "data":
            is_boundary = self.boundaries.value == "all"
            turns = [replace(turn, facts=replace(turn.facts, task_boundary=is_boundary)) for turn in turns]
        return turns[:MOST_TURNS]

    def _run(self, turns: list[Turn], settings: Settings) -> list[Route]:
        """The routes of these turns, with the chosen model taken away part of the way through."""
        history = self.notebook.history
        gone = self.notebook.unavailable
        lost = [] if self.lost_model.value == "none" else [self.lost_model.value]
        before = list(situations(history, turns, settings, gone))
        after = list(situations(history, turns, settings, [*gone, *lost]))
        since = min(self.lost_from.value, len(turns)) - 1
        is_logged = self._chosen()["agent"] != "table"
        return list(routes(before[:since] + after[since:], as_in_pi=bool(lost or is_logged)))

    def _runs(self, turns: list[Turn]) -> dict[str, list[Route]]:
        """The routes under the chosen policy, and under another to set it against."""
        settings = replace(self.notebook.replay().settings, trial=None, experiment=None)
        if self._typed():  # it belongs to no family of the logs, so it takes the models that the replay shows
            settings = replace(settings, names_models=True)
        other = "stable" if settings.switch_policy == "always" else "always"
        policies = settings.switch_policy, other
        return {policy: self._run(turns, replace(settings, switch_policy=policy)) for policy in policies}

    def _on_origin(self) -> str:
        text = " This is the conversation that you typed, and not one from the data." if self._typed() else ""
        if self._length() > MOST_TURNS:
            text += f" That counts only the first {MOST_TURNS:,} of its {self._length():,} turns."
        return text

    @panel(lambda self: [[self.conversation, self.boundaries, self.lost_model, self.lost_from], self._routing])
    def timeline(self) -> View:
        turns = self._turns()
        runs = self._runs(turns)
        caption = " ".join(_on_changes(policy, run) for policy, run in runs.items())
        if self.lost_model.value != "none" and self.lost_from.value > len(turns):
            caption += f" The conversation ends before turn {self.lost_from.value}, so its last turn loses the model."
        return View(caption + self._on_origin(), timeline(runs, self.settings))

    @panel(lambda self: [[self.script]])
    def reasons(self) -> View:
        turns = self._turns()
        run = self._runs(turns)[self.settings.switch_policy]
        rows = [
            {
                "turn": number,
                "prompt": excerpt(turn.facts.prompt, 90),
                "route": f"{route.profile or 'none'}, {route.thinking or 'none'}",
                "reason": route.reason,
            }
            for number, (turn, route) in enumerate(zip(turns, run, strict=True), 1)
        ]
        retained = sum(route.retained for route in run)
        caption = f"The router keeps the route that it held in {retained} of {counted(len(run), 'turn')}."
        return View(caption + self._on_origin(), blocks=[Table("", rows, 20)])
