"""The `routerlib` command. Exit status: 0, 1 for a failed gate, 2 for bad input."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from routerlib.cli.arguments import parser
from routerlib.cli.common import tell
from routerlib.errors import InputError

_ANALYSES = ("evaluate", "compare", "tune", "fit", "export", "report")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    commands = parser()
    try:
        args, unknown = commands.parse_known_args(argv)
        args.unknown = unknown
        if unknown and args.command != "lab":
            commands.error(f"unrecognized arguments: {' '.join(unknown)}")
        if argv is None and args.command in _ANALYSES:
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that a draft is cleaned up
            gc.set_threshold(100_000)  # a history is many objects and no cycles
        # Only the commands that need numpy and pandas wait for them to load.
        module = import_module(f"routerlib.cli.{'analysis' if args.command in _ANALYSES else 'live'}")
        status: int | None = getattr(module, args.command)(args)
        print(end="", flush=True)
    except InputError as error:
        tell(f"routerlib: {error}")
        return 2
    except OSError as error:
        with suppress(OSError):  # or Python fails again when it flushes at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 141
        tell(f"routerlib: {error.filename or 'cannot write the output'}: {error.strerror}")
        return 2
    except KeyboardInterrupt:
        return 130
    return status or 0
