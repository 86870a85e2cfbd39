"""Truncation, templates and padding, for whole batches at once, as `tokenizers` defines them.

Each output row is a line of runs: padding, the template's slots, padding. One table of the runs'
lengths then gives every field by repeating a value for each run.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..encoding.jobs import Ragged
from ..matching.lexicon import Positions
from ..spec.template import Slot, Slots

Counts = TypeVar("Counts", int, Positions)


class Truncation(NamedTuple):
    max_length: int
    stride: int
    strategy: str
    direction: str


class Padding(NamedTuple):
    length: int | None
    pad_to_multiple_of: int | None
    direction: str
    pad_id: int
    pad_token: str
    pad_type_id: int

    def width(self, longest: int) -> int:
        width = longest if self.length is None else self.length
        return width + -width % (self.pad_to_multiple_of or 1)


class CannotShapeError(Exception):
    """The options contradict the texts. The stock class decides what happens then."""


class Window(NamedTuple):
    """For each output row, the part of one text's ids that it holds."""

    first: Positions
    size: Positions
    overflows: NDArray[np.bool_] | bool = False


def _least(a: Counts, b: Counts | int) -> Counts:
    return a - (a > b) * (a - b)


def _room(slots: Slots, texts: int, truncation: Truncation) -> int:
    room = int(truncation.max_length) - (len(slots) - texts)
    if room <= truncation.stride:
        raise CannotShapeError
    return room


def _kept(lengths: list[Counts], room: int, truncation: Truncation) -> list[Counts]:
    """In plain arithmetic, so that it serves one row's integers as well as a batch's arrays."""
    if len(lengths) == 1 and truncation.strategy != "only_second":
        return [_least(lengths[0], room)]
    first, second = lengths if len(lengths) == 2 else (lengths[0], lengths[0] * 0)
    excess = first + second - _least(first + second, room)
    if truncation.strategy == "longest_first":
        # The shorter text keeps up to half of the room. On a tie, that is the first.
        shorter = _least(_least(first, second), room // 2)
        own = shorter + (first > second) * (room - 2 * shorter)
        first_kept = first - (excess > 0) * (first - own)
    else:
        first_kept = first - excess * (truncation.strategy == "only_first")
    kept = [first_kept, first + second - excess - first_kept]
    for keep, length in zip(kept, (first, second), strict=True):
        if np.count_nonzero((keep < length) & (keep <= truncation.stride)):
            raise CannotShapeError
    return kept[: len(lengths)]


def kept_slices(parts: list[list[int]], slots: Slots, truncation: Truncation) -> list[slice] | None:
    """What truncation keeps of one row's texts. None if that is everything."""
    room = _room(slots, len(parts), truncation)
    if sum(lengths := list(map(len, parts))) <= room:
        return None
    kept = _kept(lengths, room, truncation)
    if truncation.direction == "left":
        return [slice(length - keep, None) for length, keep in zip(lengths, kept, strict=True)]
    return list(map(slice, kept))


def windows(
    texts: Sequence[Ragged], slots: Slots, truncation: Truncation | None, overflow: bool
) -> tuple[list[Window], Positions]:
    """One `Window` for each text of a pair, and which input each row comes from."""
    firsts, lengths = [t.starts[:-1] for t in texts], [t.starts[1:] - t.starts[:-1] for t in texts]
    samples = np.arange(len(lengths[0]))
    if truncation is None:
        return [Window(*both) for both in zip(firsts, lengths, strict=True)], samples
    kept = _kept(lengths, _room(slots, len(texts), truncation), truncation)
    if not overflow:
        if truncation.direction == "left":
            firsts = [first + n - k for first, n, k in zip(firsts, lengths, kept, strict=True)]
        return [Window(*both) for both in zip(firsts, kept, strict=True)], samples
    steps = [np.maximum(keep - truncation.stride, 1) for keep in kept]
    counts = [1 - (k - n) // step for k, n, step in zip(kept, lengths, steps, strict=True)]
    samples, numbers = _window_numbers(counts)
    result = []
    for first, length, keep, step, number in zip(
        firsts, lengths, kept, steps, numbers, strict=True
    ):
        skipped = number * step[samples]
        count = np.minimum(keep[samples], length[samples] - skipped)
        if truncation.direction == "left":
            skipped = length[samples] - skipped - count
        result.append(Window(first[samples] + skipped, count, number > 0))
    return result, samples


def _window_numbers(counts: list[Positions]) -> tuple[Positions, list[Positions]]:
    rows = np.prod(counts, axis=0)
    samples = np.repeat(np.arange(len(rows)), rows)
    row = np.arange(len(samples)) - (np.cumsum(rows) - rows)[samples]
    if len(counts) == 1:
        return samples, [row]
    # The order of `tokenizers`: (0, 0), each later first window with every second, then (0, 1)...
    seconds = counts[1][samples]
    later = rows[samples] - seconds
    in_later = (row > 0) & (row <= later)
    first = np.where(in_later, (row - 1) // seconds + 1, 0)
    return samples, [first, np.where(in_later, (row - 1) % seconds, np.maximum(row - later, 0))]


class Rows:
    """The output's rows. Fields come out flat: row `i` is `field[starts[i]:starts[i + 1]]`."""

    def __init__(self, parts: list[Window], slots: Slots, padding: Padding | None) -> None:
        self._parts, self._slots = parts, list(slots)
        unpadded = sum((part.size for part in parts[1:]), parts[0].size + len(slots) - len(parts))
        self.lengths, self._pad_at = unpadded, None
        runs = [1 if slot.text is None else parts[slot.text].size for slot in slots]
        if padding is not None:
            self.lengths = np.maximum(unpadded, padding.width(int(unpadded.max())))
            self._pad_at = 0 if padding.direction == "left" else len(slots)
            runs.insert(self._pad_at, self.lengths - unpadded)
            self._slots.insert(self._pad_at, Slot(None, padding.pad_id, padding.pad_type_id))
        self._runs = np.empty((len(self.lengths), len(runs)), np.int64)
        for column, run in enumerate(runs):
            self._runs[:, column] = run

    def _spread(self, values: Sequence[Any], dtype: Any) -> NDArray[Any]:
        table = np.empty(self._runs.shape, dtype)
        for column, value in enumerate(values):
            table[:, column] = value
        return table.ravel().repeat(self._runs.ravel())

    def _fill(
        self, sources: Sequence[NDArray[Any]], others: Sequence[int], dtype: Any
    ) -> NDArray[Any]:
        picked = [_pick(source, part) for source, part in zip(sources, self._parts, strict=True)]
        if len(self._slots) == 1:
            return picked[0].astype(dtype, copy=False)
        field = self._spread(others, dtype)
        for text, values in enumerate(picked):
            field[self._spread([slot.text == text for slot in self._slots], bool)] = values
        return field

    def ids(self, texts: Sequence[Ragged], dtype: Any) -> NDArray[Any]:
        return self._fill([t.ids for t in texts], [slot.token_id for slot in self._slots], dtype)

    def span_edges(self, texts: Sequence[Ragged], edge: int) -> NDArray[np.int64]:
        sources = [text.spans[edge] for text in texts if text.spans is not None]
        return self._fill(sources, [0] * len(self._slots), np.int64)

    def attention_mask(self, dtype: Any) -> NDArray[Any]:
        return self._spread([at != self._pad_at for at in range(len(self._slots))], dtype)

    def special_tokens_mask(self, dtype: Any) -> NDArray[Any]:
        return self._spread([slot.text is None for slot in self._slots], dtype)

    def type_ids(self, dtype: Any) -> NDArray[Any]:
        values = [
            slot.type_id
            if slot.text is None
            else np.where(self._parts[slot.text].overflows, slot.overflow_type_id, slot.type_id)
            for slot in self._slots
        ]
        return self._spread(values, dtype)


def _pick(source: NDArray[Any], window: Window) -> NDArray[Any]:
    total = int(window.size.sum())
    if total == len(source) and window.overflows is False:
        return source
    moves = window.first - (window.size.cumsum() - window.size)
    return source[moves.repeat(window.size) + np.arange(total)]
