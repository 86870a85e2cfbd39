"""Runs shards as Ray tasks, over a file system that all workers share."""

import logging
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any
from unittest.mock import patch

from ..support.internals import RAY_DASHBOARD_START, RAY_IS_CLUSTER
from ..support.threads import Submit, thread_count

try:
    import ray
except ImportError as error:
    raise ImportError("--ray needs Ray: pip install ray") from error


@contextmanager
def connected(address: str, workers: int) -> Iterator[None]:
    options = {"logging_level": logging.ERROR, "log_to_driver": False}
    if address == "local":
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        # Despite its name, this makes Ray listen on loopback only, on any system.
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
def _fetched(reference: Any) -> Callable[[Any], Any]:
    """Once for each worker, so that the tokenizer in it builds its tables once."""
    return ray.get(reference)


def _task(references: list[Any], job: Any) -> Any:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"  # a task has one core
    return _fetched(references[0])(job)


@contextmanager
def on_ray(address: str) -> Iterator[tuple[Submit, int]]:
    """Gives a function that starts a task, and how many to keep going."""
    with connected(address, thread_count()):
        task = ray.remote(num_cpus=1, max_retries=5)(_task)  # again, if its worker dies
        stored = cache(ray.put)

        def submit(work: Callable[[Any], Any], job: Any) -> Future[Any]:
            # Inside a list, Ray passes the reference and not the value.
            return task.remote([stored(work)], job).future()

        try:
            # More tasks than cores make a cluster grow, if it can.
            yield submit, max(int(ray.cluster_resources().get("CPU", 0)), 8)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
