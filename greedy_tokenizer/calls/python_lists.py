"""Arrays to Python lists, which costs more than the matching does."""

from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..matching.lexicon import Ids
from ..matching.toolkit import Toolkit
from .layout import Layout

_FEW = 256  # below this, the setting up costs more than it saves

_numbers: NDArray[np.object_] = np.array([None])


def _shared_numbers(count: int) -> NDArray[np.object_]:
    """None, 0, 1, 2... Lists that share these objects are quicker to make, and far smaller."""
    global _numbers
    numbers = _numbers
    if len(numbers) <= count:
        numbers = _numbers = np.append(np.array([None]), np.arange(count))
    return numbers


def _in_rows(flat: list[Any], layout: Layout) -> list[list[Any]]:
    if len(layout.listed_lengths) == 1:
        return [flat]
    rest = iter(flat)
    return [list(islice(rest, length)) for length in layout.listed_lengths]


def constant_rows(value: int, layout: Layout) -> list[list[int]]:
    return list(map([value].__mul__, layout.listed_lengths))


def number_rows(toolkit: Toolkit, flat: Ids, layout: Layout, likely_below: int) -> list[Any]:
    if len(flat) < _FEW or flat.max() >= likely_below:  # a template can name any id
        return _in_rows(flat.tolist(), layout)
    return toolkit.rows_of(_shared_numbers(likely_below)[1:], flat, layout.lengths)


def optional_rows(toolkit: Toolkit, flat: Ids, layout: Layout) -> list[list[int | None]]:
    """For numbers that count from 1, with 0 for None. The rows count from 0."""
    if len(flat) < _FEW:
        return _in_rows([number - 1 if number else None for number in flat.tolist()], layout)
    return toolkit.rows_of(_shared_numbers(int(flat.max(initial=0))), flat, layout.lengths)


def span_rows(toolkit: Toolkit, firsts: Ids, stops: Ids, layout: Layout) -> list[list[Any]]:
    """The texts of a batch repeat the same few spans, so each tuple is made once."""
    if len(firsts) >= _FEW:
        extents = stops - firsts
        width = int(extents.max()) + 1
        size = (int(firsts.max()) + 1) * width
        if size <= min(8 * len(firsts), np.iinfo(np.int32).max) and extents.min() >= 0:
            keys, used = firsts * width + extents, np.zeros(size, bool)
            used[keys] = True
            first, extent = np.divmod(np.flatnonzero(used), width)
            spans = zip(first.tolist(), (first + extent).tolist(), strict=True)
            table = np.empty(size, object)
            table[used] = np.fromiter(spans, object, len(first))
            return toolkit.rows_of(table, keys, layout.lengths)
    return _in_rows(list(zip(firsts.tolist(), stops.tolist(), strict=True)), layout)
