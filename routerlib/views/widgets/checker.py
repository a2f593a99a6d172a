"""Did it work? Two groups of real conversations, side by side."""

from typing import Any

import routerlib
from routerlib.checking.evidence import evidence
from routerlib.checking.shown import opening
from routerlib.errors import InputError
from routerlib.plumbing.blocks import Note
from routerlib.views.widgets.explorer import panel
from routerlib.views.widgets.inputs import row, show
from routerlib.views.widgets.panel import NO_USAGE, View
from routerlib.views.widgets.reporting import Reporter
from routerlib.views.widgets.source import typed_path

_GROUPINGS = [
    ("the arms of an experiment", "experiment"),
    ("the model that they began on", "model"),
    ("their project", "project"),
    ("the file or folder that they came from", "source"),
    ("before and after a date", "date"),
    ("my own groups, from a file", "file"),
]
_NAMES = {"first group": "optional: the one to compare against", "second group": "optional: the one to judge"}
_RANDOMISED = "chance alone put each conversation in its group"


class Checker(Reporter):
    _sample = "experiment"

    def _add_controls(self) -> None:
        super()._add_controls()
        page = self._page
        of_grouping: dict[str, Any] = {"part": "of_data", "clears": [_RANDOMISED, *_NAMES]}
        self.by = page.dropdown("group conversations by", _GROUPINGS, self._likely_grouping, **of_grouping)
        self.date = page.field("date of the change", self._middle_day, "2026-03-01", part="of_data")
        self.groups_file = page.field("file of groups", "", "a CSV file of session and group", **of_grouping)
        self.first, self.second = (page.field(name, "", hint, part="of_data") for name, hint in _NAMES.items())
        self._names = row([self.first, self.second])
        self.randomised = page.checkbox(_RANDOMISED, False, part="of_data")
        page.report_options["comparison"] = self._keywords

    def _likely_grouping(self) -> str:
        history = self.notebook.history
        return history.remembered("grouping", lambda: "experiment" if evidence(history).experiment else "model")

    def _middle_day(self) -> str:
        period = self.notebook.history.period
        return f"{period[0] + (period[1] - period[0]) / 2:%Y-%m-%d}" if period else ""

    def _keywords(self) -> dict[str, Any]:
        by = self.by.value
        if by == "date":
            return {"by": self.date.value.strip()}
        if by == "file":
            if not self.groups_file.value.strip():
                raise InputError("Give the path of a CSV file with the columns session and group.")
            by = typed_path(self.groups_file.value)
        names = {"first": self.first.value.strip() or None, "second": self.second.value.strip() or None}
        return {"by": by, "randomised": self.randomised.value, **names}

    def observed(self) -> routerlib.Observed:
        """The comparison under the controls."""
        return routerlib.observed(self.notebook.history, **self._keywords())

    @panel(lambda self: [[self.by, self.date, self.groups_file], [self._names], [self.randomised]])
    def comparison(self) -> View:
        show(self.date, self.by.value == "date")
        show(self.groups_file, self.by.value == "file")
        show(self._names, self.by.value != "date")
        show(self.randomised, self.by.value not in ("date", "experiment"))
        if not self.notebook.history.has_usage:
            return NO_USAGE
        try:
            result = self.observed()
        except InputError as error:
            return View("These conversations cannot be compared in this way.", blocks=[Note(str(error), True)])
        # The caption and the picture are saved, so only the rest may name a project or a source.
        hidden = zip(result.unnamed().names, result.names, strict=True)
        key = [Note(f"Here “{shown}” is {name}.") for shown, name in hidden if shown != name]
        _, _, *details = opening(result, names=True)
        return View.of([result.blocks()[0], *key, *details], result.picture())

    @panel()
    def trial(self) -> View:
        if not (trial := self.notebook.replay().trial):
            return View("These logs hold no trial.")
        return View.of(trial.blocks(), trial.picture())
