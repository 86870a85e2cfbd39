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
def _fill_lists(rows: int, addresses: Array, keys: Array, lengths: Array) -> bool:
    # Compiled code checks no bounds, and here a wrong address would corrupt the interpreter.
    first, fits = 0, True
    for at in range(len(keys)):
        fits &= uint64(keys[at]) < uint64(len(addresses))
    for index in range(len(lengths)):
        if not fits or not 0 <= lengths[index] <= len(keys) - first:
            return False
        row = _new_list(lengths[index])
        if not row:
            raise MemoryError
        for at in range(lengths[index]):
            item = addresses[uint64(keys[uint64(first + at)])]
            _add_reference(item)
            _set_item(row, at, item)
        _set_item(rows, index, row)
        first += lengths[index]
    return True


def filled_lists(objects: NDArray[np.object_], keys: Ids, lengths: Positions) -> list[Any]:
    keys, lengths = np.ascontiguousarray(keys, np.int32), np.ascontiguousarray(lengths, np.int64)
    rows = [None] * len(lengths)
    if not _fill_lists(id(rows), np.frombuffer(objects, np.intp), keys, lengths):
        raise IndexError("the keys do not fit the objects or the rows")
    return rows
