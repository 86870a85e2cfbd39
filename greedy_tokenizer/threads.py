"""One pool of threads for the process. numba's own are not all safe under fork."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_OFF = {"", "0", "f", "false", "n", "no", "off"}  # as `tokenizers` reads it


def fork_safe_lock() -> AbstractContextManager[bool]:
    """A lock for a module. A fork waits for it, so the child never finds work half done."""
    lock = threading.RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock


def thread_count() -> int:
    if os.environ.get("TOKENIZERS_PARALLELISM", "true").lower() in _OFF:
        return 1
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    limit = os.environ.get("RAYON_NUM_THREADS", "")
    return min(int(limit), cores) if limit.isdecimal() and int(limit) else cores


@cache
def _pool(name: str, threads: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(threads, f"greedy-tokenizer-{name}")


def in_order(
    work: Callable[[Job], Result], jobs: Iterable[Job], threads: int, pool_name: str = "matching"
) -> Generator[Result, None, None]:
    """Like `map`, with only a few results waiting at any time.

    Work that itself waits for a pool needs one of another name.
    """
    if threads == 1:
        yield from map(work, jobs)
        return
    pool = _pool(pool_name, threads, os.getpid())
    running: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        wait([future for future in running if not future.cancel()])
