"""What outcomes show: a finding, a table of the single models, and the same for programs."""

import pandas as pd

from routerlib.catalogue.names import model_name
from routerlib.plumbing.amounts import listed, money, points, spread
from routerlib.plumbing.as_json import Json
from routerlib.plumbing.blocks import Lead, Table
from routerlib.plumbing.display import counted
from routerlib.plumbing.tables import figure_table, rows_of
from routerlib.router.models import PROFILES
from routerlib.tuning.outcomes.outcomes import Outcomes

APGR = (
    "APGR is the share of the gap between the two models that is closed, on average, as tasks move to the stronger "
    "one in order of score."
)


def _outcome_figures(outcomes: Outcomes) -> list[str]:
    tasks = counted(outcomes.tasks, "task")
    solved = f"The router solves {outcomes.solved:.1%} of {tasks} at {money(outcomes.cost)} a task."
    if outcomes.gain:
        solved += f" The best random mix of equal cost solves {outcomes.random_solved:.1%} ({points(outcomes.gain)})."
    figures = [solved]
    if outcomes.apgr:
        figures.append(
            f"From {model_name(outcomes.weak)} to {model_name(outcomes.strong)}, APGR is {outcomes.apgr.value:.2f} "
            f"({spread(outcomes.apgr, '.2f')}), where random routing gives 0.50. {APGR}"
        )
    if outcomes.assumed:
        figures.append(
            "The models setting does not name all three outcome columns, so fast, balanced and advanced are taken "
            f"to be {listed([model_name(name) for name in outcomes.columns])}."
        )
    return figures


def on_outcomes(outcomes: Outcomes) -> Lead:
    """Whether routing solves more tasks than routing at random would."""
    if outcomes.gain:
        is_better = outcomes.gain.low > 0
    elif outcomes.apgr:
        is_better = outcomes.apgr.low > 0.5
    else:
        return Lead("There are too few outcomes to compare routing with chance.", _outcome_figures(outcomes))
    judgement = "better" if is_better else "no better"
    return Lead(f"On observed outcomes, routing is {judgement} than random.", _outcome_figures(outcomes))


def single_models(outcomes: Outcomes) -> Table:
    profiles = pd.Series(PROFILES, outcomes.columns).groupby(level=0).agg(", ".join)
    frame = outcomes.singles.assign(profile=profiles).rename(index=model_name)
    return figure_table("Single models", rows_of(frame.reset_index()))


def of_outcomes(outcomes: Outcomes) -> Json:
    return {
        "tasks": outcomes.tasks,
        "solved": outcomes.solved,
        "cost": outcomes.cost,
        "random_solved": outcomes.random_solved,
        "weak": outcomes.weak,
        "strong": outcomes.strong,
        "apgr": outcomes.apgr,
        "models": outcomes.singles,
        "profiles": dict(zip(PROFILES, outcomes.columns, strict=True)),
        "profiles_assumed": outcomes.assumed,
        "gain_over_random": outcomes.gain,
    }
