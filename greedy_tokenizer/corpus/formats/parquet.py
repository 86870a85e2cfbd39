"""Parquet: each row is a document."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow.parquet as pq

from .base import Batch, Format, Reading, Span, column_index
from .columns import column_batches, rows_for_a_batch


def _divide(whole: Span, size: int) -> Iterator[Span]:
    groups = pq.read_metadata(whole.path).num_row_groups
    step = max(size * groups // whole.size, 1)
    for start in range(0, groups, step):
        stop = min(start + step, groups)
        share = whole.size * stop // groups - whole.size * start // groups
        yield whole._replace(size=share, start=start, stop=stop)


def _read(span: Span, content: BinaryIO, reading: Reading) -> Iterator[Batch]:
    with pq.ParquetFile(span.path, buffer_size=1 << 20, pre_buffer=False) as file:
        names, first_row = file.schema_arrow.names, 1
        column = names[column_index(names, reading.column)]
        for number in range(file.num_row_groups)[: span.stop]:
            group = file.metadata.row_group(number)
            if number >= span.start:
                rows = rows_for_a_batch(group.num_rows, group.total_byte_size)
                records = file.iter_batches(rows, [number], [column], use_threads=False)
                yield from column_batches((record.column(0) for record in records), first_row)
            first_row += group.num_rows


PARQUET = Format("parquet", (".parquet", ".pq"), _read, _divide, (b"PAR1\x15",))
