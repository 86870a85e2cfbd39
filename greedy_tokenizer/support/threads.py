"""Runs jobs on Python's threads, and collects their results in order.

numba's own thread pools are not used, because not all of them survive a fork.

`work_in_order` with two threads, where job 2 is slow:

    caller    work 1    collect 1, work 3    work 4    collect 2, 3, 4
    helper    work 2 ..............................
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")
Submit = Callable[[Callable[[Any], Any], Any], Future[Any]]  # as an executor's `submit`

_WAITING = 4  # results for each thread that may wait for an earlier one
_LIMIT = "RAYON_NUM_THREADS"
_OFF = {"", "0", "f", "false", "n", "no", "off"}  # as `tokenizers` reads it


_fork_safe_locks: list[Any] = []
_held_for_fork = threading.local()


def fork_safe_lock() -> AbstractContextManager[bool]:
    """A lock for a module. A fork waits for it, so the child never finds work half done."""
    _fork_safe_locks.append(lock := threading.RLock())
    return lock


def _before_fork() -> None:
    _held_for_fork.locks = []
    # The list can grow meanwhile, as a lock's holder may import a module that makes another.
    for lock in _fork_safe_locks:
        lock.acquire()
        _held_for_fork.locks.append(lock)


def _after_fork() -> None:
    for lock in _held_for_fork.locks:
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )


def limit_threads(count: int | None) -> None:
    """For this process and its children, and for `tokenizers` too. None changes nothing."""
    if count:
        os.environ[_LIMIT] = str(count)


def thread_count() -> int:
    if os.environ.get("TOKENIZERS_PARALLELISM", "true").lower() in _OFF:
        return 1
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    limit = os.environ.get(_LIMIT, "")
    return min(int(limit), cores) if limit.isdecimal() and int(limit) else cores


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(os.cpu_count(), "greedy-tokenizer")


def work_in_order(
    jobs: Iterable[Task],
    work: Callable[[Task], Result],
    collect: Callable[[Task, Result], None],
    threads: int,
    submit: Submit | None = None,
) -> None:
    """Work on the jobs side by side, and collect the results in order.

    The caller is one of the threads, so it never waits for a busy pool. It also does all the
    collecting, so `collect` needs no lock, and the memory that it fills stays with one core.

    Long jobs would keep the caller from collecting. With `submit`, they are handed to `threads`
    workers elsewhere, and the caller only collects.
    """
    if threads == 1 and not submit:
        for job in jobs:
            collect(job, work(job))
        return
    changed, waiting = threading.Condition(), iter(jobs)
    started: deque[tuple[Task, Future[Result]]] = deque()  # and not yet collected

    def has_room() -> bool:
        return len(started) < _WAITING * threads

    def work_on_next() -> bool:
        """False if no job is left."""
        with changed:
            if (job := next(waiting, None)) is None:
                return False
            outcome: Future[Result] = submit(work, job) if submit else Future()
            started.append((job, outcome))
        try:
            if not submit:
                outcome.set_result(work(job))
        except BaseException as error:
            outcome.set_exception(error)  # raised in its turn, so that the first fault is reported
            if not isinstance(error, Exception):
                raise
        return True

    def help_out() -> None:
        while work_on_next():
            with changed:
                changed.wait_for(has_room)

    helpers = [_pool(os.getpid()).submit(help_out) for _ in range(0 if submit else threads - 1)]
    try:
        while True:
            is_next_done = bool(started) and started[0][1].done()
            if not is_next_done and has_room() and work_on_next():
                continue
            if not started:
                break
            job, outcome = started[0]
            collect(job, outcome.result())
            with changed:
                started.popleft()
                changed.notify()
    finally:
        with changed:
            waiting = iter(())
            started.clear()
            changed.notify_all()
        helpers = [helper for helper in helpers if not helper.cancel()]
        wait(helpers)
    for helper in helpers:
        helper.result()  # `jobs` itself may have failed there
