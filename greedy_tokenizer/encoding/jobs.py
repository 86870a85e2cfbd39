"""Cuts a large call into jobs for the threads, and puts their results together."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from ..matching.lexicon import Ids, Positions
from ..preprocessing.safe_cuts import SafeCuts
from ..support.threads import thread_count, work_in_order
from .batch import TextBatch

# Characters in a job: enough to outweigh handing it to a thread, few enough to stay in the cache.
_MIN_JOB, _MAX_JOB = 1 << 15, 1 << 18
_FEW_TEXTS = 64
_TEXT_COST = 32  # what a text costs beyond its characters

Texts = Sequence[str] | TextBatch


class Encoded(NamedTuple):
    """Text `i` is `ids[starts[i]:starts[i + 1]]`."""

    ids: Ids
    starts: Positions
    # On request, three arrays: each token's start and end offset, and its word (counted from 1).
    places: Any = None
    word_count: int = 0  # with `places`: of the last text, including words that have no token


class Job(NamedTuple):
    texts: Texts
    continues: bool = False  # the first text comes after a safe cut
    part: slice | None = None  # of the one long text in `texts`
    size: int = 0

    def own_texts(self) -> Texts:
        """What there is to encode. A batch is validated here, so that the threads share that."""
        texts, part = self.texts, self.part
        if not isinstance(texts, TextBatch):
            return texts if part is None else [texts[0][part]]
        if part is not None:
            data = np.asarray(texts[0][part])
            texts = TextBatch(data, np.array([0, len(data)]), texts.is_valid)
        return texts.validated()


def run_in_parts(
    wholes: list[Job],
    run: Callable[[Job], Encoded],
    safe_cuts: SafeCuts | None,
    threads: int | None,
    is_one_pass: bool,
) -> Encoded:
    """The texts of all `wholes` in one result. By default, on as many threads as are worth it."""
    texts = wholes[0].texts
    if type(texts) is list and len(texts) < _FEW_TEXTS and sum(map(len, texts)) < _MIN_JOB:
        return run(wholes[0])  # for so little, even measuring the texts with NumPy is slow
    offsets = [_offsets_of(whole.texts) for whole in wholes]
    total = sum(each.item(-1) - each.item(0) + _TEXT_COST * (len(each) - 1) for each in offsets)
    # A caller that asks for one thread has threads of its own, and has already sized its batches.
    if len(wholes) == 1 and total < (
        16 * _MAX_JOB if threads == 1 and is_one_pass else 4 * _MIN_JOB
    ):
        return run(wholes[0])
    # Starting a job holds the GIL. So the more threads take turns at it, the larger jobs must be.
    threads = max(min(threads or thread_count(), isqrt(total // _MIN_JOB)), 1)
    scale = max(threads // 2, 1)
    smallest, largest = _MIN_JOB * scale, _MAX_JOB * min(scale, 4)
    # Each pass after the first needs arrays of its own, which small jobs reuse while in cache.
    largest = 3 * largest if is_one_pass else min(largest, max(total // 8, smallest))

    def job_size(left: int) -> int:
        """Jobs shrink towards the end, so that the threads finish together."""
        return largest if threads == 1 else min(max(left // (2 * threads), smallest), largest)

    jobs = _jobs_in(zip(wholes, offsets, strict=True), total, job_size, safe_cuts)
    first = next(jobs)
    if first.size == total:  # one job, so nothing to put together
        return run(first)
    collector = _Collector(sum(len(whole.texts) for whole in wholes), total)

    def copy_and_run(job: Job) -> Encoded:
        collector.copy_waiting_ids()
        return run(job)

    work_in_order(chain([first], jobs), copy_and_run, collector.add, threads)
    return collector.result()


def _offsets_of(texts: Texts) -> Positions:
    if isinstance(texts, TextBatch):
        return texts.offsets
    offsets = np.fromiter(chain([0], map(len, texts)), np.int64, len(texts) + 1)
    return np.add.accumulate(offsets, out=offsets)


def _jobs_in(
    wholes: Iterable[tuple[Job, Positions]],
    left: int,
    job_size: Callable[[int], int],
    safe_cuts: SafeCuts | None,
) -> Iterator[Job]:
    for whole, offsets in wholes:
        texts = whole.texts

        def size_before(text: int, offsets: Positions = offsets) -> int:
            return offsets.item(text) + _TEXT_COST * text

        first = start = 0  # the next text, and how much of it has been given out
        while first < len(texts):
            size = job_size(left)
            text, done = texts[first], size_before(first)
            continues = start > 0 or (whole.continues and not first)
            if safe_cuts is None or (not start and len(text) <= size * 3 // 2):
                stop = (
                    bisect_right(range(len(offsets)), done + size, first + 2, key=size_before) - 1
                )
                job = Job(texts[first:stop], continues, None, size_before(stop) - done)
                first = stop
            else:
                end = safe_cuts.end_of_slice(text, start, size)
                size = end - start + _TEXT_COST * (not start)
                job = Job(texts[first : first + 1], continues, slice(start, end), size)
                first, start = (first + 1, 0) if end == len(text) else (first, end)
            left -= job.size
            yield job


class _Collector:
    """Gives each job's ids their place as they come, so that they are never all held twice.

    Any thread may then copy them there. On one thread alone, that would be a tenth of the work.
    """

    def __init__(self, texts: int, chars: int) -> None:
        self._ids, self._starts = np.empty(0, np.int32), np.zeros(texts + 1, np.int64)
        self._waiting: deque[tuple[Ids, Ids]] = deque()  # where to copy, and what
        self._outgrown: list[Ids] = []  # earlier arrays, each with the ids up to the next one's
        self._places: list[Any] = []
        self._word_count = 0  # of the text that the last job has ended in
        self._chars, self._texts_done, self._chars_done, self._filled = chars, 0, 0, 0

    def add(self, job: Job, result: Encoded) -> None:
        self._chars_done += job.size
        self._keep_ids(result.ids)
        if job.part is None or not job.part.start:
            first, self._texts_done = self._texts_done, self._texts_done + len(job.texts)
            np.add(result.starts[:-1], self._filled, out=self._starts[first : self._texts_done])
        if result.places is not None:
            words_before = self._word_count if job.part and job.part.start else 0
            result.places[2][:] += words_before
            self._places.append(result.places)
            self._word_count = words_before + result.word_count
        self._filled = self._starts[-1] = self._filled + len(result.ids)

    def _keep_ids(self, ids: Ids) -> None:
        filled, stop = self._filled, self._filled + len(ids)
        if stop > len(self._ids) or not filled:
            # Room to spare costs no memory, as long as it is never written.
            likely = stop * self._chars // self._chars_done
            self._outgrown.append(self._ids[:filled])
            self._ids = np.empty(max(self._chars, likely * 3 // 2, stop), ids.dtype)
        self._waiting.append((self._ids[filled:stop], ids))

    def copy_waiting_ids(self) -> None:
        with suppress(IndexError):  # another thread may take the last ones at any moment
            while True:
                np.copyto(*self._waiting.popleft())

    def result(self) -> Encoded:
        self.copy_waiting_ids()
        start = 0
        for ids in self._outgrown:
            self._ids[start : len(ids)], start = ids[start:], len(ids)
        self._ids.resize(self._filled, refcheck=False)
        places = tuple(map(np.concatenate, zip(*self._places, strict=True))) or None
        return Encoded(self._ids, self._starts, places)
