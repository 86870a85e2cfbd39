"""Reads the documents of a `.bin` and `.idx` pair back."""

import operator
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np

from ..storage.files import StrPath, blaming
from .index import mapped, read_index


def read_corpus(prefix: StrPath) -> "Corpus":
    """The documents in `PREFIX.bin` and `PREFIX.idx`, as `encode` or Megatron writes them.

    >>> corpus = read_corpus("out/corpus")
    >>> corpus[0]
    array([15496,   995, 50256])

    The files are mapped, not loaded. Files that are cut off or are no pair raise a `ValueError`.
    """
    name = os.path.abspath(prefix)
    if name.endswith((".bin", ".idx")) and not os.path.exists(f"{name}.idx"):
        name = name[: -len(".bin")]
    return Corpus(name)


class Corpus(Sequence[np.ndarray]):
    """Each item is a new int64 array, which PyTorch takes as it is.

    `ids` is all of the `.bin` as one read-only array, in the type that the file has.
    """

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        bin_path, idx_path = Path(f"{prefix}.bin"), Path(f"{prefix}.idx")
        with blaming(idx_path):
            self._index = read_index(idx_path)
        if (size := bin_path.stat().st_size) != self._index.bin_size:
            raise ValueError(
                f"{bin_path} has {size:,} bytes, but {idx_path.name} is for "
                f"{self._index.bin_size:,}. It is cut off, or the two do not belong together."
            )
        self.ids = mapped(bin_path).view(self._index.dtype)

    def __len__(self) -> int:
        return len(self._index.first_sequences) - 1

    @overload
    def __getitem__(self, item: int) -> np.ndarray: ...
    @overload
    def __getitem__(self, item: slice) -> list[np.ndarray]: ...
    def __getitem__(self, item: int | slice) -> np.ndarray | list[np.ndarray]:
        if isinstance(item, slice):
            return [self[number] for number in range(len(self))[item]]
        if not -len(self) <= (number := operator.index(item)) < len(self):
            raise IndexError(f"there is no document {number}: the corpus has {len(self):,}, from 0")
        number %= len(self)
        start, stop = map(self._index.first_id_of, (number, number + 1))
        return self.ids[start:stop].astype(np.int64)

    def __reduce__(self) -> tuple[Any, ...]:
        """A `DataLoader`'s worker maps the files for itself, instead of being sent a copy."""
        return Corpus, (self._prefix,)

    def __repr__(self) -> str:
        return f"<Corpus {self._prefix!r}: {len(self):,} documents, {len(self.ids):,} tokens>"
