"""Agent logs: what a policy would have cost, and labelling the turns that matter."""

from collections import deque
from functools import cached_property, partial
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from routerlib.config import Settings
from routerlib.display import excerpt
from routerlib.errors import InputError
from routerlib.history.labels import Label, label_path, save_label
from routerlib.models import PROFILES
from routerlib.tuning import Array
from routerlib.tuning.disagreement import most_disputed, votes
from routerlib.tuning.evaluation import range_name
from routerlib.views import summary
from routerlib.views.plots import figures
from routerlib.views.widgets.data import SAMPLE_LOGS, WithData
from routerlib.views.widgets.panel import Panel, View, button, dropdown, notes, paragraph, slider, table


class Logs(WithData):
    _sample = SAMPLE_LOGS
    _exported_keys = (*WithData._exported_keys, "cacheSeconds")

    def __init__(self, *data: str | Path, labels: str | Path | None = None) -> None:
        super().__init__(*data, labels=labels)
        self.cache_seconds = slider(
            "cacheSeconds", self._base.cache_seconds, 0, max(3600, self._base.cache_seconds), 60
        )
        self.cache_seconds.continuous_update = False  # it changes what the cache-aware policy knows, so it costs more
        self.order = dropdown("offer", [("the most disputed", "chosen"), ("a random sample", "random")])
        self.order.observe(lambda _: self._changed(), "value")
        self._watch(self.cache_seconds, self.order)

    def _settings(self) -> Settings:
        return replace(super()._settings(), cache_seconds=int(self.cache_seconds.value))

    def _adopt(self, settings: Settings) -> None:
        with self._together():
            super()._adopt(settings)
            self.cache_seconds.max = max(3600, settings.cache_seconds)
            self.cache_seconds.value = settings.cache_seconds

    def _changed(self) -> None:
        super()._changed()
        self._offers: tuple[deque[int], Array] | None = None
        self._done: list[tuple[int, Label | None]] = []  # turns labelled here, with the labels that they replaced

    @cached_property
    def cost(self) -> Panel:
        def view() -> View:
            evaluation = self._evaluation()
            if evaluation.costs is None:
                return View("This data has no token usage. Choose agent logs above.")
            router, _, balanced = map(summary.money, evaluation.costs["cost"].iloc[:3])
            caption = f"The router would cost {router}, and always-balanced {balanced}."
            return View(
                caption,
                figures.cost(evaluation, evaluation.costs),
                table(summary.costs(evaluation)) + notes(evaluation.caveats()),
            )

        return self._panel(view, [*self._controls, self.cache_seconds])

    def _queue(self) -> tuple[deque[int], Array]:
        """The unlabelled turns in the order in which they are offered, and each turn's votes."""
        if self._offers is None:
            plan = self._plan()
            shares = votes(plan)
            chosen = self.order.value == "chosen"
            order = most_disputed(plan, shares) if chosen else np.random.default_rng(0).permutation(len(shares))
            self._offers = deque(order[~plan.labelled[order]].tolist()), shares
        return self._offers

    def _label(self, low: int, high: int) -> None:
        if queue := self._queue()[0]:
            turn, label = self._history.turns[queue[0]], Label(PROFILES[low], PROFILES[high], self.order.value)
            before = save_label(label_path(self._labels), turn, label)
            label.put_on(turn)
            self._done.append((queue.popleft(), before))
            self._relabelled()

    def _undo(self) -> None:
        if not self._done:
            raise InputError("There is nothing to undo.")
        index, before = self._done[-1]
        turn = self._history.turns[index]
        save_label(label_path(self._labels), turn, before)
        turn.expected, turn.chosen = None, False
        self._queue()[0].appendleft(self._done.pop()[0])
        self._relabelled()

    def _relabelled(self) -> None:
        for plan in self._plans:
            plan.read_labels()
        self._evaluated = None
        self.labeller.refresh()

    def _skip(self) -> None:
        self._queue()[0].rotate(-1)
        self.labeller.refresh()

    @cached_property
    def labeller(self) -> Panel:
        def view() -> View:
            (queue, shares), turns = self._queue(), self._history.turns
            caption = f"{len(turns) - len(queue):,} of {len(turns):,} turns are labelled."
            if not queue:
                return View(caption)
            index = queue[0]
            earlier = [turn for turn in turns[max(index - 3, 0) : index] if turn.session == turns[index].session]
            split = ", ".join(
                f"{share:.0%} {name}" for name, share in zip(PROFILES, shares[index], strict=True) if share
            )
            frame = (
                "font-size:1.1em;border:1px solid #8886;border-radius:4px;padding:8px;max-height:260px;overflow:auto"
            )
            html = notes(f"Earlier: {excerpt(turn.prompt, 240)}" for turn in earlier)
            html += paragraph(turns[index].prompt[:6000] or "(no text)", frame)
            html += notes([f"Candidate settings pick: {split}. Labels go to {label_path(self._labels)}."])
            return View(caption, None, html)

        ranges = list(combinations_with_replacement(range(len(PROFILES)), 2))
        self.ranges = {
            range_name(*ends): button(range_name(*ends)) for ends in sorted(ranges, key=lambda e: (e == (0, 2), e))
        }
        self.skip, self.undo = button("Skip"), button("Undo")
        for each in self.ranges.values():
            each.button_style = "primary"
        panel = self._panel(view, [self.order], [*self.ranges.values(), self.skip, self.undo])
        for ends in ranges:
            panel.on_click(self.ranges[range_name(*ends)], partial(self._label, *ends))
        panel.on_click(self.skip, self._skip)
        panel.on_click(self.undo, self._undo)
        return panel
