"""Turns a batch of texts into a stream: any prefix before each text, and `END` after it."""

from collections.abc import Sequence

import numpy as np

from ..matching.lexicon import END, Positions
from ..preprocessing.steps import Prefix
from .compiling import Array, compiled, uint64
from .intrinsics import CHUNK, copy_chunk, likely
from .prepared_text import END_BYTE

_STEP = 4 * CHUNK  # most short texts are copied in one step, so that the loop's end is predicted
_NO_PREFIX = Prefix(b"")


@compiled
def _join(
    prefix: bytes,
    if_missing: bool,
    if_present: bool,
    ends_texts: bool,
    data: Array,
    offsets: Array,
    out: Array,
    out_offsets: Array,
) -> None:
    written, out_offsets[0] = uint64(0), 0
    for text in range(1, len(offsets)):
        start, stop = uint64(offsets[text - 1]), uint64(offsets[text])
        if len(prefix) and start < stop:
            is_present = stop - start >= len(prefix)
            for at in range(len(prefix)):
                is_present = is_present and data[start + uint64(at)] == prefix[at]
                out[written + uint64(at)] = prefix[at]
            written += uint64(len(prefix) * (if_present if is_present else if_missing))
        if likely(stop + uint64(_STEP) <= len(data)):
            for done in range(uint64(0), stop - start, uint64(_STEP)):
                for more in range(done, done + uint64(_STEP), uint64(CHUNK)):
                    copy_chunk(out, written + more, data, start + more)
        else:
            for done in range(stop - start):
                out[written + done] = data[start + done]
        written += stop - start
        out[written] = END_BYTE
        written += uint64(ends_texts)
        out_offsets[text] = written


def joined_batch(data: Array, offsets: Positions, prefixes: Sequence[Prefix]) -> memoryview:
    """The offsets must lie inside the data, as compiled code checks no bounds."""
    data, offsets = np.ascontiguousarray(data, np.uint8), np.ascontiguousarray(offsets, np.int64)
    for number, prefix in enumerate(prefixes or [_NO_PREFIX], 1):
        growth = (len(prefix.text) + len(END)) * len(offsets)
        out = np.empty(offsets[-1] - offsets[0] + growth + _STEP, np.uint8)
        out_offsets = np.empty_like(offsets)
        _join(*prefix[:3], number >= len(prefixes), data, offsets, out, out_offsets)
        data, offsets = out, out_offsets
    data[offsets[-1]] = END_BYTE
    return data[: offsets[-1] + 1].data
