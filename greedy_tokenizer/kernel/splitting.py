"""Runs a pattern's machine over each piece of text. `pattern_machine` explains the moves."""

from functools import lru_cache

import numpy as np

from ..preprocessing.char_classes import NO_CHARACTER
from ..preprocessing.pattern_machine import (
    CLOSES,
    FIRST_STATE,
    GOES_ON,
    IS_GAP,
    KIND_SHIFT,
    KNOWN_MOVE,
    MAX_STATES,
    NEXT_PIECE_STATE,
    Machine,
)
from .compiling import Array, compiled, int64, uint64
from .intrinsics import likely
from .literals import learning
from .prepared_text import TAG_BITS, TAG_MASK, TEXT, Prepared, char_at, piece_of, stop_of

_GAP_TO_JOIN = TAG_MASK


@compiled
def _split_pieces(
    classes: Array, states: Array, moves: Array, tags: Array, data: Array, pieces: Array, out: Array
) -> int:
    """The number of pieces, or -1 at a character that has not been learned."""
    count, at = uint64(0), uint64(0)
    for piece in pieces:
        stop, state, last_gap = stop_of(piece), uint64(FIRST_STATE), -2
        if piece & TAG_MASK != TEXT:
            out[count], at = piece, stop
            count += uint64(1)
        while at < stop:
            # Where words end is hard to predict, so this loop does not branch on it.
            while True:
                line, following = uint64(NO_CHARACTER * MAX_STATES), at
                if likely(at < stop):
                    code, following = char_at(data, at)
                    line = uint64(classes[code]) * uint64(MAX_STATES)
                move = uint64(moves[line + state])
                kind = move >> uint64(KIND_SHIFT)
                out[count + uint64(kind == 0)] = at << uint64(TAG_BITS) | uint64(tags[kind])
                if not likely(move & GOES_ON != 0):
                    break
                count += uint64(move & CLOSES != 0)
                state, at = uint64(states[line:][state]), following
            if not move & KNOWN_MOVE:
                return -1
            at, state = stop_of(out[count]), uint64(NEXT_PIECE_STATE)
            if out[count] & TAG_MASK == _GAP_TO_JOIN:
                count -= uint64(int64(count) == last_gap + 1)
                out[count], last_gap = piece_of(at, TEXT), int64(count)
            count += uint64(1)
    return int64(count)


@lru_cache(maxsize=64)
def _machine(pattern: str, joins_gaps: bool) -> Machine:
    return Machine(pattern, joins_gaps)


class PatternCutter:
    def __init__(self, pattern: str, match_tag: int, gap_tag: int) -> None:
        # Only words need this: text around a replacement is joined when it is copied.
        joins_gaps = match_tag == gap_tag == TEXT
        self._machine = _machine(pattern, joins_gaps)
        self._tags = np.full(IS_GAP + 1, match_tag, np.int32)
        self._tags[IS_GAP] = _GAP_TO_JOIN if joins_gaps else gap_tag

    def __call__(self, text: Prepared, split_special_tokens: bool) -> Prepared:
        machine, (data, origins, pieces) = self._machine, text
        classes, out = machine.classes.table, np.empty(len(pieces) + len(data), np.int64)
        while (count := _split_pieces(classes, *machine.tables, self._tags, data, pieces, out)) < 0:
            with learning:
                machine.learn(text.utf8)
        return Prepared(data, origins, out[:count])
