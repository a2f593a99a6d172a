"""The `routerlib` command. Exit status: 0, 1 for a failed gate, 2 for bad input."""

import gc
import io
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from routerlib.cli.arguments import parse
from routerlib.cli.common import tell
from routerlib.errors import InputError

# The module of each command that analyses data. The others are in `live`, and never wait for numpy and pandas.
_ANALYSES = {
    "evaluate": "evaluate",
    "report": "report",
    "observed": "observed",
    "compare": "tuning",
    "tune": "tuning",
    "fit": "tuning",
    "export": "tuning",
}
# A shell reports a program that a signal ended as 128 plus the signal's number.
_INTERRUPTED, _PIPE_CLOSED, _TERMINATED = 130, 141, 143


def _run(args: Namespace, owns_the_process: bool) -> int:
    if args.command in _ANALYSES and owns_the_process:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(_TERMINATED))  # so that a half-written file is cleaned up
        gc.set_threshold(100_000)  # a history is many objects and no cycles
    commands = import_module(f"routerlib.cli.{_ANALYSES.get(args.command, 'live')}")
    status: int | None = getattr(commands, args.command)(args)
    print(end="", flush=True)  # unlike `sys.stdout.flush()`, this works with standard output closed
    if owns_the_process:
        gc.freeze()  # or Python would search a whole history for cycles on its way out
    return status or 0


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(parse(argv), owns_the_process=argv is None)
    except InputError as error:
        tell(f"routerlib: {error}")
        return 2
    except OSError as error:
        with suppress(OSError):  # or Python fails again when it flushes at exit
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _PIPE_CLOSED
        tell(f"routerlib: {error.filename or 'cannot write the output'}: {error.strerror}")
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
