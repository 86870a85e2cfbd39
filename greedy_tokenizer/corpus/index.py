"""The `.idx` file of Megatron's and RWKV-LM's memory-mapped data sets."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

_MAGIC, _VERSION = b"MMIDIDX\0\0", 1
_HEADER = struct.Struct("<9sQBQQ")  # magic, version, type code, sequences, document boundaries
_TYPE_CODES = {"|u1": 1, "|i1": 2, "<i2": 3, "<i4": 4, "<i8": 5, "<u2": 8}
_STEP = 1 << 16


def write_index(file: BinaryIO, lengths_path: Path, count: int, dtype: np.dtype) -> None:
    """Each document is one sequence. Goes in steps, to keep memory flat."""

    def steps() -> Iterator[np.ndarray]:
        for first in range(0, count, _STEP):
            yield np.fromfile(lengths_path, "<i4", _STEP, offset=4 * first)

    file.write(_HEADER.pack(_MAGIC, _VERSION, _TYPE_CODES[dtype.str], count, count + 1))
    for lengths in steps():
        file.write(lengths.data)
    offset = 0
    for lengths in steps():
        bounds = np.empty(len(lengths) + 1, "<i8")
        bounds[0] = offset
        np.multiply(lengths, dtype.itemsize, out=bounds[1:], dtype=np.int64)
        file.write(bounds.cumsum(out=bounds)[:-1].data)
        offset = int(bounds[-1])
    for first in range(0, count + 1, _STEP):
        file.write(np.arange(first, min(first + _STEP, count + 1), dtype="<i8").data)


class Index(NamedTuple):
    """Megatron can store a document as several sequences, such as its sentences."""

    dtype: np.dtype
    offsets: np.ndarray  # of each sequence in the `.bin`, in bytes
    first_sequences: np.ndarray  # of each document, and then the number of sequences
    bin_size: int

    def first_id_of(self, document: int) -> int:
        sequence = self.first_sequences[document]
        offset = self.offsets[sequence] if sequence < len(self.offsets) else self.bin_size
        return int(offset) // self.dtype.itemsize


def mapped(path: Path) -> np.ndarray:
    is_empty = not path.stat().st_size  # an empty file cannot be mapped
    return np.empty(0, np.uint8) if is_empty else np.asarray(np.memmap(path, mode="r"))


def read_index(path: Path) -> Index:
    data = mapped(path)
    if len(data) < _HEADER.size or bytes(data[: len(_MAGIC)]) != _MAGIC:
        raise ValueError("it is cut off, or is no index in Megatron's format")
    _, version, code, count, boundaries = _HEADER.unpack_from(data.data)
    dtypes = {code: np.dtype(name) for name, code in _TYPE_CODES.items()}
    if version != _VERSION or code not in dtypes:
        raise ValueError(f"cannot read version {version} of the format with the type code {code}")
    if len(data) != (size := _HEADER.size + 12 * count + 8 * boundaries):
        raise ValueError(f"it is cut off or damaged: it has {len(data):,} bytes, not {size:,}")
    tables = np.split(data[_HEADER.size :], [4 * count, 12 * count])
    lengths, offsets, firsts = map(np.ndarray.view, tables, ("<i4", "<i8", "<i8"))

    end = 0
    for first in range(0, count, _STEP):
        sizes = lengths[first : first + _STEP].astype(np.int64) * dtypes[code].itemsize
        ends = end + sizes.cumsum()
        if sizes.min() < 0 or np.any(ends - sizes != offsets[first : first + _STEP]):
            raise ValueError("it is damaged: its lengths and offsets do not agree")
        end = int(ends[-1])
    steps = (firsts[first : first + _STEP + 1] for first in range(0, boundaries, _STEP))
    is_sorted = all(np.all(step[:-1] <= step[1:]) for step in steps)
    if not (boundaries and firsts[0] == 0 and firsts[-1] == count and is_sorted):
        raise ValueError("it is damaged: its documents do not cover its sequences")
    return Index(dtypes[code], offsets, firsts, end)
