"""Runs a `CharTable` over the text.

Compiled code cannot ask the stock normalizer. So it stops at a page or a cluster that it does not
know, Python learns that, and it goes on from there. Learned clusters are kept in a hash table.
"""

import json
from functools import lru_cache

import numpy as np

from ..definition.components import Step
from ..preprocessing.char_table import JOINS_LEFT, JOINS_RIGHT, ROW_BYTES, CharTable
from .compiling import Array, compiled, inlined, uint64
from .intrinsics import CHUNK, bits_where, copy_chunk, likely
from .literals import learning
from .prepared_text import (
    SLACK,
    TAG_BITS,
    TAG_MASK,
    TEXT,
    Prepared,
    carry_over,
    char_at,
    piece_of,
    put_byte,
    stop_of,
)

_DONE, _NEEDS_ROOM, _NEEDS_PAGE, _NEEDS_CLUSTER = range(4)
_SLOTS, _POOL = 1 << 16, 1 << 20  # a memo starts anew when either runs short
_LONGEST_CLUSTER = 256  # numbers in the pool; longer ones are asked about each time
_HEADROOM = CHUNK * ROW_BYTES + SLACK  # what can be written between two looks at the room


class _ClusterMemo:
    """An entry of the pool: two sizes, the cluster's bytes, then each new byte and its source."""

    def __init__(self) -> None:
        self.slots, self.pool = np.zeros(_SLOTS, np.int32), np.empty(_POOL, np.int32)
        self.entries, self.filled = 0, 1

    def add(self, slot: int, cluster: bytes, result: bytes, sources: Array) -> None:
        pairs = (number for pair in zip(result, sources.tolist(), strict=True) for number in pair)
        entry = [len(cluster), len(result), *cluster, *pairs]
        if len(entry) <= _LONGEST_CLUSTER and not self.is_full and not self.slots[slot]:
            self.pool[self.filled : self.filled + len(entry)] = entry
            self.slots[slot] = self.filled
            self.entries, self.filled = self.entries + 1, self.filled + len(entry)

    @property
    def is_full(self) -> bool:
        return self.entries > _SLOTS // 2 or self.filled > _POOL - _LONGEST_CLUSTER


@inlined
def _flags_at(rows: Array, code: int) -> int:
    return uint64(rows[code * uint64(ROW_BYTES) + uint64(ROW_BYTES - 1)])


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
def _cluster_stop(rows: Array, data: Array, start: int, stop: int) -> int:
    """0 if that depends on a character that has not been learned."""
    at, takes_next = start, True
    while at < stop:
        code, following = char_at(data, at)
        flags = _flags_at(rows, code)
        if not flags:
            return uint64(0)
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
def _respell(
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
    first_piece: int,
    first_byte: int,
    first_out: int,
) -> tuple[int, int, int, int, int, int]:
    """Why it stopped, the three places to go on from, and an unknown cluster's stop and slot."""
    at, written, room = uint64(first_byte), uint64(first_out), uint64(len(out) - _HEADROOM)
    none = uint64(0)
    for index in range(first_piece, len(pieces)):
        stop, tag = stop_of(pieces[index]), pieces[index] & TAG_MASK
        if written > room:
            return _NEEDS_ROOM, index, at, written, none, none
        if tag != TEXT:
            written, at = carry_over(tag, origins, at, stop, out, out_origins, written), stop
        last_at, last_written = at, written  # of the character before, which a mark may join
        while at < stop:
            if not likely(written <= room):
                return _NEEDS_ROOM, index, last_at, last_written, none, none
            limit = min(stop, at + uint64(CHUNK))
            if limit - at == CHUNK and _respell_ascii(ascii_bytes, data, at, out, written):
                if len(origins):
                    copy_chunk(out_origins, written, origins, at)
                at, written = limit, written + uint64(CHUNK)
                last_at, last_written = at - uint64(1), written - uint64(1)
                continue
            flags = none
            while at < limit:
                code, following = char_at(data, at)
                flags = _flags_at(rows, code)
                size = flags - uint64(1)
                if not likely(size < uint64(ROW_BYTES)):
                    break
                copy_chunk(out, written, rows, code * uint64(ROW_BYTES))
                if len(origins):
                    for place in range(written, written + size):
                        out_origins[place] = origins[at]
                last_at, last_written, at, written = at, written, following, written + size
            if at >= limit:
                continue
            if flags & JOINS_LEFT or not flags:
                at, written = last_at, last_written
            end = _cluster_stop(rows, data, at, stop) if flags else none
            if not end:
                return _NEEDS_PAGE, index, at, written, none, none
            slot = _slot_of(slots, pool, data, at, end)
            entry = uint64(slots[slot])
            if not entry:
                return _NEEDS_CLUSTER, index, at, written, end, slot
            size, pair = uint64(pool[entry + uint64(1)]), entry + uint64(2) + end - at
            if written + size > room:
                return _NEEDS_ROOM, index, at, written, none, none
            for _ in range(size):
                source = at + uint64(pool[pair + uint64(1)])
                written = put_byte(pool[pair], origins, source, out, out_origins, written)
                pair += uint64(2)
            at, last_at, last_written = end, end, written
        out_pieces[index] = piece_of(written, tag)
    return _DONE, len(pieces), at, written, none, none


def _char_starts(utf8: Array) -> Array:
    return np.flatnonzero(utf8 & 0xC0 != 0x80)


def _fall_behind(data: Array, origins: Array, lag: int) -> None:
    """Give each character the origin of the one that is `lag` before it."""
    starts = _char_starts(data)
    sizes = np.diff(starts[lag:], append=len(data))
    origins[len(data) - sizes.sum() :] = origins[starts[:-lag]].repeat(sizes)


class Respeller:
    def __init__(self, steps: list[Step]) -> None:
        self._table = CharTable(steps)
        # Without origins and with them, which take ten times as long to learn.
        self._memos = [_ClusterMemo(), _ClusterMemo()]

    def __call__(self, text: Prepared, split_special_tokens: bool) -> Prepared:
        out, out_origins = text.with_room(2 * len(text.data) + _HEADROOM)
        out_pieces, places = np.empty(len(text.pieces), np.int64), (0, 0, 0)
        tables, has_origins = (self._table.rows, self._table.ascii_bytes), len(text.origins) > 0
        while True:
            memo = self._memos[has_origins]
            need, index, at, written, end, slot = _respell(
                *tables, memo.slots, memo.pool, *text, out, out_origins, out_pieces, *places
            )
            if need == _DONE:
                return Prepared(out[: written + SLACK], out_origins, out_pieces)
            if need == _NEEDS_PAGE:
                with learning:
                    self._table.learn(text.utf8)
            result, sources = b"", text.origins[:0]
            if need == _NEEDS_CLUSTER:
                result, sources = self._learn_cluster(text, memo, index, at, end, slot)
                at = end
            if need == _NEEDS_ROOM or written + len(result) + _HEADROOM > len(out):
                old, old_origins = out, out_origins
                out, out_origins = text.with_room(2 * len(out) + len(result))
                out[:written], out_origins[:written] = old[:written], old_origins[:written]
            out.data[written : written + len(result)] = result
            out_origins[written : written + len(result)] = sources
            places = index, at, written + len(result)

    def _learn_cluster(
        self, text: Prepared, memo: _ClusterMemo, index: int, start: int, stop: int, slot: int
    ) -> tuple[bytes, Array]:
        """What it becomes, and the origins of those bytes."""
        utf8, has_origins = text.data[start:stop], len(text.origins) > 0
        cluster = str(utf8.data, "utf-8")
        normalized = self._table.normalized(cluster)
        result, lag = normalized.encode(), 0
        sources, origins = np.zeros(len(result), np.int64), text.origins
        if has_origins:
            chars, lag = self._table.sources(cluster)
            sources = _char_starts(utf8)[chars].repeat([len(char.encode()) for char in normalized])
            origins = origins[start + sources]
        if lag:
            piece = slice(start, text.pieces[index] >> TAG_BITS)
            _fall_behind(text.data[piece], text.origins[piece], lag)
            return result, origins
        with learning:
            memo.add(slot, utf8.tobytes(), result, sources)
            if memo.is_full:
                self._memos[has_origins] = _ClusterMemo()
        return result, origins


def respeller_of(steps: list[Step]) -> Respeller:
    """Shared, so that neither an edit nor a copy of a tokenizer has to learn anew."""
    return _shared_respeller(json.dumps(steps))


@lru_cache(maxsize=16)
def _shared_respeller(serialized: str) -> Respeller:
    return Respeller(json.loads(serialized))
