"""Longest-match-first in one table step per byte, compiled by numba.

`table` explains the table. A node's *cell* packs its own base with the base of its fallback.
One of the two has the child for about 99% of real bytes, and the choice between them needs no
branch. So with the tokens `a`, `b` and `ab`, the text `abba` leaves these records:

    byte      a    b     b          a          END
    record    a    ab    b, fell    a, fell    END, fell
    pops                 ab         b          a

A step waits for the one before it, so a block of text is walked in eight lanes at once, each
guessing that it starts at the root. A wrong guess meets the true walk within a token or two, and
the steps until then are redone. A second pass collects the pops of the records before each fall.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from ..matching.lexicon import END_ID, Ids, Positions
from ..matching.matcher import Matcher
from ..matching.toolkit import Toolkit
from ..preprocessing.pipeline import NO_NUMBERS
from ..support.lazy import cached_property
from .compiling import Array, compiled, inlined, uint32, uint64
from .gathering import Gatherer
from .intrinsics import WIDTH, add_row, bit_count, bits_where, choose, likely, scratch
from .joining import joined_batch
from .list_filling import filled_lists
from .literals import any_of_finder
from .table import FELL, ROOT, build_table, write_pops
from .text_pass import TextPass, numbered_chars

_LANES = 8
_STRIDE = 520  # lanes a power of two apart would evict each other from the cache
_BLOCK = _LANES * _STRIDE
_RECORDS = _BLOCK + WIDTH
_FELL_FURTHER, _NODE = FELL >> 1, (FELL >> 1) - 1
_UNUSED = np.empty(1, np.int64)  # for the starts that nobody asked for
# Row `n` starts with the places of the bits that are set in `n`.
_BIT_PLACES = np.array(
    [sorted(range(8), key=lambda bit: ~n >> bit & 1) for n in range(256)], np.uint16
)


@inlined
def _step(cell: int, byte: int, label: Array, base_behind: Array) -> int:
    """The node that `byte` leads to, with flags for how far the walk fell back."""
    base = uint64(uint32(cell))
    record = choose(label[base + byte] == byte, base, cell >> uint64(32)) + byte
    if likely(label[record & uint64(_NODE)] == byte):
        return record
    base = (cell >> uint64(32)) & uint64(_NODE)
    while label[base + byte] != byte:
        base = uint64(base_behind[base])
    return base + byte + uint64(FELL | _FELL_FURTHER)


@inlined
def _guess(
    cells: Array,
    label: Array,
    base_behind: Array,
    stream: bytes,
    offset: int,
    stride: int,
    records: Array,
) -> None:
    lanes = scratch(np.uint64, _LANES)
    for lane in range(_LANES):
        lanes[lane] = cells[ROOT]
    for column in range(stride):
        for lane in range(_LANES):
            at = column + uint64(lane) * stride
            record = _step(lanes[lane], uint64(stream[offset + at]), label, base_behind)
            records[at + uint64(1)], lanes[lane] = record, cells[record & uint64(_NODE)]


def _match(
    cells: Array,
    label: Array,
    base_behind: Array,
    fallback: Array,
    pops: Array,
    chains: Array,
    stream: bytes,
    out: Array,
    starts: Array,
) -> int:
    records = scratch(np.uint32, _RECORDS)  # entry i is the walk before byte i of the block
    falls = scratch(np.uint16, _RECORDS)
    one, node_bits = uint64(1), uint64(_NODE)
    node, written, texts = uint64(ROOT), 0, 1
    starts[0] = 0
    for first in range(0, len(stream), _BLOCK):
        size, offset = uint64(min(len(stream) - first, _BLOCK)), uint64(first)

        # Guess.
        stride = size // uint64(_LANES) if size >= 16 * _LANES else uint64(0)
        if stride == _STRIDE:  # as a constant, it makes the lanes a quarter faster
            _guess(cells, label, base_behind, stream, offset, uint64(_STRIDE), records)
        else:
            _guess(cells, label, base_behind, stream, offset, stride, records)

        # Walk truly, skipping the rest of a lane as soon as its guess agrees.
        records[0], at, lane_end = node, uint64(0), stride
        while at < size:
            record = _step(cells[node], uint64(stream[offset + at]), label, base_behind)
            node, at = record & node_bits, at + one
            guessed_right = at <= stride * uint64(_LANES) and records[at] & node_bits == node
            records[at] = record
            if guessed_right:
                while lane_end < at:
                    lane_end += stride
                node, at = records[lane_end] & node_bits, lane_end

        # List the places where it fell, without a branch that depends on the text.
        for at in range(size + one, size + uint64(WIDTH)):
            records[at] = 0
        count = uint64(0)
        for group in range(0, np.int64(size), WIDTH):
            bits = bits_where(records, group + 1, FELL, FELL)
            for shift in range(0, WIDTH, 8):
                row = bits >> uint64(shift) & uint64(255)
                add_row(falls, count, _BIT_PLACES, row, group + shift)
                count += bit_count(row)

        # Collect the pops.
        for index in range(count):
            at = uint64(falls[index])
            popping = records[at] & node_bits
            popped = pops[popping]
            if likely(popped >= 0) and likely(not records[at + one] & uint64(_FELL_FURTHER)):
                out[uint64(written)] = popped
                written += 1
            elif popped != END_ID:
                byte = uint64(stream[offset + at])
                while label[uint64(uint32(cells[popping])) + byte] != byte:
                    written = write_pops(pops[popping], chains, out, written)
                    popping = uint64(fallback[popping])
            elif texts < len(starts):
                starts[texts], texts = written, texts + 1
    return written


_match_bytes, _match_flagged_bytes = compiled(_match), compiled(_match)


class Kernel(Matcher):
    def __init__(self, keys: dict[bytes, int]) -> None:
        self._table = build_table(keys)
        self._match = _match_bytes.bound(tuple(self._table), b"", NO_NUMBERS, _UNUSED)

    @cached_property
    def _match_flagged(self) -> Callable[..., int]:
        return partial(_match_flagged_bytes, *self._table.for_flagged_bytes())

    def match(self, stream: Any, texts: int) -> tuple[Ids, Positions]:
        """The stream may also be an array of 16-bit numbers: bytes, with `WORD_START` on some."""
        out = np.empty(len(stream), np.int32)
        starts = np.empty(texts + 1, np.int64)
        match = self._match_flagged if isinstance(stream, np.ndarray) else self._match
        return out[: match(stream, out, starts)], starts

    def match_one(self, stream: bytes) -> list[int]:
        out = np.empty(len(stream), np.int32)
        return out[: self._match(stream, out, _UNUSED)].tolist()


@cache
def _compiled_loop(function: Callable[..., Any], variant: Any = None) -> Callable[..., Any]:
    return compiled(function)


KERNEL_TOOLKIT = Toolkit(
    Kernel,
    any_of_finder,
    _compiled_loop,
    filled_lists,
    TextPass,
    numbered_chars,
    joined_batch,
    Gatherer,
)
