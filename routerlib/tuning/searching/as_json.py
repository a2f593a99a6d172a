"""What `routerlib tune --json` prints."""

from routerlib.plumbing.as_json import Json
from routerlib.tuning.replaying.as_json import of_settings
from routerlib.tuning.replaying.replay import Replay
from routerlib.tuning.replaying.routing import SHARES
from routerlib.tuning.replaying.tables import by_kind
from routerlib.tuning.searching import AXES, Tuning, tables, words


def _of_candidate(candidate: Replay) -> Json:
    settings = of_settings(candidate)
    figures = {name: candidate.figures["router"][name] for name in (*SHARES, "heavy_on_fast", "cost")}
    return {"settings": {name: settings[name] for name in AXES}, **figures}


def of_tuning(tuning: Tuning) -> Json:
    objective = tuning.objective
    removed, added = tuning.errors_moved()
    return {
        "recommendation": tuning.recommendation,
        "config": of_settings(tuning.advised),
        "reason": words.reason(tuning),
        "rests_on": "usage" if objective.by_cost else "labels",
        "ladder": tuning.before.ladder,
        "objective": {
            "miss_weight": objective.miss_weight,
            "budget": objective.budget,
            "max_heavy_on_fast": objective.heavy_limit,
        },
        **{f"held_out_{name}": value for name, value in tuning.held_out._asdict().items()},
        "current": _of_candidate(tuning.before),
        "candidate": _of_candidate(tuning.after),
        "errors_removed": by_kind(removed),
        "errors_added": by_kind(added),
        "alternatives": tables.compared_alternatives(tuning),
        "no_effect": tuning.no_effect,
        "notes": words.on_tuning(tuning),
        "warnings": tuning.before.warnings,
    }
