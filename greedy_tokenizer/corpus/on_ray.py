"""Runs shards as Ray tasks, over a file system that all workers share."""

import logging
import os
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from ..support.internals import RAY_DASHBOARD_START, RAY_IS_CLUSTER
from ..support.threads import thread_count
from .shards import EncodedShard, Recipe, Shard, encode_shard

try:
    import ray
except ImportError as error:
    raise ImportError("--ray needs Ray: pip install ray") from error


@contextmanager
def connected(address: str, workers: int) -> Iterator[None]:
    options = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address == "local":
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        # On any system, this makes it listen on loopback only.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        # Even with the dashboard and usage reports off, Ray starts the dashboard's process, and
        # that asks the cloud providers' metadata services where it runs. No option stops it.
        with patch(RAY_DASHBOARD_START), patch(RAY_IS_CLUSTER, False):
            ray.init(
                "local",
                num_cpus=workers,
                include_dashboard=False,
                object_store_memory=1 << 28,
                **options,
            )
    else:
        ray.init(address, **options)
    try:
        yield
    finally:
        ray.shutdown()


@lru_cache(maxsize=1)
def _fetched(reference: Any) -> Recipe:
    """Once for each worker, so that it builds its tables once."""
    return ray.get(reference)


def _task(references: list[Any], folder: Path, shard: Shard) -> EncodedShard:
    if not folder.is_dir():
        raise FileNotFoundError(
            f"a Ray worker cannot see {folder}: the output must be on a shared file system"
        )
    os.environ["TOKENIZERS_PARALLELISM"] = "false"  # a task has one core
    return encode_shard(_fetched(references[0]), folder, shard)


def encode_on_ray(
    recipe: Recipe, folder: Path, shards: Sequence[Shard], address: str
) -> Generator[EncodedShard, None, None]:
    """In order. Ray runs a task again if its worker dies."""
    with connected(address, thread_count()):
        task = ray.remote(num_cpus=1, max_retries=5)(_task)
        references = [ray.put(recipe)]  # in a list, Ray passes the reference and not the value
        running: deque[Any] = deque()
        try:
            for shard in shards:
                running.append(task.remote(references, folder, shard))
                if len(running) > 4 * max(ray.cluster_resources().get("CPU", 1), 1):
                    yield ray.get(running.popleft())
            while running:
                yield ray.get(running.popleft())
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
