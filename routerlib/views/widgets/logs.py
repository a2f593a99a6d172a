"""Agent logs: what the work cost, and what routing would make of that."""

from functools import lru_cache

from routerlib.history import pictures, words
from routerlib.history import tables as history_tables
from routerlib.history.history import History
from routerlib.plumbing.amounts import money
from routerlib.plumbing.blocks import Lead, Note
from routerlib.router.models import LONG_CACHE, SHORT_CACHE
from routerlib.tuning.replaying import notes as replaying_notes
from routerlib.tuning.replaying import pictures as replaying_pictures
from routerlib.tuning.replaying import tables as replaying_tables
from routerlib.tuning.replaying import words as replaying_words
from routerlib.views.widgets.explorer import panel
from routerlib.views.widgets.labeller import Labeller
from routerlib.views.widgets.panel import NO_USAGE, View
from routerlib.views.widgets.sharing import Exporter

_UNSET = "cacheSeconds is not set until you move it. Until then, a cache lasts as long as the log or the model says."


@lru_cache(1)  # no slider changes it
def _bill(history: History) -> View:
    if not history.has_usage:
        return NO_USAGE
    return View(words.bill(history), pictures.bill(history), history_tables.spending(history, names=True))


class Logs(Labeller, Exporter):
    def _add_controls(self) -> None:
        super()._add_controls()
        self.cache_seconds = self._setting(
            self._page.slider,
            "cacheSeconds",
            SHORT_CACHE,
            low=0,
            high=lambda: max(LONG_CACHE, self.settings.cache_seconds or 0),
            step=60,
        )
        self.cache_seconds.continuous_update = False  # it changes what the cache-aware policy knows, so it costs more

    @panel(lambda self: [[*self._routing, self.cache_seconds], self._boxes])
    def cost(self) -> View:
        now = self.notebook.replay()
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

    @panel()
    def scores(self) -> View:
        now = self.notebook.replay()
        return View(replaying_words.sent(now), replaying_pictures.by_profile(now))

    @panel()
    def bill(self) -> View:
        return _bill(self.notebook.history)
