"""Parquet, and Arrow's stream and file formats: each row is a document."""

import mmap
import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from ...encoding.batch import TextBatch, check_arrow_strings
from . import base
from .base import BadRow, Batch, Content, Format, Reading, Span, batched, column_index

_PARQUET_START, _ARROW_FILE_START, _ARROW_STREAM_START = b"PAR1\x15", b"ARROW1\0\0", b"\xff" * 4
_JOINED = "it is several files joined into one, which its format does not allow. Name them apart."


def _rows_for_a_batch(rows: int, size: int) -> int:
    """How many to take at a time, out of `rows` that have `size` bytes in all."""
    batches = max(round(size / base.BATCH_BYTES), 1)
    return min(rows // batches + 1, base.BATCH_ROWS)


def _in_batch_sizes(arrays: Iterable[pa.Array]) -> Iterator[pa.ChunkedArray]:
    """Slices large arrays, and gathers small ones: `datasets` writes 1,000 rows at a time."""
    held: list[pa.Array] = []
    rows = size = 0
    for array in arrays:
        if held and array.type != held[0].type:  # as streams that were joined can have
            yield pa.chunked_array(held)
            held, rows, size = [], 0, 0
        step = _rows_for_a_batch(len(array), total := array.nbytes)
        for start in range(0, len(array), step):
            held.append(part := array if step > len(array) else array.slice(start, step))
            rows, size = rows + len(part), size + total * len(part) // len(array)
            if size >= base.BATCH_BYTES // 2 or rows >= base.BATCH_ROWS:
                yield pa.chunked_array(held)
                held, rows, size = [], 0, 0
    if held:
        yield pa.chunked_array(held)


def _read_column(arrays: Iterable[pa.Array], first_row: int) -> Iterator[Batch | BadRow]:
    for texts in _in_batch_sizes(arrays):
        try:
            if not pa.types.is_null(texts.type):
                check_arrow_strings(texts[:0])
        except TypeError:
            raise ValueError(f"the column must hold strings, not {texts.type}") from None
        try:
            yield Batch(TextBatch.from_arrow(texts))
        except (TypeError, ValueError):
            yield from _with_bad_rows(texts.cast(pa.large_string()).combine_chunks(), first_row)
        first_row += len(texts)


def _with_bad_rows(texts: pa.Array, first_row: int) -> Content:
    def checked(row: int, text: bytes | None) -> bytes | BadRow:
        if text is None:
            return BadRow("the text is null", row, "row")
        return (
            text
            if text.decode(errors="ignore").encode() == text
            else BadRow("not UTF-8", row, "row")
        )

    rows = texts.view(pa.large_binary())
    rows.validate(full=True)  # damaged offsets are no fault of one row
    return batched(checked(*each) for each in enumerate(rows.to_pylist(), first_row))


def _contains(file: BinaryIO, mark: bytes, stop: int) -> bool:
    for start in range(0, stop, 1 << 20):
        file.seek(start)
        if mark in file.read(min(stop - start, 1 << 20) + len(mark)):
            return True
    return False


def _read_arrow(span: Span, content: BinaryIO, reading: Reading) -> Content:
    # Mapped, because one record batch can be the whole file.
    mapped = mmap.mmap(content.fileno(), 0, access=mmap.ACCESS_READ)
    source = pa.BufferReader(pa.py_buffer(mapped))

    def columns() -> Iterator[pa.Array]:
        if mapped[: len(_ARROW_FILE_START)] == _ARROW_FILE_START:
            if _contains(content, b"ARROW1" + _ARROW_FILE_START, len(mapped)):
                raise ValueError(_JOINED)
            file = pa.ipc.open_file(source)
            index = column_index(file.schema.names, reading.column)
            yield from (file.get_batch(n).column(index) for n in range(file.num_record_batches))
            return
        while source.tell() < len(mapped):  # one stream after another
            stream = pa.ipc.open_stream(source)
            index = column_index(stream.schema.names, reading.column)
            yield from (record.column(index) for record in stream)

    for item in _read_column(columns(), 1):
        yield item
        if isinstance(item, Batch) and hasattr(mapped, "madvise"):
            mapped.madvise(mmap.MADV_DONTNEED)  # gives back the pages that have been read


@lru_cache(maxsize=8)
def _footer(path: str, _version: tuple[int, int]) -> tuple[pq.FileMetaData, list[int]]:
    """With each row group's first row. Cached, as all spans of a file need it."""
    footer = pq.read_metadata(path)
    groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
    # In joined files, the last footer would describe the first file's data. The bytes that the
    # footer does not account for are then as many as the earlier files have.
    chunks = (group.column(number) for group in groups for number in range(group.num_columns))
    known = sum(chunk.total_compressed_size for chunk in chunks) + footer.serialized_size
    with open(path, "rb") as file:
        if _contains(file, b"PAR1" + _PARQUET_START, os.path.getsize(path) - known):
            raise ValueError(_JOINED)
    return footer, list(accumulate((group.num_rows for group in groups), initial=1))


def _footer_of(path: str) -> tuple[pq.FileMetaData, list[int]]:
    status = os.stat(path)
    return _footer(path, (status.st_size, status.st_ctime_ns))


def _divide_parquet(whole: Span, size: int) -> Iterator[Span]:
    groups = _footer_of(whole.path)[0].num_row_groups
    step = max(size * groups // whole.size, 1)
    for start in range(0, groups, step):
        stop = min(start + step, groups)
        share = whole.size * stop // groups - whole.size * start // groups
        yield whole._replace(size=share, start=start, stop=stop)


def _read_parquet(span: Span, content: BinaryIO, reading: Reading) -> Content:
    footer, first_rows = _footer_of(span.path)
    options = {"buffer_size": 1 << 16, "pre_buffer": False, "page_checksum_verification": True}
    with pq.ParquetFile(span.path, metadata=footer, **options) as file:
        names = file.schema_arrow.names
        column = names[column_index(names, reading.column)]

        def columns() -> Iterator[pa.Array]:
            for number in range(footer.num_row_groups)[span.start : span.stop]:
                group = footer.row_group(number)
                rows = _rows_for_a_batch(group.num_rows, group.total_byte_size)
                for record in file.iter_batches(rows, [number], [column], use_threads=False):
                    yield record.column(0)

        yield from _read_column(columns(), first_rows[span.start])


PARQUET = Format("parquet", (".parquet", ".pq"), _read_parquet, _divide_parquet, (_PARQUET_START,))
ARROW = Format(
    "arrow",
    (".arrow", ".arrows", ".feather"),
    _read_arrow,
    signatures=(_ARROW_FILE_START, _ARROW_STREAM_START),
)
