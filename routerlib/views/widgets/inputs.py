"""The look of the controls, and a button that is safe to click twice."""

import time
from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets as w

LABELLED = {"style": {"description_width": "165px"}, "layout": {"width": "430px"}}
_DOUBLE_CLICK = 0.4  # seconds


class Button(w.Button):  # type: ignore[misc]
    """A double click is one click, and an error in the action reaches whoever called `click`.

    The second click may land on a button that has taken the first one's place, so a new button turns it away too.
    """

    def __init__(self, name: str, action: Callable[[w.Widget], object], **options: Any) -> None:
        super().__init__(description=name, **{"layout": {"width": "auto"}} | options)
        self._action = action
        self._done = time.monotonic()

    def click(self) -> None:
        self._action(self)

    def _handle_button_msg(self, *message: Any) -> None:
        if self.comm and time.monotonic() - self._done > _DOUBLE_CLICK:
            super()._handle_button_msg(*message)
            self._done = time.monotonic()


def row(controls: Iterable[w.Widget] = ()) -> w.HBox:
    return w.HBox(list(controls), layout={"flex_flow": "row wrap", "max_width": "960px"})


def show(control: w.Widget, is_shown: object) -> None:
    control.layout.display = None if is_shown else "none"
