"""A cell's worth of controls, picture and text, and the pieces that panels are made of."""

import base64
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import ipywidgets as w
import pandas as pd

from routerlib.display import escape, printable
from routerlib.errors import InputError
from routerlib.views.canvas import MISSED, Canvas, Plot, words
from routerlib.views.lab import WIDGET_VIEW

LABELLED = {"style": {"description_width": "130px"}, "layout": {"width": "410px"}}


class View(NamedTuple):
    """JupyterLab saves `caption` and `plot` with the notebook, so neither may hold a prompt or a path.

    `html` is shown only while the kernel runs, and may.
    """

    caption: str
    plot: Plot | None = None
    html: str = ""


class Panel:
    """Shows what `view` returns, and any error in place."""

    def __init__(self, view: Callable[[], View], *rows: Sequence[w.Widget]) -> None:
        self._view, self.canvas = view, Canvas()
        self.picture = w.Image(
            layout={"max_width": "100%", "width": "920px", "object_fit": "contain", "margin": "4px 0"}
        )
        self.text, self.message = w.HTML(layout={"max_width": "940px"}), w.HTML()
        self.caption = ""
        lines = [w.HBox(list(row), layout={"flex_flow": "row wrap", "max_width": "960px"}) for row in rows]
        self.box = w.VBox([*lines, self.message, self.picture, self.text])
        self.refresh()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """JupyterLab shows nothing when a callback fails, so the panel does."""
        self.message.value = ""
        try:
            yield
        except Exception as error:
            self.message.value = alert(str(error) if isinstance(error, InputError) else f"Internal error: {error!r}")
            if not isinstance(error, InputError):
                raise

    def say(self, text: str) -> None:
        self.message.value = paragraph(text)

    def refresh(self) -> None:
        view = View("This panel shows an error.")
        with self.reporting():
            view = self._view()
            if view.plot:
                self.picture.value = self.canvas.png(view.plot)
        self.caption = printable(view.caption)
        self.picture.layout.display = None if view.plot else "none"
        lead, _, rest = view.caption.partition("\n")
        self.text.value = (
            "" if self.message.value else paragraph(lead, "font-weight:600") + paragraph(rest)
        ) + view.html

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        """Live with a kernel, a picture without one, and a caption for nbval to compare."""
        still = Canvas().png(words(self.caption)) if self.picture.layout.display else bytes(self.picture.value)
        return {
            WIDGET_VIEW: {"version_major": 2, "model_id": self.box.model_id},
            "image/png": base64.b64encode(still).decode(),
            "text/plain": self.caption,
        }

    def on_click(self, clicked: w.Button, action: Callable[[], object]) -> None:
        def run(_: w.Button) -> None:
            with self.reporting():
                action()

        clicked.on_click(run)


class Explorer:
    """Controls and the panels that follow them."""

    def __init__(self) -> None:
        self._panels: list[Panel] = []
        self._paused = False

    def _panel(self, view: Callable[[], View], *rows: Sequence[w.Widget]) -> Panel:
        self._panels.append(Panel(view, *rows))
        return self._panels[-1]

    def _watch(self, *controls: w.Widget) -> None:
        for control in controls:
            control.observe(lambda _: self._refresh(), "value")

    def _refresh(self) -> None:
        for panel in [] if self._paused else self._panels:
            panel.refresh()

    @contextmanager
    def _together(self) -> Iterator[None]:
        """Several controls change, and the panels are drawn once."""
        before, self._paused = self._paused, True
        try:
            yield
        finally:
            self._paused = before
            self._refresh()


def slider(name: str, value: float, low: float = 1, high: float = 100, step: int = 1) -> w.IntSlider:
    return w.IntSlider(int(value), low, int(high), step, description=name, **LABELLED)


def dropdown(name: str, options: Iterable[Any], value: object = None) -> w.Dropdown:
    return w.Dropdown(
        options=list(options), description=name, **({} if value is None else {"value": value}), **LABELLED
    )


def field(name: str, value: str = "", placeholder: str = "") -> w.Text:
    """Takes effect on Enter, or on leaving it."""
    return w.Text(value, description=name, placeholder=placeholder, continuous_update=False, **LABELLED)


def checkbox(name: str, value: bool = True) -> w.Checkbox:
    return w.Checkbox(
        value, description=printable(name), indent=False, layout={"width": "auto", "margin": "2px 14px 2px 2px"}
    )


def button(name: str) -> w.Button:
    return w.Button(description=name, layout={"width": "auto"})


def paragraph(text: str, style: str = "") -> str:
    return f'<p style="line-height:1.45;margin:4px 0;white-space:pre-wrap;{style}">{escape(text)}</p>' if text else ""


def alert(text: str) -> str:
    return paragraph(text, f"border-left:4px solid {MISSED};padding:2px 8px;background:{MISSED}22")


def notes(lines: Iterable[str]) -> str:
    return "".join(paragraph(line, "opacity:.75") for line in lines)


def table(frame: pd.DataFrame | None, title: str = "") -> str:
    if frame is None or frame.empty:
        return ""
    style = "text-align:left;padding:2px 14px 2px 0;vertical-align:top;border-bottom:1px solid #8883"

    def cell(tag: str, value: object) -> str:
        return f'<{tag} style="{style}{";white-space:nowrap" * (len(str(value)) < 24)}">{escape(value)}</{tag}>'

    rows = [("th", frame.columns), *(("td", row) for row in frame.to_numpy().tolist())]
    body = "".join(f"<tr>{''.join(cell(tag, value) for value in row)}</tr>" for tag, row in rows)
    return (
        f'{paragraph(title, "font-weight:600")}<div style="max-height:340px;overflow:auto;margin-bottom:8px">'
        f'<table style="line-height:1.35;border-collapse:collapse">{body}</table></div>'
    )
