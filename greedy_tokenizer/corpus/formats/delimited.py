"""CSV and TSV with a header: each row is a document. `rows` explains parser and scanner.

The parser is Python's and not Arrow's, which takes a quote that is never closed for one long cell.
"""

import csv
import re
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

import numpy as np

from ...kernel.compiling import Array, compiled, inlined, uint64
from ...kernel.intrinsics import WIDTH, bits_where
from ...storage.files import NOT_UTF8
from .base import MAX_DOCUMENT, Content, Format, LineError, Reading, Span, column_index
from .rows import BOM, CR, LF, QUOTE, SPACE, Lines, byte, copy_until, holds, read_rows

DELIMITERS = ",\t;|"
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)?")
_BEFORE_HEADER = re.compile(rf"(sep=)?[\s{DELIMITERS}]*")  # an empty row, or Excel's `sep=;`
_IN_WHITE_SPACE = np.zeros(256, np.uint8)  # by byte. The last white space in Unicode is U+3000.
_IN_WHITE_SPACE[[*"".join(filter(str.isspace, map(chr, range(0x3001)))).encode()]] = 1


class _Table:
    """Knows the header that is in force. Files that were joined can each bring their own."""

    def __init__(self, column: str, usual_delimiter: str, has_quotes: bool) -> None:
        self._column, self._usual, self._has_quotes = column, usual_delimiter, has_quotes
        self._header: list[str] = []
        self._layout: tuple[object, ...] = ()  # the first arguments of `_scan`

    def scan(self, data: Array, at: int, *rest: Any) -> tuple[int, int, int]:
        return _scan(*self._layout, data, at, *rest) if self._header else (at, rest[-1], 0)

    def parse(self, lines: Lines) -> list[bytes]:
        line = _decoded(next(lines))
        before, bom, after = line.rpartition(BOM)
        if before := before.lstrip(BOM):
            # A file without a last line end has left the next file's header on the same line.
            if before.count('"') % 2 == 0 and self._begins_table(after):
                lines.step_back(len(f"{BOM}{after}".encode(errors="surrogateescape")))
                line = before
        elif bom and (self._begins_table(after) or _BEFORE_HEADER.fullmatch(after)):
            self._header = []
        line = line.lstrip(BOM)
        if not self._header:
            if not _BEFORE_HEADER.fullmatch(line):
                self._take_header(line, lines)
            return []

        row = self._row(line, lines)
        if not row or (
            len(self._header) > 1 and (row == self._header or not any(map(str.strip, row)))
        ):
            return []
        if len(row) != len(self._header):
            raise ValueError(
                f"the header has {len(self._header)} cells and this row {len(row)}. "
                "A cell with a delimiter or a line break in it needs quotes."
            )
        return [[cell.encode() for cell in row][self._index]]  # which also checks for UTF-8

    def _begins_table(self, line: str) -> bool:
        return line.startswith("sep=") or self._delimiter_in(line) is not None

    def _delimiter_in(self, line: str) -> str | None:
        """The one that sets the column's name apart. Many spreadsheets write semicolons."""
        for delimiter in self._usual + DELIMITERS:
            names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if self._column.lower() in (name.strip().lower() for name in names):
                return delimiter
        return None

    def _take_header(self, line: str, lines: Lines) -> None:
        number = lines.passed
        delimiter = self._delimiter_in(line) or max(self._usual + DELIMITERS, key=line.count)
        is_spaced = 0 < line.count(delimiter) == line.count(f"{delimiter} ")
        quote = '"' if self._has_quotes else None
        self._reader = partial(
            csv.reader,
            delimiter=delimiter,
            quotechar=quote,
            skipinitialspace=is_spaced,
            strict=True,
        )
        try:
            self._header = self._row(line, lines)
            self._index = column_index(self._header, self._column)
            name = [np.frombuffer(name.encode(), np.uint8) for name in self._header][self._index]
        except UnicodeError:
            raise LineError(number, NOT_UTF8) from None
        except ValueError as error:
            raise LineError(number, f"{error} The header has to be the first line.") from None
        cells = len(self._header)
        self._layout = name, self._index, cells, ord(delimiter), self._has_quotes, is_spaced

    def _row(self, line: str, lines: Lines) -> list[str]:
        number = lines.passed
        try:
            return next(self._reader(chain([line], map(_decoded, lines))))
        except csv.Error as error:
            problem = f"a quoted cell does not end properly ({error})."
            if self._usual == "\t":
                problem += " If quotes are just text, pass --format unquoted-tsv."
            if lines.passed > number:  # where the next row begins cannot be known
                raise LineError(number, problem) from None
            raise ValueError(problem) from None


def _decoded(line: bytes) -> str:
    """Invalid UTF-8 is let through, so that the end of its row can be found."""
    return line.decode(errors="surrogateescape")


@inlined
def _copy_quoted(data: Array, at: int, stop: int, out: Array, end: int) -> tuple[int, int, int]:
    """From its opening quote. Gives the new `at` and `end`, and the line feeds in the cell."""
    line_feeds = 0
    while at < stop:
        at, end = copy_until(data, at + 1, out, end, QUOTE, CR, 0xFF)
        if byte(data, at) == LF:
            line_feeds += 1
        elif byte(data, at) == CR:
            if byte(data, at + 1) != LF:  # the parser counts it as a line end
                break
        elif byte(data, at + 1) == QUOTE:
            at += 1
        else:
            return at + 1, end, line_feeds
        end += 1
    return stop + 1, end, 0


@inlined
def _is_filled(out: Array, start: int, end: int) -> bool:
    """Whether a cell has a byte that no white space has."""
    while start < end and byte(_IN_WHITE_SPACE, byte(out, start)):
        start += 1
    return start < end


@inlined
def _may_have_bom(data: Array, start: int, stop: int) -> bool:
    for at in range(start, stop, WIDTH):
        if bits_where(data, at, 0xFF, 0xEF) & bits_where(data, at + 1, 0xFF, 0xBB):
            return True
    return False


@compiled
def _scan(
    name: Array,
    index: int,
    cells: int,
    delimiter: int,
    has_quotes: bool,
    is_spaced: bool,
    data: Array,
    row: int,
    stop: int,
    out: Array,
    offsets: Array,
    count: int,
) -> tuple[int, int, int]:
    passed = 0
    while row < stop and count + 1 < len(offsets):
        at, lines, is_filled = row, 1, False
        start = end = offsets[uint64(count)]
        for cell in range(cells):
            while is_spaced and byte(data, at) == SPACE:
                at += 1
            if has_quotes and byte(data, at) == QUOTE:
                at, cell_end, line_feeds = _copy_quoted(data, at, stop, out, end)
                lines += line_feeds
            else:
                at, cell_end = copy_until(data, at, out, end, delimiter, CR, 0xFF)
            is_filled = is_filled or _is_filled(out, end, cell_end)
            end = cell_end if cell == index else end  # any other cell is overwritten
            is_last = cell == cells - 1
            at += is_last and byte(data, at) == CR
            if at > stop or byte(data, at) != (LF if is_last else delimiter):
                return row, count, passed
            at += 1
        may_be_header = end - start == len(name) and holds(out, start, name)
        if may_be_header or not is_filled or _may_have_bom(data, row, at):
            break
        row, count, passed = at, count + 1, passed + lines
        offsets[uint64(count)] = end
    return row, count, passed


def _read(
    span: Span, content: BinaryIO, reading: Reading, delimiter: str, has_quotes: bool = True
) -> Content:
    csv.field_size_limit(MAX_DOCUMENT)
    table = _Table(reading.column, delimiter, has_quotes)
    return read_rows(Lines(span, content, _LINE), table.scan, table.parse)


CSV = Format("csv", (".csv",), partial(_read, delimiter=","))
TSV = Format("tsv", (".tsv",), partial(_read, delimiter="\t"))
UNQUOTED_TSV = Format("unquoted-tsv", (), partial(_read, delimiter="\t", has_quotes=False))
