"""Truncation, templates and padding, as `tokenizers` defines them.

A row has a column for each slot of the template, and one for padding. The table of *windows* says
which of a text's ids each row holds. Then any field can be *spread* over the rows:

    slots     <s>  text     </s>  padding
    ids       1    7  8  9  2     0  0
    mask      1    1  1  1  1     0  0

The two loops are for `Toolkit.loop`, which compiles them where there is a compiler.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..definition.template import Slot, Slots
from ..matching.lexicon import Ids, Positions
from ..matching.toolkit import Toolkit
from ..preprocessing.pipeline import NO_NUMBERS

_STRATEGIES = {"longest_first": 0, "only_first": 1, "only_second": 2}
_NO_LIMIT = 2**62
# The lines of the table of windows. The last three come once for each text of a pair.
_SAMPLE, _LENGTH, _FIRST, _SIZE, _OVERFLOWS = range(5)
_FOR_EACH_TEXT, _WINDOW_LINES = 3, 8
_TOKEN_COLUMN, _PADDING_COLUMN = -1, -2  # the others have the number of their text


class Truncation(NamedTuple):
    max_length: int
    stride: int
    strategy: str
    direction: str

    def room(self, slots: Slots, texts: int = 1) -> int:
        """How many ids the texts of a row may keep, beside the template's special tokens."""
        return min(int(self.max_length) - (len(slots) - texts), _NO_LIMIT)


class Padding(NamedTuple):
    length: int | None
    pad_to_multiple_of: int | None
    direction: str
    pad_id: int
    pad_type_id: int


class CannotLayOutError(Exception):
    """The options contradict the texts. The stock class decides what happens then."""


def _find_windows(
    starts: Positions,
    texts: int,
    extra: int,
    room: int,
    stride: int,
    strategy: int,
    from_left: bool,
    overflows: bool,
    windows: Positions,
) -> int:
    """Fills `windows` as far as it has room. Gives the rows needed, or -1 if truncation fails."""
    samples, row = (len(starts) - 1) // texts, 0
    for sample in range(samples):
        first, second = starts[sample + 1] - starts[sample], 0
        if texts == 2:
            second = starts[samples + sample + 1] - starts[samples + sample]
        first_kept, second_kept, firsts, seconds = first, second, 1, 1
        if first + second > room:
            shorter = min(first, second, room // 2)  # on a tie, the first text is the shorter
            first_kept = room - shorter if first > second else shorter
            first_kept = (first_kept, room - second, first)[strategy]
            second_kept = room - first_kept
            if first > first_kept <= stride or second > second_kept <= stride:
                return -1
            if overflows and first_kept < first:
                firsts = 1 - (first_kept - first) // (first_kept - stride)
            if overflows and second_kept < second:
                seconds = 1 - (second_kept - second) // (second_kept - stride)
        for number in range(min(firsts * seconds, windows.shape[1] - row)):
            # The order is (0, 0), each later first window with every second, then (0, 1)...
            turn = number + seconds - 1 if number else 0
            turn -= (firsts * seconds - 1) * (turn >= firsts * seconds)
            windows[_SAMPLE, row + number], windows[_LENGTH, row + number] = sample, extra
            for text in range(texts):
                length, kept = (second, second_kept) if text else (first, first_kept)
                skipped = (turn % seconds if text else turn // seconds) * (kept - stride)
                size, line = min(kept, length - skipped), text * _FOR_EACH_TEXT
                before = length - skipped - size if from_left else skipped
                windows[line + _FIRST, row + number] = starts[text * samples + sample] + before
                windows[line + _SIZE, row + number] = size
                windows[line + _OVERFLOWS, row + number] = skipped > 0
                windows[_LENGTH, row + number] += size
        row += firsts * seconds
    return row


def _spread(
    windows: Positions, columns: Ids, width: int, fillers: Ids, values: Ids, heads: Ids, out: Ids
) -> None:
    """Writes the rows to `out`. A text's column takes `values`, but its first one from `heads`.

    Other columns, and all of them if `values` is empty, repeat their number in `fillers`. That has
    two for each column: one for a text's first window, and one for the windows that overflow.
    """
    at = 0
    for row in range(windows.shape[1]):
        for column in range(len(columns)):
            text, size, filler = columns[column], 1, fillers[2 * column]
            line = max(text, 0) * _FOR_EACH_TEXT
            if text == _PADDING_COLUMN:
                size = max(width - windows[_LENGTH, row], 0)
            elif text >= 0:
                size = windows[line + _SIZE, row]
                filler = fillers[2 * column + windows[line + _OVERFLOWS, row]]
            run, at = out[at : at + size], at + size
            if text >= 0 and size and len(values):
                source = values[windows[line + _FIRST, row] :]
                for place in range(size):
                    run[place] = source[place]
                run[0] = heads[windows[line + _FIRST, row]]
            else:
                for place in range(size):
                    run[place] = filler


@lru_cache(maxsize=256)
def _columns_of(
    slots: Slots, padding: Padding | None
) -> tuple[Ids, dict[str, Ids], dict[str, int]]:
    """Each column's kind, each field's fillers, and the fields whose fillers are all the same."""
    columns = [(_TOKEN_COLUMN if slot.text is None else slot.text, slot) for slot in slots]
    if padding:
        pad = Slot(None, padding.pad_id, padding.pad_type_id, padding.pad_type_id)
        columns.insert(0 if padding.direction == "left" else len(slots), (_PADDING_COLUMN, pad))
    fillers = {
        "input_ids": [(slot.token_id,) * 2 for _, slot in columns],
        "token_type_ids": [(slot.type_id, slot.overflow_type_id) for _, slot in columns],
        "attention_mask": [(text != _PADDING_COLUMN,) * 2 for text, _ in columns],
        "special_tokens_mask": [(text < 0,) * 2 for text, _ in columns],
        "sequence_ids": [(max(text + 1, 0),) * 2 for text, _ in columns],
        "": [(0, 0)] * len(columns),
    }
    arrays = {name: np.array(pairs, np.int32).ravel() for name, pairs in fillers.items()}
    constants = {name: int(each[0]) for name, each in arrays.items() if len(set(each)) == 1}
    return np.array([text for text, _ in columns], np.int32), arrays, constants


class Layout:
    """The rows of an answer. Fields come out flat, with one row after another."""

    def __init__(
        self,
        toolkit: Toolkit,
        starts: Positions,
        slots: Slots,
        texts: int = 1,
        truncation: Truncation | None = None,
        padding: Padding | None = None,
        overflows: bool = False,
    ) -> None:
        """`starts` has all the first texts and then, with `texts=2`, all the second ones."""
        self._toolkit, self._width = toolkit, 0
        self._columns, self._fillers, self.constants = _columns_of(slots, padding)
        extra, rule = len(slots) - texts, (_NO_LIMIT, 0, 0, False)
        if truncation:
            _, stride, strategy, direction = truncation
            room = truncation.room(slots, texts)
            rule = room, min(int(stride), _NO_LIMIT), _STRATEGIES[strategy], direction == "left"
        self._task = starts, texts, extra, *rule, overflows
        # None where each row is just its text.
        self._windows = self._found_windows() if truncation or len(self._columns) > 1 else None
        self.lengths = starts[1:] - starts[:-1] if self._windows is None else self._windows[_LENGTH]
        if padding:
            longest = max(self.lengths.tolist()) if padding.length is None else padding.length
            self._width = int(longest + -longest % int(padding.pad_to_multiple_of or 1))
            self.lengths = np.maximum(self.lengths, self._width)
        self.listed_lengths: list[int] = self.lengths.tolist()

    def _found_windows(self) -> Positions:
        starts, texts, _, room, stride, *_ = self._task
        find, room_for, rows = self._toolkit.loop(_find_windows), 0, (len(starts) - 1) // texts
        while rows > room_for:
            room_for, windows = rows, np.empty((_WINDOW_LINES, rows), np.int64)
            rows = find(*self._task, windows)
        if rows < 0 or room <= stride:
            raise CannotLayOutError
        return windows

    @property
    def samples(self) -> Positions:
        """The input that each row comes from."""
        return np.arange(len(self.lengths)) if self._windows is None else self._windows[_SAMPLE]

    def spread(self, field: str = "", values: Ids = NO_NUMBERS, heads: Ids | None = None) -> Ids:
        """`values` has a number for each token. Special tokens and padding get `field`'s, or 0."""
        if self._windows is None and len(values) and heads is None:
            return values
        windows = self._found_windows() if self._windows is None else self._windows
        out = np.empty(sum(self.listed_lengths), np.int32)
        heads = values if heads is None else heads
        self._toolkit.loop(_spread)(
            windows, self._columns, self._width, self._fillers[field], values, heads, out
        )
        return out
