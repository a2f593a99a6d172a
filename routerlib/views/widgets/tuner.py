"""Searching the settings, and saying how sure the result is."""

from functools import lru_cache, partial
from typing import Any

import ipywidgets as w

import routerlib
from routerlib.plumbing.amounts import listed
from routerlib.plumbing.blocks import Note
from routerlib.tuning.replaying.words import ladder
from routerlib.tuning.searching import HEAVY_LIMIT, default_miss_weight, pictures
from routerlib.tuning.settings_file import differences
from routerlib.views.widgets.explorer import panel
from routerlib.views.widgets.inputs import LABELLED
from routerlib.views.widgets.outcomes import OutcomeCheck
from routerlib.views.widgets.panel import NO_LABELS, View
from routerlib.views.widgets.refitter import Refitter

_HEAVY = "heavy on fast, %"


@lru_cache(2)
def _tuned(now: routerlib.Replay, **aim: Any) -> routerlib.Tuning:
    return routerlib.tune(now.history, now.settings, unavailable=now.unavailable, **aim)


class Tuner(Refitter, OutcomeCheck):
    """The controls hold the current settings, which advice has to beat."""

    def _add_controls(self) -> None:
        super()._add_controls()
        page = self._page
        self.budget = page.control(
            "budget",
            partial(w.BoundedFloatText, max=1e9, description="budget (0 for none)", **LABELLED),
            0,
            part="of_data",
        )
        self.miss_weight = page.control(
            "miss weight",
            partial(w.FloatSlider, min=0.5, max=10, step=0.5, description="a miss counts as", **LABELLED),
            lambda: default_miss_weight(self.budget.value or None),
        )
        self.max_heavy_on_fast = page.slider(_HEAVY, round(100 * HEAVY_LIMIT), 0, part="of_data")
        self.include_advice = page.checkbox("with the advised changes", lambda: not self._moved())
        self._choices.append(self.include_advice)
        page.report_options["aim"] = self._aim

    def _aim(self) -> dict[str, Any]:
        """Until it is moved, the limit on heavy turns is left to `routerlib.tune`."""
        limit = self.max_heavy_on_fast.value / 100 if _HEAVY in self.notebook.chosen.of_data else None
        return {"miss_weight": self.miss_weight.value, "budget": self.budget.value or None, "max_heavy_on_fast": limit}

    def tuning(self) -> routerlib.Tuning:
        """The advice under the controls."""
        return _tuned(self.notebook.replay(), **self._aim())

    def _moved(self) -> list[str]:
        """The keys in which the controls differ from the settings that run."""
        return list(differences(self.settings, self.notebook.starting))

    def _advised(self) -> dict[str, Any]:
        return {key: new for key, (_, new) in self.tuning().changes.items()}

    def _shown(self) -> dict[str, Any]:
        return super()._shown() | (self._advised() if self.include_advice.value else {})

    def _cautions(self) -> list[str]:
        advised = [f"{key} to {value}" for key, value in self._advised().items()]
        if advised and not self.include_advice.value:
            return [f"The advice to set {listed(advised)} is left out, unless you tick its box.", *super()._cautions()]
        return super()._cautions()

    @panel(lambda self: [self._routing, [self.miss_weight, self.budget, self.max_heavy_on_fast], self._boxes])
    def recommendation(self) -> View:
        blocks = self.tuning().blocks()
        if moved := self._moved():
            text = f"You have changed {listed(moved)}, so this is measured against settings that you do not run."
            blocks.insert(1, Note(text, is_alert=True))
        return View.of(blocks)

    @panel()
    def maps(self) -> View:
        tuning = self.tuning()
        caption = f"The maps show {pictures.mapped(tuning).name}. Yellow is lower."
        return View(caption, pictures.maps(tuning, tuning.point))

    @panel()
    def trade_off(self) -> View:
        tuning = self.tuning()
        if not tuning.before.is_priced:
            return View("This needs agent logs with usage, and a price for each model.")
        caption = "The saving is against always using the balanced model, at equal tokens."
        return View(caption, pictures.trade_off(tuning), [Note(ladder(tuning.before))])

    @panel()
    def frontier(self) -> View:
        tuning = self.tuning()
        if not tuning.searched.labelled:
            return NO_LABELS
        return View(f"{tuning.searched.included.sum():,} settings were searched.", pictures.frontier(tuning))
