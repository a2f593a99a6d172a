"""One file to its turns and requests. What it holds is recognised from its start."""

import codecs
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import msgspec

from routerlib.errors import MAX_LINE_BYTES, InputError
from routerlib.history.readers.agents import READERS
from routerlib.history.readers.log import Log
from routerlib.history.readers.rows import column
from routerlib.history.readers.tables import HEADER_WITHIN, NotATable, read_table
from routerlib.plumbing.files import LINE_TOO_LONG, lines, parse_json

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_UNPACKERS: dict[str, Any] = {".zst": zstd.open, ".gz": gzip.open}
_DAMAGED = (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError)
_NOT_READ = {
    r"\.(tar(\.\w+)?|t[gx]z|tbz2?|tzst|zip|7z)$": "an archive of several files; unpack it and give the folder",
    r"\.(xz|bz2)$": "only .gz and .zst files are unpacked; unpack this one first",
    r"\.(xlsx?|ods)$": 'a spreadsheet; save it as "CSV UTF-8"',
    r"\.parquet$": "a Parquet file; in Python, give routerlib.load the DataFrame that pandas.read_parquet returns",
}
_TAR = re.compile(rb".{257}ustar[\0 ]", re.DOTALL)


def why_not_read(name: str) -> str | None:
    """For the name of a file that may well hold data, but in a form that is not read: what to do about it."""
    return next((advice for pattern, advice in _NOT_READ.items() if re.search(pattern, name.lower())), None)


def _reader(line: bytes) -> type[Log] | None:
    """The reader that a line calls for; `Log` itself for a row of a table."""
    try:
        record = parse_json(line)
    except InputError:
        return None
    if not isinstance(record, dict):
        return None
    if ("prompt",) in map(column, record):
        return Log
    return next((reader for reader in READERS if reader.recognises(record)), None)


def _repaired(line: bytes) -> bytes:
    """Text that was cut inside an emoji is not JSON to msgspec, but it is to Python."""
    record: Any = json.loads(line)
    return json.dumps(record, ensure_ascii=False).encode(errors="replace")


def _read_log(log: Log, rows: Iterable[bytes | None]) -> None:
    decode, read = log.decoder.decode, log.read
    try:
        for log.line, line in enumerate(rows, 1):
            try:
                try:
                    record = decode(line or b"")
                except msgspec.DecodeError:
                    record = decode(_repaired(line or b""))
                read(record)
            except (ValueError, RecursionError):
                if line is None or line.strip():
                    log.omissions.lines += 1
    except _DAMAGED:
        log.omissions.lines += 1
        log.omissions.remarks.append("A compressed log is cut short or damaged, so the rest of it is missing.")


def _recognised(rest: Iterator[bytes | None], source: str) -> tuple[list[bytes], type[Log]]:
    """The first lines of a file, and the reader that they call for. That is `Log` itself unless they are a log's."""
    head: list[bytes] = []
    for line in islice(rest, HEADER_WITHIN + 1):
        if line is None:
            raise NotATable(f"{source}, line {len(head) + 1}: {LINE_TOO_LONG}")
        if not head and _TAR.match(line):  # under any name, or its files would be read as one
            raise NotATable(f"{source}: {why_not_read('.tar')}")
        head.append(line if head else line.removeprefix(codecs.BOM_UTF8))
        if reader := _reader(head[-1]):
            return head, reader
    return head, Log


@contextmanager
def opened(source: str, content: bytes | None = None) -> Iterator[IO[bytes]]:
    """A file, or the `content` of an upload, unpacked. A fault in reading it is raised as NotATable."""
    if advice := why_not_read(source):
        raise NotATable(f"{source}: {advice}")
    try:
        with Path(source).open("rb", buffering=2**18) if content is None else io.BytesIO(content) as stream:
            unpack = _UNPACKERS.get(Path(source).suffix.lower())
            yield unpack(stream) if unpack else stream
    except _DAMAGED:
        raise NotATable(f"{source}: the compressed file is cut short or damaged") from None
    except OSError as error:
        raise NotATable(f"{source}: {error.strerror}") from None


def read_file(source: str, name: str, size: int, content: bytes | None = None) -> Log:
    """`name` is for a log's conversation. Raises NotATable if the file holds neither a log nor a table."""
    with opened(source, content) as stream:
        # A small file cannot hold a line past the limit, so it is read unchecked, which is faster. A pipe's size is 0.
        is_small = isinstance(stream, io.BufferedReader | io.BytesIO) and 0 < size <= MAX_LINE_BYTES
        rest: Iterator[bytes | None] = iter(stream) if is_small else lines(stream)
        head, reader = _recognised(rest, source)
        log = reader(source)
        if reader is Log:
            read_table(b"".join(head), stream, log)
        else:
            log.session_names.append(name)
            _read_log(log, chain(head, rest))
    log.close()
    return log
