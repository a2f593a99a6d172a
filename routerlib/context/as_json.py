"""The cost of context, for `--json`."""

from routerlib.context.advice import Saving
from routerlib.context.result import ContextCost
from routerlib.plumbing.as_json import Json


def _of_saving(saving: Saving) -> Json:
    shown = {key: getattr(saving, key) for key in ("lever", "name", "saving", "low", "high", "exact", "assumes")}
    return shown | {"steps": [step._asdict() for step in saving.steps]}


def context(cost: ContextCost) -> Json:
    return {
        "causes": cost.causes.to_dict(),
        "opening_cost": cost.opening_cost,
        "compaction": cost.compaction.reset_index().to_dict("records"),
        "advice": list(map(_of_saving, cost.advice)),
    }
