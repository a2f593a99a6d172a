"""Which models and levels? One recommendation, among the models that are ticked."""

from functools import lru_cache
from typing import Any

import pandas as pd

import routerlib
from routerlib.catalogue.bundled import full_catalogue
from routerlib.catalogue.names import canonical, family_name, model_id
from routerlib.choosing import shown, words
from routerlib.choosing.picture import cost_against_quality
from routerlib.choosing.reasons import cost_against_today, option_name
from routerlib.choosing.recommend import MOST_TRADED, Advice
from routerlib.plumbing.amounts import is_known, listed
from routerlib.plumbing.blocks import Note, Table
from routerlib.router.models import LEVELS
from routerlib.views.evaluation import Evaluation
from routerlib.views.lab.memory import ALLOWED, LEVEL, TRADE
from routerlib.views.widgets.explorer import panel
from routerlib.views.widgets.inputs import row, show
from routerlib.views.widgets.panel import NO_USAGE, View
from routerlib.views.widgets.reporting import Reporter
from routerlib.views.widgets.source import typed_paths

_RUNS = "your own runs"
_UPLOADED = "uploaded runs"  # their names are of the data, and their content is private


def _bare(name: str) -> str:
    """One name for a model, whichever provider offers it."""
    return canonical(name.partition("/")[2] or name)


def _before_and_after(before: Advice, after: Advice) -> Table:
    """The ranges of the options that were run or advised, without the team's runs and with them."""
    earlier = {option_name(each.option): each for each in before.verdict.compared}
    advised = {option_name(each.option) for each in (before, after)}
    rows = []
    for new in after.verdict.compared:
        name = option_name(new.option)
        old = earlier.get(name)
        if is_known(new.option.cost_per_solved) or name in advised:
            rows.append(
                {
                    "option": name.removesuffix(" thinking"),
                    "cost before": old and cost_against_today(old.saving),
                    "cost after": cost_against_today(new.saving),
                    "solved in 100 before": old and words.tasks_solved(old.quality),
                    "solved in 100 after": words.tasks_solved(new.quality),
                }
            )
    return Table("Against what you run today, with 80% ranges", rows)


class Chooser(Reporter):
    def _add_controls(self) -> None:
        super()._add_controls()
        page = self._page
        self._read_runs = lru_cache(1)(lambda text: routerlib.load_runs(*typed_paths(text)))
        hint = "a table, or a job folder of Harbor"
        self.runs_path = page.field(_RUNS, "", hint, 600, part="of_data", clears=[_UPLOADED])
        self.upload = page.upload("Upload runs", self._take_upload)
        self.use_sample = page.button("Use the sample runs", self._use_sample_runs)
        self.family = page.dropdown(
            "family of models",
            lambda: [(family_name(family), family) for family in self._offered(self._runs())],
            part="of_data",
        )
        self.trade = page.slider(TRADE, 0, 0, round(100 * MOST_TRADED), part="aims")
        levels = [("the agent's default", ""), *((level, level) for level in LEVELS)]
        self.thinking = page.dropdown(LEVEL, levels, part="aims")
        self._ticks = row()
        page.report_options["models"] = lambda: self._aims(self._runs())

    def _take_upload(self, files: dict[str, bytes]) -> None:
        chosen = self.notebook.chosen
        chosen.private[_UPLOADED] = routerlib.load_runs(uploads=files)
        chosen.of_data |= {_UPLOADED: list(files), _RUNS: ""}

    def _use_sample_runs(self) -> None:
        self.runs_path.value = str(routerlib.sample("runs.csv"))

    def _runs(self) -> pd.DataFrame | None:
        chosen = self.notebook.chosen
        if _UPLOADED in chosen.of_data:
            return chosen.private.get(_UPLOADED)
        return self._read_runs(self.runs_path.value) if self.runs_path.value.strip() else None

    def _recommend(self, runs: pd.DataFrame | None, **aims: Any) -> routerlib.Recommendation:
        """As in the report, the verdict of a randomised test in the logs outranks the estimates."""
        history = self.notebook.history

        def work() -> routerlib.Recommendation:
            estimated = routerlib.recommend(history, self.settings, runs=runs, **aims)
            return Evaluation(estimated.replay, estimated, None).recommendation

        return history.remembered(("recommendation", self.settings, runs is None or runs.to_csv(), aims), work)

    def _offered(self, runs: pd.DataFrame | None) -> dict[str, list[str]]:
        """The models that could be advised on this data, by family."""
        offered: dict[str, list[str]] = {}
        for option in self._recommend(runs).rows:
            models = offered.setdefault(option.family, [])
            if option.available and option.model and option.model not in models:
                models.append(option.model)
        return offered

    def _aims(self, runs: pd.DataFrame | None) -> dict[str, Any]:
        """All known models are available but the unticked ones."""
        names = [name for models in self._offered(runs).values() for name in models]
        gone = {_bare(name) for name in names if not self.notebook.chosen.aims.get(ALLOWED.format(name), True)}
        names += [model.identity for model in (*full_catalogue(), *self.notebook.history.models)]
        available = [name for name in names if _bare(name) not in gone] if gone else None
        return {
            "runs": runs,
            "available": available,
            "trade": self.trade.value / 100,
            "thinking": self.thinking.value or None,
        }

    def recommendation(self) -> routerlib.Recommendation:
        """The advice under the controls."""
        return self._recommend(**self._aims(self._runs()))

    def _advice(self, recommendation: routerlib.Recommendation) -> Advice | None:
        return next((each for each in recommendation.advice if each.family == self.family.value), None)

    @panel(lambda self: [[self.family, self.trade, self.thinking], [self._ticks]])
    def picture(self) -> View:
        offered = self._offered(self._runs())
        show(self.family, len(offered) > 1)
        self._ticks.children = [
            self._page.checkbox(ALLOWED.format(name), label=model_id(name), part="aims")
            for name in offered.pop(self.family.value, [])
        ]
        recommendation = self.recommendation()
        if not (advice := self._advice(recommendation)):
            return NO_USAGE
        others = [Note(f"These logs also hold {family_name(each)} work. Choose it above.") for each in offered]
        plot = cost_against_quality(recommendation, advice.family)
        blocks = [shown.lead(recommendation, advice), *shown.figures(recommendation, advice, plot), *others]
        return View.of(blocks, plot)

    @panel(lambda self: [[self.runs_path, self.upload, self.use_sample]])
    def runs(self) -> View:
        show(self.use_sample, self.notebook.history.is_sample)
        uploaded = listed(self.notebook.chosen.of_data.get(_UPLOADED, []))
        if self._runs() is None:
            lost = f"The lab does not keep an upload, so give {uploaded} again." if uploaded else ""
            return View("No runs of your own are in use.", blocks=[Note(lost, is_alert=True)])
        before = self._advice(self._recommend(**self._aims(None)))
        after = self._advice(self.recommendation())
        if not (before and after):
            return NO_USAGE
        caption = f"Without these runs: {words.verdict(before)}. With them: {words.verdict(after)}."
        source = Note(f"They were uploaded as {uploaded}." if uploaded else "")
        return View(caption, blocks=[source, _before_and_after(before, after), *shown.own_runs(self.recommendation())])

    @panel()
    def steps(self) -> View:
        recommendation = self.recommendation()
        if not (advice := self._advice(recommendation)):
            return NO_USAGE
        blocks = [*shown.next_steps(recommendation, advice), *shown.notes(advice)]
        return View(shown.lead(recommendation, advice).verdict, blocks=blocks)

    @panel()
    def table(self) -> View:
        recommendation = self.recommendation()
        if not (advice := self._advice(recommendation)):
            return NO_USAGE
        caption = "Expected cost allows for each model's own use of tokens. Cost at equal tokens does not."
        return View(caption, blocks=[shown.all_options(recommendation, advice)._replace(most=10)])
