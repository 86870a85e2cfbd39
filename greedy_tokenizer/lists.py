"""Arrays to Python lists, which costs more than the matching does."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BLOCK = 1 << 15
_FEW = 256  # below this, the setting up costs more than it saves

_ints: NDArray[np.object_] = np.empty(0, object)


def _shared_ints(count: int) -> NDArray[np.object_]:
    """Pointing at ready `int` objects is faster than making new ones, and a quarter of the size."""
    global _ints
    ints = _ints
    if len(ints) < count:
        ints = _ints = np.arange(count).astype(object)
    return ints


def split_rows(flat: NDArray[Any], lengths: NDArray[np.int64]) -> list[list[Any]]:
    bounds = [0, *lengths.cumsum().tolist()]
    return [flat[start:stop].tolist() for start, stop in pairwise(bounds)]


def constant_rows(value: int, lengths: NDArray[np.int64]) -> list[list[int]]:
    return list(map([value].__mul__, lengths.tolist()))


def id_rows(ids: NDArray[Any], lengths: NDArray[np.int64], vocabulary_size: int) -> list[list[int]]:
    if len(ids) < _FEW or ids.max() >= vocabulary_size:  # a template can name any id
        return split_rows(ids, lengths)
    ints, rows = _shared_ints(vocabulary_size), []
    ends = lengths.cumsum()
    block_ends = np.flatnonzero(np.diff(ends // _BLOCK)) + 1
    for first, stop in pairwise([0, *block_ends.tolist(), len(ends)]):
        block = ids[ends[first] - lengths[first] : ends[stop - 1]]
        rows += split_rows(ints.take(block), lengths[first:stop])
    return rows


def span_rows(
    starts: NDArray[np.int64], stops: NDArray[np.int64], lengths: NDArray[np.int64]
) -> list[list[tuple[int, int]]]:
    """The texts of a batch repeat the same few spans, so each tuple is made once."""
    width = int((stops - starts).max(initial=0)) + 1
    size = (int(starts.max(initial=0)) + 1) * width
    if size > 8 * len(starts):
        return split_rows(_tuples(starts, stops), lengths)
    keys = starts * width + (stops - starts)
    used = np.zeros(size, bool)
    used[keys] = True
    first, extent = np.divmod(np.flatnonzero(used), width)
    table = np.empty(size, object)
    table[used] = _tuples(first, first + extent)
    return split_rows(table.take(keys), lengths)


def _tuples(starts: NDArray[np.int64], stops: NDArray[np.int64]) -> NDArray[np.object_]:
    return np.fromiter(zip(starts.tolist(), stops.tolist(), strict=True), object, len(starts))
