"""The report: one HTML file that needs no network, and whose first page holds the conclusion."""

import html
import re
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from routerlib.checking import shown as checking
from routerlib.checking.groups import By
from routerlib.checking.observed import Observed, observed
from routerlib.choosing.options import Available
from routerlib.choosing.recommend import recommend
from routerlib.choosing.runs.reading import GivenRuns
from routerlib.errors import InputError
from routerlib.history import words
from routerlib.history.history import History, PathLike
from routerlib.plumbing.blocks import Block, as_html, data_url
from routerlib.plumbing.canvas import Canvas, Plot
from routerlib.plumbing.files import located
from routerlib.plumbing.parallel import mapped
from routerlib.plumbing.shapes import PHONE_WIDTH, for_phone
from routerlib.plumbing.writing import Kind, start_of, write_text
from routerlib.router.models import Level
from routerlib.tuning.outcomes.outcomes import Outcomes
from routerlib.tuning.plain.decisions import Config
from routerlib.tuning.replaying import notes as replaying_notes
from routerlib.tuning.replaying.replay import Replay, as_history
from routerlib.tuning.searching.search import Tuning, tune
from routerlib.views.evaluation import Evaluation
from routerlib.views.report import sections
from routerlib.views.report.sliders import slider_data

_MARK = '<meta name="generator" content="routerlib">'
REPORT = Kind("a routerlib report", lambda path: _MARK in start_of(path))
_PLACE_OF_PICTURE = "<picture></picture>"  # users' text is escaped, so it cannot hold this


def _picture(plot: Plot) -> str:
    """A plot drawn twice, since text that suits a page is too small once a phone has shrunk it."""
    wide = data_url(Canvas(150).png(plot))
    narrow = data_url(Canvas(180, PHONE_WIDTH).png(for_phone(plot)))
    return (
        f'<picture><source media="screen and (max-width: 640px)" srcset="{narrow}">'
        f'<img src="{wide}" alt="{html.escape(plot.description)}"></picture>'
    )


def _show(blocks: list[Block], plots: list[Plot]) -> Markup:
    """These blocks as HTML. Each plot only gets a place, and is added to `plots` to be drawn later."""

    def keep_place(plot: Plot) -> str:
        plots.append(plot)
        return _PLACE_OF_PICTURE

    page = as_html(blocks, keep_place)
    return Markup(page.replace("<span>$</span>", "$"))  # nothing typesets this page, so amounts can stay whole


def _with_pictures(page: str, plots: list[Plot]) -> str:
    """The page with the plots in their places. Drawing takes most of a small report's time, so it uses all cores."""
    pictures = iter(list(mapped(_picture, plots, "drawing", is_large=True)))
    return re.sub(_PLACE_OF_PICTURE, lambda _: next(pictures), page)


def tuning_for(now: Replay, **objective: Any) -> Tuning | None:
    """The search from these settings. Logs with no typed prompt have none, but still get a report of their bill."""
    if now.has_usage and not now.history.turn_count:
        return None
    return tune(now.history, now.settings, **objective)


def comparison_for(
    history: History, by: "By | pd.Series[Any] | None", first: str | None, second: str | None, randomised: bool
) -> Observed | None:
    if by is not None:
        return observed(history, by, first=first, second=second, randomised=randomised)
    if first or second or randomised:
        raise InputError("to compare two groups, also say how to form them, with --by or by=")
    return None


def write_report(evaluation: Evaluation, tuning: Tuning | None, file: Path) -> str:
    """Write the page, and return its conclusion in a line."""
    history = evaluation.history
    advice = sections.summary(evaluation, tuning)
    first_page = checking.opening(evaluation.comparison, evaluation.names) if evaluation.comparison else advice
    environment = Environment(
        loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    plots: list[Plot] = []
    page = environment.get_template("page.html").render(
        show=partial(_show, plots=plots),
        sections=sections,
        evaluation=evaluation,
        tuning=tuning,
        whose=words.whose(history),
        taken_away=replaying_notes.taken_away(evaluation.now),
        lead=first_page[0],
        summary=first_page[1:],
        advice=advice,
        sliders=tuning and slider_data(tuning),
        version=version("routerlib"),
    )
    write_text(file, _with_pictures(page, plots))
    return sections.conclusion(first_page)


def report(
    history: History | pd.DataFrame,
    path: PathLike,
    config: Config = None,
    *,
    include_prompts: bool = False,
    include_names: bool = False,
    outcomes: Outcomes | None = None,
    available: Available = None,
    thinking: Level | None = None,
    trade: float = 0.0,
    runs: GivenRuns = None,
    by: "By | pd.Series[Any] | None" = None,
    first: str | None = None,
    second: str | None = None,
    randomised: bool = False,
    **objective: Any,
) -> Tuning | Replay:
    """Write the report, and return the threshold advice in it; or, if the logs hold no turn to route, their replay.

    `include_prompts` adds misrouted prompts, and `include_names` the names of projects and conversations. Either shows
    your `terms`. `outcomes` is a `Replay.outcomes(...)` on other columns than the default. `available`, `thinking`,
    `trade` and `runs` go to `recommend`. With `by`, the report opens with what `observed` makes of that, `first`,
    `second` and `randomised`. The rest go to `tune`.
    """
    history, file = as_history(history), located(path)
    REPORT.check(file, history.files)
    comparison = comparison_for(history, by, first, second, randomised)
    recommendation = recommend(history, config, available=available, thinking=thinking, trade=trade, runs=runs)
    tuning = tuning_for(recommendation.replay, **objective)
    now = tuning.before if tuning else recommendation.replay
    outcomes = outcomes or now.outcomes()
    evaluation = Evaluation(now, recommendation, outcomes, include_prompts, include_names, comparison)
    write_report(evaluation, tuning, file)
    return tuning or now
