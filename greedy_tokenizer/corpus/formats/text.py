"""Plain text: a whole file is a document, or each of its lines is."""

from typing import BinaryIO

import numpy as np

from ...encoding.batch import TextBatch
from ...kernel.compiling import Array, compiled, uint64
from .base import Batch, Content, Format, Reading, Span
from .pieces import divide_by_size, pieces
from .rows import BOM, CR, LF, SPACE, TAB, Lines, byte, copy_until, holds, read_rows

_BOM_BYTES = np.array([*BOM.encode()], np.uint8)


def crlf_positions(data: np.ndarray) -> np.ndarray:
    returns = np.flatnonzero(data[:-1] == CR)
    return returns[data[returns + 1] == LF]


def _read_whole(span: Span, content: BinaryIO, reading: Reading) -> Content:
    for number, piece in enumerate(pieces(span, content, reading.cut)):
        if not piece.is_utf8():
            piece.decoded(span.path)  # raises the error that names the line
        data = piece.buffer[: piece.size]
        if len(returns := crlf_positions(data)):
            data = np.delete(data, returns)
        yield Batch(TextBatch(data, np.array([0, len(data)], np.int64)), number > 0, piece.goes_on)


def _parse(lines: Lines) -> list[bytes]:
    """A BOM at the start of a line is left over from joining files."""
    text = next(lines).decode().lstrip(BOM).rstrip("\r\n").encode()
    return [text] if text.strip() else []


@compiled
def _scan(
    data: Array, at: int, stop: int, out: Array, offsets: Array, count: int
) -> tuple[int, int, int]:
    end, passed = offsets[count], 0
    while at < stop and count + 1 < len(offsets) and not holds(data, at, _BOM_BYTES):
        first = at
        while byte(data, first) == SPACE or (TAB <= byte(data, first) <= CR and data[first] != LF):
            first += 1
        if byte(data, first) == LF:  # a blank line
            at, passed = first + 1, passed + 1
            continue
        at, end = copy_until(data, at, out, end, LF, LF, 0xFF)
        last = at - 1
        while byte(data, last) == CR:
            last, end = last - 1, end - 1
        at, count, passed = at + 1, count + 1, passed + 1
        offsets[uint64(count)] = end
    return at, count, passed


def _read_lines(span: Span, content: BinaryIO, reading: Reading) -> Content:
    return read_rows(Lines(span, content), _scan, _parse)


TEXT = Format("text", (".txt",), _read_whole)
LINES = Format("lines", (), _read_lines, divide_by_size)
