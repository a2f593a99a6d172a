"""The gate of `routerlib evaluate`: whether routing is within its limits, and which turns are to blame if not."""

from argparse import Namespace
from typing import NamedTuple

import routerlib
from routerlib.cli.common import tell, warn
from routerlib.history.labels import range_name
from routerlib.plumbing.as_json import Json
from routerlib.plumbing.display import counted, excerpt
from routerlib.router.models import PROFILES
from routerlib.tuning import gate

_PROFILE_NAMES = (*PROFILES, "unrouted")  # an unrouted turn's profile is -1


class Blamed(NamedTuple):
    file: str
    line: int
    what: str  # such as "was fast, now balanced, expected fast"
    prompt: str


class Checked(NamedTuple):
    failures: list[str]
    blamed: list[Blamed]
    changed: float | None  # the share of the baseline's turns whose route differs

    def to_json(self) -> Json:
        turns = [{"file": turn.file, "line": turn.line, "what": turn.what} for turn in self.blamed]
        return {"changed": self.changed, "failures": self.failures, "failed_turns": turns}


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


def _failure(breach: gate.Breach) -> str:
    if breach.name == "worse":
        return f"{breach.value:,} of {counted(breach.limit, 'turn')} got worse than in the baseline"
    side = "under" if breach.name == "in_range" else "over"
    return f"{breach.name} is {breach.value:.4g}, {side} the limit of {breach.limit:g}"


def _blamed(now: routerlib.Replay, verdict: gate.GateResult, position: int) -> Blamed:
    before = verdict.before[position]
    profile = now.profile[position]
    expected = now.history.expected
    what = f"now {_PROFILE_NAMES[profile]}"
    if before not in (gate.ABSENT, profile):
        what = f"was {_PROFILE_NAMES[before]}, {what}"
    if expected.low[position] >= 0:
        what += f", expected {range_name(expected.low[position], expected.high[position])}"
    turn = now.history.turn(position)
    return Blamed(turn.source, turn.line, what, turn.facts.prompt)


def check(now: routerlib.Replay, args: Namespace) -> Checked:
    """Check the limits and the baseline. A baseline that could not be saved is refused before anything is printed."""
    if args.save_baseline:
        gate.BASELINE.check(args.save_baseline, [*args.data, *now.history.files])
    verdict = gate.check(now, _limits(args), args.baseline)
    positions = sorted({position for breach in verdict.breaches for position in breach.turns.tolist()})
    blamed = [_blamed(now, verdict, position) for position in positions]
    return Checked([_failure(breach) for breach in verdict.breaches], blamed, verdict.changed)


def conclude(now: routerlib.Replay, checked: Checked, args: Namespace) -> int:
    """Name the failures, save the baseline if there are none, and return the exit status."""
    unpriced = now.figures["router"]["unpriced_requests"]
    if args.max_cost is not None and unpriced:
        warn([f"--max-cost was checked on a partial figure, which leaves out {counted(unpriced, 'unpriced request')}"])
    for failure in checked.failures:
        tell(f"Failed: {failure}")
    for turn in checked.blamed:
        prompt = f": {excerpt(turn.prompt)}" if args.include_prompts else ""  # CI keeps its logs
        tell(f"  {turn.file}, line {turn.line}: {turn.what}{prompt}")
    if checked.failures:
        return 1
    if args.save_baseline:
        gate.save_baseline(now, args.save_baseline)
        tell(f"Wrote {args.save_baseline}")
    return 0
