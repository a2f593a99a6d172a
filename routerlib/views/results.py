"""How each result shows itself, in a terminal and in a notebook."""

from typing import Any

from routerlib.checking import picture as checking_plots
from routerlib.checking import shown as checking
from routerlib.checking.observed import Observed
from routerlib.choosing import picture as options
from routerlib.choosing import shown as choosing
from routerlib.choosing.recommend import Recommendation
from routerlib.history import notes as history_notes
from routerlib.history import pictures, words
from routerlib.history.history import History
from routerlib.plumbing.blocks import Block, Note, as_html, as_text
from routerlib.plumbing.canvas import Plot
from routerlib.tuning.learning.refit import Fit
from routerlib.tuning.replaying.compare import Comparison
from routerlib.tuning.replaying.outcomes import Outcomes
from routerlib.tuning.replaying.replay import Replay
from routerlib.tuning.searching import Tuning
from routerlib.tuning.shown import advice, costs, figures, findings, notes, scores, search, tables
from routerlib.tuning.trial.trial import Trial


def picture(result: object) -> Plot:
    """The main picture of a result, on one axes."""
    match result:
        case Recommendation():
            return options.cost_against_quality(result)
        case History():
            return pictures.bill(result) if result.has_usage else pictures.labels(result)
        case Replay():
            return costs.four_figures(result) if result.is_priced else scores.by_profile(result)
        case Tuning() if result.objective.by_cost:
            return search.trade_off(result)
        case Tuning():
            return search.frontier(result) if result.searched.labelled else scores.by_profile(result.before)
        case Comparison():
            return figures.comparison(result)
        case Outcomes():
            return figures.solved_against_cost(result)
        case Observed() | Trial():
            return checking_plots.picture(result)
    assert isinstance(result, Fit)
    return figures.new_weights(result)


def _of_history(history: History, *drawn: Plot) -> list[Block]:
    bill = [words.bill(history)] if history.has_usage else []
    return [*bill, *drawn, *map(Note, history_notes.on_history(history))]


def _of_replay(now: Replay, *drawn: Plot) -> list[Block]:
    shown = [*checking.leading(now.history), *findings.findings(now), *drawn]
    shown += [findings.sent(now), tables.baselines(now)]
    return [*shown, *map(Note, notes.caveats(now)), *map(Note, notes.on_warnings(now))]


def _of_tuning(tuning: Tuning, *drawn: Plot) -> list[Block]:
    shown: list[Block] = [
        advice.recommendation(tuning),
        f"The search looks for {advice.aim(tuning.objective)}.",
        *drawn,
    ]
    shown += [*tables.repeated_errors(tuning), tables.alternatives(tuning)]
    return [*shown, *map(Note, notes.on_tuning(tuning))]


def blocks(result: Any, *drawn: Plot) -> list[Block]:
    """What a result says, with any pictures in their place."""
    match result:
        case Recommendation():
            return choosing.blocks(result, *drawn)
        case History():
            return _of_history(result, *drawn)
        case Replay():
            return _of_replay(result, *drawn)
        case Tuning():
            return _of_tuning(result, *drawn)
        case Comparison():
            return [*tables.comparison(result), *drawn]
        case Outcomes():
            return [findings.on_outcomes(result), *drawn, tables.single_models(result)]
        case Observed() | Trial():
            return checking.blocks(result, *drawn)
    return [advice.on_fit(result), *drawn]


def _whose(result: Any) -> str:
    match result:
        case History():
            return words.whose(result)
        case Tuning() | Fit():
            return words.whose(result.before.history)
        case Comparison():
            return words.whose_data(**result.attrs["data"])
    return words.whose(result.history)


def text(result: object, width: int | None = None) -> str:
    return as_text([_whose(result), *blocks(result)], width=width)


def _pictures(result: object) -> list[Plot]:
    if isinstance(result, Recommendation):
        return [options.cost_against_quality(result, advice.family) for advice in result.advice]
    return [picture(result)]


def html(result: object) -> str:
    page = as_html([Note(_whose(result)), *blocks(result, *_pictures(result))])
    return f'<div style="max-width:920px">{page}</div>'
