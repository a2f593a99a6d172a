"""Labelling the turns that matter, and changing labels."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from routerlib.errors import InputError
from routerlib.history.history import History
from routerlib.history.labels import Label, range_name, save_labels
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.blocks import Note, as_html, paragraph
from routerlib.plumbing.display import counted, excerpt, printable
from routerlib.plumbing.writing import locked
from routerlib.router.models import PROFILES
from routerlib.tuning.searching import most_disputed, votes
from routerlib.views.widgets.inputs import DOUBLE_CLICK, Button, dropdown, row
from routerlib.views.widgets.panel import Page, Panel, View

_FRAME = "font-size:1.1em;border:1px solid #8886;border-radius:4px;padding:8px;max-height:260px;overflow:auto"
_NEXT = ("(the next unlabelled turn)", -1)
_RANGES = ((0, 0), (0, 1), (1, 1), (1, 2), (2, 2), (0, 2))  # the lowest and the highest profile of each button


class _Change(NamedTuple):
    position: int  # of the turn
    before: Label | None
    after: Label | None


def _in_context(history: History, position: int) -> str:
    """The boxed prompt, under the prompts and the reply that came before it."""
    turn = history.turn(position)
    earlier = [history.turn(each) for each in range(max(position - 3, 0), position)]
    before = [f"Earlier: {excerpt(each.facts.prompt, 240)}" for each in earlier if each.session == turn.session]
    if reply := turn.facts.previous_reply:
        before.append(f"The agent had said: {'…' if len(reply) > 700 else ''}{reply[-700:]}")
    return as_html(map(Note, before)) + paragraph(turn.facts.prompt[:6000] or "(no text)", _FRAME)


def _what_it_did(history: History, position: int) -> str:
    requests = history.own("count")[position]
    if not requests:
        return ""
    did = [
        counted(requests, "request"),
        f"{counted(history.own('edit_lines')[position], 'line')} edited",
        counted(history.own("tool_errors")[position], "failed tool call"),
    ]
    if history.turn(position).interrupted:
        did.append("interrupted")
    return f"The turn was {'heavy' if history.heavy[position] else 'light'}: {', '.join(did)}. "


def _label_of(history: History, labels: Mapping[str, Label], position: int) -> Label | None:
    return next((labels[key] for key in history.label_keys[position] if key in labels), None)


def _name(label: Label) -> str:
    return range_name(PROFILES.index(label.min_profile), PROFILES.index(label.max_profile))


class Labeller:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._state = page.state
        self._offers: tuple[deque[int], Array] | None = None
        self._changes: list[_Change] = []  # made here, for Undo
        self._listed: History | None = None  # the history whose labels `labelled` lists
        self._buttons_for: object = None  # the turn that the range buttons were made for
        self._shown_at = -DOUBLE_CLICK

        self.order = dropdown("offer", [("the most disputed", "chosen"), ("a random sample", "random")])
        self.labelled = dropdown("change a label", [_NEXT])
        self.ranges: dict[str, Button] = {}
        self._range_row = row()
        self._renew_buttons()
        self.skip = Button("Skip", self._action(self._skip))
        self.undo = Button("Undo", self._action(self._undo))
        self.remove = Button("Remove the label", self._action(self._remove))
        self.order.observe(lambda _: self._forget_order(), "value")
        page.watch(self.order, self.labelled)
        page.follow_data(self._start_afresh)
        page.follow(self._list_labels)

    def _action(self, act: Callable[[], object]) -> Callable[..., None]:
        return self._page.action(lambda: self.labeller, act)

    def _forget_order(self) -> None:
        self._offers = None

    def _start_afresh(self) -> None:
        self._forget_order()
        self._changes = []

    def _list_labels(self) -> None:
        history = self._state.loaded
        if history is None or history is self._listed:
            return
        self._listed = history
        options = [_NEXT]
        for number, position in enumerate(np.flatnonzero(history.expected.stored).tolist(), 1):
            name = range_name(history.expected.low[position], history.expected.high[position])
            options.append((f"{number}. {name}: {printable(excerpt(history.prompts[position], 70))}", position))
        self.labelled.options = options
        self.labelled.index = 0

    def _renew_buttons(self) -> None:
        """Each turn has buttons of its own, so a click made before it appeared cannot label it."""
        old = self._range_row.children
        is_ready = partial(self._has_been_seen, self._buttons_for)
        for low, high in _RANGES:
            name = range_name(low, high)
            action = self._action(partial(self._label, low, high))
            look = {"layout": old[0].layout, "style": old[0].style} if old else {}
            self.ranges[name] = Button(name, action, is_ready, button_style="primary", **look)
        self._range_row.children = list(self.ranges.values())
        for button in old:
            button.close()

    def _has_been_seen(self, turn: object) -> bool:
        """Whether this turn is the one in the box. Nobody reads it in the time of a double click."""
        return turn == self._buttons_for and time.monotonic() - self._shown_at > DOUBLE_CLICK

    def _queue(self) -> tuple[deque[int], Array]:
        """The turns in the order in which they are offered, and the share of settings that pick each profile."""
        if self._offers is None:
            shares = votes(self._state.replay())
            if self.order.value == "chosen":
                order = most_disputed(self._state.history, shares)
            else:
                order = np.random.default_rng(0).permutation(len(shares))
            self._offers = deque(order.tolist()), shares
        return self._offers

    def _shown(self) -> int | None:
        """The position of the turn in the box."""
        if self.labelled.value >= 0:
            return int(self.labelled.value)
        is_labelled = self._state.history.expected.labelled
        return next((position for position in self._queue()[0] if not is_labelled[position]), None)

    def _apply(self, change: _Change) -> None:
        """Store a label, unless the turn's has been changed elsewhere. Either way, take in other notebooks' labels."""
        state = self._state
        keys = state.history.label_keys[change.position]
        entries = {keys[0]: change.after} if change.after else dict.fromkeys(keys)
        with locked(state.label_file) if state.label_file else nullcontext():
            labels = state.stored_labels()
            found = _label_of(state.history, labels, change.position)
            if found == change.before and state.label_file:
                save_labels(state.label_file, entries)
                labels = state.stored_labels()
            elif found == change.before:
                labels = {key: label for key, label in {**labels, **entries}.items() if label}
        with self._page.together():
            self.labelled.index = 0
            state.set_labels(labels)
        self._shown_at = time.monotonic()
        if found != change.before:
            what = f"labelled that turn “{_name(found)}”" if found else "removed that turn's label"
            raise InputError(
                f"Another notebook has meanwhile {what}, so nothing was changed."
                " To change a label, pick it from the list above."
            )

    def _store(self, label: Label | None) -> None:
        history = self._state.history
        if (position := self._shown()) is not None:
            change = _Change(position, _label_of(history, history.labels, position), label)
            self._apply(change)
            self._changes.append(change)

    def _label(self, low: int, high: int) -> None:
        """A changed label stays part of the sample, random or chosen, that its turn was first offered in."""
        history = self._state.history
        before = _label_of(history, history.labels, self.labelled.value) if self.labelled.value >= 0 else None
        self._store(Label(PROFILES[low], PROFILES[high], before.sample if before else self.order.value))

    def _remove(self) -> None:
        if self.labelled.value >= 0:
            self._store(None)

    def _undo(self) -> None:
        if not self._changes:
            raise InputError("There is nothing to undo.")
        last = self._changes.pop()
        self._apply(_Change(last.position, last.after, last.before))

    def _skip(self) -> None:
        if self.labelled.value < 0 and (position := self._shown()) is not None:
            queue, _ = self._queue()
            queue.remove(position)
            queue.append(position)
        with self._page.together():
            self.labelled.index = 0
        self._shown_at = time.monotonic()

    @cached_property
    def labeller(self) -> Panel:
        def view() -> View:
            history = self._state.history
            position = self._shown()
            self.remove.disabled = self.labelled.value < 0
            if self._buttons_for != (self._state.loads, position):
                self._buttons_for = self._state.loads, position
                self._renew_buttons()
            caption = f"{history.expected.labelled.sum():,} of {counted(history.turn_count, 'turn')} labelled."
            if position is None:
                return View(caption)
            picks = zip(PROFILES, self._queue()[1][position], strict=True)
            split = ", ".join(f"{share:.0%} pick {name}" for name, share in picks if share)
            file = self._state.label_file
            where = f"Labels are saved in {file}." if file else "Labels of the sample are not saved."
            note = Note(f"{_what_it_did(history, position)}Of the settings tried, {split or 'none routes it'}. {where}")
            return View(caption, None, [note], _in_context(history, position))

        buttons = [self._range_row, self.skip, self.undo, self.remove]
        return self._page.panel(view, [self.order, self.labelled], buttons)
