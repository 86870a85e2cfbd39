"""Opens a file that may be compressed. It gives all of the content or an error.

A compressed file can be several streams one after another. Python's `lzma.open` and `bz2.open`
end in silence where a later stream does not begin properly, so their decompressors are driven here.
"""

import bz2
import io
import lzma
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO

import pyarrow as pa

COMPRESSED_ENDINGS = ".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz"


class _AllStreams(io.RawIOBase):
    def __init__(self, new_decompressor: Callable[[], Any], file: BinaryIO) -> None:
        self._new_decompressor, self._file = new_decompressor, file
        self._decompressor = new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while (packed := self._next_input()) is not None:
            if data := self._decompressor.decompress(packed, len(buffer)):
                buffer[: len(data)] = data
                return len(data)
        return 0

    def _next_input(self) -> bytes | None:
        """None after the last stream."""
        if self._decompressor.eof:
            packed = self._decompressor.unused_data
            while not (packed := packed.lstrip(b"\0")):  # xz allows this padding
                if not (packed := self._file.read(1 << 16)):
                    return None
            self._decompressor = self._new_decompressor()
            return packed
        if not self._decompressor.needs_input:
            return b""
        if not (packed := self._file.read(1 << 16)):
            raise EOFError("the compressed data is cut short")
        return packed


def _all_streams(new_decompressor: Callable[[], Any], file: BinaryIO) -> BinaryIO:
    return io.BufferedReader(_AllStreams(new_decompressor, file))


_DECOMPRESSORS: dict[bytes, Callable[[BinaryIO], BinaryIO]] = {
    rb"\x1f\x8b": partial(pa.CompressedInputStream, compression="gzip"),
    rb"\x28\xb5\x2f\xfd|[P-_]\*M\x18": partial(pa.CompressedInputStream, compression="zstd"),
    rb"BZh\d(1AY&SY|\x17rE8P)": partial(_all_streams, bz2.BZ2Decompressor),
    rb"\xfd7zXZ\0": partial(_all_streams, partial(lzma.LZMADecompressor, lzma.FORMAT_XZ)),
}
COMPRESSED_START = b"|".join(_DECOMPRESSORS)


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
