"""Writing files without losing anything: whole or not at all, one writer at a time, and only over their own kind."""

import glob
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from routerlib.errors import InputError

_WAIT_SECONDS = 60  # for a lock


class Kind(NamedTuple):
    """A kind of file that we write, and how to know one."""

    name: str
    recognises: Callable[[Path], object]

    def check(self, path: Path, inputs: Iterable[Path] = ()) -> None:
        """Refuse a path that holds anything else, or one of the inputs. An empty file has nothing to lose."""
        with _writing(path) as target:
            if not target.exists() or not target.stat().st_size:
                return
            if any(each.exists() and target.samefile(each) for each in inputs):
                raise InputError(f"{path} is part of the data; write to another file")
            if not self.recognises(target):
                raise InputError(f"{path} is not {self.name}, so it is not replaced; write to another file")


def start_of(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(1000)


@contextmanager
def _writing(path: Path) -> Iterator[Path]:
    """The file that a path leads to, if it may be written. Every failure becomes an InputError."""
    try:
        target = path.expanduser().resolve()
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: not a regular file")
        if target.exists() and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
            raise InputError(f"cannot write {path}: it is read-only")
        yield target
    except (OSError, RuntimeError) as error:  # pathlib raises the second for a loop of links
        raise InputError(f"cannot write {path}: {getattr(error, 'strerror', None) or error}") from None


@contextmanager
def locked(path: Path) -> Iterator[Path]:
    """Keep our other writers away from a file, so that it can be read, changed and written. This may be nested."""
    from filelock import FileLock  # a live decision should not wait for it

    with _writing(path) as target:
        lock_file = target.with_name(".routerlib.lock")
        with FileLock(lock_file, _WAIT_SECONDS, mode=0o666, is_singleton=True) as lock:
            try:
                yield target
            finally:
                if lock.lock_counter == 1:
                    with suppress(OSError):  # so that none stays in the user's folder; a waiting writer makes a new one
                        lock_file.unlink()


def write_text(path: Path, text: str) -> None:
    """Replace a file in one step, so that an interrupted write leaves the old one whole."""
    with locked(path) as target:
        for stale in target.parent.glob(f".{glob.escape(target.name)}.[0-9]*.tmp"):  # of a writer that was killed
            with suppress(PermissionError):  # it is another user's
                stale.unlink()
        draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
        try:
            with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                stream.write(text)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")
