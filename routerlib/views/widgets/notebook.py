"""What a notebook's first cell opens, and what its other cells and its widgets are given."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import ipywidgets as w
import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import display

import routerlib
from routerlib.errors import InputError
from routerlib.history.history import History, PathLike
from routerlib.history.readers import agents
from routerlib.history.words import size, whose
from routerlib.plumbing.blocks import Note, as_html
from routerlib.plumbing.files import project
from routerlib.router.settings import Settings, layered
from routerlib.tuning.settings_file import differences
from routerlib.views.lab.given import given_to_lab
from routerlib.views.lab.saving import leave_frame, live_view, still_text
from routerlib.views.widgets.controls import SettingsControls
from routerlib.views.widgets.data import DataControls
from routerlib.views.widgets.panel import Page, Panel
from routerlib.views.widgets.source import Data, Source, typed_path
from routerlib.views.widgets.state import State, checked_edits

Config = Settings | Mapping[str, Any] | PathLike | None
_OUT_OF_DATE = "This result is out of date, because the data or the settings have changed. Run this cell again."


class Notebook:
    """One state, with the controls that every panel of a notebook shares."""

    def __init__(self) -> None:
        self.state = State()
        self.page = Page(self.state)
        self.controls = SettingsControls(self.page)
        self.data_controls = DataControls(self.page)
        # What the first cell asked for when it last ran.
        self._source = Source()
        self._label_files: list[Path] = []
        self._config: Config = None

    @property
    def parts(self) -> tuple[object, ...]:
        """What every widget on a history takes its shared attributes from."""
        return self, self.controls, self.data_controls

    @property
    def data(self) -> Panel:
        """The panel that chooses the data and the settings, and says what they are."""
        return self.data_controls.data

    @property
    def history(self) -> History:
        """The data in use, with its labels and prices."""
        return self.state.history

    @property
    def settings(self) -> Settings:
        """The settings in use, as the controls stand."""
        return self.state.settings

    @property
    def unavailable(self) -> list[str]:
        """The profiles whose model has been unticked."""
        return list(self.state.unavailable)

    def replay(self) -> routerlib.Replay:
        """The history under the controls."""
        return self.state.replay()

    def routes(self) -> pd.DataFrame:
        """Each turn's route under the controls, with its table's other columns and no prompt."""
        routes = self.replay().turns.loc[:, :"retained"]
        return pd.concat([routes, self.history.other_columns(routes.columns)], axis="columns")

    def settings_with(self, **changes: Any) -> Settings:
        """The settings in use with some changes, for a cell to compare with them. The notebook's stay as they are."""
        return layered(self.settings, checked_edits(changes), "the cell")

    def change(self, **settings: Any) -> None:
        """Change settings from a cell, as a control would: `notebook.change(classifier=my_function)`."""
        self.state.edit(settings)

    def current(self) -> tuple[History, Settings]:
        """The history and the settings, for a cell to work with.

        The cell's output gets a line that says whose data it shows, and that turns into a warning when a control
        leaves the output out of date.
        """
        taken = self.history, self.settings, self.unavailable
        origin = whose(self.history)
        owner = "the sample" if self.history.is_sample else "your data"
        warning = f"{_OUT_OF_DATE} What you see was worked out for {owner}, with {size(self.history)}."
        line = w.HTML(layout={"max_width": "940px"})

        def update() -> None:
            is_stale = taken != (self.state.loaded, self.settings, self.unavailable)
            text = warning if is_stale else origin
            html = as_html([Note(text, is_alert=is_stale)])
            if html != line.value:
                line.value = html
                leave_frame(line.model_id, text)

        if get_ipython():
            self.page.follow(update)
            display(live_view(line.model_id) | still_text(origin), raw=True)  # type: ignore[no-untyped-call]
        return self.history, self.settings

    def take_config(self, config: Config) -> None:
        """Read the starting settings afresh. What the controls did stays, unless the cell now gives other settings."""
        state = self.state
        if config == self._config:
            state.start_from(state.settings_file, state.edits)
        elif isinstance(config, str | os.PathLike):
            state.start_from(typed_path(config))
        elif isinstance(config, Settings):
            state.start_from(None)
            changed = differences(config, state.starting)
            state.start_from(None, {key: value for key, value in changed.items() if value is not None})
        elif config is None or isinstance(config, Mapping):
            state.start_from(None, config or {})
        else:
            raise InputError("config must be a dict of settings, or the path of a settings file")
        self._config = dict(config) if isinstance(config, Mapping) else config

    def take_data(self, data: Sequence[Data], labels: PathLike | None, sample: str, from_lab: bool = True) -> None:
        """Load the cell's data, or else the lab's, or else the sample.

        If that is the same as when the cell last ran, whatever the controls have chosen since then stays.
        """
        given = given_to_lab()
        self.data_controls.sample = source = Source(sample=sample)
        label_files = [typed_path(path) for path in ([labels] if labels else given.labels)]
        if data:
            source = Source.of(data)
        elif given.data and from_lab:
            source = Source(paths=[Path(path) for path in given.data], dates=given.dates, is_from_command=True)
        if source.is_example:
            self.data_controls.sample = source

        if self.state.loaded and source.is_same(self._source) and label_files == self._label_files:
            self.state.read_again()
            return
        if not self.state.loaded and not source.history:
            self.state.price_files = [Path(path) for path in given.models]
        self.state.load(source, label_files)
        if not self.state.problem:
            self._source = source
            self._label_files = label_files


_opened: dict[object, Notebook] = {}  # by IPython shell, of which a kernel has one


def open_notebook(
    *data: Data,
    agent_logs: bool = False,
    labels: PathLike | None = None,
    config: Config = None,
    sample: str = "logs",
) -> Notebook:
    """Open this notebook's one history and one set of settings.

    `data` is a History or anything that `routerlib.load` takes, and `agent_logs` adds the logs on this machine. With
    neither, the data is what `routerlib lab` was given, or else the named `sample`. `config` is a settings file, or a
    dict of changes to the layered settings.

    To call this again in one kernel keeps what the controls have chosen, so that all cells can be run again on that.
    """
    os.chdir(project())  # so that a relative path means the same to any code in a cell as to a control
    shell = get_ipython()
    notebook = _opened.get(shell) or Notebook()
    if shell:
        _opened[shell] = notebook
    with notebook.page.together():
        notebook.take_config(config)
        notebook.take_data([*data, *(agents.agent_logs(project()) if agent_logs else ())], labels, sample)
    return notebook


def notebook_for(
    data: Sequence[Data | Notebook], labels: PathLike | None, config: Config, sample: str, from_lab: bool = True
) -> Notebook:
    """The notebook that a widget was given. A widget that was given data, or nothing, gets one of its own."""
    notebooks = [each for each in data if isinstance(each, Notebook)]
    if notebooks and (len(data) > 1 or labels or config):
        raise InputError("a widget takes a notebook alone; give the data, labels and config to open_notebook")
    if notebooks:
        return notebooks[0]
    notebook = Notebook()
    notebook.take_config(config)
    notebook.take_data([each for each in data if not isinstance(each, Notebook)], labels, sample, from_lab)
    if notebook.state.source.history:
        notebook.data_controls.cell_data = notebook.state.source
    return notebook


def notebook_without_data(notebook: Notebook | None, config: Config) -> Notebook:
    """Likewise for a widget that needs no data."""
    if notebook:
        return notebook_for([notebook], None, config, sample="")
    notebook = Notebook()
    notebook.take_config(config)
    return notebook


class Explorer:
    """The panels of one notebook. The attributes of its `parts`, such as the shared controls, count as its own."""

    def __init__(self, notebook: Notebook, *parts: object) -> None:
        self._parts = parts
        self._page = notebook.page
        self._state = notebook.state
        self._controls = notebook.controls

    @property
    def settings(self) -> Settings:
        """The settings in use, as the controls stand."""
        return self._state.settings

    def __getattr__(self, name: str) -> Any:
        for part in () if name.startswith("_") else self._parts:
            if name in dir(part):
                return getattr(part, name)
        raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        theirs = (name for part in self._parts for name in dir(part) if not name.startswith("_"))
        return sorted({*super().__dir__(), *theirs})
