"""A panel is what one cell shows: controls, a picture and text. A page keeps a notebook's panels up with its state."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import ipywidgets as w

from routerlib.errors import InputError
from routerlib.history.words import whose
from routerlib.plumbing.blocks import Block, Lead, Note, as_html
from routerlib.plumbing.canvas import Canvas, Plot
from routerlib.plumbing.display import printable
from routerlib.views.lab.saving import leave_frame, live_view, still_picture
from routerlib.views.widgets.inputs import row
from routerlib.views.widgets.state import State

_REPLACED = "This panel no longer follows the controls, because a newer one has taken its place. Run this cell again."


class View(NamedTuple):
    """JupyterLab saves `caption` and `plot` with the notebook, so neither may hold a prompt or a path.

    `blocks` and `html` are shown only while the kernel runs, and may.
    """

    caption: str | Lead
    plot: Plot | None = None
    blocks: Iterable[Block] = ()
    html: str = ""


NO_USAGE = View("This data has no token usage. Choose agent logs at the top of the notebook.")


class Panel:
    """Shows what `view` returns, under the sentence that `origin` returns, and any error in place."""

    def __init__(self, view: Callable[[], View], *rows: Sequence[w.Widget], origin: Callable[[], str] = str) -> None:
        self._view = view
        self._origin = origin
        self.canvas = Canvas()
        self.caption = ""
        self.picture = w.Image(
            layout={"max_width": "100%", "width": "920px", "object_fit": "contain", "margin": "4px 0"}
        )
        self.text = w.HTML(layout={"max_width": "940px"})
        self.message = w.HTML(layout={"max_width": "940px"})
        self.box = w.VBox([*map(row, rows), self.message, self.picture, self.text])
        self.refresh()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """JupyterLab shows nothing when a callback fails, so the panel does."""
        self.message.value = ""
        try:
            yield
        except InputError as error:
            self.say(Note(str(error), is_alert=True))
        except Exception as error:
            self.say(Note(f"Internal error: {error!r}", is_alert=True))
            raise

    def say(self, *blocks: Block) -> None:
        """Show a message above the picture, until the panel is next drawn."""
        self.message.value = as_html(blocks)

    def refresh(self) -> None:
        caption, text, has_picture = "This panel shows an error.", "", False
        try:
            with self.reporting():
                view = self._view()
                lead = Lead(view.caption) if isinstance(view.caption, str) else view.caption
                origin = self._origin()
                text = as_html([lead]) + view.html + as_html([Note(origin), *view.blocks])
                caption = "\n".join(filter(None, [lead.verdict, *lead.details, origin]))
                if view.plot:
                    self.picture.value = self.canvas.png(view.plot)
                    has_picture = True
        finally:  # whatever went wrong, no earlier result may stay
            self.caption = printable(caption)
            self.text.value = text
            self.picture.layout.display = None if has_picture else "none"
            leave_frame(self.box.model_id, self.caption, self._shown())

    def _shown(self) -> bytes:
        return b"" if self.picture.layout.display else bytes(self.picture.value)

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        """Live with a kernel, and a picture and a caption without one."""
        return live_view(self.box.model_id) | still_picture(self.caption, self._shown())

    def on_click(self, clicked: w.Button, action: Callable[[], object]) -> None:
        clicked.on_click(self.reporting_call(action))

    def reporting_call(self, action: Callable[[], object]) -> Callable[..., None]:
        def run(*_: object) -> None:
            with self.reporting():
                action()

        return run


class Page:
    """When the state changes, the controls are set to match it, and then each panel is drawn once."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.is_updating = False  # while it is, a control's new value is not the user's doing
        self._followers: list[Callable[[], None]] = []
        self._panels: dict[str, Panel] = {}
        state.listeners.append(self._follow_state)

    def follow(self, update: Callable[[], None]) -> None:
        """Call `update` now and after each change of state, to set some controls."""
        self._followers.append(update)
        with self.quietly():
            update()

    def follow_data(self, update: Callable[[], None]) -> None:
        """Likewise, but only when there are new turns."""
        seen = 0

        def if_new() -> None:
            nonlocal seen
            if seen != self.state.loads:
                seen = self.state.loads
                update()

        self.follow(if_new)

    def _follow_state(self) -> None:
        with self.together():
            for update in self._followers:
                update()

    def panel(self, view: Callable[[], View], *rows: Sequence[w.Widget], shows_data: bool = True) -> Panel:
        """Make a panel that follows the state. One that `shows_data` says whose data that is.

        To run a notebook again makes each panel anew. The old one is let go, or each run would slow the sliders.
        """
        if old := self._panels.pop(view.__qualname__, None):
            old.say(Note(_REPLACED, is_alert=True))
            old.box.children = [old.message]  # its results are frozen, and its buttons would act on what is not shown
        origin = (lambda: whose(self.state.history)) if shows_data else str
        panel = self._panels[view.__qualname__] = Panel(view, *rows, origin=origin)
        return panel

    def refresh(self) -> None:
        if not self.is_updating:
            for panel in list(self._panels.values()):
                panel.refresh()

    def watch(self, *controls: w.Widget) -> None:
        """Draw the panels again whenever one of these controls moves."""
        for control in controls:
            control.observe(lambda _: self.refresh(), "value")

    def action(self, panel: Callable[[], Panel], act: Callable[[], object]) -> Callable[..., None]:
        """A callback for what the user does, whose errors show in a panel that may not have been made yet."""

        def callback(*_: object) -> None:
            if not self.is_updating:
                panel().reporting_call(act)()

        return callback

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """Set controls without acting on them."""
        before = self.is_updating
        self.is_updating = True
        try:
            yield
        finally:
            self.is_updating = before

    @contextmanager
    def together(self) -> Iterator[None]:
        """Make several changes, and draw the panels once at the end."""
        try:
            with self.quietly():
                yield
        finally:
            self.refresh()
