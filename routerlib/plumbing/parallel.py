"""Spreading large work over the cores.

Each worker is a fork, which shares our data without a copy, and sends its results down a pipe of its own. Nothing
else is shared, so no side can wait for a dead one: a pool's common queue does, when a worker is killed while writing
to it. If a worker ends early, its jobs are done here. If this process ends, a worker stops at its next result.

joblib does not serve here. When a worker is killed, its forking backend hangs, and its default one loses all the work.
"""

import gc
import multiprocessing
import os
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, NoReturn, TypeVar, cast

from tqdm import tqdm

Job = TypeVar("Job")
Result = TypeVar("Result")
_MOST_WORKERS = 8
_SEND_EVERY = 0.02  # seconds; to wake the parent for each small result would take longer than the work


class _Bar(tqdm):  # type: ignore[type-arg]
    monitor_interval = 0  # the monitor is a thread, which would rule out the next fork


def _worker_count() -> int:
    """A fork beside other threads, as in a notebook's kernel, can inherit a lock that is never released."""
    if sys.platform != "linux" or threading.active_count() > 1 or multiprocessing.current_process().daemon:
        return 1
    return min(len(os.sched_getaffinity(0)), _MOST_WORKERS)


def _serve(work: Callable[[int], object], share: range, pipe: Connection, inherited: list[Connection]) -> NoReturn:
    """In a worker. An error only ends it: the parent then meets the same one, and raises it."""
    try:
        gc.freeze()  # or a collection would touch, and so copy, all of the parent's memory
        for each in inherited:
            each.close()
        results = {}
        last_sent = time.monotonic()
        for index in share:
            results[index] = work(index)
            if index == share[-1] or time.monotonic() - last_sent > _SEND_EVERY:
                pipe.send(results)
                results.clear()
                last_sent = time.monotonic()
    finally:
        os._exit(0)


def _start(worker: BaseProcess) -> None:
    """No Python thread runs by now. The warning would be of those in numpy and pyarrow, which prepare for a fork."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning)
        worker.start()


def _in_workers(work: Callable[[int], Result], count: int, workers: int) -> Iterator[Result]:
    """The result for each number below `count`, in order."""
    context = multiprocessing.get_context("fork")
    pipes: list[Connection] = []
    with ExitStack() as stack:
        for number in range(workers):
            ours, theirs = context.Pipe(duplex=False)
            pipes.append(stack.enter_context(ours))
            worker = context.Process(target=_serve, args=(work, range(number, count, workers), theirs, pipes))
            worker.daemon = True
            with theirs, suppress(OSError):  # the system may refuse another process
                _start(worker)
                stack.callback(worker.join)
                stack.callback(worker.kill)

        arrived: dict[int, Any] = {}
        for index in range(count):
            while index not in arrived and not pipes[index % workers].closed:
                for pipe in cast(list[Connection], wait([pipe for pipe in pipes if not pipe.closed])):
                    try:
                        arrived.update(pipe.recv())
                    except (EOFError, OSError):
                        pipe.close()
            yield arrived.pop(index) if index in arrived else work(index)


def mapped(work: Callable[[Job], Result], jobs: Sequence[Job], title: str, is_large: bool) -> Iterator[Result]:
    """`map`, with a progress bar in a terminal. Large work may run in other processes, where side effects are lost."""
    workers = min(_worker_count(), len(jobs)) if is_large else 1
    results = _in_workers(lambda index: work(jobs[index]), len(jobs), workers) if workers > 1 else map(work, jobs)
    yield from _Bar(results, title, len(jobs), leave=False, disable=None, delay=1)
