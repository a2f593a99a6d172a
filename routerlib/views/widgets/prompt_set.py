"""A set of prompts: distributions, shares, escalations and the misrouted ones."""

from routerlib.plumbing.amounts import percent
from routerlib.plumbing.blocks import Block, Note
from routerlib.plumbing.display import counted
from routerlib.tuning.replaying import notes as replaying_notes
from routerlib.tuning.replaying import pictures, words
from routerlib.tuning.replaying import tables as replaying_tables
from routerlib.views.widgets.explorer import panel
from routerlib.views.widgets.panel import NO_LABELS, View
from routerlib.views.widgets.sharing import Exporter

_MOST_LISTED = 30  # of each kind of error


class PromptSet(Exporter):
    _sample = "prompts"

    @panel(lambda self: [self._routing])
    def scores(self) -> View:
        now = self.notebook.replay()
        return View(words.sent(now), pictures.distributions(now))

    @panel(lambda self: [self._routing, self._boxes])
    def shares(self) -> View:
        now = self.notebook.replay()
        balanced = now.figures["always balanced"]["in_range"]
        caption = (
            f"Of the labelled turns, the router puts {percent(now.in_range)} in range."
            f" Always using the balanced model puts {percent(balanced)} in range."
        )
        remarks = [Note(caveat) for caveat in replaying_notes.caveats(now)]
        return View(NO_LABELS.caption if now.in_range is None else caption, pictures.shares(now), remarks)

    @panel(lambda self: [self._thresholds])
    def escalations(self) -> View:
        now = self.notebook.replay()
        if now.in_range is None:
            return NO_LABELS
        router = now.figures["router"]
        caption = (
            f"At these thresholds, {percent(router['false_escalation'])} of the labelled turns are false"
            f" escalations and {percent(router['missed_escalation'])} are missed ones."
        )
        drawn = now.error_curves["fastThreshold"].conversations
        if drawn < now.history.conversation_count:
            caption += f" To stay quick, the curves are for the first {counted(drawn, 'conversation')}."
        return View(caption, pictures.escalations(now))

    @panel()
    def misrouted(self) -> View:
        now = self.notebook.replay()
        if now.in_range is None:
            return NO_LABELS
        missed = now.count("missed_escalation")
        false = now.count("false_escalation")
        blocks: list[Block] = [replaying_tables.misrouted(now, _MOST_LISTED, 130)._replace(title="", most=12)]
        if max(missed, false) > _MOST_LISTED:
            blocks.append(Note(f"The first {_MOST_LISTED} of each kind are listed."))
        return View(f"The router makes {missed:,} missed and {counted(false, 'false escalation')}.", blocks=blocks)
