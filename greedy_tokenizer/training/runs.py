"""Boils text down to its distinct runs, each with a weight.

A *run* reaches from one place that no token can span to the next. So it gets the same tokens alone
as in the whole text, and needs matching only once:

    text    `if a:\\n  a = a`
    runs    `if`, ` a` (twice), `:\\n  a`, ` =`

A run is often one word. But matching may give both spaces of `:\\n  a` to the token before the `a`,
so there is no sure cut among them.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..kernel.compiling import Array, compiled, inlined, uint64
from ..matching.lexicon import END
from .sampling import BLOCK_BYTES
from .word_rule import may_touch

# A run that is spread over many blocks is likelier to come again than one that one page repeats.
_FIRST_IN_BLOCK, _AGAIN_IN_BLOCK = 3, 1
# When the table is full, it starts afresh. Some runs are then listed twice, which only costs time.
_TABLE_RUNS, _TABLE_BYTES = 2**21, 2**26
_BATCH_BYTES = 2**18
_START, _WEIGHT, _LAST_BLOCK = range(3)
_END = END[0]


class Runs(NamedTuple):
    """As many as make a job for one thread."""

    stream: bytes  # as the kernel reads it
    weights: Array


@inlined
def first_slot(key: int, slots: int) -> int:
    """Where the search for a key starts, in a hash table whose size is a power of two."""
    return (uint64(key) * uint64(0x9E3779B97F4A7C15)) >> uint64(32) & uint64(slots - 1)


@inlined
def _is_listed_at(stream: Array, at: int, text: Array, start: int, stop: int) -> bool:
    for offset in range(stop - start):
        if stream[at + offset] != text[start + offset]:
            return False
    return bool(stream[at + stop - start] == _END)


@compiled
def _fill_table(
    text: Array, touches: Array, slots: Array, table: Array, stream: Array
) -> tuple[int, int]:
    """The bytes read and the runs found. Slots hold rows of `table`, counted from 1."""
    one, start, found, written = uint64(1), uint64(0), 0, uint64(0)
    while start < len(text) and found + 1 < len(table) and written + BLOCK_BYTES < len(stream):
        stop, key = start + one, uint64(text[start])
        if key == _END:
            start = stop
            continue
        while touches[text[stop - one], text[stop]]:
            stop, key = stop + one, key * uint64(257) + text[stop]

        slot = first_slot(key, len(slots))
        while slots[slot] and not _is_listed_at(
            stream, table[slots[slot] - one, _START], text, start, stop
        ):
            slot = (slot + one) & uint64(len(slots) - 1)
        if not slots[slot]:
            for at in range(start, stop):
                stream[written], written = text[at], written + one
            stream[written], written, found = _END, written + one, found + 1
            slots[slot], table[found, _START] = found, written

        row, block = slots[slot] - one, start // uint64(BLOCK_BYTES) + one
        is_again = table[row, _LAST_BLOCK] == block
        table[row, _WEIGHT] += _AGAIN_IN_BLOCK if is_again else _FIRST_IN_BLOCK
        table[row, _LAST_BLOCK], start = block, stop
    return start, found


def distinct_runs(blocks: bytearray) -> Iterator[Runs]:
    text, stream = np.frombuffer(blocks, np.uint8), np.empty(_TABLE_BYTES, np.uint8)
    while len(text):
        rows = min(_TABLE_RUNS, 1 << len(text).bit_length())
        slots, table = np.zeros(2 * rows, np.uint32), np.zeros((rows, 3), np.uint32)
        read, found = _fill_table(text, may_touch(), slots, table, stream)
        text, starts = text[read:], table[: found + 1, _START]
        cuts = starts.searchsorted(np.arange(0, starts[-1], _BATCH_BYTES))
        for first, stop in pairwise([*cuts, found]):
            listed = stream[starts[first] : starts[stop]].tobytes()
            yield Runs(listed + END, table[first:stop, _WEIGHT].copy())
