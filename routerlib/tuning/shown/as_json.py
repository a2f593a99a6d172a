"""What the commands print with `--json`. Programs read these keys, so none may go."""

from routerlib.history.as_json import of_usage
from routerlib.plumbing.as_json import Json
from routerlib.router.models import PROFILES
from routerlib.tuning.replaying.figures import SHARES
from routerlib.tuning.replaying.outcomes import Outcomes
from routerlib.tuning.replaying.replay import Replay
from routerlib.tuning.searching import AXES, Tuning
from routerlib.tuning.shown import advice, notes, tables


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


def of_replay(now: Replay) -> Json:
    history = now.history
    turns = now.turns_by_profile()
    return {
        "turns": history.turn_count,
        "sessions": history.conversation_count,
        "labelled": history.expected.labelled.sum(),
        "chosen_labels": history.expected.chosen.sum(),
        "thinking_changes": now.thinking_changes,
        "unrouted": turns["unrouted"],
        "profiles": {profile: turns[profile] for profile in PROFILES},
        **now.figures["router"],
        **of_usage(history),
        "ladder": now.ladder,
        "ladders": now.ladders,
        "ceiling": now.ceiling,
        "outgrown": now.outgrown,
        "baselines": {profile: now.figures[f"always {profile}"] for profile in PROFILES},
        "in_range_over_balanced": now.gain,
        "saving_over_balanced": now.saving,
        "delegation": now.delegation if now.has_usage else None,
        "signs": now.signs if now.has_usage else None,
        "price_day": str(history.price_day),
        "skipped_lines": history.left_out.lines,
        "notes": notes.on_replay(now),
        "warnings": now.warnings,
    }


def of_settings(result: Replay | Tuning) -> Json:
    """A result's settings. JSON cannot hold a classifier that is a function, so that is given by its name."""
    return result.config | {"classifier": result.settings.classifier_name}


def _of_candidate(candidate: Replay) -> Json:
    settings = of_settings(candidate)
    figures = {name: candidate.figures["router"][name] for name in (*SHARES, "heavy_on_fast", "cost")}
    return {"settings": {name: settings[name] for name in AXES}, **figures}


def of_tuning(tuning: Tuning) -> Json:
    objective = tuning.objective
    removed, added = tuning.errors_moved()
    return {
        "recommendation": tuning.recommendation,
        # The first release always gave a number for `cacheSeconds`. Settings files get it only if the user set it.
        "config": {"cacheSeconds": tuning.before.cache_seconds} | of_settings(tuning),
        "reason": advice.reason(tuning),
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
        "errors_removed": tables.by_kind(removed),
        "errors_added": tables.by_kind(added),
        "alternatives": tables.compared_alternatives(tuning),
        "no_effect": tuning.no_effect,
        "notes": notes.on_tuning(tuning),
        "warnings": tuning.before.warnings,
    }
