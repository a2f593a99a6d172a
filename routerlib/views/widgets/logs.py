"""Agent logs: what the work cost, and what routing would make of that."""

from functools import cached_property

from routerlib.history import pictures, words
from routerlib.history import tables as history_tables
from routerlib.history.history import PathLike
from routerlib.plumbing.amounts import money
from routerlib.plumbing.blocks import Lead, Note
from routerlib.tuning.replaying import notes as replaying_notes
from routerlib.tuning.replaying import pictures as replaying_pictures
from routerlib.tuning.replaying import tables as replaying_tables
from routerlib.tuning.replaying import words as replaying_words
from routerlib.views.widgets.checker import trial_view
from routerlib.views.widgets.labeller import Labeller
from routerlib.views.widgets.notebook import Config, Explorer, Notebook, notebook_for
from routerlib.views.widgets.panel import NO_USAGE, Panel, View
from routerlib.views.widgets.sharing import Exporter
from routerlib.views.widgets.source import Data

_UNSET = "cacheSeconds is not set until you move it. Until then, a cache lasts as long as the log or the model says."


class Logs(Explorer):
    """`data` is a notebook, a History, or anything that `routerlib.load` takes."""

    def __init__(self, *data: Notebook | Data, labels: PathLike | None = None, config: Config = None) -> None:
        notebook = notebook_for(data, labels, config, sample="logs")
        super().__init__(notebook, *notebook.parts, Exporter(notebook.page), Labeller(notebook.page))

    @cached_property
    def cost(self) -> Panel:
        def view() -> View:
            now = self._state.replay()
            if (lead := replaying_words.on_cost(now)) is None:
                return NO_USAGE
            usd = {name: money(each["cost"] if now.is_priced else None) for name, each in now.figures.items()}
            verdict = (
                f"The router would cost {usd['router']}, and always using the balanced model {usd['always balanced']}."
            )
            remarks = list(replaying_notes.caveats(now))
            if now.settings.cache_seconds is None:
                remarks.append(_UNSET)
            return View(
                Lead(verdict, lead.details),
                replaying_pictures.four_figures(now),
                [replaying_tables.costs(now), *map(Note, remarks)],
            )

        return self._page.panel(view, [*self._controls.routing, self._controls.cache_seconds], self._controls.boxes)

    @cached_property
    def scores(self) -> Panel:
        def view() -> View:
            now = self._state.replay()
            return View(replaying_words.sent(now), replaying_pictures.by_profile(now))

        return self._page.panel(view)

    @cached_property
    def bill(self) -> Panel:
        shown: dict[object, View] = {}  # no slider changes it

        def view() -> View:
            history = self._state.history
            if not history.has_usage:
                return NO_USAGE
            key = self._state.loads, history.prices
            if key not in shown:
                shown.clear()
                shown[key] = View(
                    words.bill(history), pictures.bill(history), history_tables.spending(history, names=True)
                )
            return shown[key]

        return self._page.panel(view)

    @cached_property
    def trial(self) -> Panel:
        def view() -> View:
            return trial_view(self._state.replay())

        return self._page.panel(view)
