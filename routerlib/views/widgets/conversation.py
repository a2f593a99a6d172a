"""A conversation: what holds a route from turn to turn, and what moves it."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import ipywidgets as w
import pandas as pd
from msgspec.structs import replace

from routerlib.display import counted, excerpt, printable
from routerlib.errors import InputError
from routerlib.history.turns import Turn
from routerlib.models import PROFILES, assumed_available, resolve
from routerlib.tuning.replay import known_models, replay
from routerlib.turn.router import Route
from routerlib.views.plots.scores import timeline
from routerlib.views.widgets.data import WithData
from routerlib.views.widgets.panel import Panel, View, dropdown, slider, table

MOST_TURNS = 150
MOST_CONVERSATIONS = 500


def _changes(name: str, routes: Sequence[Route]) -> str:
    steps = list(pairwise(route for route in routes if route.model))
    switches, levels = sum(a.model != b.model for a, b in steps), sum(a.thinking != b.thinking for a, b in steps)
    return f"{name}: {counted(switches, 'model switch')}, {counted(levels, 'thinking change')}."


class Conversation(WithData):
    def __init__(self, *data: str | Path) -> None:
        self.conversation = dropdown("conversation", [])
        super().__init__(*data)
        options = [("as in the data", "data"), ("at every prompt (Pi)", "all"), ("none", "none")]
        self.boundaries = dropdown("task boundaries", options)
        self.lost_model = dropdown("take a model away", ["none", *PROFILES])
        self.lost_from = slider("from turn", 6, 1, 30)
        self.script = w.Textarea(
            placeholder="Or type a conversation, one prompt a line", layout={"width": "920px", "max_width": "99%"}
        )
        self._watch(self.conversation, self.boundaries, self.lost_model, self.lost_from, self.script)

    def _changed(self) -> None:
        super()._changed()
        self._known, self._conversations = known_models(self._history, self._prices), self._history.conversations()
        named = zip(self._history.sessions, self._conversations, strict=True)
        options = [(f"{printable(Path(name).name)} ({len(turns)})", i) for i, (name, turns) in enumerate(named)]
        longest = sorted(options, key=lambda option: -len(self._conversations[option[1]]))
        self.conversation.options = options if len(options) <= MOST_CONVERSATIONS else longest[:MOST_CONVERSATIONS]
        self.conversation.index = 0 if options else None

    def _runs(self) -> tuple[list[Turn], dict[str, list[Route]]]:
        """The turns as the controls shape them, and their routes under the chosen policy and its foil."""
        settings = self._settings()
        turns = [Turn(line, 0, "", 0, "") for line in self.script.value.splitlines() if line.strip()]
        if not self._history.turns:
            raise InputError("There is no data yet. Choose some above.")
        turns = (turns or self._conversations[self.conversation.value])[:MOST_TURNS]
        if self.boundaries.value != "data":
            turns = [replace(turn, task_boundary=self.boundaries.value == "all") for turn in turns]
        self.lost_from.max = max(len(turns), 2)
        if self.lost_model.value != "none":
            offered = assumed_available(settings.models.values(), self._known)
            for index in range(int(self.lost_from.value) - 1, len(turns)):
                models = turns[index].models or offered
                lost = resolve(settings.models[self.lost_model.value], models)
                turns[index] = replace(turns[index], models=tuple(model for model in models if model is not lost))
        policies = settings.switch_policy, "stable" if settings.switch_policy == "always" else "always"
        return turns, {p: list(replay(turns, replace(settings, switch_policy=p), self._known)) for p in policies}

    @cached_property
    def timeline(self) -> Panel:
        def view() -> View:
            turns, runs = self._runs()
            caption = " ".join(_changes(name, routes) for name, routes in runs.items())
            cut = f" At most {MOST_TURNS} turns are shown." * (len(turns) == MOST_TURNS)
            return View(caption + cut, timeline(runs, self._settings()))

        return self._panel(view, [self.conversation, self.boundaries, self.lost_model, self.lost_from], self._controls)

    @cached_property
    def reasons(self) -> Panel:
        def view() -> View:
            turns, runs = self._runs()
            routes = next(iter(runs.values()))
            rows = [
                (
                    number,
                    excerpt(turn.prompt, 90),
                    f"{route.profile or 'none'}, {route.thinking or 'none'}",
                    route.reason,
                )
                for number, (turn, route) in enumerate(zip(turns, routes, strict=True), 1)
            ]
            caption = f"{sum(route.retained for route in routes)} of {len(routes)} turns retain the held route."
            return View(caption, None, table(pd.DataFrame(rows, columns=["turn", "prompt", "route", "reason"])))

        return self._panel(view, [self.script])
