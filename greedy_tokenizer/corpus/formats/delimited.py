"""CSV and TSV with a header: each row is a document.

Python's reader and not Arrow's, which takes a quote that is never closed for one long cell.
"""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

from ...storage.files import NOT_UTF8
from .base import MAX_DOCUMENT, Batch, Format, LineError, Reading, Span, batched, column_index
from .streams import after_last_line, pieces

DELIMITERS = ",\t;|"
_BEFORE_HEADER = re.compile(rf"(sep=)?[\s{DELIMITERS}]*")  # an empty row, or Excel's `sep=;`


def _read(
    span: Span, content: BinaryIO, reading: Reading, usual: str, quote: str | None = '"'
) -> Iterator[Batch]:
    return batched(_texts(_lines(span, content), reading.column, usual, quote))


def _lines(span: Span, content: BinaryIO) -> Iterator[str]:
    for piece in pieces(span, content, after_last_line):
        yield from map(bytes.decode, piece.data.splitlines(keepends=True))


def _texts(lines: Iterator[str], column: str, usual: str, quote: str | None) -> Iterator[bytes]:
    csv.field_size_limit(MAX_DOCUMENT)
    header: list[str] = []
    number = 1  # of the line where the next row begins
    try:
        while _BEFORE_HEADER.fullmatch(first := next(lines, "")):
            if not first:
                return
            number += 1
        header_number, delimiter = number, _delimiter(first, column, usual)
        rows = csv.reader(
            chain([first], lines),
            delimiter=delimiter,
            quotechar=quote,
            skipinitialspace=0 < first.count(delimiter) == first.count(f"{delimiter} "),
            strict=True,
        )
        for row in rows:
            if not header:
                header, index = row, column_index(row, column)
            elif _is_document(row, header):
                yield row[index].encode()
            number = header_number + rows.line_num
    except LineError:
        raise
    except UnicodeDecodeError:
        raise LineError(number, NOT_UTF8) from None
    except csv.Error as error:
        remedy = " If quotes are just text, pass --format unquoted-tsv." if usual == "\t" else ""
        raise LineError(number, f"a quoted cell does not end properly ({error}).{remedy}") from None
    except ValueError as error:
        remedy = "" if header else " The header has to be the first line."
        raise LineError(number, f"{error}{remedy}") from None


def _delimiter(header: str, column: str, usual: str) -> str:
    """The one that sets the column's name apart. Many spreadsheets write semicolons."""
    for delimiter in usual + DELIMITERS:
        names = next(csv.reader([header], delimiter=delimiter, skipinitialspace=True))
        if column.lower() in (name.strip().lower() for name in names):
            return delimiter
    return max(usual + DELIMITERS, key=header.count)


def _is_document(row: list[str], header: list[str]) -> bool:
    """Not if it is an empty row, or the header again where two files were joined."""
    if not row or (len(header) > 1 and (row == header or not any(map(str.strip, row)))):
        return False
    if len(row) != len(header):
        raise ValueError(
            f"the header has {len(header)} cells and this row {len(row)}. "
            "A cell with a delimiter or a line break in it needs quotes."
        )
    return True


CSV = Format("csv", (".csv",), partial(_read, usual=","))
TSV = Format("tsv", (".tsv",), partial(_read, usual="\t"))
UNQUOTED_TSV = Format("unquoted-tsv", (), partial(_read, usual="\t", quote=None))
