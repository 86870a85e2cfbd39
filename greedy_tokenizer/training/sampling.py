"""Draws an even sample from any amount of text, in one pass and in fixed memory.

The text is cut into blocks. A reservoir keeps a random choice of them in random order, so any part
of the sample is an even sample too.
"""

import math
import re
from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

from ..matching.lexicon import END, TAIL_BYTES

SAMPLE_BYTES = 200_000_000
MAX_SAMPLE_BYTES = 4_000_000_000  # so that the weight of a run fits in 32 bits
BLOCK_BYTES = 4096

_HELD_OUT_SHARE = 0.01
_TOO_FEW_TO_HOLD_OUT = 8  # blocks
_LONG_WORD = 64  # bytes
_UP_TO_LAST_GAP = re.compile(rb".*(?:\S(?= )|\n(?=\S)|\xff)", re.DOTALL)


class Sample(NamedTuple):
    blocks: bytearray  # each is filled up with at least one `END`
    held_out: list[str]
    is_partial: bool


def draw_sample(stream: Iterable[bytes], max_bytes: int, seed: int, left_out: list[str]) -> Sample:
    """`stream` may come in pieces of any size. The texts in `left_out` are wiped from it."""
    blocks, random, is_partial = bytearray(), Random(seed), False
    for seen, block in enumerate(_blocks(stream), 1):
        place = int(random.random() * seen) * BLOCK_BYTES
        if len(blocks) < max_bytes:
            blocks += blocks[place : place + BLOCK_BYTES]  # moves aside for the new one
        else:
            is_partial = True
            if place >= len(blocks):
                continue
        blocks[place : place + BLOCK_BYTES] = block.ljust(BLOCK_BYTES, END)

    for match in re.finditer(b"|".join(re.escape(text.encode()) for text in left_out), blocks):
        blocks[match.start() : match.end()] = END * len(match[0])
    return Sample(blocks, _hold_out(blocks), is_partial)


def _blocks(stream: Iterable[bytes]) -> Iterator[bytearray]:
    waiting = bytearray()
    for piece in stream:
        waiting += piece
        while len(waiting) >= BLOCK_BYTES:
            stop = _end_of_block(waiting)
            yield waiting[:stop]
            del waiting[:stop]
    if waiting:
        yield waiting


def _end_of_block(text: bytearray) -> int:
    """Between words if possible, or else between characters."""
    stop = BLOCK_BYTES - 1
    if gap := _UP_TO_LAST_GAP.match(text, stop - _LONG_WORD, stop):
        return gap.end()
    while text[stop] in TAIL_BYTES:
        stop -= 1
    return stop


def _hold_out(blocks: bytearray) -> list[str]:
    """Take the last blocks away, and give their texts."""
    count = len(blocks) // BLOCK_BYTES
    if count <= _TOO_FEW_TO_HOLD_OUT:
        return []
    first = (count - math.ceil(count * _HELD_OUT_SHARE)) * BLOCK_BYTES
    texts = texts_in(blocks[first:])
    del blocks[first:]
    return texts


def texts_in(blocks: bytearray) -> list[str]:
    return [text.decode() for text in re.findall(rb"[^\xff]+", blocks)]
