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
from ..kernel.intrinsics import choose, scratch
from ..matching.lexicon import END
from .sampling import BLOCK_BYTES

# The weights of an occurrence. A word that many blocks share is likelier to turn up in new text
# than a word that one block repeats.
_FIRST_IN_BLOCK, _AGAIN_IN_BLOCK = 3, 1
# When the table is full, it starts afresh. Some runs are then listed twice, which only costs time.
_TABLE_RUNS, _TABLE_BYTES = 2**21, 2**26
_BATCH_BYTES = 2**18
# Runs are told apart by a 64-bit hash alone: a clash would only misplace one weight.
_SLOT = np.dtype([("hash", np.uint64), ("weight", np.uint32), ("last_block", np.uint32)])
_START, _PLACE = range(2)
_SCATTER = 0x9E3779B97F4A7C15
_END = END[0]


class Runs(NamedTuple):
    """A batch of runs, large enough to be a job for one thread."""

    stream: bytes  # each run and then `END`, with one more `END` after the last
    weights: Array


@inlined
def first_slot(key: int, slots: int) -> int:
    """Where the search for a key starts, in a hash table whose size is a power of two."""
    return (uint64(key) * uint64(_SCATTER)) >> uint64(32) & uint64(slots - 1)


@inlined
def _cut_block(block: Array, touches: Array, stops: Array, hashes: Array) -> int:
    """Writes where each run stops and its hash, and returns the number of runs.

    The loop has no `if`, because the processor would mispredict one at every word.
    """
    count, hashed = uint64(0), uint64(1)
    for stop in range(uint64(1), uint64(BLOCK_BYTES)):
        byte = block[stop - uint64(1)]
        hashed = (hashed + byte) * uint64(_SCATTER)
        stops[count], hashes[count] = stop, hashed
        goes_on = touches[byte, block[stop]]
        count, hashed = count + uint64(not goes_on), choose(goes_on, hashed, uint64(1))
    return count


@compiled
def _fill_table(
    blocks: Array, touches: Array, table: Array, runs: Array, stream: Array
) -> tuple[int, int]:
    """Adds up the runs of `blocks` until the table is full. Returns (blocks read, runs found).

    A new run's bytes go to `stream`, and its start there and its slot in `table` go to `runs`.
    """
    stops, hashes = scratch(np.int64, BLOCK_BYTES), scratch(np.uint64, BLOCK_BYTES)
    found = written = 0
    for number, block in enumerate(blocks):
        if found + BLOCK_BYTES >= len(runs) or written + 2 * BLOCK_BYTES > len(stream):
            return number, found
        stop = 0
        for run in range(_cut_block(block, touches, stops, hashes)):
            start, stop = stop, stops[run]
            if block[uint64(start)] == _END:
                continue
            place = first_slot(hashes[run], len(table))
            while table[place]["hash"] != hashes[run] and table[place]["weight"]:
                place = (place + uint64(1)) & uint64(len(table) - 1)
            slot = table[place]
            if not slot["weight"]:
                for at in range(start, stop):
                    stream[uint64(written)], written = block[uint64(at)], written + 1
                stream[written], written = _END, written + 1
                runs[found, _PLACE], runs[found + 1, _START], found = place, written, found + 1
            is_again = slot["last_block"] == number + 1
            slot["weight"] += choose(is_again, _AGAIN_IN_BLOCK, _FIRST_IN_BLOCK)
            slot["hash"], slot["last_block"] = hashes[run], number + 1
    return len(blocks), found


def distinct_runs(text: bytearray, touches: Array) -> Iterator[Runs]:
    """`touches[a, b]` is false if no token can have byte `b` right after byte `a`."""
    blocks = np.frombuffer(text, np.uint8).reshape(-1, BLOCK_BYTES)
    stream = np.empty(_TABLE_BYTES, np.uint8)
    while len(blocks):
        room = min(_TABLE_RUNS, 1 << (BLOCK_BYTES + blocks.size // 8).bit_length())
        table, runs = np.zeros(2 * room, _SLOT), np.zeros((room, 2), np.int32)
        read, found = _fill_table(blocks, touches, table, runs, stream)
        blocks, starts = blocks[read:], runs[: found + 1, _START]
        cuts = starts.searchsorted(np.arange(0, starts[-1], _BATCH_BYTES))
        for first, stop in pairwise([*cuts, found]):
            listed = stream[starts[first] : starts[stop]].tobytes()
            yield Runs(listed + END, table["weight"][runs[first:stop, _PLACE]])
