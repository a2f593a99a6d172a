"""What a notebook's first cell opens, and what its other cells are given."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import ipywidgets as w
import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import display

import routerlib
from routerlib.errors import InputError
from routerlib.history.history import History, PathLike
from routerlib.history.readers import agents
from routerlib.history.words import size
from routerlib.plumbing.blocks import Note, as_html
from routerlib.plumbing.files import project
from routerlib.router.settings import Settings, layered
from routerlib.views.lab.saving import leave_frame, live_view, still_text
from routerlib.views.widgets.data import data_panel
from routerlib.views.widgets.page import Page
from routerlib.views.widgets.panel import Panel
from routerlib.views.widgets.source import Data, Source
from routerlib.views.widgets.state import Config, NotebookState, checked_edits, starting_settings

UNKNOWN_KIND = "notebook"  # until a widget is made on it
_OUT_OF_DATE = "This result is out of date, because the data or the settings have changed. Run this cell again."


class Notebook(NotebookState):
    """The state, with the page of controls and panels that show it, and with what a cell may ask of it."""

    def __init__(self) -> None:
        super().__init__()
        self.page = Page(self)
        self.sample = ""  # the one that the first cell names
        self._asked: object = None  # the data that a cell last asked for

    @property
    def data(self) -> Panel:
        """The panel that chooses the data and the settings, and says what they are."""
        return data_panel(self.page, self.sample)

    def routes(self) -> pd.DataFrame:
        """Each turn's route under the controls, with its table's other columns and no prompt."""
        routes = self.replay().turns.loc[:, :"retained"]
        return pd.concat([routes, self.history.other_columns(routes.columns)], axis="columns")

    def settings_with(self, **changes: Any) -> Settings:
        """The settings in use with some changes, for a cell to compare with them. The notebook's stay as they are."""
        return layered(self.settings, checked_edits(changes), "the cell")

    def change(self, **settings: Any) -> None:
        """Change settings from a cell, as a control would: `notebook.change(classifier=my_function)`."""
        self._check(self.settings_with(**settings))
        self.page.act(lambda: self.edit(settings))

    def _check(self, settings: Settings) -> None:
        """A classifier that fails on this data does so in the cell that gave it."""
        if self.loaded:
            routerlib.replay(self.loaded, settings)

    def current(self) -> tuple[History, Settings]:
        """The history and the settings, for a cell to work with.

        The cell's output gets a line that says whose data it shows, and that turns into a warning when a control
        leaves the output out of date.
        """
        taken = self.history, self.settings, self.unavailable
        origin = self.history.whose()
        owner = "the sample" if self.history.is_sample else "your data"
        warning = f"{_OUT_OF_DATE} What you see was worked out for {owner}, with {size(self.history)}."
        line = w.HTML(layout={"max_width": "940px"})

        def update() -> None:
            is_stale = taken != (self.history, self.settings, self.unavailable)
            text = warning if is_stale else origin
            html = as_html([Note(text, is_alert=is_stale)])
            if html != line.value:
                line.value = html
                leave_frame(line.model_id, text)

        if get_ipython():
            update()
            self.page.followers.append(update)
            display(live_view(line.model_id) | still_text(origin), raw=True)  # type: ignore[no-untyped-call]
        return self.history, self.settings

    def open(self, config: Config, data: Sequence[Data] = (), labels: PathLike | None = None, sample: str = "") -> None:
        """Take what a cell asks for. If it asked for the same before, what the controls have chosen since stays.

        Without a sample to fall back on, no data is loaded.
        """
        starting = starting_settings(config)  # so that bad settings are refused before the data changes
        if sample:
            self._take_data(Source.asked_for(data, labels, sample))
            self.sample = sample
        self._check(starting)
        self._follow_config(config)
        try:
            self.start_from(self.settings_file)
        except InputError as error:
            self.start_from("")
            raise InputError(f"{error}. Run this cell again to go on without that settings file.") from None
        self.page.refresh()

    def _take_data(self, source: Source) -> None:
        asked = source.identity(), source.given.labels
        if asked != self._asked:
            self.load(source.but(models=self.source.given.models) if self.loaded else source)
            self._asked = asked
            return
        try:
            self.load(self.source._replace(history=source.history) if self.source.history else self.source)
        except InputError as error:
            self._asked = None  # the controls that could choose other data are gone with this cell's output
            self.source = self.source.but(models=source.given.models)
            raise InputError(f"{error}. Run this cell again to go back to the data that it names.") from None


_opened: dict[object, tuple[Notebook, object]] = {}  # by IPython shell: its notebook, and the cell that opened that


def _running_cell() -> object:
    """JupyterLab tells the kernel which cell runs. Elsewhere, no two calls count as the same cell."""
    request = getattr(get_ipython(), "parent_header", {})
    return request.get("metadata", {}).get("cellId") or object()


def kernels_notebook() -> tuple[Notebook, bool]:
    """This kernel's one notebook, and whether the cell that runs is the one that opened it."""
    shell = get_ipython()
    cell = _running_cell()
    if not shell or shell not in _opened:
        _opened[shell] = Notebook(), cell
        _opened[shell][0].take_name(UNKNOWN_KIND)
    notebook, first_cell = _opened[shell]
    return notebook, cell == first_cell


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
    notebook, is_first_cell = kernels_notebook()
    named = [*data, *(agents.agent_logs(project()) if agent_logs else ())]
    is_edit = is_first_cell and notebook.loaded  # a new kernel must leave the last one's snapshot alone
    with notebook.remembering() if is_edit else nullcontext():
        notebook.open(config, named, labels, sample)
    if named and is_first_cell:
        notebook.offer_data()
    return notebook
