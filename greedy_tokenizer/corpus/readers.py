"""Streams a span's documents as Arrow arrays, and names the place of whatever is wrong."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
import pyarrow.parquet as pq

from ..calls.request import strings_in
from ..encoding.arrow import utf8_views
from ..storage.files import not_utf8
from ..text.seams import Seams
from .inputs import Span

BLOCK = 1 << 22
MAX_DOCUMENT = 1 << 30
_SEAM_MARGIN = 1 << 17  # more than a seam needs to see after itself
_MAX_ARROW_LINE = 1 << 19  # Arrow's JSON parser refuses very long lines
_MAX_ROWS = 1 << 13


class Batch(NamedTuple):
    texts: list[memoryview]  # valid UTF-8
    continues: bool = False  # its one text goes on from the batch before
    goes_on: bool = False


def read_span(span: Span, column: str, seams: Seams | None) -> Iterator[Batch]:
    if span.kind == "parquet":
        yield from _parquet_batches(span, column)
    elif span.kind == "text":
        yield from _text_batches(span, seams)
    else:
        for offset, block in _line_blocks(span):
            try:
                whole = _as_array(block)
                whole.validate(full=True)
                texts = _json_texts(block, column) if span.kind == "json" else _lines(whole)
                yield Batch(utf8_views(texts))
            except ValueError as error:
                check = _line_reader(column) if span.kind == "json" else None
                raise _located(span, offset, block, check) or ValueError(
                    f"{span.path}, from line {_line_number(span, offset)}: {error}"
                ) from None


def _blocks(span: Span) -> Iterator[bytes]:
    with pa.input_stream(span.path, compression=span.codec) as stream:
        if span.start:
            stream.seek(span.start)
        left = None if span.stop is None else span.stop - span.start
        try:
            while block := stream.read(BLOCK if left is None else min(BLOCK, left)):
                left = None if left is None else left - len(block)
                yield block
        except OSError as error:
            raise OSError(f"{span.path}: {error}") from None


def _pieces(span: Span, cut: Callable[[bytes], int | None]) -> Iterator[tuple[int, bytes, bool]]:
    """Pieces with their offset, and whether more follow. `cut` picks a place in a block."""
    held: list[bytes] = []
    offset, size = span.start, 0
    for block in _blocks(span):
        if not offset and not held:
            block, offset = block.removeprefix(BOM_UTF8), 3 * block.startswith(BOM_UTF8)
        if at := cut(block):
            yield offset, b"".join([*held, memoryview(block)[:at]]), True
            offset, held, size, block = offset + size + at, [], 0, block[at:]
        held.append(block)
        if (size := size + len(block)) > MAX_DOCUMENT:
            line = _line_number(span, offset)
            raise ValueError(
                f"{span.path}, line {line}: a document is over the limit of {MAX_DOCUMENT:,} bytes"
            )
    yield offset, b"".join(held), False


def _line_blocks(span: Span) -> Iterator[tuple[int, bytes]]:
    for offset, block, _ in _pieces(span, lambda block: block.rfind(b"\n") + 1):
        if block and not block.isspace():
            yield offset, block


def _text_batches(span: Span, seams: Seams | None) -> Iterator[Batch]:
    def cut(block: bytes) -> int | None:
        if seams is None or len(block) < BLOCK:
            return None
        # The seam has to hold in the text as it will be encoded, without carriage returns.
        tail = block[-2 * _SEAM_MARGIN :]
        plain = _without_crlf(tail)
        seam = seams.first_after(memoryview(plain), len(plain) // 2)
        if seam is None:
            return None
        returns = np.flatnonzero(
            (np.frombuffer(tail, np.uint8)[:-1] == 13) & (np.frombuffer(tail, np.uint8)[1:] == 10)
        )
        return len(block) - len(tail) + seam + int((returns - np.arange(len(returns)) < seam).sum())

    continues = False
    for offset, piece, goes_on in _pieces(span, cut):
        try:
            yield Batch(utf8_views(_as_array(_without_crlf(piece))), continues, goes_on)
        except ValueError as error:
            raise _located(span, offset, piece, None) or error from None
        continues = True


def _without_crlf(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data


def _as_array(data: bytes) -> pa.Array:
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    return pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(data)])


def _lines(whole: pa.Array) -> pa.Array:
    lines = pc.ascii_rtrim(pc.split_pattern(whole, "\n").flatten(), "\r")
    return lines.filter(pc.greater(pc.binary_length(pc.ascii_trim_whitespace(lines)), 0))


def _json_texts(block: bytes, column: str) -> pa.ChunkedArray:
    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
    if np.diff(ends, prepend=0, append=len(block)).max() > _MAX_ARROW_LINE:
        lines = (line.decode() for line in block.split(b"\n") if line.strip())
        return pa.chunked_array([list(map(_line_reader(column), lines))], pa.large_string())
    schema = pa.schema([(column, pa.large_string())])
    return pyarrow.json.read_json(
        pa.BufferReader(block),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
        pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
    )[column]


def _line_reader(column: str) -> Callable[[str], str]:
    """Reads one line's text, slowly, and says exactly what is wrong with it."""

    def check(line: str) -> str:
        try:
            pairs = json.loads(line, object_pairs_hook=tuple)
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"broken JSON: {getattr(error, 'msg', 'nested too deeply')}") from None
        if not isinstance(pairs, tuple):
            raise ValueError("expected one JSON object on each line")
        values = [value for key, value in pairs if key == column]
        if not values:
            raise ValueError(
                f"no field {column!r}, only {[key for key, _ in pairs]!r:.200}. Pass --column."
            )
        if len(values) > 1 or not isinstance(values[0], str):
            problem = (
                "is repeated"
                if len(values) > 1
                else "is null"
                if values[0] is None
                else "is not a string"
            )
            raise ValueError(f"the field {column!r} {problem}")
        return next(strings_in(values[0], f"the field {column!r}"))[1]

    return check


def _located(
    span: Span, offset: int, block: bytes, check: Callable[[str], str] | None
) -> ValueError | None:
    """Arrow does not say where a fault is, so go through the block again, slowly."""
    for number, line in enumerate(block.split(b"\n"), _line_number(span, offset)):
        try:
            text = line.decode()
            if check and line.strip():
                check(text)
        except UnicodeDecodeError:
            return not_utf8(f"{span.path}, line {number}")
        except ValueError as error:
            return ValueError(f"{span.path}, line {number}: {error}")
    return None


def _line_number(span: Span, offset: int) -> int:
    return 1 + sum(block.count(b"\n") for block in _blocks(span._replace(start=0, stop=offset)))


def _parquet_batches(span: Span, column: str) -> Iterator[Batch]:
    with pq.ParquetFile(span.path, buffer_size=1 << 20, pre_buffer=False) as file:
        group = file.metadata.row_group(span.start)
        done, count = 0, BLOCK * group.num_rows // max(group.total_byte_size, 1)
        batches = file.iter_batches(
            min(max(count, 1), _MAX_ROWS), [span.start], [column], use_threads=False
        )
        texts = None
        try:
            for batch in batches:
                texts = batch.column(0)
                yield Batch(utf8_views(texts))
                done, texts = done + len(texts), None
        except (ValueError, TypeError, OSError) as error:
            index, problem = _bad_row(texts) or (0, str(error))
            row = (
                1
                + index
                + done
                + sum(file.metadata.row_group(i).num_rows for i in range(span.start))
            )
            raise ValueError(f"{span.path}, row {row}, column {column!r}: {problem}") from None


def _bad_row(texts: pa.Array | None) -> tuple[int, str] | None:
    for index, text in enumerate(() if texts is None else texts):
        try:
            if text.as_py() is None:
                return index, "the text is null"
        except UnicodeDecodeError:
            return index, "not UTF-8"
    return None
