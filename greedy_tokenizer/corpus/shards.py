"""Encodes one shard: a run of spans that is one job for a thread or a Ray worker."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from threading import Event, Semaphore
from typing import NamedTuple

import numpy as np

from ..support.threads import Submit, thread_count, work_in_order
from .documents import SkippedRows, read_span
from .encoders import BatchEncoder, Encoded
from .formats.base import BATCH_BYTES, Batch, Reading, Span, batch_of

# Small enough that a shard's ids can wait in memory for their turn, and are written only once.
SHARD_BYTES = 1 << 22
_MAX_HELD = 1 << 24  # bytes of output; a shard that has more goes through files of its own
_SMALL_FILE = 1 << 16  # bytes
_MAX_LENGTH = np.iinfo(np.int32).max

Shard = list[Span]
_Job = tuple[list[str], Batch]  # with the file of all its texts, or of each


class Totals(NamedTuple):
    documents: int = 0
    tokens: int = 0
    text_bytes: int = 0
    unknown: int = 0

    def plus(self, other: "Totals") -> "Totals":
        return Totals(*map(sum, zip(self, other, strict=True)))


class Recipe(NamedTuple):
    encoder: BatchEncoder
    column: str
    skip_bad_rows: bool


class Watch(NamedTuple):
    """How a run on this machine follows its shards, and ends them early."""

    advance: Callable[[int], None]  # is told of the bytes on disk that have been read
    stop: Event
    are_few: bool  # fewer shards than threads
    cores: Semaphore  # keeps shards that have several threads each within --threads


def group_spans(spans: Iterable[Span], size: int) -> list[Shard]:
    shards: list[Shard] = []
    filled = 0
    for span in spans:
        if not shards or filled + span.size > size:
            shards.append([])
            filled = 0
        shards[-1].append(span)
        filled += span.size
    return shards


def size_of(shard: Shard) -> int:
    return sum(span.size for span in shard)


@contextmanager
def on_threads(shards: int, advance: Callable[[int], None]) -> Iterator[tuple[Submit, Watch]]:
    """Leaving it stops each thread after the batch that it is in."""
    pool, stop = ThreadPoolExecutor(thread_count()), Event()
    try:
        yield pool.submit, Watch(advance, stop, shards < thread_count(), Semaphore(thread_count()))
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def encode_shard(
    recipe: Recipe,
    shard: Shard,
    watch: Watch | None,
    write_ids: Callable[[np.ndarray], object],
    write_lengths: Callable[[np.ndarray], object] = len,
) -> tuple[Totals, SkippedRows]:
    encoder, skipped = recipe.encoder, SkippedRows()
    reading = Reading(recipe.column, encoder.safe_cut_in, recipe.skip_bad_rows)
    totals, carried = Totals(), 0  # `carried` counts the ids so far of a document that goes on

    def encode(job: _Job) -> Encoded:
        if watch and watch.stop.is_set():
            raise CancelledError
        paths, batch = job
        try:
            with watch.cores if watch else nullcontext():
                return encoder.encode(batch)
        except ValueError as error:
            for number, path in enumerate(paths if len(paths) > 1 else ()):
                encode(([path], Batch(batch.texts[number : number + 1])))  # fails for the culprit
            raise ValueError(f"{paths[0]}: {error}") from None

    def write(job: _Job, encoded: Encoded) -> None:
        nonlocal totals, carried
        (paths, batch), (ids, lengths, unknown) = job, encoded
        if batch.continues or batch.goes_on:
            if (carried := carried + int(lengths[0])) > _MAX_LENGTH:
                raise ValueError(f"{paths[0]}: a document has more than {_MAX_LENGTH:,} tokens")
            lengths, carried = (lengths[:0], carried) if batch.goes_on else (np.array([carried]), 0)
        write_ids(ids)
        write_lengths(lengths.astype("<i4", copy=False))
        totals = totals.plus(Totals(len(lengths), len(ids), batch.texts.size, unknown))
        if watch:
            watch.advance(batch.size)

    # A file that cannot be divided, such as a compressed one, is read by one thread at a time
    # and encoded by all.
    is_shared = watch is not None and (watch.are_few or size_of(shard) > 2 * SHARD_BYTES)
    batches = ((span.path, batch) for span in shard for batch in read_span(span, reading, skipped))
    work_in_order(
        _with_small_files_joined(batches), encode, write, thread_count() if is_shared else 1
    )
    return totals, skipped


def _with_small_files_joined(batches: Iterable[tuple[str, Batch]]) -> Iterator[_Job]:
    """Documents that are small files of their own would each pay for a whole call."""
    paths: list[str] = []
    texts: list[bytes] = []
    size = 0
    for path, batch in batches:
        is_whole = len(batch.texts) == 1 and not (batch.continues or batch.goes_on)
        is_small = is_whole and batch.texts.size < _SMALL_FILE
        if texts and (not is_small or size >= BATCH_BYTES):
            yield paths, batch_of(texts)._replace(size=size)
            paths, texts, size = [], [], 0
        if is_small:
            paths.append(path)
            texts.append(bytes(batch.texts[0]))
            size += batch.size
        else:
            yield [path], batch
    if texts:
        yield paths, batch_of(texts)._replace(size=size)


class Spool:
    """Arrays that wait to be appended to the output: in memory if small, or else in a file."""

    def __init__(self, folder: Path, max_held: int) -> None:
        self.held: list[np.ndarray] = []
        self.path: Path | None = None
        self._folder, self._room = folder, max_held

    def write(self, array: np.ndarray) -> None:
        self.held.append(array)
        self._room -= array.nbytes
        if self._room < 0:
            # A name of its own, because a worker that Ray has given up on may still be writing.
            self.path = self.path or self._folder / uuid.uuid4().hex
            with self.path.open("ab") as file:
                file.writelines(array.data for array in self.held)
            self.held.clear()


class EncodedShard(NamedTuple):
    ids: Spool
    lengths: Spool
    totals: Totals
    skipped: SkippedRows


def spool_shard(recipe: Recipe, folder: Path, watch: Watch | None, shard: Shard) -> EncodedShard:
    """Without a `watch`, this is a Ray worker, which hands its output over in files."""
    if not folder.is_dir():
        raise FileNotFoundError(
            f"a worker cannot see {folder}: with Ray, the output must be on a shared file system"
        )
    ids, lengths = (Spool(folder, _MAX_HELD if watch else 0) for _ in range(2))
    return EncodedShard(ids, lengths, *encode_shard(recipe, shard, watch, ids.write, lengths.write))
