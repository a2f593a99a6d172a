"""What `routerlib evaluate` prints, as text and as JSON."""

from routerlib.checking import shown as checking
from routerlib.choosing import shown as choosing
from routerlib.choosing import words
from routerlib.context import as_json as context_json
from routerlib.context import words as context_words
from routerlib.history import by_source
from routerlib.history import tables as history_tables
from routerlib.history import words as history_words
from routerlib.plumbing import as_json as plumbing_as_json
from routerlib.plumbing.blocks import Block, Heading, Note
from routerlib.tuning.outcomes import words as outcomes_words
from routerlib.tuning.replaying import as_json as replaying_as_json
from routerlib.tuning.replaying import notes as replaying_notes
from routerlib.tuning.replaying import tables as replaying_tables
from routerlib.tuning.replaying import words as replaying_words
from routerlib.views.evaluation import Evaluation

_MORE = (
    "Add --details for every option, the router's figures, and where the money went. `routerlib report` writes all of "
    "this as a page with pictures."
)


def _what_to_run(evaluation: Evaluation, details: bool) -> list[Block]:
    recommendation = evaluation.recommendation
    if not recommendation.advice:
        return []
    shown = evaluation.opening() + evaluation.on_context()
    for advice in evaluation.advice[1:]:
        shown += evaluation.other_advice(advice)
    shown += choosing.own_runs(recommendation)
    if details:
        shown += [choosing.all_options(recommendation, each) for each in recommendation.advice]
    return shown


def _routing(evaluation: Evaluation, details: bool) -> list[Block]:
    """In full only for those who route, are advised to, or ask."""
    now = evaluation.now
    shown: list[Block] = [Heading("Does routing pay?")] if now.has_usage else []
    if evaluation.advice and not (details or evaluation.recommendation.routes):
        shown.append(words.does_routing_pay(evaluation.recommendation))
    else:
        shown += evaluation.on_routing() + _against_baselines(evaluation)
    if evaluation.prompts:
        shown.append(replaying_tables.misrouted(now, 25, 70)._replace(most=50))
    if evaluation.outcomes:
        shown.append(outcomes_words.single_models(evaluation.outcomes))
    return shown


def _against_baselines(evaluation: Evaluation) -> list[Block]:
    now = evaluation.now
    if not evaluation.history.turn_count:
        return []
    can_judge = now.has_usage or now.in_range is not None or now.heavy_on_fast is not None
    tables = [replaying_tables.baselines(now), replaying_tables.errors(now)] if can_judge else []
    return [replaying_words.sent(now), *tables]


def _details(evaluation: Evaluation) -> list[Block]:
    now = evaluation.now
    spending = history_tables.spending(evaluation.history, evaluation.names)
    return [
        replaying_tables.costs(now),
        Heading("Where the money went"),
        *context_words.causes(evaluation.context),
        *spending,
        replaying_tables.delegation(now),
    ]


def blocks(evaluation: Evaluation, details: bool) -> list[Block]:
    """The weightiest first. The details are worked out only if they are asked for."""
    now = evaluation.now
    shown: list[Block] = [history_words.whose(evaluation.history), *checking.leading(evaluation.history)]
    shown += _what_to_run(evaluation, details) + by_source.blocks(evaluation.history, evaluation.names)
    shown += _routing(evaluation, details) + checking.status(evaluation.history)
    if not now.has_usage:
        return [*shown, *map(Note, replaying_notes.on_replay(now))]
    assumptions = choosing.notes(evaluation.advice[0])
    if details:
        return [*shown, *_details(evaluation), *assumptions, *map(Note, replaying_notes.on_replay(now))]
    return [*shown, *assumptions, *map(Note, replaying_notes.weighty(now)), _MORE]


def _context_json(evaluation: Evaluation) -> plumbing_as_json.Json:
    if not evaluation.history.has_usage:
        return {"context": None, "saved_together": None}
    return {
        "context": context_json.context(evaluation.context),
        "saved_together": evaluation.savings.together()._asdict(),
    }


def to_json(evaluation: Evaluation) -> plumbing_as_json.Json:
    outcomes = outcomes_words.of_outcomes(evaluation.outcomes) if evaluation.outcomes else None
    return (
        replaying_as_json.of_replay(evaluation.now)
        | checking.evidence_json(evaluation.history)
        | {"outcomes": outcomes, "sources": by_source.sources(evaluation.history, evaluation.names)}
        | choosing.as_json(evaluation.recommendation)
        | _context_json(evaluation)
    )
