"""All that is known about one history, the weightiest first: what `evaluate` prints and the report shows."""

from dataclasses import dataclass
from functools import cached_property

from routerlib.catalogue.measured import Estimate
from routerlib.catalogue.names import family_name
from routerlib.checking import shown as checking
from routerlib.checking.evidence import evidence
from routerlib.checking.observed import Observed
from routerlib.choosing import shown as choosing
from routerlib.choosing import words
from routerlib.choosing.recommend import Advice, Recommendation
from routerlib.choosing.tested import Tested
from routerlib.context import as_json as context_json
from routerlib.context import words as context_words
from routerlib.context.result import ContextCost, context_cost
from routerlib.history import by_source
from routerlib.history import tables as history_tables
from routerlib.history import words as history_words
from routerlib.history.history import History
from routerlib.plumbing import as_json as plumbing_as_json
from routerlib.plumbing.blocks import Block, Heading, Lead, Note
from routerlib.plumbing.canvas import Plot
from routerlib.tuning.outcomes import words as outcomes_words
from routerlib.tuning.outcomes.outcomes import Outcomes
from routerlib.tuning.replaying import as_json as replaying_as_json
from routerlib.tuning.replaying import notes as replaying_notes
from routerlib.tuning.replaying import tables as replaying_tables
from routerlib.tuning.replaying import words as replaying_words
from routerlib.tuning.replaying.replay import Replay
from routerlib.views.savings import Savings

_MOST_IN_SHORT = 2  # other families that the first page has room to name
_AT_EQUAL_TOKENS = (
    "That allows for how many tokens each model uses. The figures below do not, so use them only to compare settings "
    "of the router."
)
_MORE = (
    "Add --details for every option, the router's figures, and where the money went. `routerlib report` writes all of "
    "this as a page with pictures."
)
_WON = {"cheaper": True, "less trouble": True, "dearer": False, "more trouble": False, "no real difference": None}


def _as_tested(result: Observed) -> list[Tested]:
    """The verdict of a randomised test of two models, if this is one."""
    if not (result.randomised and result.by in ("model", "experiment") and result.verdict in _WON):
        return []
    first, second = result.arms
    return [Tested(first, second, Estimate(*result.cost), _WON[result.verdict])] if first != second else []


@dataclass(frozen=True)
class Evaluation:
    now: Replay
    estimated: Recommendation
    outcomes: Outcomes | None
    prompts: bool = False  # whether the user's prompts may be shown
    names: bool = False  # whether the names of projects and conversations may be
    comparison: Observed | None = None  # of two groups of conversations, if one was asked for

    @cached_property
    def recommendation(self) -> Recommendation:
        """The advice, in which a randomised verdict outranks every estimate."""
        results = filter(None, [self.comparison, evidence(self.history).experiment])
        return self.estimated.heeding(*(test for result in results for test in _as_tested(result)))

    @property
    def history(self) -> History:
        return self.now.history

    @property
    def advice(self) -> tuple[Advice, ...]:
        """For each family, the dearest first. There is none without usage."""
        return self.recommendation.advice

    @property
    def context(self) -> ContextCost:
        return context_cost(self.history)

    @property
    def savings(self) -> Savings:
        return Savings(self.recommendation.advice, self.context)

    def opening(self, *drawn: Plot) -> list[Block]:
        """What to run on the dearest family, what would save most, how to act and how to check."""
        recommendation, savings = self.recommendation, self.savings
        dearest, *others = self.advice
        lead = choosing.lead(recommendation, dearest)
        return [
            lead._replace(verdict=f"{lead.verdict} {savings.headline()}".strip()),
            *choosing.figures(recommendation, dearest, *drawn),
            " ".join(map(words.in_short, others[:_MOST_IN_SHORT])),
            savings.table(),
            *choosing.next_steps(recommendation, dearest),
        ]

    def other_advice(self, advice: Advice, *drawn: Plot) -> list[Block]:
        """The same for another family, under a heading of its own."""
        heading = Heading(f"Your {family_name(advice.family)} work")
        return [heading, *choosing.blocks(self.recommendation, *drawn, family=advice.family)]

    def _what_to_run(self, details: bool) -> list[Block]:
        recommendation = self.recommendation
        if not recommendation.advice:
            return []
        shown = self.opening()
        if self.context.advice:
            shown += [Heading("How to lower the cost of context"), *context_words.advice(self.context)]
        for advice in self.advice[1:]:
            shown += self.other_advice(advice)
        shown += choosing.own_runs(recommendation)
        if details:
            shown += [choosing.all_options(recommendation, each) for each in recommendation.advice]
        return shown

    def on_routing(self) -> list[Block]:
        """Whether routing pays, by all that the data can show."""
        findings = replaying_words.findings(self.now, self.outcomes)
        if not self.advice:
            return [*findings]
        return [Lead(words.does_routing_pay(self.recommendation)), _AT_EQUAL_TOKENS, *findings]

    def _routing(self, details: bool) -> list[Block]:
        """In full only for those who route, are advised to, or ask."""
        now = self.now
        shown: list[Block] = [Heading("Does routing pay?")] if now.has_usage else []
        if self.advice and not (details or self.recommendation.routes):
            shown.append(words.does_routing_pay(self.recommendation))
        else:
            shown += self.on_routing() + self._against_baselines()
        if self.prompts:
            shown.append(replaying_tables.misrouted(now, 25, 70)._replace(most=50))
        if self.outcomes:
            shown.append(outcomes_words.single_models(self.outcomes))
        return shown

    def _against_baselines(self) -> list[Block]:
        now = self.now
        if not self.history.turn_count:
            return []
        can_judge = now.has_usage or now.in_range is not None or now.heavy_on_fast is not None
        tables = [replaying_tables.baselines(now), replaying_tables.errors(now)] if can_judge else []
        return [replaying_words.sent(now), *tables]

    def _details(self) -> list[Block]:
        now = self.now
        spending = history_tables.spending(self.history, self.names)
        return [
            replaying_tables.costs(now),
            Heading("Where the money went"),
            *context_words.causes(self.context),
            *spending,
            replaying_tables.delegation(now),
        ]

    def blocks(self, details: bool) -> list[Block]:
        """For the terminal. The details are worked out only if they are asked for."""
        now = self.now
        shown: list[Block] = [history_words.whose(self.history), *checking.leading(self.history)]
        shown += self._what_to_run(details) + by_source.blocks(self.history, self.names)
        shown += self._routing(details) + checking.status(self.history)
        if not now.has_usage:
            return [*shown, *map(Note, replaying_notes.on_replay(now))]
        assumptions = choosing.notes(self.advice[0])
        if details:
            return [*shown, *self._details(), *assumptions, *map(Note, replaying_notes.on_replay(now))]
        return [*shown, *assumptions, *map(Note, replaying_notes.weighty(now)), _MORE]

    def _context_json(self) -> plumbing_as_json.Json:
        if not self.history.has_usage:
            return {"context": None, "saved_together": None}
        return {"context": context_json.context(self.context), "saved_together": self.savings.together()._asdict()}

    def to_json(self) -> plumbing_as_json.Json:
        outcomes = outcomes_words.of_outcomes(self.outcomes) if self.outcomes else None
        return (
            replaying_as_json.of_replay(self.now)
            | checking.evidence_json(self.history)
            | {"outcomes": outcomes, "sources": by_source.sources(self.history, self.names)}
            | choosing.as_json(self.recommendation)
            | self._context_json()
        )
