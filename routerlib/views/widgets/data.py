"""The panel at the top of a notebook, where the data, the settings file and the prices are chosen."""

import ipywidgets as w

from routerlib.history import notes as history_notes
from routerlib.history import words
from routerlib.history.readers.agents import agent_logs
from routerlib.plumbing.blocks import Block, Lead, Note
from routerlib.plumbing.files import project
from routerlib.views.lab.given import Given
from routerlib.views.lab.memory import SETTINGS_FILE
from routerlib.views.widgets.page import Page, Said
from routerlib.views.widgets.panel import Panel, View
from routerlib.views.widgets.source import SAMPLES, Source, typed_paths
from routerlib.views.widgets.state import NotebookState
from routerlib.views.widgets.wording import on_settings, on_source

_SAMPLES = [("Another sample…", ""), *((name, name) for name in SAMPLES)]


def memory_buttons(page: Page) -> list[w.Button]:
    """Resume and Undo."""

    def resume() -> Said:
        if problems := page.state.resume():
            return [Note(f"{' '.join(problems)} The rest was resumed.", is_alert=True)]
        return ["What you last chose is back, as described below."]

    what = "data and settings" if page.state.loaded else "settings"
    return [
        page.button(f"Resume my last {what}", resume),
        page.button("Undo my changes to the settings", page.state.undo),
    ]


def _view(state: NotebookState) -> View:
    history = state.history
    alerts = [*state.replay().warnings, *(f"{folder} cannot be read." for folder in history.left_out.folders)]
    remarks: list[Block] = [Note(alert, is_alert=True) for alert in alerts]
    remarks += [on_source(state.source.given), on_settings(state), *map(Note, history_notes.on_history(history))]
    if history.is_sample:
        return View(f"{words.size(history)} (the sample).", blocks=remarks)
    return View(Lead(f"{words.size(history)}.", ["This is your data."]), blocks=remarks)


def data_panel(page: Page, sample: str) -> Panel:
    """`sample` is what "Use the sample" loads."""
    state = page.state
    progress = w.FloatProgress(max=1, layout={"width": "120px"})

    def show_progress(share: float) -> None:
        progress.layout.visibility = "visible"
        progress.value = round(share, 2)

    def choose(source: Source) -> None:
        """The labels and the prices stay."""
        state.load(source.but(labels=state.source.given.labels, models=state.source.given.models))
        state.offer_data()

    def read_paths(text: str) -> None:
        """Enter reads the same paths again, within the same dates."""
        if paths := typed_paths(text):
            choose(state.source if paths == state.source.given.data else Source(Given(paths)))

    def read_uploads(files: dict[str, bytes]) -> None:
        choose(Source(Given(not_kept=[f"the upload {name}" for name in files]), uploads=files))

    def find_logs() -> None:
        choose(Source.of(agent_logs(project())))

    def use_sample(name: str = sample) -> None:
        choose(Source(Given(sample=name)))

    def read_settings(text: str) -> None:
        """Another file starts afresh. Enter reads the same one again, and keeps what has been moved."""
        is_other = text.strip() != state.settings_file
        state.start_from(text.strip())
        if is_other:
            state.chosen.settings = {}

    def read_prices(text: str) -> None:
        state.load(state.source.but(models=typed_paths(text)))

    def view() -> View:
        progress.layout.visibility = "hidden"
        return _view(state)

    state.progress = show_progress
    hint = "a path, then Enter; put semicolons between several"
    paths = page.field("files or folders", lambda: "; ".join(state.source.given.data), hint, 864, act=read_paths)
    files = [
        page.field(SETTINGS_FILE, "", "optional", act=read_settings),
        page.field("prices file", lambda: "; ".join(state.source.given.models), "optional", act=read_prices),
    ]
    choices = [
        page.button("Find my agents' logs", find_logs),
        page.upload("Upload", read_uploads),
        page.button("Use the sample", use_sample),
        page.control("sample", lambda: w.Dropdown(options=_SAMPLES, layout={"width": "140px"}), act=use_sample),
        progress,
    ]
    return page.panel(view, [paths], files, choices, memory_buttons(page), shows_data=False)
