"""Decodes by copying each id's bytes out of one buffer that holds all tokens.

    buffer    a b c _ t h e          spans    id 0: (0, 1)    id 1: (1, 2)    id 2: (3, 4)
    ids       1 2 0             ->   b c _ t h e a

It reads lists and makes strings through Python's stable ABI, in which an object is its `id`.
"""

from functools import cache
from typing import Any

import numpy as np

from .compiling import Array, compiled_with_gil, python_function, uint64
from .intrinsics import CHUNK, copy_chunk, likely

_list_size = python_function("PyList_Size", "intp", "intp")
_get_item = python_function("PyList_GetItem", "intp", "intp", "intp")
_set_item = python_function("PyList_SetItem", "intc", "intp", "intp", "intp")
_as_number = python_function("PyLong_AsLongLong", "int64", "intp")
_new_string = python_function("PyUnicode_DecodeUTF8", "intp", "intp", "intp", "intp")
_clear_error = python_function("PyErr_Clear", "void")

_DONE, _BAD_INPUT, _NEEDS_ROOM = range(3)
_SIZE_BITS = 32
_REPLACE = np.frombuffer(b"replace\0", np.uint8)
_NO_IDS = np.empty((0, 0), np.int64)
_USUAL_BYTES = 8  # for each id; a row that needs more is decoded again


def _gather(
    spans: Array, buffer: Array, lists: int, ids: Array, strips: bool, out: Array, texts: int
) -> int:
    """The rows are in `lists` or, if that is 0, in `ids`. `texts` is the list to fill."""
    for row in range(_list_size(texts)):
        items = _get_item(lists, row) if lists else 0
        count, written = _list_size(items) if lists else ids.shape[1], uint64(0)
        if count < 0:
            _clear_error()
            return _BAD_INPUT
        for at in range(count):
            token_id = _as_number(_get_item(items, at)) if lists else ids[row, at]
            if not likely(uint64(token_id) < uint64(len(spans))):
                if token_id >= 0:
                    continue  # models pad their embeddings, so they can predict ids past the end
                _clear_error()
                return _BAD_INPUT
            span = spans[uint64(token_id)]
            start, size = span >> uint64(_SIZE_BITS), span & uint64((1 << _SIZE_BITS) - 1)
            if not likely(written + size + uint64(CHUNK) <= uint64(len(out))):
                return _NEEDS_ROOM
            copy_chunk(out, written, buffer, start)
            if not likely(size <= CHUNK):
                for done in range(uint64(CHUNK), size, uint64(CHUNK)):
                    copy_chunk(out, written + uint64(done), buffer, start + uint64(done))
            written += size
        first = uint64(strips and written > 0 and out[0] == 0x20)
        text = _new_string(out.ctypes.data + first, written - first, _REPLACE.ctypes.data)
        if not text:
            raise MemoryError
        _set_item(texts, row, text)
    return _DONE


@cache
def _gather_for(kind: np.dtype) -> Any:
    """A compiled function serves one type of array."""
    return compiled_with_gil(_gather)


class Gatherer:
    def __init__(self, pieces: list[bytes], strips_first_space: bool) -> None:
        sizes = np.fromiter(map(len, pieces), np.uint64)
        self._spans = (sizes.cumsum() - sizes) << np.uint64(_SIZE_BITS) | sizes
        self._buffer = np.frombuffer(b"".join([*pieces, bytes(CHUNK)]), np.uint8)
        self._strips = strips_first_space

    def texts_of(self, rows: Any) -> list[str] | None:
        """Of a list of lists, or a matrix of integers. None if it holds anything else."""
        if type(rows) is list:
            lists, ids, longest = id(rows), _NO_IDS, len(rows[0])
        else:
            if rows.dtype == np.uint32:
                rows = rows.view(np.int32)  # no copy; an id that turns negative goes to Python
            kind = np.int32 if np.can_cast(rows.dtype, np.int32) else np.int64
            lists, ids, longest = 0, np.ascontiguousarray(rows, kind), rows.shape[1]
        gather, room = _gather_for(ids.dtype), _USUAL_BYTES * longest + (1 << 16) * (len(rows) > 1)
        while True:
            texts, out = [""] * len(rows), np.empty(room + CHUNK, np.uint8)
            outcome = gather(self._spans, self._buffer, lists, ids, self._strips, out, id(texts))
            if outcome != _NEEDS_ROOM:
                return texts if outcome == _DONE else None
            room = 4 * room + CHUNK
