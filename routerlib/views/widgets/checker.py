"""Did it work? Two groups of real conversations, side by side."""

from functools import cached_property

import routerlib
from routerlib.checking import shown
from routerlib.checking.evidence import evidence
from routerlib.checking.picture import picture
from routerlib.errors import InputError
from routerlib.history.history import PathLike
from routerlib.plumbing.blocks import Lead, Note
from routerlib.views.widgets.inputs import checkbox, dropdown, field
from routerlib.views.widgets.notebook import Config, Explorer, Notebook, notebook_for
from routerlib.views.widgets.panel import NO_USAGE, Panel, View
from routerlib.views.widgets.reporting import Reporter
from routerlib.views.widgets.source import Data, typed_path

_GROUPINGS = [
    ("the arms of an experiment", "experiment"),
    ("the model that they began on", "model"),
    ("before and after a date", "date"),
    ("my own groups, from a file", "file"),
]


def trial_view(now: routerlib.Replay) -> View:
    if not now.trial:
        return View("These logs hold no trial.")
    return View(shown.finding(now.trial), picture(now.trial), [shown.table(now.trial)])


class Checker(Explorer):
    """`data` is a notebook, a History, or anything that `routerlib.load` takes."""

    def __init__(self, *data: Notebook | Data, labels: PathLike | None = None, config: Config = None) -> None:
        notebook = notebook_for(data, labels, config, sample="experiment")
        super().__init__(notebook, *notebook.parts, Reporter(notebook.page))
        self.by = dropdown("group conversations by", _GROUPINGS)
        self.date = field("date of the change", placeholder="2026-03-01")
        self.groups_file = field("file of groups", placeholder="a CSV file with the columns session and group")
        self.randomised = checkbox("chance alone put each conversation in its group", False)
        self._page.follow_data(self._suggest_grouping)
        self._page.watch(self.by, self.date, self.groups_file, self.randomised)

    def _suggest_grouping(self) -> None:
        """The experiment if the logs hold one. The date starts in the middle of the logs."""
        history = self._state.history
        self.by.value = "experiment" if evidence(history).experiment else "model"
        self.randomised.value = False
        if history.period:
            first, last = history.period
            self.date.value = f"{first + (last - first) / 2:%Y-%m-%d}"

    def observed(self) -> routerlib.Observed:
        """The comparison under the controls."""
        by = self.by.value
        if by == "date":
            return routerlib.observed(self._state.history, self.date.value.strip())
        if by == "file":
            if not self.groups_file.value.strip():
                raise InputError("Give the path of a CSV file with the columns session and group.")
            by = typed_path(self.groups_file.value)
        return routerlib.observed(self._state.history, by, randomised=self.randomised.value)

    @cached_property
    def comparison(self) -> Panel:
        def view() -> View:
            self.date.layout.display = None if self.by.value == "date" else "none"
            self.groups_file.layout.display = None if self.by.value == "file" else "none"
            self.randomised.layout.display = None if self.by.value in ("model", "file") else "none"
            if not self._state.history.has_usage:
                return NO_USAGE
            try:
                result = self.observed()
            except InputError as error:
                return View("These conversations cannot be compared in this way.", blocks=[Note(str(error), True)])
            lead, *details = shown.blocks(result)
            assert isinstance(lead, Lead)
            return View(lead, picture(result), details)

        return self._page.panel(view, [self.by, self.date, self.groups_file], [self.randomised])

    @cached_property
    def trial(self) -> Panel:
        def view() -> View:
            return trial_view(self._state.replay())

        return self._page.panel(view)
