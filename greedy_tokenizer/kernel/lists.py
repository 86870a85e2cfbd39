"""Fills Python lists from compiled code, at twice the speed of `take` and `tolist`.

It calls three functions of Python's stable ABI, in which an object is its `id`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..matching.lexicon import Ids, Positions
from .compiling import Array, compiled_with_gil, python_function, uint64

_new_list = python_function("PyList_New", "intp", "intp")
_add_reference = python_function("Py_IncRef", "void", "intp")
_set_item = python_function("PyList_SetItem", "intc", "intp", "intp", "intp")


@compiled_with_gil
def _fill(rows: int, addresses: Array, keys: Array, lengths: Array) -> None:
    first = 0
    for index in range(len(lengths)):
        row = _new_list(lengths[index])
        if not row:
            raise MemoryError
        for at in range(lengths[index]):
            item = addresses[uint64(keys[uint64(first + at)])]
            _add_reference(item)
            _set_item(row, at, item)
        _set_item(rows, index, row)
        first += lengths[index]


def rows_of(objects: NDArray[np.object_], keys: Ids, lengths: Positions) -> list[Any]:
    keys, lengths = np.ascontiguousarray(keys, np.int32), np.ascontiguousarray(lengths, np.int64)
    # Compiled code checks no bounds, and here a wrong address would corrupt the interpreter.
    if (
        lengths.sum() != len(keys)
        or keys.min(initial=0) < 0
        or keys.max(initial=-1) >= len(objects)
    ):
        raise IndexError("the keys do not fit the objects or the rows")
    rows = [None] * len(lengths)
    _fill(id(rows), np.frombuffer(objects, np.intp), keys, lengths)
    return rows
