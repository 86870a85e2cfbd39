"""Reads the formats whose rows are lines: JSON Lines, CSV and `--lines`.

Each has two readers. Its *parser* is Python, reads one row, and defines the format and its errors.
Its *scanner* is compiled, and copies the texts of ordinary rows into a batch, with no Python object
for a row. The scanner stops at any row that it is not sure of, and the parser takes that one:

    {"text": "a"}                 scanner
    {"text": "b", "x": NaN}       parser
    {"text": null}                parser, which reports a bad row
    {"text": "c"}                 scanner
"""

import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

import numpy as np

from ...encoding.batch import TextBatch
from ...kernel.compiling import Array, inlined, int64, uint64
from ...kernel.intrinsics import CHUNK, WIDTH, bits_where, copy_chunk, lowest_bit
from ...storage.files import NOT_UTF8
from .base import BadRow, Batch, Content, Span
from .pieces import PADDING, after_last_line, pieces

LF, CR, TAB, SPACE, QUOTE = b'\n\r\t "'
BOM = "\ufeff"
_LINE = re.compile(rb"[^\n]*\n?")

# (data, at, stop, out, offsets, count) -> (at, count, lines). It reads rows from `data[at:stop]`,
# and appends to the `count` texts in `out` and `offsets`. It also stops if `offsets` is full.
Scanner = Callable[[Array, int, int, Array, Array, int], tuple[int, int, int]]
# Takes one row's lines, and gives its texts. A ValueError makes it a bad row.
Parser = Callable[["Lines"], list[bytes]]


class Lines(Iterator[bytes]):
    """A position in a span, which both the parser and the scanner move on."""

    def __init__(self, span: Span, content: BinaryIO, line: re.Pattern[bytes] = _LINE) -> None:
        self._pieces, self._line = pieces(span, content, after_last_line), line
        self.passed = 0
        self._load_piece()
        self.first_byte = self.piece.offset

    def _load_piece(self) -> None:
        self.piece, self.at = next(self._pieces), 0
        self._data, self.is_utf8 = self.piece.data, self.piece.is_utf8()

    def has_more(self) -> bool:
        if self.at >= self.piece.size and self.piece.goes_on:
            self._load_piece()
        return self.at < self.piece.size

    def __next__(self) -> bytes:
        is_left = self.at < len(self._data) or self.has_more()
        if not (is_left and (line := self._line.match(self._data, self.at))):
            raise StopIteration
        self.at, self.passed = line.end(), self.passed + 1
        return line[0]

    def step_back(self, size: int) -> None:
        """Has the end of the last line read again, as a line of its own."""
        self.at, self.passed = self.at - size, self.passed - 1


def read_rows(lines: Lines, scan: Scanner, parse: Parser) -> Content:
    """One batch for each piece."""
    while lines.has_more():
        piece, count = lines.piece, 0
        out = np.empty(len(piece.buffer), np.uint8)  # no text is longer than its row
        offsets = np.empty(piece.size // 16 + 2, np.int64)
        offsets[0] = 0
        while lines.piece is piece and lines.at < piece.size:
            if lines.is_utf8:
                lines.at, count, passed = scan(
                    piece.buffer, lines.at, piece.size, out, offsets, count
                )
                lines.passed += passed
                if lines.at >= piece.size:
                    break
            number = lines.passed + 1
            try:
                texts = parse(lines)
            except ValueError as error:
                problem = NOT_UTF8 if isinstance(error, UnicodeError) else str(error)
                yield BadRow(problem, number, counted_from=lines.first_byte)
                continue
            for text in texts:
                start, count = int(offsets[count]), count + 1
                if count == len(offsets):
                    offsets = np.resize(offsets, 2 * count)
                if start + len(text) + PADDING > len(out):  # a row that ended in a later piece
                    out = np.resize(out, start + len(text) + PADDING)
                offsets[count] = start + len(text)
                out.data[start : start + len(text)] = text
        yield Batch(TextBatch(out, offsets[: count + 1]))


@inlined
def byte(data: Array, at: int) -> int:
    return int64(data[uint64(at)])


@inlined
def holds(data: Array, at: int, word: Array) -> bool:
    index = 0
    while index < len(word) and byte(data, at + index) == byte(word, index):
        index += 1
    return index == len(word)


@inlined
def copy_until(
    data: Array, at: int, out: Array, end: int, one: int, other: int, control_mask: int
) -> tuple[int, int]:
    """Copies up to the next `one`, `other` or line feed, and gives the new `at` and `end`.

    With a `control_mask` of 0xE0 it stops at any control character. 0xFF is the line feed alone.
    """
    while True:
        for step in range(0, WIDTH, CHUNK):
            copy_chunk(out, end + step, data, at + step)
        found = bits_where(data, at, 0xFF, one) | bits_where(data, at, 0xFF, other)
        found |= bits_where(data, at, control_mask, LF & control_mask)
        if found:
            return at + lowest_bit(found), end + lowest_bit(found)
        at, end = at + WIDTH, end + WIDTH
