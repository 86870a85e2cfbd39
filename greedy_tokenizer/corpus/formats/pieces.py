"""Reads a span of a file in pieces of about a megabyte, each ending where its format allows."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ...encoding.batch import TextBatch
from ...storage.files import NOT_UTF8
from . import base
from .base import Cut, LineError, Span
from .compression import opened

PADDING = 128  # lets compiled code read and write whole vectors near the end of a buffer
_UP_TO_LAST_LINE_FEED = re.compile(rb"(?s).*\n")


class Piece(NamedTuple):
    buffer: np.ndarray  # the piece's bytes, then a line feed, then padding
    size: int
    offset: int  # in the file's content
    goes_on: bool

    @property
    def data(self) -> memoryview:
        return self.buffer[: self.size].data

    def is_utf8(self) -> bool:
        try:
            TextBatch(self.buffer, np.array([0, self.size], np.int64), is_valid=False).validated()
        except ValueError:
            return False
        return True

    def decoded(self, path: str) -> str:
        try:
            return str(self.data, "utf-8")
        except UnicodeDecodeError as error:
            raise LineError(line_number(path, self.offset + error.start), NOT_UTF8) from None


def pieces(span: Span, content: Any, cut: Cut) -> Iterator[Piece]:
    """A span's bytes, without the BOM that a file may begin with."""
    offset, stop = (0, None) if span.stop is None else _seek_lines(content, span.start, span.stop)
    held = np.empty(0, np.uint8)  # what followed the last cut
    while True:
        # Doubling keeps the copying of a long document linear.
        wanted = min(max(base.BATCH_BYTES, len(held)), base.MAX_DOCUMENT + 1 - len(held))
        if stop is not None and (left := stop - offset - len(held)) < wanted * 5 // 4:
            wanted = left
        buffer = np.empty(len(held) + wanted + PADDING, np.uint8)
        buffer[: len(held)] = held
        size = len(held) + content.readinto(buffer[len(held) : -PADDING].data)
        goes_on = size == len(held) + wanted and offset + size != stop
        if not offset and buffer[:size].data[:3] == BOM_UTF8:
            buffer, offset, size = buffer[3:], 3, size - 3
        end = (cut(buffer[:size].data) or 0) if goes_on else size
        held = buffer[end:size].copy() if end else buffer[:size]
        if len(held) > base.MAX_DOCUMENT:
            raise LineError(line_number(span.path, offset), base.TOO_LARGE)
        if end or not goes_on:
            buffer[end] = ord("\n")
            yield Piece(buffer, end, offset, goes_on)
            offset += end
        if not goes_on:
            return


def _seek_lines(file: BinaryIO, start: int, stop: int) -> tuple[int, int]:
    """Goes to the lines that begin from `start` up to `stop`, and gives their range of bytes."""

    def next_line_start(at: int, limit: float) -> int:
        file.seek(max(at - 1, 0))
        while at and file.tell() < limit and file.readline(1 << 16)[-1:] not in (b"\n", b""):
            pass
        return file.tell()

    start = next_line_start(start, stop)
    stop = next_line_start(stop, float("inf")) if start < stop else start
    return file.seek(start), stop


def divide_by_size(whole: Span, size: int) -> Iterator[Span]:
    for start in range(0, whole.size, size):
        stop = min(start + size, whole.size)
        yield Span(whole.path, whole.format, stop - start, start, stop)


def after_last_line(block: memoryview) -> int | None:
    lines = _UP_TO_LAST_LINE_FEED.match(block)
    return lines and lines.end()


def before_last_character(block: memoryview) -> int | None:
    last = re.search(rb"[^\x80-\xbf][\x80-\xbf]*\Z", block[-4:])
    return last and len(block) - len(last[0])


def line_number(path: str, offset: int) -> int:
    """Of a byte of the content. It reads the file again, so it is only for messages."""
    number = 1
    with opened(path) as (_, content):
        while offset and (block := content.read(min(offset, 1 << 20))):
            number, offset = number + block.count(b"\n"), offset - len(block)
    return number
