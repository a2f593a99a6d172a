"""A replay's part of what `routerlib evaluate --json` prints."""

from routerlib.history.as_json import of_usage
from routerlib.plumbing.as_json import Json
from routerlib.router.models import PROFILES
from routerlib.tuning.replaying import notes
from routerlib.tuning.replaying.replay import Replay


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


def of_settings(now: Replay) -> Json:
    """The settings. JSON cannot hold a classifier that is a function, so that is given by its name."""
    return now.config | {"classifier": now.settings.classifier_name}
