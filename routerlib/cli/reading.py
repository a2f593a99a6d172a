"""Reading a command's data and settings. Nothing here loads pandas before the data is read."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import routerlib
from routerlib.cli.common import warn
from routerlib.router.settings import Settings, load_settings, read_settings

if TYPE_CHECKING:
    from routerlib.views.evaluation import Evaluation


def history_of(args: Namespace) -> routerlib.History:
    history = routerlib.load(
        *args.data,
        labels=args.labels,
        models=args.models,
        agent_logs=args.agent_logs,
        since=args.since,
        until=args.until,
        time_zone=args.time_zone,
    )
    warn(f"{folder} cannot be read" for folder in history.left_out.folders)
    return history


def settings_of(args: Namespace) -> Settings:
    return read_settings(args.config) if args.config else load_settings(Path())


def evaluation_of(args: Namespace) -> "Evaluation":
    """What `evaluate` and `report` show."""
    settings = settings_of(args)
    history = history_of(args)
    from routerlib.views.evaluation import Evaluation

    recommendation = routerlib.recommend(
        history, settings, available=args.available, thinking=args.thinking, trade=args.trade, runs=args.runs
    )
    now = recommendation.replay
    warn(now.warnings)
    outcomes = now.outcomes(weak=args.weak, strong=args.strong)
    return Evaluation(now, recommendation, outcomes, args.include_prompts, args.include_names)
