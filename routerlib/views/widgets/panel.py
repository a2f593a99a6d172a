"""A panel is what one cell shows: controls, a picture and text."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import ipywidgets as w

from routerlib.errors import InputError
from routerlib.plumbing.blocks import Block, Lead, Note, as_html
from routerlib.plumbing.canvas import Canvas, Plot
from routerlib.plumbing.display import printable
from routerlib.views.lab.memory import LEVEL, SETTINGS_FILE, TRADE
from routerlib.views.lab.saving import leave_frame, live_view, still_picture
from routerlib.views.widgets.inputs import row, show

_CONTROLS = {
    "models": "prices file",
    "thinking": LEVEL,
    "trade": TRADE,
    "runs": "your own runs",
    "by": "group conversations by",
    "first": "first group",
    "second": "second group",
    "config": SETTINGS_FILE,
}
_FLAG = re.compile(rf"(`?)(?<![\w-])--({'|'.join(_CONTROLS)})\b\1")


def _in_lab_words(text: str) -> str:
    """Our sentences are written for the commands. Unless one names its command, a flag gives way to its control."""
    if "`routerlib " in text:
        return text
    named = _FLAG.sub(lambda flag: f"the control “{_CONTROLS[flag[2]]}”", text)
    return named.replace(". the control “", ". The control “")


def _for_the_lab(block: Block) -> Block:
    match block:
        case Lead():
            return Lead(_in_lab_words(block.verdict), list(map(_in_lab_words, block.details)))
        case Note():
            return block._replace(text=_in_lab_words(block.text))
    return _in_lab_words(block) if isinstance(block, str) else block


def _html(*blocks: Block) -> str:
    return as_html(map(_for_the_lab, blocks))


class View(NamedTuple):
    """JupyterLab saves `caption` and `plot` with the notebook, so neither may hold a prompt or a path.

    `blocks` and `html` are shown only while the kernel runs, and may.
    """

    caption: str | Lead
    plot: Plot | None = None
    blocks: Iterable[Block] = ()
    html: str = ""

    @classmethod
    def of(cls, blocks: Sequence[Block], plot: Plot | None = None) -> "View":
        """From what a result says, which begins with its lead."""
        lead, *rest = blocks
        assert isinstance(lead, Lead | str)
        return cls(lead, plot, [block for block in rest if block is not plot])


NO_USAGE = View("This data has no token usage. Choose agent logs at the top of the notebook.")
NO_LABELS = View("This data has no labels. Add a profile column to the table, or label turns in the labels notebook.")


class Panel:
    """Shows what a view returns, under the sentence that `origin` returns, and any error in place."""

    def __init__(self, origin: Callable[[], str]) -> None:
        self._origin = origin
        self.canvas = Canvas()
        self.caption = ""
        self.picture = w.Image(
            layout={"max_width": "100%", "width": "920px", "object_fit": "contain", "margin": "4px 0"}
        )
        self.text = w.HTML(layout={"max_width": "940px"})
        self.message = w.HTML(layout={"max_width": "940px"})
        self.box = w.VBox()

    def follow(self, view: Callable[[], View], rows: Sequence[Sequence[w.Widget]]) -> None:
        """Show this view from now on, under these rows of controls."""
        self._view = view
        self._rows = rows
        self.box.children = [*map(row, rows), self.message, self.picture, self.text]
        self.refresh()

    @property
    def controls(self) -> list[w.Widget]:
        """An item of a row may be a row itself, whose controls change with the data."""
        return [each for controls in self._rows for item in controls for each in getattr(item, "children", [item])]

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
        self.message.value = _html(*blocks)

    def refresh(self) -> None:
        caption, text, has_picture = "This panel shows an error.", "", False
        try:
            with self.reporting():
                view = self._view()
                lead = Lead(view.caption) if isinstance(view.caption, str) else view.caption
                origin = self._origin()
                text = _html(lead) + view.html + _html(Note(origin), *view.blocks)
                caption = "\n".join(filter(None, [lead.verdict, *lead.details, origin]))
                if view.plot:
                    self.picture.value = self.canvas.png(view.plot)
                    has_picture = True
        finally:  # whatever went wrong, no earlier result may stay
            self.caption = printable(_in_lab_words(caption).replace("`", ""))
            self.text.value = text
            show(self.picture, has_picture)
            leave_frame(self.box.model_id, self.caption, self._shown())

    def _shown(self) -> bytes:
        return b"" if self.picture.layout.display else bytes(self.picture.value)

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        """Live with a kernel, and a picture and a caption without one."""
        return live_view(self.box.model_id) | still_picture(self.caption, self._shown())
