"""Cuts literal strings out of the text, as `tokenizers` cuts added tokens: leftmost, then longest.

It looks for their first bytes in whole vectors, and walks a trie from each place that has one.
"""

from functools import cache

import numpy as np

from ..definition.definition import Added
from ..matching.lexicon import END
from ..matching.toolkit import Finder
from ..preprocessing.char_classes import UNLEARNED, WORD_CHAR, CharClasses
from .compiling import Array, compiled, compiled_with_gil, inlined, uint64
from .intrinsics import WIDTH, bits_where, lowest_bit
from .prepared_text import (
    DROPPED,
    END_BYTE,
    TAG_BITS,
    TAG_MASK,
    TEXT,
    TEXT_END,
    CharLearner,
    Prepared,
    char_at,
    char_before,
    piece_of,
    stop_of,
)
from .table import NO_KEY, build_trie

# A literal's value in the trie is its tag, with these flags above it.
_SINGLE_WORD, _LSTRIP, _RSTRIP, _SPECIAL = (1 << TAG_BITS + bit for bit in range(4))
_IN_WORD, _IS_WHITE = 1, 2
_LONG = 1 << 14  # bytes
_MAX_NEEDLE = 64  # bytes; the search for any needle may read this far from each place


def _searchable(literals: dict[bytes, int]) -> tuple[Array, ...]:
    leads = np.array(sorted({literal[0] for literal in literals}), np.uint8)
    return *build_trie(literals)[:3], leads


@inlined
def _next_literal(
    base: Array, label: Array, values: Array, leads: Array, data: Array, start: int, stop: int
) -> tuple[int, int, int]:
    """The next literal's start, stop and value. If there is none, `(stop, stop, 0)`."""
    for group in range(np.int64(start), np.int64(stop), WIDTH):
        bits = ~uint64(0)
        if group + WIDTH <= len(data):
            bits = uint64(0)
            for lead in leads:
                bits |= bits_where(data, group, 255, lead)
        while bits:
            first = uint64(group + lowest_bit(bits))
            bits &= bits - uint64(1)
            if first >= stop:
                break
            node_base, end, value = uint64(0), first, 0
            for at in range(first, stop):
                node = node_base + uint64(data[at])
                if label[node] != data[at]:
                    break
                if values[node] != NO_KEY:
                    end, value = at + uint64(1), values[node]
                node_base = base[node]
            if end > first:
                return first, end, value
    return stop, stop, 0


def _has_literal(base: Array, label: Array, values: Array, leads: Array, data: Array) -> bool:
    size = uint64(len(data))
    return _next_literal(base, label, values, leads, data, uint64(0), size)[0] < size


# Giving up the GIL for a moment can mean a long wait to get it back, so short searches keep it.
_search_short, _search_long = compiled_with_gil(_has_literal), compiled(_has_literal)


def any_of_finder(needles: list[bytes]) -> Finder:
    tables = _searchable({needle[:_MAX_NEEDLE]: 0 for needle in needles})
    search_short = _search_short.bound(tables, b"")
    return lambda data: search_short(data) if len(data) < _LONG else _search_long(*tables, data)


@inlined
def _kind_at(classes: Array, masks: Array, data: Array, at: int, unlearned: Array) -> int:
    if data[at] == END_BYTE:
        return 0
    char_class = classes[char_at(data, at)[0]]
    if char_class == UNLEARNED:
        unlearned[0] = 1
    return masks[char_class]


@compiled
def _cut_literals(
    base: Array,
    label: Array,
    values: Array,
    leads: Array,
    classes: Array,
    masks: Array,
    skipped_flags: int,
    data: Array,
    pieces: Array,
    out: Array,
) -> int:
    """The number of pieces, or -1 if a neighbour has not been learned."""
    count, piece_start, unlearned = 0, uint64(0), out[-1:]
    unlearned[0] = 0
    for piece in pieces:
        done, at, piece_stop = piece_start, piece_start, stop_of(piece)
        while piece & TAG_MASK == TEXT:
            start, at, value = _next_literal(base, label, values, leads, data, at, piece_stop)
            if start == piece_stop:
                break
            if value & skipped_flags:
                continue
            if value & _SINGLE_WORD:
                around = 0
                if start > piece_start:
                    around |= _kind_at(classes, masks, data, char_before(data, start), unlearned)
                if at < piece_stop:
                    around |= _kind_at(classes, masks, data, at, unlearned)
                if around & _IN_WORD:
                    continue
            stop = at
            if value & _LSTRIP:
                while start > done and (
                    _kind_at(classes, masks, data, char_before(data, start), unlearned) & _IS_WHITE
                ):
                    start = char_before(data, start)
                start = done if start < done else start
            if value & _RSTRIP:
                while stop < piece_stop and (
                    _kind_at(classes, masks, data, stop, unlearned) & _IS_WHITE
                ):
                    stop = char_at(data, stop)[1]
            # A token can start in white space that an earlier one stripped. A dropped piece that
            # stops before it starts then moves the position back.
            if start != done:
                out[count] = piece_of(start, TEXT if start > done else DROPPED)
                count += 1
            out[count] = piece_of(stop, value & TAG_MASK if start < stop else DROPPED)
            count, done = count + 1, stop
        if done != piece_stop or piece & TAG_MASK != TEXT:
            out[count] = piece
            count += 1
        piece_start = piece_stop
    return -1 if unlearned[0] else count


def added_literals(tokens: dict[str, tuple[int, Added]]) -> dict[bytes, int]:
    return {
        text.encode(): token_id
        | token.single_word * _SINGLE_WORD
        | token.lstrip * _LSTRIP
        | token.rstrip * _RSTRIP
        | token.special * _SPECIAL
        for text, (token_id, token) in tokens.items()
    }


TEXT_ENDS = {END: TEXT_END}


@cache
def _neighbours() -> CharClasses:
    """Of the characters around an added token, for `single_word`, `lstrip` and `rstrip`."""
    return CharClasses([WORD_CHAR, r"\s"])


class LiteralCutter:
    def __init__(self, literals: dict[bytes, int]) -> None:
        self._neighbours = _neighbours()
        self._tables = *_searchable(literals), self._neighbours.table, self._neighbours.masks

    def __call__(self, text: Prepared, split_special_tokens: bool) -> Prepared:
        data, origins, pieces = text
        out, skipped = (
            np.empty(len(pieces) + 2 * len(data), np.int64),
            _SPECIAL * split_special_tokens,
        )
        while (count := _cut_literals(*self._tables, skipped, data, pieces, out)) < 0:
            CharLearner(self._neighbours.learn, self._neighbours.table)(data, text.size)
        return Prepared(data, origins, out[:count])
