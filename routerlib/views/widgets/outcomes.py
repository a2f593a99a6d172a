"""Does the score predict which model solves a task?"""

from routerlib.router.models import PROFILES
from routerlib.tuning.outcomes.outcomes import Outcomes, single_models
from routerlib.tuning.outcomes.pictures import gap_recovered
from routerlib.tuning.outcomes.words import on_outcomes
from routerlib.views.widgets.explorer import panel
from routerlib.views.widgets.panel import View
from routerlib.views.widgets.reporting import Reporter


class OutcomeCheck(Reporter):
    _sample = "outcomes"

    def _add_controls(self) -> None:
        super()._add_controls()
        roles = (*PROFILES, "weak", "strong")
        self.columns = {role: self._page.dropdown(role, self._models, part="of_data") for role in roles}
        self._page.report_options["outcomes"] = lambda: {"outcomes": self._outcomes()}

    def _models(self) -> list[tuple[str, str]]:
        history = self.notebook.history
        names = history.remembered("models with outcomes", lambda: single_models(history).index)
        return [("(from the settings)", ""), *((name, name) for name in names)]

    def _outcomes(self) -> Outcomes | None:
        columns = [self.columns[profile].value or name for profile, name in self.settings.models.items()]
        return self.notebook.replay().outcomes(columns, self.columns["weak"].value, self.columns["strong"].value)

    @panel(lambda self: [[*self.columns.values(), self.classifier]])
    def outcomes(self) -> View:
        if outcomes := self._outcomes():
            return View(on_outcomes(outcomes), gap_recovered(outcomes))
        return View("This data has no outcomes for these models.")
