"""Parquet: each row is a document."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow.parquet as pq

from .base import Batch, Format, Reading, Span, column_index
from .columns import column_batches, rows_for_a_batch


def _divide(whole: Span, size: int) -> Iterator[Span]:
    groups = pq.read_metadata(whole.path).num_row_groups
    for group in range(groups):
        yield whole._replace(size=whole.size // groups, start=group, stop=group + 1)


def _read(span: Span, content: BinaryIO, reading: Reading) -> Iterator[Batch]:
    with pq.ParquetFile(span.path, buffer_size=1 << 20, pre_buffer=False) as file:
        names = file.schema_arrow.names
        column = names[column_index(names, reading.column)]
        *earlier, group = map(file.metadata.row_group, range(span.start + 1))
        rows = rows_for_a_batch(group.num_rows, group.total_byte_size)
        batches = file.iter_batches(rows, [span.start], [column], use_threads=False)
        first_row = 1 + sum(group.num_rows for group in earlier)
        yield from column_batches((batch.column(0) for batch in batches), first_row)


PARQUET = Format("parquet", (".parquet", ".pq"), _read, _divide, (b"PAR1\x15",))
