"""Counts the tokens of a corpus, with any tokenizer. It encodes as `run` does, and keeps no ids."""

import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import numpy as np

from ..classes.fast import GreedyTokenizerFast
from ..support.terminal import byte_progress, note
from ..support.threads import thread_count, work_in_order
from .documents import SkippedRows, find_spans
from .encoders import GreedyEncoder, OtherEncoder
from .shards import (
    SHARD_BYTES,
    Recipe,
    Shard,
    Totals,
    encode_shard,
    group_spans,
    on_threads,
    size_of,
)

STANDARD_INPUT = "-"


def count_inputs(
    tokenizer: Any,
    inputs: Sequence[str],
    column: str = "text",
    lines: bool = False,
    format: str | None = None,
    skip_bad_rows: bool = False,
    on_ids: Callable[[np.ndarray], object] = len,
    split_special_tokens: bool = True,
) -> list[Totals]:
    """The totals of each input, without a template or end-of-text tokens.

    `on_ids` is given all ids, one array at a time and in no fixed order.
    """
    kind = GreedyEncoder if isinstance(tokenizer, GreedyTokenizerFast) else OtherEncoder
    recipe = Recipe(kind(tokenizer, split_special_tokens), column, skip_bad_rows)
    totals, skipped, lock = [Totals()] * len(inputs), SkippedRows(), Lock()

    def take_ids(ids: np.ndarray) -> None:
        with lock:
            on_ids(ids)

    def add(job: tuple[int, Shard], counted: tuple[Totals, SkippedRows]) -> None:
        totals[job[0]] = totals[job[0]].plus(counted[0])
        skipped.add(counted[1])

    with _as_files(inputs) as (names, renamed):
        jobs = [
            (number, shard)
            for number, name in enumerate(names)
            for shard in group_spans(
                find_spans([name], column, lines, format, SHARD_BYTES), SHARD_BYTES
            )
        ]
        with (
            byte_progress("counting", sum(size_of(shard) for _, shard in jobs)) as advance,
            on_threads(len(jobs), advance) as (submit, watch),
        ):

            def count(job: tuple[int, Shard]) -> tuple[Totals, SkippedRows]:
                return encode_shard(recipe, job[1], watch, take_ids)

            work_in_order(jobs, count, add, thread_count(), submit)
        for message in skipped.messages():
            note(renamed(message))
    return totals


@contextmanager
def _as_files(inputs: Sequence[str]) -> Iterator[tuple[list[str], Callable[[str], str]]]:
    """Copies standard input to a file, so that it can have any format and be divided for threads.

    Also gives a function that takes this file's name out of a message.
    """
    if STANDARD_INPUT not in inputs:
        yield list(inputs), str
        return
    with TemporaryDirectory() as folder:
        path = str(Path(folder, "input").absolute())

        def renamed(message: str) -> str:
            return message.replace(path, "standard input")

        with open(path, "wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file, 1 << 20)
        try:
            yield [path if name == STANDARD_INPUT else name for name in inputs], renamed
        except ValueError as error:
            raise ValueError(renamed(str(error))) from None
