"""What the commands share: printing, and the settings that they run with."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from routerlib.config import DEFAULTS, Settings, layered_file, load_settings
from routerlib.display import printable
from routerlib.errors import InputError


def say(text: object, stream: IO[str] | None = None) -> None:
    print(printable(text), file=stream)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}", sys.stderr)


def live_settings(config: Path | None, project: Path = Path()) -> Settings:
    """A broken file only warns, as it does in Pi."""
    if config and not config.exists():
        raise InputError(f"{config}: no such file")
    return layered_file(DEFAULTS, config) if config else load_settings(project)
