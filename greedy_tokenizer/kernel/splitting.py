"""Runs a pattern's two machines over the text. `pattern_machine` explains them.

A step waits for the one before it. So, as in `walk`, a block of text is read in lanes that each
guess their first state, and the few steps until a guess meets the truth are redone.
"""

from functools import lru_cache

import numpy as np

from ..preprocessing.char_classes import NO_CHARACTER, UNLEARNED
from ..preprocessing.pattern_machine import (
    AT_START,
    CLASS,
    IN_GAP,
    LAST_CLASS,
    STARTS_PIECE,
    Machine,
)
from ..preprocessing.pipeline import Stream
from .compiling import Array, compiled, inlined, int64, uint64
from .intrinsics import CHUNK, WIDTH, bits_where, choose, copy_chunk, lowest_bit, scratch
from .prepared_text import (
    FIRST_MARKER,
    TAG_MASK,
    TEXT,
    CharLearner,
    Prepared,
    char_at,
    char_before,
    first_bytes,
    piece_of,
    stop_of,
)
from .table import WORD_START

_LANES, _STRIDE = 8, 264
_BLOCK = _LANES * _STRIDE


@inlined
def _write_symbols(classes: Array, known: int, data: Array, size: int, symbols: Array) -> bool:
    """False at a character whose class the machines do not know."""
    for group in range(0, size, WIDTH):
        for first in range(group, group + WIDTH, CHUNK):
            copy_chunk(symbols, first, data, first)
        bits = first_bytes(data, group, size)
        while bits:
            at, bits = uint64(group + lowest_bit(bits)), bits & bits - uint64(1)
            char_class = classes[char_at(data, at)[0]] if data[at] < FIRST_MARKER else NO_CHARACTER
            if char_class == UNLEARNED or char_class >= known:
                return False
            symbols[at] = CLASS + char_class
    return True


@inlined
def _end_text_at(classes: Array, data: Array, stop: int, symbols: Array) -> None:
    last = char_before(data, stop)
    if data[last] < FIRST_MARKER:
        symbols[last] = LAST_CLASS + classes[char_at(data, last)[0]]


@inlined
def _run_machine(table: Array, inputs: Array, size: int, direction: int, states: Array) -> None:
    """Write the state after each input, going forwards (1) or backwards (-1)."""
    lanes, step, state = scratch(np.uint64, _LANES), uint64(direction), uint64(AT_START)
    for done in range(0, size, _BLOCK):
        first, left = uint64(done if direction > 0 else size - 1 - done), size - done
        if left >= _BLOCK:
            for lane in range(_LANES):
                lanes[lane] = AT_START
            for column in range(_STRIDE):
                for lane in range(_LANES):
                    at = first + step * uint64(column + lane * _STRIDE)
                    lanes[lane] = table[lanes[lane] << uint64(8) | uint64(inputs[at])]
                    states[at] = lanes[lane]
        for start in range(0, min(left, _BLOCK), _STRIDE):
            stop = min(start + _STRIDE, left)
            for place in range(start, stop):
                at = first + step * uint64(place)
                state = uint64(table[state << uint64(8) | uint64(inputs[at])])
                if left >= _BLOCK and states[at] == state:
                    state = uint64(states[first + step * uint64(stop - 1)])
                    break
                states[at] = state


@inlined
def _find_starts(
    backward: Array,
    forward: Array,
    known: int,
    classes: Array,
    data: Array,
    size: int,
    pieces: Array,
    states: Array,
) -> bool:
    """Write the forward machine's states. Markers and the ends of `pieces` end a text.

    `states` has twice the size of `data`: its second half is for the backward machine's.
    """
    notes = states[len(data) :]
    if not _write_symbols(classes, known, data, size, states):
        return False
    start = uint64(0)
    for piece in pieces:
        stop = stop_of(piece)
        if piece & TAG_MASK == TEXT and start < stop:
            _end_text_at(classes, data, stop, states)
            if start:
                _end_text_at(classes, data, start, states)
        start = stop
    _run_machine(backward, states, size, -1, notes)
    _run_machine(forward, notes, size, 1, states)
    return True


@compiled
def _split_pieces(
    backward: Array,
    forward: Array,
    known: int,
    classes: Array,
    match_tag: int,
    gap_tag: int,
    data: Array,
    pieces: Array,
    states: Array,
    out: Array,
) -> int:
    """The number of pieces, or -1 at a character that has not been learned."""
    size = int64(stop_of(pieces[-1]))
    if not _find_starts(backward, forward, known, classes, data, size, pieces, states):
        return -1
    count, start = uint64(0), uint64(0)
    for piece in pieces:
        stop = stop_of(piece)
        if piece & TAG_MASK != TEXT:
            out[count], count = piece, count + uint64(1)
        elif start < stop:
            tag = choose(states[start] & IN_GAP != 0, gap_tag, match_tag)
            for group in range(int64(start) + 1, int64(stop), WIDTH):
                bits = bits_where(states, group, STARTS_PIECE, STARTS_PIECE)
                if group + WIDTH > int64(stop):
                    bits &= (uint64(1) << stop - uint64(group)) - uint64(1)
                while bits:
                    at, bits = uint64(group + lowest_bit(bits)), bits & bits - uint64(1)
                    out[count], count = piece_of(at, tag), count + uint64(1)
                    tag = choose(states[at] & IN_GAP != 0, gap_tag, match_tag)
            out[count], count = piece_of(stop, tag), count + uint64(1)
        start = stop
    return int64(count)


@compiled
def _flag_words(
    backward: Array,
    forward: Array,
    known: int,
    classes: Array,
    data: Array,
    states: Array,
    out: Array,
) -> bool:
    """False at a character that has not been learned."""
    if not _find_starts(backward, forward, known, classes, data, len(out), data[:0], states):
        return False
    for at in range(len(out)):
        out[at] = data[at] | (states[at] & STARTS_PIECE) * (WORD_START // STARTS_PIECE)
    return True


@lru_cache(maxsize=64)
def _machine(pattern: str) -> Machine:
    return Machine(pattern)


def _learn(machine: Machine, data: Array, size: int) -> None:
    CharLearner(machine.classes.learn, machine.classes.table)(data, size)
    machine.update_tables()


class PatternCutter:
    def __init__(self, pattern: str, match_tag: int, gap_tag: int) -> None:
        self._machine, self._tags = _machine(pattern), (match_tag, gap_tag)

    def __call__(self, text: Prepared, split_special_tokens: bool) -> Prepared:
        machine, (data, origins, pieces) = self._machine, text
        states, out = np.empty(2 * len(data), np.uint8), np.empty(len(pieces) + len(data), np.int64)
        while (count := _split_pieces(*machine.tables, *self._tags, data, pieces, states, out)) < 0:
            _learn(machine, data, text.size)
        return Prepared(data, origins, out[:count])


class WordFlagger:
    """Splits the words of a stream that is already written, by a flag on their first bytes."""

    def __init__(self, pattern: str) -> None:
        self._machine = _machine(pattern)

    def __call__(self, stream: Stream) -> Stream:
        data = stream.data.obj  # the whole array, with its slack
        states, flagged = np.empty(2 * len(data), np.uint8), np.empty(len(stream.data), np.uint16)
        while not _flag_words(*self._machine.tables, data, states, flagged):
            _learn(self._machine, data, len(flagged))
        return Stream(flagged, stream.added)
