"""Finds the first of some strings in a stream, compiled by numba.

It looks for their first bytes in whole vectors, and walks a trie from each place that has one.
"""

import numpy as np

from ..matching.lexicon import Finder
from .compiling import WIDTH, Array, bits_where, compiled_with_gil, lowest_bit, uint32, uint64
from .table import build_table

_FOUND = 1


# Matching comes next, and giving up the GIL for a moment can mean a long wait to get it back.
@compiled_with_gil
def _find(cells: Array, label: Array, pops: Array, leads: Array, stream: bytes, start: int) -> int:
    for group in range(start, len(stream), WIDTH):
        bits = uint64(0)
        if group + WIDTH > len(stream):
            bits = ~bits >> uint64(group + WIDTH - len(stream))
        else:
            for lead in leads:
                bits |= bits_where(stream, group, 255, lead)
        while bits:
            bit = lowest_bit(bits)
            bits &= bits - uint64(1)
            base = uint64(0)
            for at in range(uint64(group + bit), uint64(len(stream))):
                node = base + uint64(stream[at])
                if label[node] != stream[at]:
                    break
                if pops[node] == _FOUND:
                    return group + bit
                base = uint64(uint32(cells[node]))
    return -1


def finder(needles: list[bytes]) -> Finder:
    table = build_table({bytes([byte]): 0 for byte in range(256)} | dict.fromkeys(needles, _FOUND))
    leads = np.array(sorted({needle[0] for needle in needles}), np.uint8)
    return _find.bound((table.cells, table.label, table.pops, leads), b"", 0)
