"""`routerlib report`."""

from argparse import Namespace
from dataclasses import replace

from routerlib.cli.common import say
from routerlib.cli.reading import evaluation_of
from routerlib.cli.tuning import aim_of
from routerlib.views.report import REPORT, comparison_for, tuning_for, write_report


def report(args: Namespace) -> None:
    REPORT.check(args.output, args.data)
    evaluation = evaluation_of(args)
    REPORT.check(args.output, evaluation.history.files)
    comparison = comparison_for(evaluation.history, args.by, args.first, args.second, args.randomised)
    evaluation = replace(evaluation, comparison=comparison)
    conclusion = write_report(evaluation, tuning_for(evaluation.now, **aim_of(args)), args.output)
    say(conclusion, f"Wrote {args.output}")
