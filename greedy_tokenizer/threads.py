"""Standard threads, because numba's own are not all safe under fork."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar, cast

Job = TypeVar("Job")
Result = TypeVar("Result")

_WAITING = 4  # results for each thread that may wait for an earlier one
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
def _pool(name: str, process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(os.cpu_count(), f"greedy-tokenizer-{name}")


def in_turns(
    jobs: Iterable[Job],
    work: Callable[[Job], Result],
    collect: Callable[[Job, Result], None],
    threads: int,
    pool_name: str = "matching",
) -> None:
    """Work on the jobs side by side, and collect the results one at a time, in order.

    The caller is one of the threads, so it never waits for a busy pool. Whoever finds the next
    result ready collects it, which is mostly the thread that still has it in its cache.
    """
    changed = threading.Condition()
    ready: dict[int, tuple[Job, Result | None, BaseException | None]] = {}
    waiting = iter(jobs)
    started = collected = 0
    failure: BaseException | None = None

    def may_go_on() -> bool:
        return failure is not None or started - collected < _WAITING * threads

    def take_turns() -> None:
        nonlocal started, collected
        while True:
            with changed:
                changed.wait_for(may_go_on)
                if failure or (job := next(waiting, None)) is None:
                    return
                index, started = started, started + 1
            try:
                ready[index] = job, work(job), None
            except Exception as error:  # raised in its turn, so that the first fault is reported
                ready[index] = job, None, error
            while outcome := ready.pop(collected, None):
                job, result, fault = outcome
                if fault:
                    raise fault
                collect(job, cast(Result, result))
                with changed:
                    collected += 1
                    changed.notify_all()

    def guarded() -> None:
        nonlocal failure
        try:
            take_turns()
        except BaseException as error:
            with changed:
                failure = failure or error
                changed.notify_all()

    helpers = [_pool(pool_name, os.getpid()).submit(guarded) for _ in range(threads - 1)]
    guarded()
    wait([helper for helper in helpers if not helper.cancel()])
    if failure:
        raise failure
