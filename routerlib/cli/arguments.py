"""The commands and their flags."""

from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path


def path(text: str) -> Path:
    return Path(text).expanduser()


def share(text: str) -> float:
    value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 <= value <= 1:
        raise ArgumentTypeError(f"{text} is not a share from 0 to 1, or a percentage such as 80%")
    return value


def amount(text: str) -> float:
    if not 0 <= (value := float(text)) < 1e15:
        raise ArgumentTypeError(f"{text} is not a number of 0 or more")
    return value


def parser() -> ArgumentParser:
    main = ArgumentParser(prog="routerlib", description="Route a coding agent between models, and tune how.")
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, *, settings: bool = True, json: bool = True) -> ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if settings:
            added.add_argument("--config", type=path, metavar="FILE", help="settings, in place of the layered ones")
        if json:
            added.add_argument("--json", action="store_true", help="print JSON")
        return added

    def analysis(name: str, purpose: str, *, json: bool = True) -> ArgumentParser:
        added = command(name, purpose, json=json)
        added.add_argument("data", nargs="*", type=path, metavar="DATA", help="tables and logs (default: our sample)")
        added.add_argument("--agent-logs", action="store_true", help="add the logs of Pi, Codex CLI and Claude Code")
        added.add_argument("--labels", type=path, metavar="FILE", help="a label file, in place of the default one")
        added.add_argument("--models", type=path, metavar="FILE", help="models and prices, over the bundled ones")
        return added

    lab = command("lab", "Open the notebooks. Other flags go to JupyterLab.", settings=False, json=False)
    lab.add_argument("--dir", type=path, default="routerlib-notebooks", help="where they go (default: %(default)s)")

    route = command("route", "Route one prompt.")
    route.add_argument("prompt", nargs="*", help="the prompt (default, or -: standard input)")
    route.add_argument(
        "--models", type=path, metavar="FILE", help="the available models (default: the configured ones)"
    )
    route.add_argument("--cwd", type=path, metavar="DIR", help="inspect this repository, and read its settings")
    route.add_argument("--override", metavar="TARGET", help="a profile or model that wins")
    route.add_argument("--context-tokens", type=amount, metavar="N", help="the size of the conversation")
    route.add_argument("--has-images", action="store_true", help="the conversation holds images")

    delegate = command("delegate", "Route a child agent.")
    delegate.add_argument("parent", nargs="?", help="the parent, as provider/id or provider/id:effort")
    delegate.add_argument("--role", help="explore, researcher, worker (default), debug, reviewer, or your own")
    delegate.add_argument("--parent-effort", metavar="LEVEL", help="the parent's thinking level")
    delegate.add_argument(
        "--models",
        type=path,
        metavar="FILE",
        help="the available models (default: the bundled ones of the parent's provider)",
    )
    for flag, whose in (("--", "request"), ("--definition-", "agent definition")):
        delegate.add_argument(f"{flag}model", metavar="MODEL", help=f"the {whose}'s model pin")
        delegate.add_argument(f"{flag}effort", metavar="LEVEL", help=f"the {whose}'s effort pin")
    delegate.add_argument("--pi-model", action="store_true", help="print just the value that `pi --model` takes")

    evaluate = analysis("evaluate", "Score the settings on tables and logs, beside the baselines.")
    evaluate.add_argument("--routes", action="store_true", help="add each turn's route to the JSON")
    for flag in ("--min-in-range", "--max-false-escalation", "--max-missed-escalation"):
        evaluate.add_argument(flag, type=share, metavar="SHARE", help="exit 1 past this limit")
    evaluate.add_argument("--max-cost", type=amount, metavar="USD", help="exit 1 past this limit")
    evaluate.add_argument("--baseline", type=path, metavar="FILE", help="exit 1 if a turn got worse than in this file")
    evaluate.add_argument("--save-baseline", type=path, metavar="FILE", help="save the routes for --baseline")

    tune = analysis("tune", "Search for better settings, and say whether to change.")
    tune.add_argument(
        "-o", "--write", type=path, metavar="FILE", help="write the result, keeping the file's other keys"
    )

    report = analysis("report", "Write the threshold-tuning report.", json=False)
    report.add_argument(
        "-o", "--output", type=path, default="routing-report.html", metavar="FILE", help="default: %(default)s"
    )

    for each in (tune, report):
        each.add_argument(
            "--miss-weight",
            type=amount,
            metavar="N",
            help="false escalations that a missed one counts as (default: 2, or 1 with a budget)",
        )
        each.add_argument("--budget", type=amount, metavar="USD", help="the most that the replayed logs may cost")
    for each in (evaluate, report):
        each.add_argument("--include-prompts", action="store_true", help="show the text of misrouted prompts")
        each.add_argument("--weak", metavar="COLUMN", help="APGR's weak outcome column (default: fast's)")
        each.add_argument("--strong", metavar="COLUMN", help="APGR's strong outcome column (default: advanced's)")

    fit = analysis("fit", "Refit the contextual classifier on your labels.", json=False)
    fit.add_argument(
        "-o", "--write", type=path, required=True, metavar="FILE", help="the settings file to put the weights in"
    )

    command("serve", "Answer JSON requests on standard input, one a line.", settings=False, json=False)
    command("pi", "Install or remove the Pi extension.", settings=False, json=False).add_argument(
        "action", choices=["install", "remove"]
    )
    return main
