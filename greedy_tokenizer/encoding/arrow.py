"""Reads Arrow string arrays through their buffers, so that pyarrow is never imported here."""

import re
from itertools import pairwise
from typing import Any

import numpy as np

_OFFSET_TYPES = {"string": np.int32, "large_string": np.int64}


def is_arrow(texts: Any) -> bool:
    return type(texts).__module__.startswith("pyarrow")


def utf8_views(texts: Any) -> list[memoryview]:
    """Each string's bytes, where they lie."""
    kind = str(getattr(texts, "type", type(texts).__name__))
    if kind == "string_view" or re.match(r"dictionary<values=(large_)?string", kind):
        return utf8_views(texts.cast("large_string"))
    if kind not in _OFFSET_TYPES or not hasattr(texts, "null_count"):
        raise TypeError(f"an Arrow array of texts must hold strings, not {kind}")
    if texts.null_count:
        raise ValueError(f"text {texts.is_null().index(True).as_py()} is null")
    views = []
    for chunk in filter(len, getattr(texts, "chunks", [texts])):
        chunk.validate(full=True)  # invalid UTF-8 could pass for the stream's markers
        _, offsets, data = chunk.buffers()
        bounds = np.frombuffer(offsets, _OFFSET_TYPES[kind], chunk.offset + len(chunk) + 1)
        whole = memoryview(data or b"").cast("B")
        views += [whole[start:stop] for start, stop in pairwise(bounds[chunk.offset :].tolist())]
    return views
