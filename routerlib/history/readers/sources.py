"""Finding tables and logs, and reading them on all cores."""

# The functions of os.path, unlike those of pathlib, never raise for a folder that may not be entered.
# ruff: noqa: PTH110, PTH113, PTH114

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import translate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from routerlib.errors import InputError
from routerlib.history.readers.agents import READERS
from routerlib.history.readers.exports import is_export
from routerlib.history.readers.files import read_file, why_not_read
from routerlib.history.readers.log import Log
from routerlib.history.readers.merge import merged
from routerlib.history.readers.table_copies import leave_out_copies
from routerlib.history.readers.tables import NotATable
from routerlib.history.records import REQUEST, Omissions, Records
from routerlib.plumbing.files import bundled
from routerlib.plumbing.parallel import mapped

_SUFFIXES = (".jsonl", ".jsonl.record", ".ndjson", ".json", ".csv", ".tsv", ".zst", ".gz")
_PATTERNS = (".ipynb_checkpoints", *(pattern for reader in READERS for pattern in reader.not_data))
_NOT_DATA = re.compile("|".join(map(translate, _PATTERNS)))
_PARALLEL_FROM = 16 * 2**20  # bytes
Progress = Callable[[float], object]


class File(NamedTuple):
    path: Path
    name: str  # for its conversation: the path below the folder that was given
    size: int
    changed: int  # nanoseconds
    given: Path  # itself, or the folder that it was found in

    @property
    def named(self) -> bool:
        return self.path == self.given


def _is_wanted(name: str) -> bool:
    return not _NOT_DATA.match(name)


def _may_hold_data(name: str) -> bool:
    return _is_wanted(name) and (name.lower().endswith(_SUFFIXES) or why_not_read(name) is not None)


def _inside(folder: Path, omissions: Omissions) -> Iterator[Path]:
    """The files below a folder that may hold data. Links are followed, but not back to it or to a folder above it."""
    top = folder.resolve()
    seen = {str(each) for each in (top, *top.parents)}

    def unreadable(error: OSError) -> None:
        omissions.folders.append(error.filename)

    for parent, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        candidates = sorted(filter(_is_wanted, folders), key=lambda name: (os.path.islink(Path(parent, name)), name))
        folders.clear()
        for name in candidates:
            real = os.path.realpath(Path(parent, name))
            if real not in seen:
                seen.add(real)
                folders.append(name)
        if names and not os.access(parent, os.X_OK):
            omissions.folders.append(parent)
            continue
        for path in (Path(parent, name) for name in names):
            if _may_hold_data(path.name) and os.path.isfile(path):
                yield path
            elif not os.path.exists(path) and (_may_hold_data(path.name) or not path.suffix):
                omissions.files.append(f"{path}: the link leads nowhere")


def find(paths: Sequence[Path], omissions: Omissions) -> list[File]:
    """Each file once, however many paths lead to it."""
    files: dict[tuple[int, int], File] = {}
    try:
        for path in paths:
            if not path.exists():
                raise InputError(f"{path}: no such file or folder")
            inside = _inside(path, omissions) if path.is_dir() else [path]
            for file in sorted(inside, key=lambda file: (file.name, file)):
                name = "/".join(file.parts[len(path.parts) :]) or file.name
                status = file.stat()
                found = File(file, name.partition(".jsonl")[0], status.st_size, status.st_mtime_ns, path)
                files.setdefault((status.st_dev, status.st_ino), found)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    return list(files.values())


def _read_found(file: File) -> Log | InputError:
    """A fault is returned, for the caller to raise or to pass over."""
    try:
        log = read_file(str(file.path), file.name, file.size)
    except InputError as error:
        return error
    log.packed = log.packed.view(np.uint8)  # bytes pass between processes much faster than records
    return log


def _read_files(files: Sequence[File], omissions: Omissions, progress: Progress | None) -> dict[File, Log]:
    """A file that was found in a folder, and holds no data, is passed over."""
    logs = {}
    total = sum(file.size for file in files)
    done = 0
    for file, result in zip(files, mapped(_read_found, files, "reading", total >= _PARALLEL_FROM), strict=True):
        if isinstance(result, Log):
            result.packed = result.packed.view(REQUEST)
            result.given = str(file.given)
            logs[file] = result
        elif isinstance(result, NotATable) and not file.named:
            omissions.files.append(str(result))
        else:
            raise result
        done += file.size
        if progress:
            progress(done / max(total, 1))
    return logs


def read(
    paths: Sequence[Path], frames: Sequence[object], uploads: Mapping[str, bytes], progress: Progress | None
) -> Records:
    """`progress` is told the share read so far. Nothing is written."""
    omissions = Omissions()
    from_files = _read_files(find(paths, omissions), omissions, progress)
    logs = list(from_files.values())
    logs += [read_file(name, name, len(content), content) for name, content in uploads.items()]
    for number, frame in enumerate(frames, 1):
        from routerlib.history.readers.data_frames import read_frame  # files are read without pandas

        logs.append(read_frame(frame, f"DataFrame {number}"))
    if not logs:
        causes = [*omissions.files, *(f"{folder} cannot be read" for folder in omissions.folders)]
        why = f" ({causes[0]})" if causes else ""
        raise InputError(f"no prompt table or agent log in {', '.join(map(str, paths)) or 'an empty list'}{why}")

    exports = {file for file, log in from_files.items() if log.turns and is_export(log.turns[0].other)}
    leave_out_copies(logs)
    # An export that only repeats the folder that it lies in is no input, and may be written again.
    files = [file.path for file, log in from_files.items() if log.turns or file.named or file not in exports]
    samples = bundled("fixtures").resolve()
    is_sample = not (frames or uploads) and all(path.resolve().is_relative_to(samples) for path in paths)
    records = merged(logs, omissions)
    omissions.remarks[:] = _each_once(omissions.remarks)
    return replace(records, paths=list(paths), files=files, is_sample=is_sample)


def _each_once(remarks: Sequence[str]) -> list[str]:
    counts = Counter(remarks)
    return [remark if count == 1 else f"{remark} This holds for {count:,} files." for remark, count in counts.items()]
