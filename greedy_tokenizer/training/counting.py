"""Matches runs with the kernel, and counts the tokens and the pairs of neighbours that come out."""

from typing import NamedTuple

import numpy as np

from ..kernel.compiling import Array, compiled, uint64
from ..kernel.walk import Kernel
from ..matching.lexicon import END, END_ID, Ids, Positions
from ..support.threads import thread_count, work_in_order
from .runs import Runs, first_slot

# A full table takes no new pairs. The sample is in random order, so the common ones are in by then.
_MAX_SLOTS = 2**23
_KEY, _COUNT = range(2)


class Counts(NamedTuple):
    tokens: Array  # by id
    pairs: Array  # in the order of `pair_keys`
    pair_keys: Array  # left id * number of tokens + right id


def kernel_for(tokens: list[bytes]) -> Kernel:
    return Kernel(dict(zip(tokens, range(len(tokens)), strict=True)) | {END: END_ID})


@compiled
def _tally(
    ids: Ids, starts: Positions, weights: Array, tokens: Array, pairs: Array, room: int
) -> int:
    """Adds to `tokens` and the hash table `pairs`. Returns how many more pairs the table takes."""
    for run, weight in enumerate(weights):
        tokens[uint64(ids[starts[run]])] += weight
        for at in range(uint64(starts[run] + 1), uint64(starts[run + 1])):
            tokens[uint64(ids[at])] += weight
            key = ids[at - uint64(1)] * len(tokens) + ids[at]
            slot = first_slot(key, len(pairs))
            while pairs[slot, _COUNT] and pairs[slot, _KEY] != key:
                slot = (slot + uint64(1)) & uint64(len(pairs) - 1)
            if not pairs[slot, _COUNT]:
                if not room:
                    continue
                pairs[slot, _KEY], room = key, room - 1
            pairs[slot, _COUNT] += weight
    return room


def count(kernel: Kernel, size: int, batches: list[Runs]) -> Counts:
    """`size` is the number of tokens that the kernel has."""
    stream_bytes = sum(len(runs.stream) for runs in batches)
    slots = min(_MAX_SLOTS, 1 << (16 * size + stream_bytes // 8).bit_length())
    tokens, pairs, room = np.zeros(size, np.int64), np.zeros((slots, 2), np.int64), slots * 3 // 4

    def match(runs: Runs) -> tuple[Ids, Positions]:
        return kernel.match(runs.stream, len(runs.weights))

    def tally(runs: Runs, matched: tuple[Ids, Positions]) -> None:
        nonlocal room
        room = _tally(*matched, runs.weights, tokens, pairs, room)

    # Batches are tallied in order, so the counts do not depend on the number of threads.
    work_in_order(batches, match, tally, thread_count())
    is_used = pairs[:, _COUNT] > 0
    return Counts(tokens, pairs[:, _COUNT][is_used], pairs[:, _KEY][is_used])
