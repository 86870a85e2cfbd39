"""A file's bytes: decompressed, and in pieces of a few megabytes."""

import lzma
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO, NamedTuple

import pyarrow as pa

from ...storage.files import NOT_UTF8
from . import base
from .base import Cut, LineError, Span

COMPRESSED_ENDINGS = ".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz"
_DECOMPRESSORS: dict[bytes, Callable[[BinaryIO], BinaryIO]] = {
    rb"\x1f\x8b": partial(pa.CompressedInputStream, compression="gzip"),
    rb"\x28\xb5\x2f\xfd|[P-_]\*M\x18": partial(pa.CompressedInputStream, compression="zstd"),
    rb"BZh\d(1AY&SY|\x17rE8P)": partial(pa.CompressedInputStream, compression="bz2"),
    rb"\xfd7zXZ\0": lzma.LZMAFile,  # type: ignore[dict-item]
}


class Piece(NamedTuple):
    data: bytes
    offset: int
    goes_on: bool


@contextmanager
def opened(path: str) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """The file and its content, which are the same unless it is compressed."""
    with open(path, "rb") as file:
        start = file.read(10)
        file.seek(0)
        for signature, decompressed in _DECOMPRESSORS.items():
            if re.match(signature, start):
                with decompressed(file) as content:
                    yield file, content
                return
        yield file, file


def pieces(span: Span, content: BinaryIO, cut: Cut) -> Iterator[Piece]:
    """A span's bytes, without a BOM, parted where `cut` allows."""
    held: list[bytes] = []
    offset, size = span.start, 0
    for block in _blocks(content, span.start, span.stop):
        is_last = len(block) < base.BATCH_BYTES
        if not offset and not held and block.startswith(BOM_UTF8):
            block, offset = block.removeprefix(BOM_UTF8), len(BOM_UTF8)
        if not is_last and (at := cut(block)):
            yield Piece(b"".join([*held, memoryview(block)[:at]]), offset, True)
            offset, held, size, block = offset + size + at, [], 0, block[at:]
        held.append(block)
        if (size := size + len(block)) > base.MAX_DOCUMENT:
            raise LineError(line_number(span, offset), base.TOO_LARGE)
    yield Piece(b"".join(held), offset, False)


def _blocks(content: BinaryIO, start: int, stop: int | None) -> Iterator[bytes]:
    if start:
        content.seek(start)
    size = base.BATCH_BYTES
    while block := content.read(size if stop is None else min(size, stop - start)):
        start += len(block)
        yield block


def after_last_line(block: bytes) -> int:
    return block.rfind(b"\n") + 1


def before_last_character(block: bytes) -> int | None:
    last = re.search(rb"[^\x80-\xbf][\x80-\xbf]*\Z", block[-4:])
    return last and len(block) - len(last[0])


def divide_at_lines(whole: Span, size: int) -> Iterator[Span]:
    with open(whole.path, "rb") as file:
        start = 0
        while start < whole.size:
            file.seek(min(start + size, whole.size) - 1)
            while (rest := file.readline(1 << 20)) and not rest.endswith(b"\n"):
                pass
            stop = min(file.tell(), whole.size)
            yield whole._replace(size=stop - start, start=start, stop=stop)
            start = stop


def line_number(span: Span, offset: int) -> int:
    """Reads the file again, so it is only for messages."""
    with opened(span.path) as (_, content):
        return 1 + sum(block.count(b"\n") for block in _blocks(content, 0, offset))


def decoded(span: Span, piece: Piece) -> str:
    try:
        return piece.data.decode()
    except UnicodeDecodeError as error:
        raise LineError(line_number(span, piece.offset + error.start), NOT_UTF8) from None
