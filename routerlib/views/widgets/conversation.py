"""A conversation: what holds a route from turn to turn, and what moves it."""

from functools import cache, cached_property
from itertools import pairwise

import ipywidgets as w
from msgspec.structs import replace

from routerlib.history.records import Turn
from routerlib.plumbing.blocks import Table
from routerlib.plumbing.display import counted, excerpt, printable
from routerlib.router.facts import Facts
from routerlib.router.models import PROFILES
from routerlib.router.settings import Settings
from routerlib.router.turn import Route
from routerlib.tuning.plain.decisions import routes, situations
from routerlib.views.widgets.inputs import dropdown, slider
from routerlib.views.widgets.notebook import Config, Explorer, Notebook, notebook_for
from routerlib.views.widgets.panel import Panel, View
from routerlib.views.widgets.scores import timeline
from routerlib.views.widgets.sharing import Exporter
from routerlib.views.widgets.source import Data

MOST_TURNS = 150
MOST_CONVERSATIONS = 500
_BOUNDARIES = [("as in the data", "data"), ("at every prompt (Pi)", "all"), ("none", "none")]


def _on_changes(policy: str, run: list[Route]) -> str:
    steps = list(pairwise(route for route in run if route.model))
    switches = sum(before.model != after.model for before, after in steps)
    levels = sum(before.thinking != after.thinking for before, after in steps)
    return f"The {policy} policy makes {counted(switches, 'model switch')} and {counted(levels, 'thinking change')}."


class Conversation(Explorer):
    """`data` is a notebook, a History, or anything that `routerlib.load` takes."""

    def __init__(self, *data: Notebook | Data, config: Config = None) -> None:
        notebook = notebook_for(data, None, config, sample="prompts")
        super().__init__(notebook, *notebook.parts, Exporter(notebook.page))
        self._remembering = cache(cache)  # gives a function that scores each prompt once, however the sliders move
        self.conversation = dropdown("conversation", [])
        self.boundaries = dropdown("task boundaries", _BOUNDARIES)
        self.lost_model = dropdown("take a model away", ["none", *PROFILES])
        self.lost_from = slider("from turn", 6, 1, 30)
        self.script = w.Textarea(
            placeholder="Or type a conversation, one prompt a line", layout={"width": "920px", "max_width": "99%"}
        )
        self._page.follow_data(self._list_conversations)
        self._page.watch(self.conversation, self.boundaries, self.lost_model, self.lost_from, self.script)

    def _list_conversations(self) -> None:
        self._conversations = self._state.history.conversations.reset_index(drop=True)
        longest = self._conversations.nlargest(MOST_CONVERSATIONS, "turns").sort_index()
        self.conversation.options = [
            (f"{printable(name)} ({counted(turns, 'turn')})", number)
            for number, name, turns in zip(longest.index, longest["session"], longest["turns"], strict=True)
        ]
        self.conversation.index = 0

    def _typed(self) -> list[Turn]:
        return [Turn(Facts(line, task_boundary=True)) for line in self.script.value.splitlines() if line.strip()]

    def _turns(self) -> list[Turn]:
        """The typed conversation, or else the chosen one, with the chosen task boundaries."""
        history = self._state.history
        first, length = self._conversations.loc[self.conversation.value, ["first_turn", "turns"]]
        turns = self._typed() or [history.turn(position) for position in range(first, first + length)]
        if self.boundaries.value != "data":
            is_boundary = self.boundaries.value == "all"
            turns = [replace(turn, facts=replace(turn.facts, task_boundary=is_boundary)) for turn in turns]
        return turns[:MOST_TURNS]

    def _run(self, turns: list[Turn], settings: Settings) -> list[Route]:
        """The routes of these turns, with the chosen model taken away part of the way through."""
        history = self._state.history
        gone = self._state.unavailable
        lost = [] if self.lost_model.value == "none" else [self.lost_model.value]
        before = list(situations(history, turns, settings, gone))
        after = list(situations(history, turns, settings, [*gone, *lost]))
        since = min(self.lost_from.value, len(turns)) - 1
        is_logged = self._conversations.loc[self.conversation.value, "agent"] != "table"
        return list(routes(before[:since] + after[since:], as_in_pi=bool(lost or is_logged)))

    def _runs(self, turns: list[Turn]) -> dict[str, list[Route]]:
        """The routes under the chosen policy, and under another to set it against."""
        settings = replace(self._state.replay().settings, trial=None, experiment=None)
        if self._typed():  # it belongs to no family of the logs, so it takes the models that the replay shows
            settings = replace(settings, names_models=True)
        if callable(settings.classifier):
            settings = replace(settings, classifier=self._remembering(settings.classifier))
        other = "stable" if settings.switch_policy == "always" else "always"
        policies = settings.switch_policy, other
        return {policy: self._run(turns, replace(settings, switch_policy=policy)) for policy in policies}

    def _on_origin(self) -> str:
        return " This is the conversation that you typed, and not one from the data." if self._typed() else ""

    @cached_property
    def timeline(self) -> Panel:
        def view() -> View:
            turns = self._turns()
            self.lost_from.max = max(len(turns), self.lost_from.value, 2)  # a lower end would move the slider
            runs = self._runs(turns)
            caption = " ".join(_on_changes(policy, run) for policy, run in runs.items())
            if self.lost_model.value != "none" and self.lost_from.value > len(turns):
                caption += (
                    f" The conversation ends before turn {self.lost_from.value}, so its last turn loses the model."
                )
            if len(turns) == MOST_TURNS:
                caption += f" At most {MOST_TURNS} turns are shown."
            return View(caption + self._on_origin(), timeline(runs, self._state.settings))

        own = [self.conversation, self.boundaries, self.lost_model, self.lost_from]
        return self._page.panel(view, own, self._controls.routing)

    @cached_property
    def reasons(self) -> Panel:
        def view() -> View:
            turns = self._turns()
            run = self._runs(turns)[self._state.settings.switch_policy]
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

        return self._page.panel(view, [self.script])
