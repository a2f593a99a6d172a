"""The commands and their flags."""

from argparse import SUPPRESS, Action, ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any, NoReturn

from routerlib.cli.common import say, warn
from routerlib.cli.values import amount, path, share
from routerlib.plumbing.display import one_line
from routerlib.router.models import LEVELS

_DATA = (
    "Agent logs and prompt tables, as files or folders. With none, and without --agent-logs, routerlib's sample "
    "is used."
)


class _Once(Action):
    """A flag that takes one value. The last of several counts, and the user is told."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, values: Any, flag: str | None = None) -> None:
        given = vars(namespace).setdefault("given", set())
        if self.dest in given:
            warn([f"{flag} is given more than once; only the last counts"])
        given.add(self.dest)
        setattr(namespace, self.dest, values)


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: Any) -> None:
        from importlib.metadata import version  # it is slow to load

        say(f"routerlib {version('routerlib')}")
        parser.exit()


class _Parser(ArgumentParser):
    """A parser with a method for each kind of flag that the commands have."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        super().error(one_line(message))

    def switch(self, flag: str, purpose: str) -> None:
        self.add_argument(flag, action="store_true", help=purpose)

    def value(self, flag: str, name: str, purpose: str, **options: Any) -> None:
        self.add_argument(*flag.split(), metavar=name, help=purpose, **options)

    def file(self, flag: str, purpose: str, **options: Any) -> None:
        self.value(flag, "FILE", purpose, type=path, **options)

    def files(self, flag: str, purpose: str, **options: Any) -> None:
        self.file(flag, f"{purpose} May be given more than once.", action="append", **options)

    def share(self, flag: str, purpose: str, **options: Any) -> None:
        self.value(flag, "SHARE", purpose, type=share, **options)


# Flags that several commands have.


def _config(command: _Parser) -> None:
    command.file("--config", "Use this settings file in place of your own and the project's.")


def _json(command: _Parser) -> None:
    command.switch("--json", "Print JSON in place of text.")


def _data_flags(command: _Parser) -> None:
    command.switch("--agent-logs", "Also read the logs that Pi, Codex CLI and Claude Code keep on this machine.")
    command.files("--labels", "Read labels from this file in place of the default one.")
    command.files("--models", "Read your own prices, and models that routerlib does not know, from this file.")
    command.value("--since", "DATE", "Leave out what happened before this date, such as 2026-03-01.")
    command.value("--until", "DATE", "Leave out what happened after this date. The day itself is kept.")
    command.value("--time-zone", "ZONE", "Take dates in this zone, such as Europe/Berlin. The default is UTC.")


def _data(command: _Parser) -> None:
    command.add_argument("data", nargs="*", type=path, metavar="DATA", help=_DATA)
    _data_flags(command)


def _names(command: _Parser) -> None:
    command.switch("--include-names", "Name sources, projects and conversations, which are otherwise numbered.")


def _private(command: _Parser) -> None:
    command.switch("--include-prompts", "Show the text of prompts, which is otherwise left out.")
    _names(command)


def _choice(command: _Parser) -> None:
    command.value(
        "--available",
        "MODELS",
        "Advise only these models: their names with commas between, or a file as for --models. May be given more than "
        "once.",
        action="append",
    )
    command.files("--runs", "Weigh your own runs of the same tasks: a table, or a folder of Harbor's jobs.")
    command.value(
        "--thinking",
        "LEVEL",
        f"The thinking level that you ran at, for logs that do not record it: one of {', '.join(LEVELS)}. "
        "The default is the agent's own default.",
        choices=LEVELS,
    )
    command.share(
        "--trade",
        "How much quality you would give up to save money. 5%% or 0.05 allows a model that solves 5 fewer of 100 hard "
        "tasks. The default is none.",
        default=0.0,
    )


def _groups(command: _Parser, required: bool) -> None:
    command.value(
        "--by",
        "GROUPS",
        "Compare two groups of conversations, formed by a date (before it, and from it on), `model` (the model and "
        "level that each began on), `experiment` (its arm in Pi), `project`, `source` (each path that you give), or a "
        "CSV file with the columns session and group.",
        required=required,
    )
    command.value("--first", "NAME", "The group to compare against, such as a model and level.")
    command.value("--second", "NAME", "The group to judge. The default is the later one.")
    command.switch("--randomised", "State that each conversation was put in its group at random.")


def _outcome_columns(command: _Parser) -> None:
    command.value("--weak", "COLUMN", "For a table with outcomes, the weak model. The default is the fast one.")
    command.value("--strong", "COLUMN", "For a table with outcomes, the strong model. The default is the advanced one.")


def _aim(command: _Parser) -> None:
    command.value(
        "--miss-weight",
        "N",
        "How much worse it is to send a labelled turn to too weak a model than to too strong a one. "
        "The default is 2, or 1 with a budget.",
        type=amount,
    )
    command.value("--budget", "USD", "The most that the routed logs may cost, at equal tokens.", type=amount)
    command.share(
        "--max-heavy-on-fast",
        "The largest share of heavy turns (long ones, or ones that edit much) that may run on the fast model. "
        "Without labels, the default is 15%%.",
    )


# The flags of each command.


def _evaluate(command: _Parser) -> None:
    _data(command)
    _config(command)
    _choice(command)
    command.switch("--details", "Also print every option, the bill in each grouping, and the lesser notes.")
    _private(command)
    _outcome_columns(command)
    _json(command)
    command.switch("--routes", "Print JSON that also holds each turn's route.")
    command.share("--min-in-range", "Exit with 1 if fewer of the labelled turns get a profile that their label allows.")
    command.share("--max-false-escalation", "Exit with 1 if more of the labelled turns get too strong a model.")
    command.share("--max-missed-escalation", "Exit with 1 if more of the labelled turns get too weak a model.")
    command.share("--max-heavy-on-fast", "Exit with 1 if more of the heavy turns run on the fast model.")
    command.value("--max-cost", "USD", "Exit with 1 if the routed logs cost more, at equal tokens.", type=amount)
    command.file("--save-baseline", "Save each turn's route in this file, for a later --baseline.")
    command.file("--baseline", "Exit with 1 if a labelled turn has a worse route than in this file.")
    command.share("--max-changed", "Exit with 1 if more of the routes differ from those in --baseline.")


def _report(command: _Parser) -> None:
    _data(command)
    command.file("-o --output", "Where to write it. The default is %(default)s.", default="routing-report.html")
    _config(command)
    _choice(command)
    _groups(command, required=False)
    _aim(command)
    _private(command)
    _outcome_columns(command)


def _observed(command: _Parser) -> None:
    _data(command)
    _groups(command, required=True)
    _names(command)
    _json(command)


def _compare(command: _Parser) -> None:
    _data(command)
    purpose = "A settings file. Several are compared with the first, and a single one with your current settings."
    command.files("--config", purpose, required=True)
    _json(command)


def _tune(command: _Parser) -> None:
    _data(command)
    command.file("-o --write", "Start from this settings file, and write the advice into it.")
    _config(command)
    _aim(command)
    _json(command)


def _fit(command: _Parser) -> None:
    _data(command)
    command.file("-o --write", "The settings file that gets the new weights.", required=True)
    _config(command)
    command.switch("--force", "Take the new weights even if they are no better.")


def _export(command: _Parser) -> None:
    _data(command)
    command.file("-o --output", "A file whose name ends in .csv or .jsonl.", required=True)
    _config(command)
    _private(command)


def _lab(command: _Parser) -> None:
    # DATA is not declared, or argparse would take the 8888 of `--port 8888` for it. `live.lab` tells the two apart.
    command.usage = "%(prog)s [options] [DATA ...] [JupyterLab's flags]"
    command.epilog = f"DATA: {_DATA} Any other flag, such as --port 8888, goes to JupyterLab."
    _data_flags(command)
    purpose = "The folder that the notebooks are copied to. The default is %(default)s."
    command.value("--dir", "DIR", purpose, type=path, default="routerlib-notebooks")


def _route(command: _Parser) -> None:
    command.add_argument("prompt", nargs="*", help="The prompt. With none, or with -, it is read from standard input.")
    _config(command)
    command.value("--previous-reply", "TEXT", "The agent's last message before the prompt.")
    command.files("--models", "Read the available models from this file. The default is those in the settings.")
    command.value("--cwd", "DIR", "Inspect this repository, and read its settings.", type=path)
    command.value("--override", "TARGET", "Use this model, or fast, balanced or advanced, whatever the score.")
    command.value("--context-tokens", "N", "How many tokens the conversation holds.", type=amount)
    command.switch("--has-images", "State that the conversation holds images.")
    _json(command)


def _delegate(command: _Parser) -> None:
    command.add_argument("parent", nargs="?", help="The parent's model, as provider/id or provider/id:effort.")
    _config(command)
    roles = "explore, researcher, worker (the default), debug, reviewer, or a role of your own"
    command.value("--role", "ROLE", f"The sub-agent's role: {roles}.")
    command.value("--parent-effort", "LEVEL", "The parent's thinking level.")
    command.files("--models", "Read the available models from this file. The default is the parent's provider's.")
    command.value("--model", "MODEL", "A model that the request asks for.")
    command.value("--effort", "LEVEL", "An effort that the request asks for.")
    command.value("--definition-model", "MODEL", "A model that the agent's definition asks for.")
    command.value("--definition-effort", "LEVEL", "An effort that the agent's definition asks for.")
    command.switch("--pi-model", "Print only the value that `pi --model` takes.")
    _json(command)


def _pi(command: _Parser) -> None:
    command.add_argument("action", choices=["install", "remove"])


_COMMANDS = {
    "evaluate": ("Say which models and thinking levels to run, and whether routing pays.", _evaluate),
    "report": ("Write the recommendation and its evidence as one web page.", _report),
    "observed": ("Say whether a change worked, by comparing two groups of real conversations.", _observed),
    "compare": ("Show what other router settings would change on the same data.", _compare),
    "tune": ("Search for better router thresholds, and say whether to change to them.", _tune),
    "fit": ("Refit the contextual classifier, which scores prompts, on your labels and logs.", _fit),
    "export": ("Write each turn with its route, for a spreadsheet or another program.", _export),
    "lab": ("Open the notebooks in JupyterLab, on your data or on the sample.", _lab),
    "route": ("Show which model and thinking level one prompt gets, and why.", _route),
    "delegate": ("Show which model and effort a sub-agent gets, and why.", _delegate),
    "serve": ("Answer routing requests on standard input, one JSON object a line.", None),
    "pi": ("Install or remove the extension that routes in Pi.", _pi),
}


def parser() -> ArgumentParser:
    main = _Parser(
        prog="routerlib",
        description="Decide which models and thinking levels a coding agent should run, and route it between them.",
        epilog="To start with your own logs, run: routerlib evaluate --agent-logs",
    )
    main.add_argument("--version", action=_Version, nargs=0, default=SUPPRESS, help="Print the version.")
    commands = main.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (purpose, add_flags) in _COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if add_flags:
            add_flags(command)
    return main


def parse(argv: Sequence[str] | None) -> Namespace:
    """The chosen command and its flags. Only `lab` may have words that we do not know, and gets them as `unknown`."""
    commands = parser()
    args, unknown = commands.parse_known_args(argv)
    args.unknown = unknown
    if args.command == "lab" or not unknown:
        return args
    if "data" not in args or any(word.startswith("-") for word in unknown):
        commands.error(f"unrecognized arguments: {' '.join(unknown)}")
    args.data = [*args.data, *map(path, unknown)]  # argparse leaves over the DATA that follows a flag
    return args
