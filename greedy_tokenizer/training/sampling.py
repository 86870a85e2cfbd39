"""Draws an even sample from any amount of text, in one pass and in fixed memory.

The text is cut into blocks. A reservoir keeps a random choice of them in random order, so any part
of the sample is an even sample too.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

from ..matching.lexicon import END, TAIL_BYTES

SAMPLE_BYTES = 200_000_000
MAX_SAMPLE_BYTES = 4_000_000_000  # so that the weight of a run fits in 32 bits
BLOCK_BYTES = 4096

_BATCH_BYTES = 1024 * BLOCK_BYTES
_HELD_OUT_SHARE = 0.01
_TOO_FEW_TO_HOLD_OUT = 8  # blocks
_LONG_WORD = 64  # bytes
_UP_TO_LAST_GAP = re.compile(rb".*(?:\S(?= )|\n(?=\S)|\xff)", re.DOTALL)


class Sample(NamedTuple):
    blocks: bytearray  # of `BLOCK_BYTES` each, padded with at least one `END`
    held_out: bytearray  # more such blocks, to measure on
    is_partial: bool  # whether the input had more text than the sample


def draw_sample(
    stream: Iterable[bytes], max_bytes: int, seed: int, left_out: Sequence[str]
) -> Sample:
    """`stream` may come in pieces of any size. The texts in `left_out` are wiped from it."""
    blocks, random, is_partial = bytearray(), Random(seed), False
    for seen, block in enumerate(blocks_of(stream), 1):
        place = int(random.random() * seen) * BLOCK_BYTES
        if len(blocks) < max_bytes:
            blocks += blocks[place : place + BLOCK_BYTES]  # to make room for the new block
        else:
            is_partial = True
            if place >= len(blocks):
                continue
        blocks[place : place + BLOCK_BYTES] = block

    pattern = b"|".join(re.escape(text.encode()) for text in left_out)
    for match in re.finditer(pattern, blocks) if left_out else ():
        blocks[match.start() : match.end()] = END * len(match[0])
    return Sample(blocks, _hold_out(blocks), is_partial)


def blocks_of(stream: Iterable[bytes]) -> Iterator[bytearray]:
    waiting = bytearray()
    for piece in stream:
        waiting += piece
        while len(waiting) >= BLOCK_BYTES:
            stop = _end_of_block(waiting)
            yield waiting[:stop].ljust(BLOCK_BYTES, END)
            del waiting[:stop]
    if waiting:
        yield waiting.ljust(BLOCK_BYTES, END)


def _end_of_block(text: bytearray) -> int:
    """Between words if possible, or else between characters."""
    stop = BLOCK_BYTES - 1
    if gap := _UP_TO_LAST_GAP.match(text, stop - _LONG_WORD, stop):
        return gap.end()
    while text[stop] in TAIL_BYTES:
        stop -= 1
    return stop


def _hold_out(blocks: bytearray) -> bytearray:
    """Removes the last blocks, and returns them."""
    count = len(blocks) // BLOCK_BYTES
    if count <= _TOO_FEW_TO_HOLD_OUT:
        return bytearray()
    first = (count - math.ceil(count * _HELD_OUT_SHARE)) * BLOCK_BYTES
    held_out = blocks[first:]
    del blocks[first:]
    return held_out


def texts_in(blocks: bytearray) -> list[str]:
    return [text.decode() for text in re.findall(rb"[^\xff]+", blocks)]


def batches_in(blocks: bytearray) -> Iterator[list[str]]:
    """The texts, a few megabytes at a time."""
    return (texts_in(blocks[at : at + _BATCH_BYTES]) for at in range(0, len(blocks), _BATCH_BYTES))
