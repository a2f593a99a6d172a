"""The report: one offline HTML file that leads with its conclusion."""

import base64
import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from routerlib.display import printable
from routerlib.files import write_text
from routerlib.tuning.evaluation import errors_by_kind
from routerlib.tuning.outcomes import Outcomes
from routerlib.tuning.search import Tuning
from routerlib.views import summary
from routerlib.views.canvas import Canvas, Plot
from routerlib.views.plots import figures, scores, search

MOST_PROMPTS = 100  # of each kind of error


def _picture(plot: Plot) -> str:
    return "data:image/png;base64," + base64.b64encode(Canvas(dpi=150).png(plot)).decode()


def _sliders(tuning: Tuning) -> dict[str, Any]:
    """Every figure at every searched setting, for the page's sliders. Equal rows are stored once."""
    space = tuning.space
    cells = np.column_stack([np.nan_to_num(values, nan=-1).round(4).ravel() for values in space.total.values()])
    rows, index = np.unique(cells, axis=0, return_inverse=True)
    return {
        "axes": list(space.axes.items()),
        "current": space.current,
        "recommended": tuning.point,
        "names": list(space.total),
        "rows": [[int(value) if value.is_integer() else value for value in row] for row in rows.tolist()],
        "index": index.ravel().tolist(),
        "turns": len(tuning.before.profile),
        "labelled": space.labelled.sum(),
    }


def write_report(path: Path, tuning: Tuning, outcomes: Outcomes | None, *, include_prompts: bool = False) -> None:
    """No prompt, path or session name is written unless `include_prompts`, which adds the misrouted prompts."""
    evaluation = tuning.before
    plan = evaluation.plan
    history, labelled = plan.history, bool(plan.labelled.any())
    settings = evaluation.settings.to_json()
    if "weights" in settings:
        settings["weights"] = f"refitted on the prompts with fingerprint {settings['weights']['fittedOn']}"
    points = dict.fromkeys([tuning.space.current, tuning.point])
    environment = Environment(
        loader=PackageLoader("routerlib.views", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"picture": _picture, "printable": printable}
    page = environment.get_template("report.html").render(
        findings=summary.findings(evaluation, outcomes),
        recommendation=summary.recommendation(tuning),
        tuning=tuning,
        history=history,
        labelled=labelled,
        baselines=summary.baselines(evaluation),
        shares=figures.shares(evaluation),
        sent=summary.sent(evaluation),
        costs=summary.costs(evaluation),
        cost=None if evaluation.costs is None else figures.cost(evaluation, evaluation.costs),
        tokens=evaluation.tokens(),
        distributions=scores.distributions(plan, evaluation.settings),
        mapped=search.mapped(tuning)[0],
        maps=[search.maps(tuning, point) for point in points],
        frontier=search.frontier(tuning) if labelled else None,
        alternatives=summary.alternatives(tuning),
        repeated_errors=summary.repeated_errors(tuning),
        errors=errors_by_kind(evaluation.errors()),
        misrouted=summary.misrouted(evaluation, MOST_PROMPTS if include_prompts else 0, 300),
        outcomes=outcomes and (figures.solved_against_cost(outcomes), summary.single_models(outcomes)),
        settings=json.dumps(settings, indent=2, ensure_ascii=False),
        warnings=len(plan.warnings),
        sliders=_sliders(tuning),
        version=version("routerlib"),
    )
    write_text(path, page)
