"""The text on its way through the pass: bytes, where each came from, and how they are divided.

    data      h  i  _  <  s  >  END
    origins   0  1  2  3  4  5  6
    pieces    (3, TEXT)  (6, the id of `<s>`)  (7, TEXT_END)

A piece is one number, its stop and its tag, and starts where the one before stops. Steps that split
make new pieces and copy nothing. Steps that rewrite copy the bytes and their origins.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..definition.vocabulary import MAX_TOKENS
from ..matching.lexicon import END
from ..preprocessing.pipeline import NO_NUMBERS
from .compiling import Array, compiled, inlined, int64, uint64
from .intrinsics import CHUNK, WIDTH, bits_where, copy_chunk, likely, lowest_bit

# Lower tags are the ids of added tokens. `MATCHED` text is about to be replaced.
TEXT, MATCHED, DROPPED, TEXT_END = range(MAX_TOKENS, MAX_TOKENS + 4)
TAG_BITS = 24
TAG_MASK = (1 << TAG_BITS) - 1
END_BYTE = END[0]
FIRST_MARKER = 0xF8  # no byte of UTF-8 is this high
_SEEN = 8192
_CHARS_AT_ONCE = 4096  # `tokenizers` holds the GIL while it answers
SLACK = WIDTH  # bytes after the last piece, so that vectors can be read and written past it


class Prepared(NamedTuple):
    data: Array
    origins: Array  # empty, unless they are wanted
    pieces: Array

    @property
    def size(self) -> int:
        return self.pieces.item(-1) >> TAG_BITS

    def with_room(self, size: int) -> tuple[Array, Array]:
        """Fresh data and origins. What is never written costs no memory."""
        origins = np.empty(size + SLACK, np.int32) if len(self.origins) else NO_NUMBERS
        return np.empty(size + SLACK, np.uint8), origins


@inlined
def piece_of(stop: int, tag: int) -> int:
    return int64(stop) << TAG_BITS | int64(tag)


@inlined
def stop_of(piece: int) -> int:
    return uint64(piece >> TAG_BITS)


@inlined
def is_tail(byte: int) -> bool:
    return byte & 0xC0 == 0x80


@inlined
def char_at(data: Array, at: int) -> tuple[int, int]:
    """The code point, and where the next character starts."""
    lead = uint64(data[at])
    if likely(lead < 0x80):
        return lead, at + uint64(1)
    code = (lead & uint64(0x1F)) << uint64(6) | data[at + uint64(1)] & uint64(0x3F)
    if lead < 0xE0:
        return code, at + uint64(2)
    code = code << uint64(6) | data[at + uint64(2)] & uint64(0x3F)
    if lead < 0xF0:
        return code, at + uint64(3)
    code = (code & uint64(0x7FFF)) << uint64(6) | data[at + uint64(3)] & uint64(0x3F)
    return code, at + uint64(4)


@inlined
def first_bytes(data: Array, start: int, stop: int) -> int:
    """Of up to `WIDTH` bytes, a bit for each that is a marker or starts a non-ASCII character."""
    bits = bits_where(data, start, 0xC0, 0xC0)
    return bits if start + WIDTH <= stop else bits & (uint64(1) << uint64(stop - start)) - uint64(1)


@compiled
def _list_chars(data: Array, size: int, seen: Array, out: Array) -> int:
    """Those outside ASCII. `seen` is small and forgets, but it keeps most repeats out."""
    count = uint64(0)
    for group in range(0, size, WIDTH):
        bits = first_bytes(data, group, size)
        while bits:
            at, bits = uint64(group + lowest_bit(bits)), bits & bits - uint64(1)
            code = char_at(data, at)[0] if data[at] < FIRST_MARKER else uint64(0)
            out[count], slot = code, code % uint64(_SEEN)
            count, seen[slot] = count + uint64(seen[slot] != code), code
    return int64(count)


class CharLearner:
    """Calls `learn` with a text's characters that are 0 in `table`, which already knows ASCII."""

    def __init__(self, learn: Callable[[str], None], table: Array) -> None:
        self._learn, self._table, codes = learn, table, np.empty(0, "<u4")
        self._list_chars = _list_chars.bound((), np.empty(0, np.uint8), 0, codes, codes)

    def __call__(self, data: Array, size: int) -> None:
        codes = np.empty(size + 1, "<u4")
        codes = codes[: self._list_chars(data, size, np.zeros(_SEEN, "<u4"), codes)]
        codes = codes[self._table.take(codes) == 0]
        codes.sort()
        if len(codes) > 1:
            codes = codes[np.append(True, codes[1:] != codes[:-1])]
        for start in range(0, len(codes), _CHARS_AT_ONCE):
            self._learn(str(codes[start : start + _CHARS_AT_ONCE].data, "utf-32-le"))


@inlined
def char_before(data: Array, at: int) -> int:
    """Where the character that stops at `at` starts."""
    at -= uint64(1)
    while is_tail(data[at]):
        at -= uint64(1)
    return at


@inlined
def copy_text(
    data: Array, origins: Array, start: int, stop: int, out: Array, out_origins: Array, at: int
) -> int:
    size, done = stop - start, uint64(0)
    while True:
        copy_chunk(out, at + done, data, start + done)
        if len(origins):
            copy_chunk(out_origins, at + done, origins, start + done)
        done += uint64(CHUNK)
        if likely(done >= size):
            return at + size


@inlined
def put_byte(
    byte: int, origins: Array, source: int, out: Array, out_origins: Array, at: int
) -> int:
    """Write a byte that stands for the one at `source`."""
    out[at] = byte
    if len(origins):
        out_origins[at] = origins[source]
    return at + uint64(1)


@inlined
def carry_over(
    tag: int, origins: Array, start: int, stop: int, out: Array, out_origins: Array, at: int
) -> int:
    """Copies an added token or a text's end as two dummy bytes: only their origins are read."""
    if tag == DROPPED:
        return at
    at = put_byte(0, origins, start, out, out_origins, at)
    return put_byte(0, origins, stop - uint64(1), out, out_origins, at)
