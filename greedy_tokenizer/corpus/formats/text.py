"""Plain text: a whole file is a document, or each of its lines is."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...encoding.arrow import utf8_views
from .base import Batch, Format, Reading, Span
from .streams import Piece, after_last_line, decoded, divide_at_lines, pieces


def without_crlf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data


def _as_array(span: Span, piece: Piece) -> pa.Array:
    """An array of one string. Arrow checks UTF-8 several times as fast as Python decodes it."""
    data = without_crlf(piece.data)
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    array = pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(data)])
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        decoded(span, piece)  # fails too, and names the line
        raise
    return array


def _read_whole(span: Span, content: BinaryIO, reading: Reading) -> Iterator[Batch]:
    for number, piece in enumerate(pieces(span, content, reading.cut)):
        yield Batch(utf8_views(_as_array(span, piece)), number > 0, piece.goes_on)


def _read_lines(span: Span, content: BinaryIO, reading: Reading) -> Iterator[Batch]:
    for piece in pieces(span, content, after_last_line):
        lines = pc.ascii_rtrim(pc.split_pattern(_as_array(span, piece), "\n").flatten(), "\r")
        is_filled = pc.greater(pc.binary_length(pc.ascii_trim_whitespace(lines)), 0)
        yield Batch(utf8_views(lines.filter(is_filled)))


TEXT = Format("text", (".txt",), _read_whole)
LINES = Format("lines", (), _read_lines, divide_at_lines)
