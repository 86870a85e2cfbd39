"""What a format is, and what its reader takes and gives."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import BinaryIO, NamedTuple

BATCH_BYTES = 1 << 22
BATCH_ROWS = 1 << 13  # which also bounds a table of texts that repeat, and so take little room
MAX_DOCUMENT = 1 << 30
TOO_LARGE = f"a document is over the limit of {MAX_DOCUMENT:,} bytes"

Cut = Callable[[bytes], int | None]  # picks a place in a block, if there is a good one


class LineError(ValueError):
    def __init__(self, number: int, problem: object) -> None:
        super().__init__(f"line {number}: {problem}")


class Span(NamedTuple):
    """Whole documents of one file: a range of bytes or, in Parquet, of row groups."""

    path: str
    format: str
    size: int  # on disk
    start: int = 0
    stop: int | None = None  # None: to the end of the file


class Reading(NamedTuple):
    column: str
    cut: Cut  # where a long text file may be parted


class Batch(NamedTuple):
    texts: list[memoryview]  # valid UTF-8
    continues: bool = False  # its one text goes on from the batch before
    goes_on: bool = False
    size: int = 0  # how much of the file on disk it stands for


class Format(NamedTuple):
    name: str
    endings: tuple[str, ...]
    read: Callable[[Span, BinaryIO, Reading], Iterator[Batch]]
    # Gives spans of about a number of bytes. Without it, a file is one span.
    divide: Callable[[Span, int], Iterator[Span]] | None = None
    # How a binary format's files begin.
    signatures: tuple[bytes, ...] = ()


def batched(texts: Iterable[bytes]) -> Iterator[Batch]:
    views: list[memoryview] = []
    size = 0
    for text in texts:
        views.append(memoryview(text))
        size += len(text)
        if size >= BATCH_BYTES or len(views) >= BATCH_ROWS:
            yield Batch(views)
            views, size = [], 0
    if views:
        yield Batch(views)


def column_index(names: Sequence[str], column: str, kind: str = "column") -> int:
    """Failing the exact name, one that differs in letter case or in the space around it."""
    found = [index for index, name in enumerate(names) if name == column] or [
        index for index, name in enumerate(names) if name.strip().lower() == column.lower()
    ]
    if not found:
        raise ValueError(f"no {kind} {column!r}, only {list(names)!r:.200}. Pass --column.")
    if len(found) > 1:
        raise ValueError(f"the {kind} {column!r} is repeated.")
    return found[0]
