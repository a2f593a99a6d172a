"""The commands that take DATA."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from msgspec.structs import replace

from routerlib.cli.common import say, warn
from routerlib.config import load_settings, read_settings, save_settings
from routerlib.errors import InputError
from routerlib.history.sources import agent_logs, load
from routerlib.models import read_models
from routerlib.tuning import gate, search
from routerlib.tuning.evaluation import Evaluation
from routerlib.tuning.outcomes import outcomes
from routerlib.tuning.plan import Plan
from routerlib.tuning.space import Space
from routerlib.views import terminal


def _plan(args: Namespace, output: Path | None) -> Plan:
    if args.labels and not args.labels.is_file():
        raise InputError(f"{args.labels}: no such file")
    if output and output.exists() and any(path.exists() and output.samefile(path) for path in args.data):
        raise InputError(f"{output} is part of the data; write to another file")
    settings = read_settings(args.config) if args.config else load_settings(Path())
    prices = read_models(args.models) if args.models else ()
    plan = Plan(load(*args.data, *(agent_logs() if args.agent_logs else ()), labels=args.labels), settings, prices)
    warn(plan.warnings)
    return plan


def evaluate(args: Namespace) -> int:
    evaluation = Evaluation(_plan(args, args.save_baseline))
    figures, observed = evaluation.to_json(), outcomes(evaluation, weak=args.weak, strong=args.strong)
    limits = {
        name[4:]: limit for name, limit in vars(args).items() if name[:4] in ("min_", "max_") and limit is not None
    }
    verdict = gate.check(evaluation, figures, limits, args.baseline)
    if args.json or args.routes:
        turns = evaluation.plan.history.turns
        blamed = [
            {"file": turns[row].source, "line": turns[row].line, "what": what} for row, what in verdict.turns.items()
        ]
        figures |= {"outcomes": observed and observed.to_json(), "failures": verdict.failures, "failed_turns": blamed}
        if args.routes:
            figures["routes"] = evaluation.routes_table().to_dict("records")
        print(json.dumps(figures, indent=2))
    else:
        say(terminal.evaluation_text(evaluation, observed, args.include_prompts))
    if verdict.failures:
        sys.stdout.flush()
        say(terminal.verdict_text(evaluation, verdict, args.include_prompts), sys.stderr)
        return 1
    if args.save_baseline:
        gate.save_baseline(evaluation, args.save_baseline)
        say(f"Wrote {args.save_baseline}", sys.stderr)
    return 0


def _tuning(args: Namespace, output: Path | None) -> search.Tuning:
    objective = search.objective_of(args.miss_weight, args.budget)
    return search.tune(Space(_plan(args, output)), objective)


def tune(args: Namespace) -> None:
    tuning = _tuning(args, args.write)
    say(json.dumps(tuning.to_json(), indent=2) if args.json else terminal.tuning_text(tuning))
    if args.write:
        tuning.save(args.write)
        say(f"Wrote {args.write}", sys.stderr)


def report(args: Namespace) -> None:
    from routerlib.views.report import write_report
    from routerlib.views.summary import findings, recommendation

    tuning = _tuning(args, args.output)
    observed = outcomes(tuning.before, weak=args.weak, strong=args.strong)
    write_report(args.output, tuning, observed, include_prompts=args.include_prompts)
    say(f"{findings(tuning.before, observed)[0][0]} {recommendation(tuning)[0]}\nWrote {args.output}")


def fit(args: Namespace) -> None:
    from routerlib.tuning.refit import refit

    plan = _plan(args, args.write)
    result = refit(plan)
    settings = replace(plan.settings, classifier="contextual", weights=result.weights)
    save_settings(args.write, settings, ("classifier", "weights"))
    say(f"{result}\nWrote {args.write}")
