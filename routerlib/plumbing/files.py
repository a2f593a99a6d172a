"""Reading within the limits, and finding files."""

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from routerlib.errors import MAX_LINE_BYTES, MAX_NESTING, InputError

PROJECT_VARIABLE = "ROUTERLIB_PROJECT"
LINE_TOO_LONG = f"longer than the limit of {MAX_LINE_BYTES // 2**20} MB"
NOT_UTF8 = 'not UTF-8 text; save it as UTF-8 (in Excel, as "CSV UTF-8")'
_TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING} levels"


def bundled(name: str) -> Path:
    """`fixtures` or `notebooks`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name


def sample(name: str = "prompts.jsonl") -> Path:
    """The path of one of our samples.

    They are `prompts.jsonl`, `logs`, `labels.json` (for those logs), `runs.csv` (on their models),
    `long-sessions`, `long-contexts`, `trial`, `experiment`, `outcomes.jsonl` and `models.json`.
    """
    if name == "models.json":
        return Path(__file__).parents[1] / "catalogue" / name
    return bundled("fixtures") / name


def project() -> Path:
    """The working folder, or in a notebook the one that `routerlib lab` was started in."""
    return Path(os.environ.get(PROJECT_VARIABLE, "")).absolute()


def located(path: str | os.PathLike[str]) -> Path:
    """Where a path leads. In the lab, a relative one is in the project."""
    try:
        expanded = Path(path).expanduser()
    except RuntimeError:
        raise InputError(f"{path}: no such home folder") from None
    return project() / expanded if PROJECT_VARIABLE in os.environ else expanded


def agent_dir() -> Path:
    """The folder of Pi's global files."""
    return Path(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent").expanduser()


def lines(stream: IO[bytes]) -> Iterator[bytes | None]:
    """Each line of a stream. None stands for one past the limit, which is never held in memory."""
    while line := stream.readline(MAX_LINE_BYTES + 1):
        if len(line) <= MAX_LINE_BYTES:
            yield line
            continue
        yield None
        while line and not line.endswith(b"\n"):
            line = stream.readline(2**20)


def parse_json(text: str | bytes) -> Any:
    """A JSON value within the nesting limit."""
    try:
        value = json.loads(text)
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except UnicodeError:
        raise InputError(NOT_UTF8) from None
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise InputError("empty, where JSON was expected") from None
        place = f"line {error.lineno}, column {error.colno}" if error.lineno > 1 else f"column {error.colno}"
        hint = "JSON allows no comments, single quotes or trailing commas"
        raise InputError(f"not valid JSON at {place}: {error.msg} ({hint})") from None
    except ValueError:
        raise InputError("holds a number with too many digits") from None
    return within_nesting(value)


def within_nesting(value: Any) -> Any:
    """A parsed value, unless it is nested past the limit."""
    level = [value]
    for _ in range(MAX_NESTING + 1):
        level = [item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)]
        if not level:
            return value
        level = [child for item in level for child in item]
    raise InputError(_TOO_DEEP)


def read_json(path: Path, parse: Callable[[bytes], Any] = parse_json) -> Any:
    """The JSON value in a file; every failure is an InputError that names the file."""
    try:
        if path.exists() and not path.is_file():
            raise InputError("not a regular file")
        if path.stat().st_size > MAX_LINE_BYTES:
            raise InputError(LINE_TOO_LONG)
        return parse(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
