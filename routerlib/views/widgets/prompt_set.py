"""A set of prompts: distributions, shares, escalations and the misrouted ones."""

from functools import cached_property

from routerlib.models import BALANCED
from routerlib.views import summary
from routerlib.views.plots import figures, scores
from routerlib.views.widgets.data import WithData
from routerlib.views.widgets.panel import Panel, View, notes, table

NO_LABELS = View("This data has no labels. Add a profile column to the table, or label turns in the history notebook.")


class PromptSet(WithData):
    @cached_property
    def scores(self) -> Panel:
        def view() -> View:
            evaluation = self._evaluation()
            return View(summary.sent(evaluation), scores.distributions(evaluation.plan, evaluation.settings))

        return self._panel(view, self._controls)

    @cached_property
    def shares(self) -> Panel:
        def view() -> View:
            evaluation = self._evaluation()
            router, balanced = (evaluation.shares(column)["in_range"] for column in (0, 1 + BALANCED))
            caption = f"In range: the router {summary.percent(router)}, always-balanced {summary.percent(balanced)}."
            return View(
                NO_LABELS.caption if router is None else caption,
                figures.shares(evaluation),
                notes(evaluation.caveats()),
            )

        return self._panel(view, self._controls)

    @cached_property
    def escalations(self) -> Panel:
        def view() -> View:
            evaluation = self._evaluation()
            if not evaluation.plan.labelled.any():
                return NO_LABELS
            _, false, missed = map(summary.percent, evaluation.shares().values())
            caption = f"Now: {false} false and {missed} missed escalations."
            if (drawn := figures.curve_sample(evaluation.plan)) < len(self._history.sessions):
                caption += f" To stay quick, the curves are for the first {drawn:,} conversations."
            return View(caption, figures.escalations(evaluation))

        return self._panel(view, self._sliders[:2])

    @cached_property
    def misrouted(self) -> Panel:
        def view() -> View:
            evaluation = self._evaluation()
            if not evaluation.plan.labelled.any():
                return NO_LABELS
            missed, false = (evaluation.count(f"{kind}_escalation") for kind in ("missed", "false"))
            shown = summary.misrouted(evaluation, 30, 130)
            rest = notes(["The first 30 of each kind are shown."] * (missed + false > len(shown)))
            return View(f"{missed:,} missed and {false:,} false escalations.", None, table(shown) + rest)

        return self._panel(view)
