"""Inspecting a repository within a time limit, running nothing that it configures."""

import math
import os
import re
import subprocess
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from routerlib.router.facts import NEUTRAL, Repo

MAX_FILES = 10_000
WALK_SECONDS = 0.05
GIT_SECONDS = 0.15
CACHE_SECONDS = 10

_SKIPPED = {".git", ".pi", "node_modules"}
_LANGUAGES = {
    extension: extensions
    for extensions in (
        *("py pyi", "js jsx mjs cjs", "ts tsx mts cts", "c h", "cc cpp cxx hpp", "kt kts", "sh bash zsh", "ex exs"),
        *("go", "rs", "java", "scala", "swift", "cs", "rb", "php", "lua", "dart", "hs", "zig", "sql", "pl", "r", "jl"),
    )
    for extension in extensions.split()
}


@dataclass
class _Inspection:
    """What a folder held, and when that was found."""

    repo: Repo = NEUTRAL
    time: float = -math.inf


@lru_cache(maxsize=64)
def _last_inspection(folder: Path) -> _Inspection:
    return _Inspection()


def inspect(folder: Path) -> Repo:
    """The signals of a folder, at most ten seconds old. Neutral on any failure."""
    try:
        last = _last_inspection(folder.resolve())
        if time.monotonic() - last.time > CACHE_SECONDS:
            files, languages = _walk(folder)
            last.repo = Repo(files, _changed_lines(folder), languages)
            last.time = time.monotonic()
        return last.repo
    except (OSError, ValueError, RuntimeError):
        return NEUTRAL


def _walk(root: Path) -> tuple[int, int]:
    """The number of files and of languages. Links are not followed."""
    deadline = time.monotonic() + WALK_SECONDS
    files = 0
    extensions = set()
    folders = [str(root)]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if files >= MAX_FILES or time.monotonic() > deadline:
                        folders.clear()
                        break
                    if entry.name in _SKIPPED:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    elif entry.is_file(follow_symlinks=False):
                        files += 1
                        if "." in entry.name:
                            extensions.add(entry.name.rpartition(".")[2].lower())
        except PermissionError:
            continue
    return files, len({_LANGUAGES[extension] for extension in extensions if extension in _LANGUAGES})


def _changed_lines(folder: Path) -> int:
    """Lines that differ from HEAD; 0 outside git or when git is too slow."""
    deadline = time.monotonic() + GIT_SECONDS
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}

    def git(*arguments: str) -> str:
        done = subprocess.run(
            ["git", "-C", folder, "-c", "core.fsmonitor=", *arguments],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=deadline - time.monotonic(),
        )
        return os.fsdecode(done.stdout)

    try:
        # No flag turns off clean filters, so each one that is configured is blanked.
        filters = git("config", "-z", "--name-only", "--get-regexp", r"^filter\.").split("\0")[:-1]
        environment["GIT_CONFIG_COUNT"] = str(len(filters))
        for index, key in enumerate(filters):
            environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": ""}
        # Unlike `git diff`, `diff-index` never rewrites the index.
        flags = ("--shortstat", "--no-ext-diff", "--no-textconv", "--ignore-submodules=all")
        summary = git("diff-index", *flags, "HEAD", "--")
    except (OSError, subprocess.SubprocessError):
        return 0
    return sum(map(int, re.findall(r"(\d+) (?:insertion|deletion)", summary)))
