"""Runs a `CharTable` over the text.

Compiled code cannot call a normalizer of `tokenizers`. So it stops at a character that it does not
know, or after listing many unknown clusters. Python learns those, and it goes on from the first.
"""

import json
from functools import lru_cache

import numpy as np

from ..definition.components import Step
from ..matching.lexicon import bounds_of
from ..preprocessing.char_classes import storing
from ..preprocessing.char_table import (
    APART,
    JOINS_LEFT,
    JOINS_RIGHT,
    NEEDS_CLUSTER,
    ROW_BYTES,
    SHIFTS_OFFSETS,
    SIZE_MASK,
    UNLEARNED_ROW,
    CharTable,
    kept_apart,
)
from .compiling import Array, compiled, inlined, uint64
from .intrinsics import CHUNK, bits_where, choose, copy_chunk, likely
from .prepared_text import (
    SLACK,
    TAG_BITS,
    TAG_MASK,
    TEXT,
    CharLearner,
    Prepared,
    carry_over,
    char_at,
    char_before,
    piece_of,
    put_byte,
    stop_of,
)

_DONE, _NEEDS_ROOM, _NEEDS_CHARS, _NEEDS_CLUSTERS = range(4)
_SLOTS, _POOL = 1 << 16, 1 << 20  # a memo starts anew when either runs short
# The bytes of clusters to learn at once. A memo holds several such lists, so none evicts the last.
_LISTED_BYTES = 1 << 13
_HEADROOM = CHUNK * ROW_BYTES + SLACK  # what can be written between two looks at the room
_APART_BYTES = len(APART.encode())


class _ClusterMemo:
    """A hash table of learned clusters.

    An entry of the pool has two sizes, the cluster's bytes, then each new byte and its source.
    """

    def __init__(self, size: int = _POOL) -> None:
        self.slots, self.pool = np.zeros(_SLOTS, np.int32), np.empty(size, np.int32)
        self.entries, self.filled = 0, 1


@inlined
def _flags_of(rows: Array, row: int) -> int:
    return uint64(rows[row, ROW_BYTES - 1])


@inlined
def _respell_ascii(ascii_bytes: Array, data: Array, at: int, out: Array, written: int) -> bool:
    """Whether a whole chunk went byte for byte."""
    if bits_where(data, at, 0x80, 0x80) & uint64((1 << CHUNK) - 1):
        return False
    seen = uint64(0)
    for step in range(CHUNK):
        byte = ascii_bytes[data[at + uint64(step)]]
        out[written + uint64(step)], seen = byte, seen | uint64(byte)
    return seen < 0x80


@inlined
def _cluster_stop(row_numbers: Array, rows: Array, data: Array, start: int, stop: int) -> int:
    """0 if that depends on a character that has not been learned."""
    at, takes_next = start, True
    while at < stop:
        code, following = char_at(data, at)
        if row_numbers[code] == UNLEARNED_ROW:
            return uint64(0)
        flags = _flags_of(rows, row_numbers[code])
        if not takes_next and not flags & JOINS_LEFT:
            break
        takes_next = flags & JOINS_RIGHT != 0 or (
            takes_next and at > start and flags & JOINS_LEFT != 0
        )
        at = following
    return at


@inlined
def _slot_of(slots: Array, pool: Array, data: Array, start: int, stop: int) -> int:
    """Where the cluster is, or where it would go."""
    mixed, size = uint64(0), stop - start
    for at in range(start, stop):
        mixed = (mixed + uint64(data[at])) * uint64(0x9E3779B97F4A7C15)
    slot = mixed >> uint64(48)
    while slots[slot]:
        entry, same = uint64(slots[slot]), uint64(0)
        if pool[entry] == size:
            while same < size and pool[entry + uint64(2) + same] == data[start + same]:
                same += uint64(1)
            if same == size:
                break
        slot = (slot + uint64(1)) % uint64(_SLOTS)
    return slot


@compiled
def _store_clusters(
    old: Array,
    old_bounds: Array,
    new: Array,
    new_bounds: Array,
    sources: Array,
    slots: Array,
    pool: Array,
    filled: int,
) -> int:
    """`old` and `new` have `APART` before each cluster. `sources` leads from `new` into `old`."""
    for cluster in range(len(old_bounds) - 1):
        start, stop = old_bounds[cluster] + _APART_BYTES, old_bounds[cluster + 1]
        first, last = new_bounds[cluster] + _APART_BYTES, new_bounds[cluster + 1]
        entry, slot = filled, _slot_of(slots, pool, old, uint64(start), uint64(stop))
        pool[entry], pool[entry + 1], filled = stop - start, last - first, filled + 2
        for at in range(start, stop):
            pool[filled], filled = old[at], filled + 1
        for at in range(first, last):
            pool[filled], pool[filled + 1] = new[at], sources[at] - start if len(sources) else 0
            filled += 2
        slots[slot] = entry  # last, as other threads may be reading
    return filled


@inlined
def _move_back(data: Array, origins: Array, start: int, stop: int, lag: int) -> None:
    """Give each character the origin of the one that is `lag` before it."""
    at = source = stop
    for _ in range(lag):
        source = char_before(data, source)
    while at > start:
        source, end, at = char_before(data, source), at, char_before(data, at)
        for place in range(at, end):
            origins[place] = origins[source]


@compiled
def _shift_origins(
    row_numbers: Array, rows: Array, data: Array, origins: Array, pieces: Array
) -> bool:
    """As `Precompiled` does: deleting a piece's first n characters moves its origins back by n.

    False, with nothing changed, if that depends on a character that has not been learned.
    """
    for is_trial in True, False:
        start = uint64(0)
        for piece in pieces:
            stop, kept, lag = stop_of(piece), start, 0
            while piece & TAG_MASK == TEXT and kept < stop:
                code, following = char_at(data, kept)
                if row_numbers[code] == UNLEARNED_ROW:
                    return False
                if not _flags_of(rows, row_numbers[code]) & SHIFTS_OFFSETS:
                    break
                kept, lag = following, lag + 1
            if lag and not is_trial:
                _move_back(data, origins, kept, stop, lag)
            start = stop
    return True


@compiled
def _respell(
    row_numbers: Array,
    rows: Array,
    ascii_bytes: Array,
    slots: Array,
    pool: Array,
    data: Array,
    origins: Array,
    pieces: Array,
    out: Array,
    out_origins: Array,
    out_pieces: Array,
    unknown: Array,
    first_piece: int,
    first_byte: int,
    first_out: int,
) -> tuple[int, int, tuple[int, int, int]]:
    """Why it stopped, how many clusters it listed in `unknown`, and the places to go on from."""
    at, written, room = uint64(first_byte), uint64(first_out), uint64(len(out) - _HEADROOM)
    need, listed, listed_bytes, resume = _DONE, 0, uint64(0), (first_piece, at, written)
    for index in range(first_piece, len(pieces)):
        stop, tag = stop_of(pieces[index]), pieces[index] & TAG_MASK
        last_at, last_written = at, written  # where a cluster would start
        if written > room:
            need = _NEEDS_ROOM
        elif tag != TEXT:
            written, at = carry_over(tag, origins, at, stop, out, out_origins, written), stop
        while at < stop and need == _DONE:
            if not likely(written <= room):
                need = _NEEDS_ROOM
                break
            limit = min(stop, at + uint64(CHUNK))
            if limit - at == CHUNK and _respell_ascii(ascii_bytes, data, at, out, written):
                if len(origins):
                    copy_chunk(out_origins, written, origins, at)
                at, written = limit, written + uint64(CHUNK)
                last_at, last_written = at - uint64(1), written - uint64(1)
                continue
            row = flags = uint64(0)
            while at < limit:
                code, following = char_at(data, at)
                row = uint64(row_numbers[code])
                flags = _flags_of(rows, row)
                if not likely(flags < uint64(NEEDS_CLUSTER)):
                    break
                size, stands_alone = flags & uint64(SIZE_MASK), not flags & uint64(JOINS_LEFT)
                copy_chunk(out, written, rows, row * uint64(ROW_BYTES))
                if len(origins):
                    for place in range(written, written + size):
                        out_origins[place] = origins[at]
                last_at = choose(stands_alone, at, last_at)
                last_written = choose(stands_alone, written, last_written)
                at, written = following, written + size
            if at >= limit:
                continue
            if not flags & JOINS_LEFT and row != UNLEARNED_ROW:
                last_at, last_written = at, written
            end = _cluster_stop(row_numbers, rows, data, last_at, stop)
            if not end or row == UNLEARNED_ROW:
                need = _NEEDS_CHARS
                break
            entry = uint64(slots[_slot_of(slots, pool, data, last_at, end)])
            if not entry:
                listed_bytes += end - last_at
                if listed and listed_bytes > _LISTED_BYTES:
                    need = _NEEDS_CLUSTERS
                    break
                resume = resume if listed else (index, last_at, last_written)
                unknown[listed, 0], unknown[listed, 1], listed = last_at, end, listed + 1
            else:
                size, pair = uint64(pool[entry + uint64(1)]), entry + uint64(2) + end - last_at
                if last_written + size > room:
                    need = _NEEDS_ROOM
                    break
                written = last_written
                for _ in range(size):
                    source = last_at + uint64(pool[pair + uint64(1)])
                    written = put_byte(pool[pair], origins, source, out, out_origins, written)
                    pair += uint64(2)
            at, last_at, last_written = end, end, written
        if need != _DONE:
            return need, listed, resume if listed else (index, last_at, last_written)
        out_pieces[index] = piece_of(written, tag)
    return (_NEEDS_CLUSTERS if listed else _DONE), listed, resume


def _joined_apart(texts: list[bytes]) -> tuple[Array, Array]:
    joined = APART.encode().join([b"", *texts])
    return np.frombuffer(joined, np.uint8), bounds_of([len(text) + _APART_BYTES for text in texts])


class Respeller:
    def __init__(self, steps: list[Step]) -> None:
        self._table = CharTable(steps)
        self._learn_chars = CharLearner(self._table.learn, self._table.row_numbers)
        # Without origins and with them, which take longer to learn.
        self._memos = [_ClusterMemo(), _ClusterMemo()]

    def __call__(self, text: Prepared, split_special_tokens: bool) -> Prepared:
        table, has_origins = self._table, len(text.origins) > 0
        if has_origins and table.goes_by_graphemes:
            while not _shift_origins(table.row_numbers, table.rows, *text):
                self._learn_chars(text.data, text.size)
        out, out_origins = text.with_room(2 * len(text.data) + _HEADROOM)
        out_pieces, places = np.empty(len(text.pieces), np.int64), (0, 0, 0)
        tables, memo = (table.row_numbers, table.rows, table.ascii_bytes), self._memos[has_origins]
        unknown = np.empty((min(len(text.data), _LISTED_BYTES), 2), np.int64)
        while True:
            need, listed, places = _respell(
                *tables,
                memo.slots,
                memo.pool,
                *text,
                out,
                out_origins,
                out_pieces,
                unknown,
                *places,
            )
            if need == _DONE:
                return Prepared(
                    out[: (out_pieces.item(-1) >> TAG_BITS) + SLACK], out_origins, out_pieces
                )
            if listed:
                memo = self._learn_clusters(text, unknown[:listed])
            if need == _NEEDS_CHARS:
                self._learn_chars(text.data, text.size)
            if need == _NEEDS_ROOM:
                old, old_origins, written = out, out_origins, places[2]
                out, out_origins = text.with_room(2 * len(out))
                out[:written], out_origins[:written] = old[:written], old_origins[:written]

    def _learn_clusters(self, text: Prepared, spans: Array) -> _ClusterMemo:
        """Gives a memo that has them."""
        data, has_origins = text.data.data, len(text.origins) > 0
        utf8 = list({data[start:stop].tobytes() for start, stop in spans.tolist()})
        clusters = list(map(bytes.decode, utf8))
        old, old_bounds = _joined_apart(utf8)
        new, new_bounds = _joined_apart(self._table.normalized(clusters))
        sources = np.empty(0, np.int64)
        if has_origins:
            chars = np.flatnonzero(old & 0xC0 != 0x80)[self._table.sources(kept_apart(clusters))]
            sources = chars[(new & 0xC0 != 0x80).cumsum() - 1]
        memo, size = self._memos[has_origins], len(old) + 2 * len(new)
        answers = old, old_bounds, new, new_bounds, sources
        store = _store_clusters.bound(answers, memo.slots, memo.pool, 0)  # compiles, so no lock yet
        with storing:
            if size >= _POOL:  # too large to keep after this call
                memo = _ClusterMemo(size + 1)
            elif memo.entries + len(clusters) >= _SLOTS // 2 or memo.filled + size > _POOL:
                memo = self._memos[has_origins] = _ClusterMemo()
            memo.filled = store(memo.slots, memo.pool, memo.filled)
            memo.entries += len(clusters)
        return memo


def respeller_of(steps: list[Step]) -> Respeller:
    """Shared, so that neither an edit nor a copy of a tokenizer has to learn anew."""
    return _shared_respeller(json.dumps(steps))


@lru_cache(maxsize=16)
def _shared_respeller(serialized: str) -> Respeller:
    return Respeller(json.loads(serialized))
