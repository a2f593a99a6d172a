"""The `routerlib` command. Exit status: 0, 1 for a failed gate, 2 for bad input."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from routerlib.cli.arguments import parser
from routerlib.cli.common import say
from routerlib.errors import InputError

_ANALYSES = ("evaluate", "tune", "report", "fit")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    commands = parser()
    args, unknown = commands.parse_known_args(argv)
    args.unknown = unknown
    if unknown and args.command != "lab":
        commands.error(f"unrecognized arguments: {' '.join(unknown)}")
    try:
        # Only the commands that need numpy and pandas wait for them to load.
        module = import_module(f"routerlib.cli.{'analysis' if args.command in _ANALYSES else 'live'}")
        status: int | None = getattr(module, args.command)(args)
        sys.stdout.flush()
    except InputError as error:
        say(f"routerlib: {error}", sys.stderr)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again when it flushes at exit
        return 141
    except KeyboardInterrupt:
        return 130
    return status or 0
