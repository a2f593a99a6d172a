"""Labelling the turns that matter, and changing labels."""

from collections.abc import Mapping
from contextlib import nullcontext
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from routerlib.errors import InputError
from routerlib.history.history import History
from routerlib.history.labels import Label, range_name, save_labels
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.blocks import Note, paragraph
from routerlib.plumbing.display import counted, excerpt, printable
from routerlib.plumbing.writing import locked
from routerlib.router.models import PROFILES
from routerlib.tuning.searching import most_disputed, votes
from routerlib.views.widgets.explorer import Explorer, panel
from routerlib.views.widgets.inputs import Button, row
from routerlib.views.widgets.page import Said
from routerlib.views.widgets.panel import View

_FRAME = "font-size:1.1em;border:1px solid #8886;border-radius:4px;padding:8px;max-height:260px;overflow:auto"
_PICKED = "change a label"
_CHANGED_ELSEWHERE = "Another notebook has meanwhile changed that turn's label. To change it again, pick it above."
_NEXT = ("(the next unlabelled turn)", -1)
_RANGES = ((0, 0), (0, 1), (1, 1), (1, 2), (2, 2), (0, 2))  # the lowest and the highest profile of each button


class _Change(NamedTuple):
    keys: tuple[str, ...]  # of the turn
    before: Label | None
    after: Label | None


def _in_context(history: History, position: int) -> str:
    """The boxed prompt, under the prompts and the reply that came before it."""
    turn = history.turn(position)
    earlier = [history.turn(each) for each in range(max(position - 3, 0), position)]
    before = [f"Earlier: {excerpt(each.facts.prompt, 240)}" for each in earlier if each.session == turn.session]
    if reply := turn.facts.previous_reply:
        before.append(f"The agent had said: {'…' if len(reply) > 700 else ''}{reply[-700:]}")
    return "".join(paragraph(text, "opacity:.75") for text in before) + paragraph(
        turn.facts.prompt[:6000] or "(no text)", _FRAME
    )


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


def _label_of(labels: Mapping[str, Label], keys: tuple[str, ...]) -> Label | None:
    return next((labels[key] for key in keys if key in labels), None)


@lru_cache(1)
def _labelled_turns(history: History) -> list[tuple[str, int]]:
    options = [_NEXT]
    for number, position in enumerate(np.flatnonzero(history.expected.stored).tolist(), 1):
        name = range_name(history.expected.low[position], history.expected.high[position])
        options.append((f"{number}. {name}: {printable(excerpt(history.prompts[position], 70))}", position))
    return options


class Labeller(Explorer):
    def _add_controls(self) -> None:
        super()._add_controls()
        page = self._page
        self._offers: dict[object, tuple[list[int], Array]] = {}  # by data and order
        self._changes: list[_Change] = []  # made here, for Undo
        self._buttons_for: object = None  # the turn that the range buttons were made for

        self.order = page.dropdown("offer", [("the most disputed", "chosen"), ("a random sample", "random")])
        self.labelled = page.dropdown(_PICKED, lambda: _labelled_turns(self.notebook.history), part="of_data")
        self.ranges: dict[str, Button] = {}
        self._range_row = row()
        self.skip = page.button("Skip", self._skip)
        self.undo = page.button("Undo", self._undo)
        self.remove = page.button("Remove the label", partial(self._store, None))

    def _renew_buttons(self) -> None:
        """Each turn has buttons of its own, so a click made before it appeared cannot label it."""
        old = self._range_row.children
        look = {"layout": old[0].layout, "style": old[0].style} if old else {}
        for low, high in _RANGES:
            name = range_name(low, high)
            label = partial(self._store, Label(PROFILES[low], PROFILES[high]))
            self.ranges[name] = self._page.button(name, label, button_style="primary", **look)
        self._range_row.children = list(self.ranges.values())
        for button in old:
            button.close()

    def _queue(self) -> tuple[list[int], Array]:
        """The turns in the order in which they are offered, and the share of settings that pick each profile."""
        history = self.notebook.history
        key = history.fingerprint, self.order.value
        if key not in self._offers:
            shares = votes(self.notebook.replay())
            if self.order.value == "chosen":
                order = most_disputed(history, shares)
            else:
                order = np.random.default_rng(0).permutation(len(shares))
            self._offers = {key: (order.tolist(), shares)}
        return self._offers[key]

    def _in_box(self) -> int | None:
        """The position of the turn in the box."""
        if self.labelled.value >= 0:
            return int(self.labelled.value)
        is_labelled = self.notebook.history.expected.labelled
        return next((position for position in self._queue()[0] if not is_labelled[position]), None)

    def _apply(self, change: _Change) -> Said:
        """Store a label, unless the turn's has been changed elsewhere. Either way, take in other notebooks' labels."""
        state = self.notebook
        entries = {change.keys[0]: change.after} if change.after else dict.fromkeys(change.keys)
        with locked(state.label_file) if state.label_file else nullcontext():
            labels = state.stored_labels()
            is_as_seen = _label_of(labels, change.keys) == change.before
            if is_as_seen and state.label_file:
                save_labels(state.label_file, entries)
        if is_as_seen:
            labels = {key: label for key, label in {**labels, **entries}.items() if label}
        state.loaded = state.history.with_labels(labels)
        state.chosen.of_data.pop(_PICKED, None)
        return None if is_as_seen else [Note(_CHANGED_ELSEWHERE, is_alert=True)]

    def _store(self, label: Label | None) -> Said:
        """A changed label stays part of the sample, random or chosen, that its turn was first offered in."""
        history = self.notebook.history
        if (position := self._in_box()) is None:
            return None
        keys = history.label_keys[position]
        before = _label_of(history.labels, keys)
        change = _Change(keys, before, label and replace(label, sample=before.sample if before else self.order.value))
        refusal = self._apply(change)
        if not refusal:
            self._changes.append(change)
        return refusal

    def _undo(self) -> Said:
        if not self._changes or self._changes[-1].keys not in self.notebook.history.label_keys:
            raise InputError("There is nothing to undo.")
        last = self._changes.pop()
        return self._apply(_Change(last.keys, last.after, last.before))

    def _skip(self) -> None:
        if self.notebook.chosen.of_data.pop(_PICKED, -1) < 0 and (position := self._in_box()) is not None:
            queue, _ = self._queue()
            queue.remove(position)
            queue.append(position)

    @panel(lambda self: [[self.order, self.labelled], [self._range_row, self.skip, self.undo, self.remove]])
    def labeller(self) -> View:
        history = self.notebook.history
        position = self._in_box()
        self.remove.disabled = self.labelled.value < 0
        if self._buttons_for != (history.fingerprint, position):
            self._buttons_for = history.fingerprint, position
            self._renew_buttons()
        caption = f"{history.expected.labelled.sum():,} of {counted(history.turn_count, 'turn')} labelled."
        if position is None:
            return View(caption)
        picks = zip(PROFILES, self._queue()[1][position], strict=True)
        split = ", ".join(f"{share:.0%} pick {name}" for name, share in picks if share)
        file = self.notebook.label_file
        where = f"Labels are saved in {file}." if file else "Labels of the sample are not saved."
        note = Note(f"{_what_it_did(history, position)}Of the settings tried, {split or 'none routes it'}. {where}")
        return View(caption, None, [note], _in_context(history, position))
