"""Agent logs: what the work cost, and what routing would make of that."""

from functools import cached_property

import pandas as pd

from routerlib.history.history import History, PathLike
from routerlib.models import LONG_CACHE, SHORT_CACHE
from routerlib.views import findings, notes, tables
from routerlib.views.blocks import Lead, Note, money
from routerlib.views.plots import costs, figures, scores
from routerlib.views.widgets.labeller import WithLabeller
from routerlib.views.widgets.panel import Panel, View, slider

_UNSET = "cacheSeconds is not set until you move it: a cache lasts as the log or the model says."
_NO_USAGE = View("This data has no token usage. Choose agent logs above.")


class Logs(WithLabeller):
    _sample = "logs"

    def __init__(self, *data: History | PathLike | pd.DataFrame, labels: PathLike | None = None) -> None:
        super().__init__(*data, labels=labels)
        self.cache_seconds = self._setting(
            slider("cacheSeconds", SHORT_CACHE, 0, max(LONG_CACHE, self._settings().cache_seconds or 0), 60)
        )
        self.cache_seconds.continuous_update = False  # it changes what the cache-aware policy knows, so it costs more

    def _show_settings(self) -> None:
        with self._together():
            self.cache_seconds.max = max(LONG_CACHE, self._settings().cache_seconds or 0)
            self.cache_seconds.value = SHORT_CACHE
            super()._show_settings()

    @cached_property
    def cost(self) -> Panel:
        def view() -> View:
            now = self.replay()
            if (lead := findings.on_cost(now)) is None:
                return _NO_USAGE
            usd = {name: money(each["cost"] if now.is_priced else None) for name, each in now.figures.items()}
            verdict = f"The router would cost {usd['router']}, and always-balanced {usd['always balanced']}."
            remarks = [*([_UNSET] if now.settings.cache_seconds is None else []), *notes.caveats(now)]
            return View(Lead(verdict, lead.details), costs.four_figures(now), [tables.costs(now), *map(Note, remarks)])

        return self._panel(view, [*self._controls, self.cache_seconds], list(self.available.values()))

    @cached_property
    def scores(self) -> Panel:
        return self._panel(lambda: View(findings.sent(self.replay()), scores.by_profile(self.replay())))

    @cached_property
    def bill(self) -> Panel:
        shown: dict[object, View] = {}  # no slider changes it

        def view() -> View:
            if (key := (self.history.records, self.history.prices)) not in shown:
                tabled = tables.spending(self.history, names=True)
                shown.clear()
                shown[key] = View("Where the money went.", costs.bill(self.history), tabled) if tabled else _NO_USAGE
            return shown[key]

        return self._panel(view)

    @cached_property
    def trial(self) -> Panel:
        def view() -> View:
            now = self.replay()
            if now.trial:
                return View(findings.on_trial(now.trial), figures.arms(now.trial), [tables.trial(now.trial)])
            return View("These logs hold no trial.", None, [tables.what_happened(now)])

        return self._panel(view)
