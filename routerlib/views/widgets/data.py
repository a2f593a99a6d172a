"""Choosing the data, and exporting settings and the report: what the notebooks on a history share."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import ipywidgets as w
import pandas as pd
from msgspec.structs import replace

from routerlib.config import DEFAULTS, FILE_NAME, Settings, load_settings, read_settings, save_settings, warnings_of
from routerlib.errors import InputError
from routerlib.files import bundled
from routerlib.history.sources import agent_logs, load
from routerlib.history.turns import History
from routerlib.models import Model, read_models
from routerlib.tuning.evaluation import Evaluation
from routerlib.tuning.outcomes import Outcomes, outcomes
from routerlib.tuning.plan import Plan
from routerlib.tuning.search import Tuning, objective_of, tune
from routerlib.tuning.space import AXES, Space
from routerlib.views.report import write_report
from routerlib.views.widgets.controls import WithSettings, project
from routerlib.views.widgets.panel import Panel, View, alert, button, checkbox, field, notes

SAMPLE_LOGS = bundled("fixtures") / "logs"


def located(text: str | Path) -> Path:
    """A typed path: beside the notebook if it is there, else from where the lab was started."""
    path = Path(str(text).strip().strip("\"'")).expanduser()
    return path if path.exists() else project() / path


class WithData(WithSettings):
    """`data` is any mix of tables and logs; with none, a sample is shown."""

    _sample: Path = bundled("fixtures") / "prompts.jsonl"
    _sample_labels: Path | None = None
    _exported_keys: tuple[str, ...] = (*AXES, "weights")

    def __init__(self, *data: str | Path, labels: str | Path | None = None) -> None:
        super().__init__()
        self._labels = labels
        self._history, self._problem = History(), ""
        self._prices: tuple[Model, ...] = ()
        self._evaluated: Evaluation | None = None
        self.path = field("file or folder", placeholder="a path, then Enter")
        self.upload = w.FileUpload(multiple=True, description="Upload", layout={"width": "auto"})
        self.find_logs, self.use_sample = button("Find my agents' logs"), button("Use the sample")
        self.settings_file = field("settings file", placeholder="optional")
        self.prices_file = field("prices file", placeholder="optional")
        self._progress = w.FloatProgress(max=1, layout={"width": "120px", "visibility": "hidden"})
        self.path.layout.width = "824px"
        self._changed()
        self._load(*map(located, data))

    def _load(self, *data: Path, uploads: Mapping[str, bytes] | None = None) -> None:
        """Data that cannot be read leaves what was there, and says why."""
        own = bool(data or uploads)
        self._progress.layout.visibility = "visible"
        with self._together():
            try:
                history = load(
                    *(data if own else [self._sample]),
                    uploads=uploads,
                    labels=self._labels or (None if own else self._sample_labels),
                    progress=lambda share: setattr(self._progress, "value", round(share, 2)),
                )
                if not history.turns:
                    raise InputError("the data holds no typed prompt")
                self._history, self._problem = history, ""
                self._changed()
            except InputError as error:
                self._problem = str(error)
            finally:
                self._progress.layout.visibility = "hidden"

    def _changed(self) -> None:
        """The history, its labels or the prices are new."""
        self._plans: list[Plan] = []

    def _plan(self) -> Plan:
        """Classified once for each classifier: the sliders change nothing that a plan holds."""
        if not self._history.turns:
            raise InputError("There is no data yet. Choose some above.")
        sliders = ("fast_threshold", "advanced_threshold", "hysteresis", "switch_policy")
        fixed = replace(self._settings(), **{name: getattr(DEFAULTS, name) for name in sliders})
        if not any(plan.settings == fixed for plan in self._plans):
            self._plans = [*self._plans[-1:], Plan(self._history, fixed, self._prices)]
        return next(plan for plan in self._plans if plan.settings == fixed)

    def _evaluation(self) -> Evaluation:
        plan, settings, last = self._plan(), self._settings(), self._evaluated
        if last is None or last.plan is not plan or last.settings != settings:
            last = self._evaluated = Evaluation(plan, settings)
        return last

    def _tuning(self) -> Tuning:
        return tune(Space(self._plan(), self._settings()), objective_of(None, None))

    def _outcomes(self) -> Outcomes | None:
        return outcomes(self._evaluation())

    def _exported(self) -> Settings:
        return self._settings()

    def routes(self) -> pd.DataFrame:
        """Each turn's route under the controls, with its table's other columns and no prompt."""
        other = pd.DataFrame([turn.other or {} for turn in self._history.turns])
        routes = self._evaluation().routes_table()
        return routes.join(other.rename(columns={name: f"{name} (given)" for name in routes}))

    @cached_property
    def data(self) -> Panel:
        def view() -> View:
            history, problem = self._history, alert(self._problem)
            caption = f"{history!r}{' (the sample)' if history.is_sample else ''}." if history.turns else "No data."
            warnings = dict.fromkeys(
                [*warnings_of(self._settings()), *(self._plans[-1].warnings if self._plans else ())]
            )
            return View(caption, None, problem + notes(history.notes) + "".join(map(alert, warnings)))

        def uploaded() -> None:
            if files := {file["name"]: bytes(file["content"]) for file in self.upload.value}:
                self.upload.value = ()
                self._load(uploads=files)

        def read_files() -> None:
            with panel.reporting():
                named, prices = self.settings_file.value.strip(), self.prices_file.value.strip()
                self._prices = read_models(located(prices)) if prices else ()
                self._changed()
                self._adopt(read_settings(located(named)) if named else load_settings(project()))

        buttons = [self.upload, self.find_logs, self.use_sample, self._progress]
        panel = self._panel(view, [self.path], [self.settings_file, self.prices_file], buttons)
        self.path.observe(lambda change: self._load(located(change.new)) if change.new.strip() else None, "value")
        self.upload.observe(lambda _: uploaded(), "value")
        for control in (self.settings_file, self.prices_file):
            control.observe(lambda _: read_files(), "value")
        panel.on_click(self.find_logs, lambda: self._load(*agent_logs()))
        panel.on_click(self.use_sample, self._load)
        return panel

    @cached_property
    def export(self) -> Panel:
        self.settings_path, self.report_path = (
            field("settings file", FILE_NAME),
            field("report file", "routing-report.html"),
        )
        self.write_settings, self.write_report = button("Write the settings"), button("Write the report")
        self.include_prompts = checkbox("with misrouted prompts", False)

        def settings() -> None:
            path = Path(self.settings_path.value.strip()).expanduser()
            save_settings(path, self._exported(), self._exported_keys)
            panel.say(f"Wrote {path.resolve()}. Pi reads ~/.pi/agent/{FILE_NAME}, and .pi/{FILE_NAME} in a project.")

        def report() -> None:
            path = Path(self.report_path.value.strip()).expanduser()
            panel.say("Searching the settings for the report…")
            write_report(path, self._tuning(), self._outcomes(), include_prompts=self.include_prompts.value)
            panel.say(f"Wrote {path.resolve()}. Open it in a browser, or send it as it is.")

        panel = Panel(
            lambda: View(
                "An existing settings file keeps its other keys. The report holds no prompt unless you tick the box."
            ),
            [self.settings_path, self.write_settings],
            [self.report_path, self.write_report, self.include_prompts],
        )
        panel.on_click(self.write_settings, settings)
        panel.on_click(self.write_report, report)
        return panel
