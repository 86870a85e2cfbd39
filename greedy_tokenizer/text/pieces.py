"""A job's texts as one string, so that a step costs one call however many texts there are.

Markers divide it into pieces. They are the lone surrogates that stand for the stream's marker
bytes, and no valid text has one.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..matching.lexicon import ADDED, BOUNDARY, END

Codes = NDArray[np.integer[Any]]

MARKERS = (END + ADDED + BOUNDARY).decode(errors="surrogateescape")
TEXT_BREAK, TOKEN_BREAK, WORD_START = list(MARKERS)

_MAX_KNOWN, _MAX_KNOWN_CHARS = 1 << 16, 32


class Memo(dict[str, str]):
    """`each_piece` for short strings that come again and again. Its size is bounded."""

    def __init__(self, rewrite: Callable[[str], str]) -> None:
        self._rewrite = rewrite

    def __missing__(self, text: str) -> str:
        result = each_piece(text, self._rewrite)
        if len(self) >= _MAX_KNOWN:
            self.clear()
        if len(text) <= _MAX_KNOWN_CHARS:
            self[text] = result
        return result


def as_stream(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def each_piece(text: str, rewrite: Callable[[str], str], markers: str = MARKERS) -> str:
    """`rewrite` has to leave the empty string empty."""
    if not (markers := "".join(filter(text.__contains__, markers))):
        return rewrite(text)
    outer, inner = markers[0], markers[1:]
    parts = text.split(outer)
    return outer.join(
        [each_piece(p, rewrite, inner) for p in parts] if inner else map(rewrite, parts)
    )


# NumPy's strings take surrogates at full speed, where the UTF-32 codec calls an error handler.
def codes_of(text: str) -> Codes:
    return np.array([text]).view(np.uint32)[: len(text)]


def text_of(codes: Codes) -> str:
    if not len(codes):
        return ""
    text: str = codes.astype(np.uint32, copy=False).view(f"U{len(codes)}").item()
    return text.ljust(len(codes), "\0")  # NumPy takes NULs at the end for padding


def looked_up(table: NDArray[np.uint8], codes: Codes, learn: Callable[[int], None]) -> Any:
    """`table[codes]`, after `learn` has filled in each entry that is still 0."""
    if (found := table.take(codes)).all():
        return found
    for code in np.flatnonzero(np.bincount(codes[found == 0])).tolist():
        learn(code)
    return table.take(codes)


def interleaved(values: NDArray[Any], new: int, wanted: NDArray[np.bool_], kept: Any = True) -> Any:
    """The values that are `kept`, with `new` before each place where it is `wanted`."""
    both, chosen = np.empty(2 * len(values), values.dtype), np.empty(2 * len(values), bool)
    both[::2], both[1::2], chosen[::2], chosen[1::2] = new, values, wanted, kept
    return both.compress(chosen)
