"""What a format is, and what its reader takes and gives."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import BinaryIO, NamedTuple

import numpy as np

from ...encoding.batch import TextBatch
from ...matching.lexicon import bounds_of

BATCH_BYTES = 1 << 20  # enough to outweigh the work in Python, and little enough for the cache
BATCH_ROWS = 1 << 15  # also bounds a table whose texts repeat, and so take little room on disk
MAX_DOCUMENT = 1 << 30
TOO_LARGE = f"a document is over the limit of {MAX_DOCUMENT:,} bytes"

# Picks a position near the end of a block of bytes where it may be parted, if there is one.
Cut = Callable[[memoryview], int | None]


class LineError(Exception):
    """A fault that reading cannot get past."""

    def __init__(self, number: int, problem: object) -> None:
        super().__init__(f"line {number}: {problem}")


class BadRow(NamedTuple):
    """A row without a readable text. Reading can go on after it."""

    problem: str
    number: int
    unit: str = "line"
    counted_from: int = 0  # the byte where line 1 begins; the lines before it were not read


class Span(NamedTuple):
    """Whole documents of one file: the lines that begin in a range of bytes, or row groups."""

    path: str
    format: str
    size: int  # on disk
    start: int = 0
    stop: int | None = None  # None: to the end of the file


class Reading(NamedTuple):
    column: str
    cut: Cut  # where a long text file may be parted
    skip_bad_rows: bool = False


class Batch(NamedTuple):
    texts: TextBatch
    continues: bool = False  # its one text began in the batch before
    goes_on: bool = False  # its one text goes on in the next batch
    size: int = 0  # how many of the file's bytes on disk it stands for


Content = Iterator[Batch | BadRow]


class Format(NamedTuple):
    name: str
    endings: tuple[str, ...]
    read: Callable[[Span, BinaryIO, Reading], Content]
    # Gives spans of about a number of bytes. Without it, a file is one span.
    divide: Callable[[Span, int], Iterator[Span]] | None = None
    signatures: tuple[bytes, ...] = ()  # how the files of a binary format begin


def batch_of(texts: Sequence[bytes]) -> Batch:
    return Batch(TextBatch(np.frombuffer(b"".join(texts), np.uint8), bounds_of(map(len, texts))))


def batched(rows: Iterable[bytes | BadRow]) -> Content:
    texts: list[bytes] = []
    size = 0
    for row in rows:
        if isinstance(row, BadRow):
            yield row
            continue
        texts.append(row)
        size += len(row)
        if size >= BATCH_BYTES or len(texts) >= BATCH_ROWS:
            yield batch_of(texts)
            texts, size = [], 0
    yield batch_of(texts)


def column_index(names: Sequence[str], column: str, kind: str = "column") -> int:
    """Of the exact name or else of one that differs in letter case or in the space around it."""
    found = [index for index, name in enumerate(names) if name == column] or [
        index for index, name in enumerate(names) if name.strip().lower() == column.lower()
    ]
    if not found:
        raise ValueError(f"no {kind} {column!r}, only {list(names)!r:.200}. Pass --column.")
    if len(found) > 1:
        raise ValueError(f"the {kind} {column!r} is repeated.")
    return found[0]
