"""Arrays to Python lists, which costs more than the matching does."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .lexicon import Ids, Matcher, Positions

_FEW = 256  # below this, the setting up costs more than it saves

_ints: NDArray[np.object_] = np.empty(0, object)


def _shared_ints(count: int) -> NDArray[np.object_]:
    """Pointing at ready `int` objects is faster than making new ones, and a quarter of the size."""
    global _ints
    ints = _ints
    if len(ints) < count:
        ints = _ints = np.arange(count).astype(object)
    return ints


def split_rows(flat: NDArray[Any], lengths: Positions) -> list[list[Any]]:
    bounds = [0, *lengths.cumsum().tolist()]
    return [flat[start:stop].tolist() for start, stop in pairwise(bounds)]


def constant_rows(value: int, lengths: Positions) -> list[list[int]]:
    return list(map([value].__mul__, lengths.tolist()))


def id_rows(
    matcher: Matcher, ids: Ids, lengths: Positions, vocabulary_size: int
) -> list[list[int]]:
    if len(ids) < _FEW or ids.max() >= vocabulary_size:  # a template can name any id
        return split_rows(ids, lengths)
    return matcher.rows_of(_shared_ints(vocabulary_size), ids, lengths)


def span_rows(
    matcher: Matcher, starts: Positions, stops: Positions, lengths: Positions
) -> list[list[tuple[int, int]]]:
    """The texts of a batch repeat the same few spans, so each tuple is made once."""
    extents = stops - starts
    width = int(extents.max(initial=0)) + 1
    size = (int(starts.max(initial=0)) + 1) * width
    if size > min(8 * len(starts), np.iinfo(np.int32).max):
        return split_rows(_tuples(starts, stops), lengths)
    keys = starts * width + extents
    used = np.zeros(size, bool)
    used[keys] = True
    first, extent = np.divmod(np.flatnonzero(used), width)
    table = np.empty(size, object)
    table[used] = _tuples(first, first + extent)
    return matcher.rows_of(table, keys, lengths)


def _tuples(starts: Positions, stops: Positions) -> NDArray[np.object_]:
    return np.fromiter(zip(starts.tolist(), stops.tolist(), strict=True), object, len(starts))
