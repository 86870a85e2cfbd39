"""The `.idx` file of Megatron's and RWKV-LM's memory-mapped data sets."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

_TYPE_CODES = {"<u2": 8, "<i4": 4}
_STEP = 1 << 18


def write_index(file: BinaryIO, lengths_path: Path, count: int, dtype: np.dtype) -> None:
    """Each document is one sequence. Goes in steps, to keep memory flat."""

    def steps() -> Iterator[np.ndarray]:
        for first in range(0, count, _STEP):
            yield np.fromfile(lengths_path, "<i4", _STEP, offset=4 * first)

    file.write(struct.pack("<9sQBQQ", b"MMIDIDX\0\0", 1, _TYPE_CODES[dtype.str], count, count + 1))
    for lengths in steps():
        file.write(lengths.data)
    offset = 0
    for lengths in steps():
        ends = offset + np.cumsum(lengths, dtype="<i8") * dtype.itemsize
        file.write(np.append(offset, ends[:-1]).astype("<i8").data)
        offset = int(ends[-1])
    for first in range(0, count + 1, _STEP):
        file.write(np.arange(first, min(first + _STEP, count + 1), dtype="<i8").data)
