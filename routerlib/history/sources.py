"""Files and folders to a history. What a file holds is recognised by its content."""

import codecs
import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import IO

import msgspec
from tqdm import tqdm

from routerlib.display import counted
from routerlib.errors import InputError
from routerlib.files import LINE_TOO_LONG, agent_dir, bundled, lines, parse_json
from routerlib.history import claude_log, codex_log, pi_log
from routerlib.history.labels import apply_labels, label_path
from routerlib.history.recorder import Recorder
from routerlib.history.rows import column
from routerlib.history.tables import HEADER_WITHIN, NotATable, read_table
from routerlib.history.turns import History

_SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".zst", ".gz")
Progress = Callable[[float], object]


def agent_logs() -> list[Path]:
    """The usual log folders of Pi, Codex CLI and Claude Code that exist on this machine."""
    codex = Path(os.environ.get("CODEX_HOME") or "~/.codex")
    moved = os.environ.get("CLAUDE_CONFIG_DIR")
    folders = [
        Path(os.environ.get("PI_CODING_AGENT_SESSION_DIR") or agent_dir() / "sessions"),
        *(codex / name for name in ("sessions", "archived_sessions")),
        *(Path(home) / "projects" for home in ([moved] if moved else ["~/.claude", "~/.config/claude"])),
    ]
    if found := [folder.expanduser() for folder in folders if folder.expanduser().is_dir()]:
        return found
    raise InputError(f"no agent logs in {', '.join(map(str, folders))}")


def _files(paths: Iterable[Path]) -> dict[Path, bool]:
    """Each file once, and whether it was named. Log names start with their time, so originals precede forks."""
    files: dict[Path, tuple[Path, bool]] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        inside = (p for p in path.rglob("*") if p.suffix.lower() in _SUFFIXES and p.is_file())
        visible = (p for p in inside if ".ipynb_checkpoints" not in p.parts)  # JupyterLab's copies of tables
        for file in sorted(visible, key=lambda p: (p.name, p)) if path.is_dir() else [path]:
            files.setdefault(file.resolve(), (file, file is path))
    return dict(files.values())


def _log_reader(head: list[bytes], recorder: Recorder) -> Callable[[bytes], None] | None:
    for line in head:
        try:
            record = parse_json(line)
        except InputError:
            continue
        if isinstance(record, dict):
            if ("prompt",) in map(column, record):
                return None
            for log in (pi_log, codex_log, claude_log):
                if log.recognises(record):
                    read: Callable[[bytes], None] = log.reader(recorder)
                    return read
    return None


def _within_limit(rows: Iterable[bytes | None], source: str, first: int) -> Iterator[bytes]:
    for number, line in enumerate(rows, first):
        if line is None:
            raise InputError(f"{source}, line {number}: {LINE_TOO_LONG}")
        yield line


def _read(stream: IO[bytes], source: str, recorder: Recorder, advance: Progress) -> None:
    rest = lines(stream)
    head = list(_within_limit(islice(rest, 1), source, 1))
    head[:1] = [line.removeprefix(codecs.BOM_UTF8) for line in head]
    recorder.open(source)
    if (read := _log_reader(head, recorder)) is None:
        head += _within_limit(islice(rest, HEADER_WITHIN), source, 2)
        read = _log_reader(head, recorder)
    if read is None:
        content = b"".join(chain(head, _within_limit(rest, source, len(head) + 1)))
        read_table(content, source, recorder.history)
        return
    for number, line in enumerate(chain(head, rest), 1):
        recorder.line = number
        try:
            read(line or b"")
        except (msgspec.DecodeError, ValueError, RecursionError):
            recorder.history.skipped_lines += line is None or bool(line.strip())
        if not number % 4096 and stream.seekable():
            advance(stream.tell())


def load(
    *data: str | Path,
    uploads: Mapping[str, bytes] | None = None,
    labels: str | Path | None = None,
    progress: Progress | None = None,
) -> History:
    """Read any mix of prompt tables and agent logs, as files or folders; with none, our sample prompts.

    `uploads` are files held in memory, by name. `progress` is told the share read so far, in place of the bar
    that a terminal gets. Nothing is written.
    """
    fixtures = bundled("fixtures")
    paths = [Path(path).expanduser() for path in data] or ([] if uploads else [fixtures / "prompts.jsonl"])
    history = History(is_sample=not uploads and all(path.is_relative_to(fixtures) for path in paths))
    recorder, passed_over, done = Recorder(history), [], 0
    try:
        files = _files(paths)
        total = sum(file.stat().st_size for file in files) or 1
        with tqdm(total=total, unit="B", unit_scale=True, delay=1, leave=False, disable=bool(progress) or None) as bar:

            def advance(position: float) -> None:
                bar.update(done + position - bar.n)
                if progress:
                    progress((done + position) / total)

            for file, named in files.items():
                try:
                    with file.open("rb", buffering=2**18) as stream:
                        _read(stream, str(file), recorder, advance)
                except (NotATable, PermissionError) as error:
                    if named:
                        raise
                    passed_over.append(error)
                done += file.stat().st_size
                advance(0)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    for name, content in (uploads or {}).items():
        _read(io.BytesIO(content), name, recorder, lambda _: None)
    if len(passed_over) == len(files) and not uploads:
        first = f" ({passed_over[0]})" if passed_over else ""
        raise InputError(f"no prompt table or agent log in {', '.join(map(str, paths))}{first}")
    recorder.finish()
    if passed_over:
        history.notes.append(
            f"Passed over {counted(len(passed_over), 'file')}: compressed, unreadable, not UTF-8, or neither a "
            "prompt table nor an agent log. Name a file itself to be told why."
        )
    if history.skipped_lines:
        history.notes.append(f"Skipped {counted(history.skipped_lines, 'broken or half-written log line')}.")
    apply_labels(history, label_path(labels))
    return history
