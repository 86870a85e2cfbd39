"""Cuts a large call into jobs for the threads, and puts their results together."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..matching.lexicon import Ids, Positions
from ..preprocessing.safe_cuts import SafeCuts
from ..support.threads import thread_count, work_in_order

# Characters in a job: enough to outweigh handing it to a thread, few enough to stay in the cache.
_MIN_JOB, _MAX_JOB = 1 << 15, 1 << 18
_TEXT_COST = 32  # what a text costs beyond its characters

Texts = Sequence[str] | Sequence[memoryview]
# Takes the ids of a large call part by part, which spares fresh memory. The result then has none.
Sink = Callable[[Ids], None]


class Encoded(NamedTuple):
    """Text `i` is `ids[starts[i]:starts[i + 1]]`."""

    ids: Ids
    starts: Positions
    # On request, three arrays: each token's first character, its stop, and its word (from 1).
    places: Any = None


class Job(NamedTuple):
    texts: Texts
    is_utf8: bool = False
    continues: bool = False  # its one text comes after a safe cut
    part: slice | None = None  # of the one long text in `texts`
    size: int = 0


def run_in_parts(
    whole: Job, run: Callable[[Job], Encoded], safe_cuts: SafeCuts, sink: Sink | None
) -> Encoded:
    lengths = list(map(len, whole.texts))
    total = sum(lengths) + _TEXT_COST * len(lengths)
    if total < 4 * _MIN_JOB:
        return run(whole)
    threads = min(thread_count(), total // (2 * _MIN_JOB))
    jobs = _jobs_in(whole, lengths, threads, safe_cuts)
    first = next(jobs)
    if first.part and first.size == sum(lengths):  # no safe cut, so nothing to put together
        return run(whole)
    collector = _Collector(len(lengths), total, sink)
    work_in_order(chain([first], jobs), run, collector.add, threads)
    return collector.result()


def _jobs_in(whole: Job, lengths: list[int], threads: int, safe_cuts: SafeCuts) -> Iterator[Job]:
    texts = whole.texts
    bounds = np.append(0, (np.array(lengths, np.int64) + _TEXT_COST).cumsum())
    first = start = 0  # the next text, and how much of it has been given out
    while first < len(texts):
        done, text = int(bounds[first]) + start, texts[first]
        # Jobs shrink towards the end, so that the threads finish together.
        size = min(max((int(bounds[-1]) - done) // (2 * threads), _MIN_JOB), _MAX_JOB)
        if not start and len(text) <= size * 3 // 2:
            stop = max(int(bounds.searchsorted(done + size, "right")) - 1, first + 1)
            yield whole._replace(texts=texts[first:stop], size=int(bounds[stop]) - done)
            first = stop
            continue
        end = safe_cuts.end_of_slice(text, start, size)
        continues = whole.continues or start > 0
        yield Job(
            texts[first : first + 1], whole.is_utf8, continues, slice(start, end), end - start
        )
        first, start = (first + 1, 0) if end == len(text) else (first, end)


class _Collector:
    """Copies each job's ids into place as it comes, so that they are never all held twice."""

    def __init__(self, texts: int, chars: int, sink: Sink | None) -> None:
        self._sink = sink
        self._ids, self._starts = np.empty(0, np.int32), np.zeros(texts + 1, np.int64)
        self._places: list[Any] = []
        self._chars, self._texts_done, self._chars_done, self._filled = chars, 0, 0, 0

    def add(self, job: Job, result: Encoded) -> None:
        self._chars_done += job.size
        (self._sink or self._keep_ids)(result.ids)
        if job.part is None or not job.part.start:
            first, self._texts_done = self._texts_done, self._texts_done + len(job.texts)
            np.add(result.starts[:-1], self._filled, out=self._starts[first : self._texts_done])
        if result.places is not None:
            self._keep_places(result.places, continues=job.part is not None and job.part.start > 0)
        self._filled = self._starts[-1] = self._filled + len(result.ids)

    def _keep_ids(self, ids: Ids) -> None:
        filled, stop = self._filled, self._filled + len(ids)
        if stop > len(self._ids):
            # Room to spare costs no memory, as long as it is never written.
            likely = stop * self._chars // self._chars_done
            old, self._ids = self._ids, np.empty(max(self._chars, likely * 3 // 2, stop), np.int32)
            self._ids[:filled] = old[:filled]
        self._ids[filled:stop] = ids

    def _keep_places(self, places: Any, continues: bool) -> None:
        if continues:  # the count of words goes on
            places[2][:] += self._places[-1][2][-1:].sum()
        self._places.append(places)

    def result(self) -> Encoded:
        self._ids.resize(min(self._filled, len(self._ids)), refcheck=False)
        places = tuple(map(np.concatenate, zip(*self._places, strict=True))) or None
        return Encoded(self._ids, self._starts, places)
