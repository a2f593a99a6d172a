"""All that is known about one history, and the parts that `evaluate` and the report both show."""

from dataclasses import dataclass
from functools import cached_property

from routerlib.catalogue.measured import Estimate
from routerlib.catalogue.names import family_name
from routerlib.checking.evidence import evidence
from routerlib.checking.observed import Observed
from routerlib.choosing import shown as choosing
from routerlib.choosing import words
from routerlib.choosing.recommend import Advice, Recommendation
from routerlib.choosing.tested import Tested
from routerlib.context import words as context_words
from routerlib.context.result import ContextCost, kept_context_cost
from routerlib.history.history import History
from routerlib.plumbing.blocks import Block, Heading, Lead
from routerlib.plumbing.canvas import Plot
from routerlib.tuning.outcomes.outcomes import Outcomes
from routerlib.tuning.replaying import words as replaying_words
from routerlib.tuning.replaying.replay import Replay
from routerlib.views.savings import Savings

_MOST_IN_SHORT = 2  # other families that the first page has room to name
_AT_EQUAL_TOKENS = (
    "That allows for how many tokens each model uses. The figures below do not, so use them only to compare settings "
    "of the router."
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
        return kept_context_cost(self.history)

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

    def on_context(self) -> list[Block]:
        """What each change to context assumes, and its lines for each agent."""
        shown = [block for each in self.context.advice for block in (Lead(each.name), *context_words.how(each))]
        return [Heading("How to lower the cost of context"), *shown] if shown else []

    def other_advice(self, advice: Advice, *drawn: Plot) -> list[Block]:
        """The same for another family, under a heading of its own."""
        heading = Heading(f"Your {family_name(advice.family)} work")
        return [heading, *choosing.blocks(self.recommendation, *drawn, family=advice.family)]

    def on_routing(self) -> list[Block]:
        """Whether routing pays, by all that the data can show."""
        findings = replaying_words.findings(self.now, self.outcomes)
        if not self.advice:
            return [*findings]
        return [Lead(words.does_routing_pay(self.recommendation)), _AT_EQUAL_TOKENS, *findings]
