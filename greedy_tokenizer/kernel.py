"""Longest-match-first in one table step per byte, compiled by numba.

The table is a trie with failure links (LinMaxMatch, Song et al. 2021). Where a node has no child
for the next byte, it gives up the tokens that are now certain, its *pops*, and falls back to the
node that spells what is left. With the tokens `a`, `b`, `c` and `abc`:

    node   pops  falls back to        the text `abab`
    a      a     root                 a, ab: no child `a`, pop a, fall back to b
    ab     a     b                    b: no child `a`, pop b, fall back to the root
    abc    abc   root                 a, ab: the end pops a, then b

No byte is read twice, so time is linear. The trie is a double array: the child of `node` for `byte`
is `base[node] + byte`, provided that `label` holds `byte` there. A node's *cell* packs its own base
with the base of its fallback. One of the two has the child for more than 99% of real bytes, and the
choice between them needs no branch.

A step waits for the one before it, so a block of text is walked in 16 lanes at once, each guessing
that it starts at the root. A wrong guess meets the true walk within a token or two, and the steps
until then are redone. A second pass collects the pops.
"""

import numpy as np

from .compiling import (
    WIDTH,
    bits_where,
    choose,
    compiled,
    inlined,
    likely,
    lowest_bit,
    scratch,
    uint32,
    uint64,
)
from .lexicon import END, END_ID, Ids, Positions

_LANES = 16
_BLOCK = _LANES * 520  # lanes a power of two apart would evict each other from the cache
_RECORDS = _BLOCK + WIDTH
_ROOT = 256  # the root's base is 0, so its children are the nodes 0 to 255
_LEAF_BASE = 257  # shared by all leaves, and by no node that has children
_NO_LABEL = 0xC0  # in no UTF-8 text
_SEARCH_WINDOW = 512  # how far back to look for free slots: further is denser, and slower
_FELL, _FELL_FURTHER, _NODE = 1 << 31, 1 << 30, (1 << 30) - 1
_TOKEN, _PREVIOUS, _COUNT = range(3)

Array = np.ndarray


@inlined
def _write_pops(pops: int, chains: Array, out: Array, at: int) -> int:
    """`pops` is an id or, below `END_ID`, the last link of a chain. Nodes share chains' starts."""
    if pops >= END_ID:
        out[at] = pops
        return at + 1
    link = -pops
    stop = at + chains[link, _COUNT]
    for place in range(stop - 1, at - 1, -1):
        out[place] = chains[link, _TOKEN]
        link = chains[link, _PREVIOUS]
    return stop


@compiled
def _lay_out(
    flat: Array,
    bounds: Array,
    ids: Array,
    base: Array,
    label: Array,
    fallback: Array,
    pops: Array,
    chains: Array,
    queue: Array,
    next_key: Array,
    taken: Array,
    work: Array,
) -> int:
    """Fill the table breadth first. Returns its size, or 0 if it needs more room.

    A queue entry is a node, its depth, and the first of a linked list of the keys below it. By
    byte, `work` holds: whether the node has that child, the keys below the child, and the key that
    ends there. Its last row lists the children.
    """
    free_from, links, done, queued = _LEAF_BASE + 256, 2, 0, 1
    while done < queued:
        node, depth, key = queue[done, 0], queue[done, 1], queue[done, 2]
        done += 1
        children = 0
        while key >= 0:
            following, byte = next_key[key], flat[bounds[key] + depth]
            if work[0, byte] == 0:
                work[0, byte], work[1, byte], work[2, byte] = 1, -1, -1
                work[3, children] = byte
                children += 1
            if bounds[key] + depth + 1 == bounds[key + 1]:
                work[2, byte] = key
            else:
                next_key[key] = work[1, byte]
                work[1, byte] = key
            key = following

        start = 0
        if depth:
            while label[free_from] != _NO_LABEL:
                free_from += 1
            start, fitted = free_from - work[3, 0], 0
            while fitted < children:
                if taken[start] or label[start + work[3, fitted]] != _NO_LABEL:
                    start, fitted = start + 1, 0
                else:
                    fitted += 1
            if start + 1024 > len(label):
                return 0
            if start - _SEARCH_WINDOW > free_from:
                free_from = start - _SEARCH_WINDOW
        base[node], taken[start] = start, 1

        for index in range(children):
            byte = work[3, index]
            child = start + byte
            label[child], work[0, byte] = byte, 0
            if work[1, byte] >= 0:
                queue[queued, 0], queue[queued, 1] = child, depth + 1
                queue[queued, 2] = work[1, byte]
                queued += 1
            if work[2, byte] >= 0:
                pops[child] = ids[work[2, byte]]
                continue
            popped, rest = pops[node], fallback[node]
            while label[base[rest] + byte] != byte:
                if popped >= 0:
                    chains[links, _TOKEN], chains[links, _COUNT] = popped, 1
                    popped, links = -links, links + 1
                stop = _write_pops(pops[rest], chains, chains[:, _TOKEN], links)
                while links < stop:
                    chains[links, _PREVIOUS] = -popped
                    chains[links, _COUNT] = chains[-popped, _COUNT] + 1
                    popped, links = -links, links + 1
                rest = fallback[rest]
            pops[child], fallback[child] = popped, base[rest] + byte
    return links


@inlined
def _step(cell: int, byte: int, label: Array, base_behind: Array) -> int:
    """The node that `byte` leads to, with flags for how far the walk fell back.

    `base_behind` leads from a node's base to the base of its fallback.
    """
    base = uint64(uint32(cell))
    record = choose(label[base + byte] == byte, base, cell >> uint64(32)) + byte
    if likely(label[record & uint64(_NODE)] == byte):
        return record
    base = (cell >> uint64(32)) & uint64(_NODE)
    while label[base + byte] != byte:
        base = uint64(base_behind[base])
    return base + byte + uint64(_FELL | _FELL_FURTHER)


@compiled
def _match(
    stream: bytes,
    cells: Array,
    label: Array,
    base_behind: Array,
    fallback: Array,
    pops: Array,
    chains: Array,
    out: Array,
    starts: Array,
) -> int:
    records = scratch(np.uint32, _RECORDS)  # entry i is the walk before byte i of the block
    lanes = scratch(np.uint64, _LANES)
    one, node_bits = uint64(1), uint64(_NODE)
    node, written, texts = uint64(_ROOT), 0, 1
    starts[0] = 0
    for first in range(0, len(stream), _BLOCK):
        size, offset = uint64(min(len(stream) - first, _BLOCK)), uint64(first)
        stride = size // uint64(_LANES) if size >= 16 * _LANES else uint64(0)

        # Guess.
        for lane in range(_LANES):
            lanes[lane] = cells[_ROOT]
        for column in range(stride):
            at = column
            for lane in range(_LANES):
                record = _step(lanes[lane], uint64(stream[offset + at]), label, base_behind)
                records[at + one], lanes[lane] = record, cells[record & node_bits]
                at += stride

        # Walk truly, skipping the rest of a lane as soon as its guess agrees.
        records[0], at = node, uint64(0)
        while at < size:
            record = _step(cells[node], uint64(stream[offset + at]), label, base_behind)
            node, at = record & node_bits, at + one
            guessed_right = at <= stride * uint64(_LANES) and records[at] & node_bits == node
            records[at] = record
            if guessed_right:
                at = (at + stride - one) // stride * stride
                node = records[at] & node_bits

        # Collect the pops of each node that fell back.
        for at in range(size + one, size + uint64(WIDTH)):
            records[at] = 0
        for group in range(0, np.int64(size), WIDTH):
            falls = bits_where(records, group + 1, _FELL, _FELL)
            further = bits_where(records, group + 1, _FELL_FURTHER, _FELL_FURTHER)
            while falls:
                bit = lowest_bit(falls)
                falls &= falls - one
                popping = records[uint64(group) + bit] & node_bits
                popped = pops[popping]
                if likely(popped >= 0) and likely(not further >> bit & one):
                    out[uint64(written)] = popped
                    written += 1
                elif popped != END_ID:
                    byte = uint64(stream[offset + uint64(group) + bit])
                    while label[uint64(uint32(cells[popping])) + byte] != byte:
                        written = _write_pops(pops[popping], chains, out, written)
                        popping = uint64(fallback[popping])
                elif texts < len(starts):
                    starts[texts], texts = written, texts + 1
    return written


@compiled
def _contains(stream: bytes, needle: int, mask: int) -> bool:
    last = len(stream) - WIDTH - 2
    for group in range(0, last + WIDTH, WIDTH):
        at = min(group, last)
        if (
            bits_where(stream, at, mask, needle)
            & bits_where(stream, at + 1, mask >> 8, needle >> 8)
            & bits_where(stream, at + 2, mask >> 16, needle >> 16)
        ):
            return True
    return False


class Kernel:
    def __init__(self, keys: dict[bytes, int]) -> None:
        flat = np.frombuffer(b"".join(keys), np.uint8)
        bounds = np.cumsum([0, *map(len, keys)])
        ids = np.fromiter(keys.values(), np.int32)
        room, links = len(flat) // 2 + 2048, 0
        while not links:
            base = np.full(room, _LEAF_BASE, np.int32)
            label = np.full(room, _NO_LABEL, np.uint8)
            fallback = np.full(room, _ROOT, np.int32)
            pops = np.zeros(room, np.int32)
            chains = np.zeros((2 * len(flat), 3), np.int32)
            queue = np.zeros((len(flat), 3), np.int32)
            queue[0] = _ROOT, 0, len(keys) - 1
            next_key = np.arange(-1, len(keys) - 1, dtype=np.int32)
            taken = np.zeros(room, np.uint8)
            taken[: _LEAF_BASE + 1] = 1
            work = np.zeros((4, 256), np.int32)
            links = _lay_out(
                flat, bounds, ids, base, label, fallback, pops, chains, queue, next_key, taken, work
            )
            room *= 2
        size = int(base.max()) + 256
        base, fallback = base[:size].astype(np.uint64), fallback[:size].astype(np.uint32)
        base_behind = np.zeros(size, np.uint32)
        base_behind[base] = base[fallback]
        self._table = (
            base | (base[fallback] | _FELL) << 32,
            label[:size].copy(),
            base_behind,
            fallback,
            pops[:size].copy(),
            chains[:links].copy(),
        )

    def match(self, stream: bytes, texts: int) -> tuple[Ids, Positions]:
        out = np.empty(len(stream), np.int32)
        starts = np.empty(texts + 1, np.int64)
        return out[: _match(stream, *self._table, out, starts)], starts

    def contains(self, stream: bytes, needle: bytes) -> bool:
        # Padding lets the vector loads run over a short stream. Its last two bytes are markers.
        stream = stream.ljust(WIDTH + 2, END)
        return _contains(stream, int.from_bytes(needle, "little"), 256 ** len(needle) - 1)
