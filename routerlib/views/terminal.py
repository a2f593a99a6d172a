"""Evaluations and recommendations as plain text."""

from collections.abc import Iterable, Iterator

import pandas as pd

from routerlib.display import excerpt
from routerlib.tuning.evaluation import Evaluation, errors_by_kind
from routerlib.tuning.gate import Verdict
from routerlib.tuning.outcomes import Outcomes
from routerlib.tuning.search import Tuning
from routerlib.views import summary


def _table(title: str, table: pd.DataFrame | None, most: int = 10) -> Iterator[str]:
    if table is not None:
        more = f"\n... and {len(table) - most:,} more" if len(table) > most else ""
        yield f"{title}\n{table.head(most).to_string(index=False)}{more}" if len(table) else f"{title}: none"


def _notes(notes: Iterable[str]) -> str:
    return "\n".join(f"Note: {note}" for note in notes)


def evaluation_text(evaluation: Evaluation, outcomes: Outcomes | None, include_prompts: bool) -> str:
    blocks = [repr(evaluation.plan.history), *map("\n".join, summary.findings(evaluation, outcomes))]
    blocks += _table("Against the baselines", summary.baselines(evaluation))
    blocks += _table("Cost by part", summary.costs(evaluation))
    blocks += _table("Errors by kind", errors_by_kind(evaluation.errors()) if evaluation.plan.labelled.any() else None)
    if include_prompts:
        blocks += _table("Misrouted prompts", summary.misrouted(evaluation, 25, 70), 50)
    blocks += _table("Single models", summary.single_models(outcomes) if outcomes else None)
    return "\n\n".join([*blocks, _notes(evaluation.notes())]).rstrip()


def tuning_text(tuning: Tuning) -> str:
    blocks = ["\n".join([*summary.recommendation(tuning), f"Objective: {tuning.objective}."])]
    for title, errors in summary.repeated_errors(tuning).items():
        blocks += _table(title, errors)
    blocks += _table("Each classifier and switch policy at your thresholds", summary.alternatives(tuning))
    return "\n\n".join([*blocks, _notes(tuning.notes())]).rstrip()


def verdict_text(evaluation: Evaluation, verdict: Verdict, include_prompts: bool) -> str:
    """CI keeps its logs, so prompts appear only when asked for."""
    lines = [f"Failed: {failure}" for failure in verdict.failures]
    for row, what in sorted(verdict.turns.items()):
        turn = evaluation.plan.history.turns[row]
        lines.append(f"  {turn.place}: {what}" + (f": {excerpt(turn.prompt)}" if include_prompts else ""))
    return "\n".join(lines)
