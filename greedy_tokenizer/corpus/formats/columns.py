"""An Arrow column of texts as batches."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from ...encoding.arrow import utf8_views
from . import base
from .base import Batch


def rows_for_a_batch(rows: int, size: int) -> int:
    """How many to take at a time, out of `rows` that have `size` bytes in all."""
    batches = max(round(size / base.BATCH_BYTES), 1)
    return min(rows // batches + 1, base.BATCH_ROWS)


def column_batches(arrays: Iterable[pa.Array], first_row: int = 1) -> Iterator[Batch]:
    for array in arrays:
        step = rows_for_a_batch(len(array), array.nbytes)
        for start in range(0, len(array), step):
            texts = array.slice(start, step)
            try:
                views = utf8_views(texts)
            except TypeError:
                raise ValueError(f"the column must hold strings, not {array.type}") from None
            except ValueError:
                _check_rows(texts, first_row + start)
                raise
            yield Batch(views)
        first_row += len(array)


def _check_rows(texts: pa.Array, first_row: int) -> None:
    for row, text in enumerate(texts, first_row):
        try:
            if text.as_py() is None:
                raise ValueError(f"row {row}: the text is null")
        except UnicodeDecodeError:
            raise ValueError(f"row {row}: not UTF-8") from None
