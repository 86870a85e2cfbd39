"""Arrow's stream format, which `datasets` saves, and its file format: each row is a document."""

import mmap
from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from .base import Batch, Format, Reading, Span, column_index
from .columns import column_batches

_FILE_SIGNATURE, _STREAM_SIGNATURE = b"ARROW1\0\0", b"\xff\xff\xff\xff"


def _read(span: Span, content: BinaryIO, reading: Reading) -> Iterator[Batch]:
    # Mapped, because one record batch can be the whole file.
    mapped = mmap.mmap(content.fileno(), 0, access=mmap.ACCESS_READ)
    if mapped[: len(_FILE_SIGNATURE)] == _FILE_SIGNATURE:
        reader = pa.ipc.open_file(pa.py_buffer(mapped))
        records = map(reader.get_batch, range(reader.num_record_batches))
    else:
        records = reader = pa.ipc.open_stream(pa.py_buffer(mapped))
    index = column_index(reader.schema.names, reading.column)
    for batch in column_batches(record.column(index) for record in records):
        yield batch
        if hasattr(mapped, "madvise"):
            mapped.madvise(mmap.MADV_DONTNEED)  # gives back the pages that have been read


ARROW = Format(
    "arrow", (".arrow", ".arrows", ".feather"), _read, None, (_FILE_SIGNATURE, _STREAM_SIGNATURE)
)
