"""The one way in which controls are made, kept and restored.

A control holds nothing. It shows the value under its name in the notebook's snapshot, or else its default, and to move
it writes that value. So whatever keeps the snapshot keeps every control.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, NamedTuple

import ipywidgets as w
from traitlets import TraitError

from routerlib.errors import InputError
from routerlib.plumbing.blocks import Block
from routerlib.plumbing.display import printable
from routerlib.views.lab.memory import Part
from routerlib.views.widgets.inputs import LABELLED, Button
from routerlib.views.widgets.panel import Panel, View
from routerlib.views.widgets.state import NotebookState

Said = Iterable[Block] | None  # what an action has to say


class _Control(NamedTuple):
    """The default and the limits may be functions, which are asked at each redraw."""

    widget: w.Widget
    default: Any
    limits: Mapping[str, Any] = {}  # by trait: a dropdown's options, or a slider's upper end
    part: Part = "page"  # of the snapshot
    clears: Sequence[str] = ()  # the controls in its part whose choices were about its old value
    act: Callable[[Any], Said] | None = None  # changes the state in place of storing the value; `default` shows that


def _now(value: Any) -> Any:
    return value() if callable(value) else value


class Page:
    """A notebook's controls and panels. Each method that makes a control takes the keywords of `_Control`."""

    def __init__(self, state: NotebookState) -> None:
        self.state = state
        self.controls: dict[str, _Control] = {}
        self.panels: dict[str, Panel] = {}
        self.followers: list[Callable[[], None]] = []  # called at each redraw
        self.report_options: dict[str, Callable[[], Mapping[str, Any]]] = {}  # each widget's keywords for the report
        self._is_showing = False  # while it is, a control's new value is not the user's doing

    def control(self, name: str, make: Callable[..., w.Widget], default: Any = "", **how: Any) -> w.Widget:
        """The page's control of this name, which is made if there is none yet."""
        if name in self.controls:
            widget = self.controls[name].widget
        else:
            widget = make()
            widget.observe(lambda _: self._moved(name), "value")
            widget.on_msg(lambda *_: self._moved(name))  # Enter, in a field whose text has not changed
        self.controls[name] = _Control(widget, default, **how)
        self._show(name)
        return widget

    def slider(self, name: str, default: Any, low: int = 1, high: Any = 100, step: int = 1, **how: Any) -> w.IntSlider:
        """Only whole numbers, since the readout of a share takes a typed "5%" for five wholes."""
        make = partial(w.IntSlider, low, low, low + step, step, description=name, **LABELLED)
        return self.control(name, make, default, limits={"max": high}, **how)

    def dropdown(self, name: str, options: Any, default: Any = None, **how: Any) -> w.Dropdown:
        make = partial(w.Dropdown, description=name, **LABELLED)
        return self.control(name, make, default, limits={"options": lambda: tuple(_now(options))}, **how)

    def field(self, name: str, default: Any = "", hint: str = "", width: int = 430, **how: Any) -> w.Text:
        """Takes effect on leaving it with a new value, and on Enter."""
        look = LABELLED | {"layout": {"width": f"{width}px"}}
        make = partial(w.Text, description=name, placeholder=hint, continuous_update=False, **look)
        return self.control(name, make, default, **how)

    def prompt(self, name: str, default: str = "", rows: int = 3) -> w.Textarea:
        """A box whose text is never stored."""
        make = partial(w.Textarea, placeholder=name, rows=rows, layout={"width": "920px", "max_width": "99%"})
        return self.control(name, make, default, part="private")

    def checkbox(self, name: str, default: Any = True, label: str = "", **how: Any) -> w.Checkbox:
        layout = {"width": "auto", "margin": "2px 14px 2px 2px"}
        make = partial(w.Checkbox, description=printable(label or name), indent=False, layout=layout)
        return self.control(name, make, default, **how)

    def upload(self, name: str, take: Callable[[dict[str, bytes]], Said]) -> w.FileUpload:
        def act(files: Sequence[Any]) -> Said:
            return take({file["name"]: bytes(file["content"]) for file in files}) if files else None

        make = partial(w.FileUpload, multiple=True, description=name, layout={"width": "auto"})
        return self.control(name, make, (), act=act)

    def button(self, name: str, action: Callable[[], Said], **options: Any) -> Button:
        return Button(name, partial(self.act, action), **options)

    def panel(self, view: Callable[[], View], *rows: Sequence[w.Widget], shows_data: bool = True) -> Panel:
        """The page's panel for this view, which follows the state. One that `shows_data` says whose data that is."""
        if view.__qualname__ not in self.panels:
            self.panels[view.__qualname__] = Panel((lambda: self.state.history.whose()) if shows_data else str)
        panel = self.panels[view.__qualname__]
        panel.follow(view, rows)
        return panel

    def _show(self, name: str) -> None:
        """A value that does not fit the control, as after a change of its options, gives way to the default."""
        widget, default, limits, part, *_ = self.controls[name]
        self._is_showing = True
        try:
            with suppress(InputError):  # the panels say why
                for trait, limit in limits.items():
                    setattr(widget, trait, _now(limit))
                for value in (getattr(self.state.chosen, part).get(name), _now(default)):
                    with suppress(TraitError):
                        if value is not None:
                            widget.value = value
                            return
                widget.index = 0 if widget.options else None
        finally:
            self._is_showing = False

    def _moved(self, name: str) -> None:
        control = self.controls[name]

        def store(value: Any) -> None:
            chosen = getattr(self.state.chosen, control.part)
            chosen[name] = value
            for other in control.clears:
                chosen.pop(other, None)

        if not self._is_showing:
            self.act(partial(control.act or store, control.widget.value), control.widget)

    def act(self, action: Callable[[], Said], widget: w.Widget = None) -> None:
        """Do what the user asked for, and answer in the panel that they asked in. In a cell, an error is raised."""
        panel = next((panel for panel in self.panels.values() if widget in panel.controls), None)
        with panel.reporting() if panel else nullcontext():
            with self.state.remembering():
                said = list(action() or ())
            self.refresh()
            if panel and said:
                panel.say(*said)

    def refresh(self) -> None:
        for name in list(self.controls):
            self._show(name)
        for follower in [*self.followers, *(panel.refresh for panel in self.panels.values())]:
            follower()
