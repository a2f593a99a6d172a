"""What is said of a team's own runs. It names no task."""

import math

from routerlib.catalogue.measured import ModelAtLevel, measured
from routerlib.catalogue.names import model_id
from routerlib.choosing.runs.combined import Combined
from routerlib.choosing.runs.paired import Paired
from routerlib.plumbing.amounts import about, listed, money, percent
from routerlib.plumbing.blocks import Block, Column, Table
from routerlib.plumbing.display import counted, one_line

_COST_SETTLED_WITHIN = 1.5  # times, either way
_QUALITY_SETTLED_WITHIN = 5  # tasks in 100, either way
_COLUMNS = {
    "solved": Column("solved", percent),
    "cost": Column("cost of a task", money),
    "per_solved": Column("cost for each solved task", money),
}


def _name(run: ModelAtLevel) -> str:
    return f"{one_line(model_id(run.model))} at {run.level}"


def _on_cost(paired: Paired) -> str:
    if math.isnan(paired.cost.value):
        return "Those runs give no ratio of costs."
    ratio, within = math.exp(paired.cost.value), math.exp(paired.cost.doubt)
    verb = "settles" if within <= _COST_SETTLED_WITHIN else "only narrows"
    return f"There it cost {ratio:.2f} times as much, which {verb} the cost to within a factor of {within:.2f}."


def _on_quality(paired: Paired) -> str:
    if math.isnan(paired.quality.value):
        return "Those runs record no score."
    more = math.ceil(paired.tasks * (100 * paired.quality.doubt / _QUALITY_SETTLED_WITHIN) ** 2) - paired.tasks
    found = f"It solved {100 * paired.quality.value:+z.0f} in 100, give or take {100 * paired.quality.doubt:.0f}"
    if more <= 0:
        return f"{found}, which settles the quality."
    needed = counted(about(more), "more task")
    return f"{found}. To settle the quality to within {_QUALITY_SETTLED_WITHIN} would take about {needed}."


def _found(paired: Paired) -> str:
    both = f"You ran {_name(paired.new)} against {_name(paired.old)} on {counted(paired.tasks, 'task')}."
    return f"{both} {_on_cost(paired)} {_on_quality(paired)}"


def on_evidence(known: Combined, old: ModelAtLevel, new: ModelAtLevel) -> str:
    """Whose evidence the figures of a change rest on, and what the team's tasks settle. Nothing without runs.

    Where the runs do not speak of the change, or there is none, it tells of their largest comparison with `old`.
    """
    paired = known.paired(old, new)
    if paired.tasks:
        is_alone = paired.old == old and math.isnan(measured().quality(old, new).value)
        return f"This rests on {'your own runs alone' if is_alone else 'published runs and your own'}. {_found(paired)}"
    largest = max((known.paired(old, run) for run in known.by_task), key=lambda other: other.tasks, default=paired)
    if not largest.tasks:
        return ""
    whose = "Your own runs do not compare these two, so this rests on published runs. " if old != new else ""
    if largest.old.model != old.model:
        return f"{whose}You have not run {one_line(model_id(old.model))} on the same tasks as another model or level."
    return whose + _found(largest)


def notes(known: Combined) -> list[str]:
    """What was left out of the runs, and which of them could not be compared."""
    said = list(known.runs.attrs.get("notes", ()))
    if unknown := int(known.runs["cost"].isna().sum()):
        said.append(
            f"The cost is missing or zero in {counted(unknown, 'run')}, and is taken as unknown, not as free. "
            "`--models` can give a price to a model that has none."
        )
    if unstated := int(known.runs["thinking"].isna().sum()):
        said.append(f"No level is stated in {counted(unstated, 'run')}, so the agent's default is assumed.")
    if alone := [_name(run) for run in known.by_task if not known.was_run(run)]:
        said.append(
            f"Your runs of {listed(alone, 5)} share no task with another model or level, so they are not used. "
            "Run the same tasks both ways."
        )
    return said


def table(known: Combined) -> list[Block]:
    """A row for each setting that was run."""
    rows = [
        {"setting": _name(run), "tasks": len(tasks), **dict(tasks.mean()), "per_solved": known.cost_per_solved(run)}
        for run, tasks in known.by_task.items()
    ]
    return [Table("Your own runs", rows, columns=_COLUMNS)] if rows else []
