"""Runs shards on this machine's threads."""

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from threading import Event

from ..support.threads import thread_count
from .shards import EncodedShard, Recipe, Shard, encode_shard

_MAX_READERS = 8  # each holds a few blocks, and more would only wait for the matching threads


def encode_on_threads(
    recipe: Recipe, folder: Path, shards: Sequence[Shard]
) -> Generator[EncodedShard, None, None]:
    """In order. Closing it stops each thread after the batch that it is in."""
    # One thread more than there are cores, because one is often waiting for the disk.
    threads, stop = min(thread_count() + 1, _MAX_READERS), Event()
    running: deque[Future[EncodedShard]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for shard in shards:
            running.append(pool.submit(encode_shard, recipe, folder, shard, stop))
            if len(running) > 4 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
