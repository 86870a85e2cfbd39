"""JSON Lines: each line is an object with a document.

What Python's parser reads is what counts. Arrow's is a faster way to the same texts, but refuses
more, such as NaN, and does not say where a fault is.
"""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.json

from ...encoding.arrow import utf8_views
from ...storage.files import NOT_UTF8
from .base import Batch, Format, LineError, Reading, Span, batched
from .json_values import JsonText, text_of
from .streams import Piece, after_last_line, divide_at_lines, line_number, pieces

_MAX_ARROW_LINE = 1 << 19  # Arrow refuses very long lines


def _read(span: Span, content: BinaryIO, reading: Reading) -> Iterator[Batch]:
    for piece in pieces(span, content, after_last_line):
        if texts := _with_arrow(piece.data, reading.column):
            yield Batch(texts)
        else:
            yield from batched(_with_python(span, piece, reading.column))


def _with_arrow(block: bytes, column: str) -> list[memoryview] | None:
    if not _has_whole_short_objects(block):
        return None
    schema = pa.schema([(column, pa.large_string())])
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(block),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
        return utf8_views(table[column])
    except ValueError:
        return None


def _has_whole_short_objects(block: bytes) -> bool:
    """Arrow would read an object over several lines, but only if no shard ends inside it."""
    if not block.endswith(b"\n"):
        return False
    data = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    firsts = np.append(0, ends[:-1] + 1)
    lasts = ends - 1 - (data[ends - 1] == ord("\r"))
    is_whole = (data[firsts] == ord("{")) & (data[lasts] == ord("}"))
    return bool(np.all(is_whole & (ends - firsts < _MAX_ARROW_LINE)))


def _with_python(span: Span, piece: Piece, column: str) -> Iterator[bytes]:
    for index, line in enumerate(piece.data.split(b"\n")):
        try:
            for value in JsonText([line.strip().decode()]).objects():
                yield text_of(value, column)
        except ValueError as error:
            problem = NOT_UTF8 if isinstance(error, UnicodeDecodeError) else error
            raise LineError(line_number(span, piece.offset) + index, problem) from None


JSON_LINES = Format("jsonl", (".jsonl", ".ndjson", ".jl", ".jsonlines"), _read, divide_at_lines)
