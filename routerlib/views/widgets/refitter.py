"""Teaching the contextual classifier a team's own work."""

import msgspec

import routerlib
from routerlib.errors import InputError
from routerlib.tuning.learning.words import on_fit
from routerlib.views.widgets.explorer import panel
from routerlib.views.widgets.page import Said
from routerlib.views.widgets.panel import View
from routerlib.views.widgets.sharing import Exporter
from routerlib.views.widgets.state import REFIT


class Refitter(Exporter):
    _sample = "labelled logs"

    def _add_controls(self) -> None:
        super()._add_controls()
        self.fit = self._page.button("Refit on my data", self._refit)
        self.force = self._page.checkbox("take the weights even if they are no better", False)

    def _refit(self) -> Said:
        state = self.notebook
        if callable(self.settings.classifier):
            raise InputError("Only the contextual classifier can be refitted. Choose it in place of your function.")
        self.refit.say("The classifier is being refitted, which can take a few seconds.")
        result = routerlib.fit(state.history, self.settings)
        refitted = {"classifier": "contextual", "weights": msgspec.to_builtins(result.weights)}
        if not (result.better or self.force.value):
            outcome = "Your weights and classifier stay as they are."
        elif state.history.is_sample:
            state.chosen.of_data[REFIT] = refitted
            outcome = "The new weights are in use for the sample alone, and cannot be written."
        else:
            state.edit(refitted)
            outcome = "This notebook now uses the contextual classifier with them. Write the settings to keep both."
        return [on_fit(result), outcome]

    @panel(lambda self: [[self.fit, self.force]])
    def refit(self) -> View:
        return View("A refit changes the points of the classifier's own cues, and stores none of your words.")
