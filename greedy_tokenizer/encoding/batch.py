"""Many texts in one buffer, as Arrow keeps them, so that a text needs no Python object.

data       h  i  y  o  u
offsets    0  2  2  5          the texts "hi", "" and "you"
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..matching.lexicon import Positions, bounds_of


def is_arrow(texts: Any) -> bool:
    """Asked without importing pyarrow, which a program that passes lists should not wait for."""
    return type(texts).__module__.startswith("pyarrow")


@dataclass(frozen=True, eq=False)
class TextBatch:
    """Text `i` is `data[offsets[i]:offsets[i + 1]]`. The first offset need not be 0."""

    data: NDArray[np.uint8]
    offsets: Positions
    is_valid: bool = True  # False: the encoder still has to call `validated`

    @classmethod
    def from_strings(cls, texts: Iterable[str]) -> "TextBatch":
        utf8 = list(map(str.encode, texts))
        return cls(np.frombuffer(b"".join(utf8), np.uint8), bounds_of(map(len, utf8)))

    @classmethod
    def from_arrow(cls, texts: Any, validate: bool = True) -> "TextBatch":
        """Reads an array of strings in place. Several chunks are copied into one buffer."""
        import pyarrow as pa

        check_arrow_strings(texts)
        if not len(texts):
            return cls.from_strings([])
        if isinstance(texts, pa.ChunkedArray):
            is_one = texts.num_chunks == 1
            texts = texts.chunk(0) if is_one else texts.cast(pa.large_string()).combine_chunks()
        if texts.type not in (pa.string(), pa.large_string()):
            return cls.from_arrow(texts.cast(pa.large_string()), validate)
        _, offsets, data = texts.buffers()
        width = np.int32 if texts.type == pa.string() else np.int64
        bounds = np.frombuffer(offsets, width, texts.offset + len(texts) + 1)[texts.offset :]
        batch = cls(np.frombuffer(data or b"", np.uint8), bounds.astype(np.int64), is_valid=False)
        return batch.validated() if validate else batch

    def validated(self) -> "TextBatch":
        """Raises ValueError unless each text is UTF-8: other bytes could pass for markers."""
        if self.is_valid:
            return self
        import pyarrow as pa

        def validate(offsets: Positions, kind: Any) -> None:
            buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.data)]
            pa.Array.from_buffers(kind, len(offsets) - 1, buffers).validate(full=True)

        # ASCII is valid wherever it is cut, so only its offsets need a look, which is far quicker.
        is_ascii = self.data[self.offsets[0] : self.offsets[-1]].max(initial=0) < 0x80
        validate(self.offsets, pa.large_binary() if is_ascii else pa.large_string())
        return replace(self, is_valid=True)

    @property
    def size(self) -> int:
        """The bytes of all texts."""
        return int(self.offsets[-1] - self.offsets[0])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        """A text as a view of its bytes or, for a slice, a batch that shares the buffer."""
        if isinstance(index, slice):
            first, stop, _ = index.indices(len(self))
            return TextBatch(self.data, self.offsets[first : max(first, stop) + 1], self.is_valid)
        index = range(len(self))[index]
        return self.data[self.offsets[index] : self.offsets[index + 1]].data

    def __iter__(self) -> Iterator[memoryview]:
        return (self.data[start:stop].data for start, stop in pairwise(self.offsets.tolist()))

    def strings(self) -> list[str]:
        return [str(text, "utf-8") for text in self.validated()]


def check_arrow_strings(texts: Any) -> None:
    import pyarrow as pa

    is_array = isinstance(texts, pa.Array | pa.ChunkedArray)
    kind: Any = texts.type if is_array else type(texts).__name__
    values = kind.value_type if is_array and pa.types.is_dictionary(kind) else kind
    if str(values) not in ("string", "large_string", "string_view"):
        raise TypeError(f"an Arrow array of texts must hold strings, not {kind}")
    if texts.null_count:
        raise ValueError(f"text {texts.is_null().index(True).as_py()} is null")
