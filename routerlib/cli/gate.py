"""The gate of `routerlib evaluate`: whether routing is within its limits, and which turns are to blame if not."""

import shlex
from argparse import Namespace

import routerlib
from routerlib.cli.common import tell, warn
from routerlib.errors import InputError
from routerlib.plumbing.display import counted, excerpt
from routerlib.tuning import gate


def _limits(args: Namespace) -> dict[str, float]:
    limits = {
        "in_range": args.min_in_range,
        "false_escalation": args.max_false_escalation,
        "missed_escalation": args.max_missed_escalation,
        "heavy_on_fast": args.max_heavy_on_fast,
        "cost": args.max_cost,
        "changed": args.max_changed,
    }
    return {name: limit for name, limit in limits.items() if limit is not None}


def check(now: routerlib.Replay, args: Namespace) -> gate.GateResult:
    """Check the limits and the baseline. A baseline that could not be saved is refused before anything is printed."""
    limits = _limits(args)
    if now.faults and (limits or args.baseline or args.save_baseline):
        raise InputError(f"the gate would test other settings than yours, so mend these first: {'; '.join(now.faults)}")
    if args.save_baseline:
        gate.BASELINE.check(args.save_baseline, [*args.data, *now.history.files])
    return gate.check(now, limits, args.baseline)


def conclude(now: routerlib.Replay, checked: gate.GateResult, args: Namespace) -> int:
    """Name the failures, save the baseline if there are none, and return the exit status."""
    unpriced = now.figures["router"]["unpriced_requests"]
    if args.max_cost is not None and unpriced:
        warn([f"--max-cost was checked on a partial figure, which leaves out {counted(unpriced, 'unpriced request')}"])
    for failure in checked.failures:
        tell(f"Failed: {failure}")
    for turn, what in checked.blamed:
        prompt = f": {excerpt(turn.facts.prompt)}" if args.include_prompts else ""  # CI keeps its logs
        tell(f"  {turn.source}, line {turn.line}: {what}{prompt}")
    if checked.blames_baseline:
        flags = "--baseline" if args.max_changed is None else "--baseline and --max-changed"
        file = shlex.quote(str(args.baseline))
        tell(f"To accept these routes, run once with --save-baseline {file} in place of {flags}.")
    if checked.failures:
        return 1
    if args.save_baseline:
        gate.save_baseline(now, args.save_baseline)
        tell(f"Wrote {args.save_baseline}")
    return 0
