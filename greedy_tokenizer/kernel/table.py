"""Builds the kernel's table: a trie with failure links (LinMaxMatch, Song et al. 2021).

Where a node has no child for the next byte, it gives up the tokens that are now certain, its
*pops*, and falls back to the node that spells what is left. With the tokens `a`, `b`, `c`, `abc`:

    node   pops  falls back to        the text `abab`
    a      a     root                 a, ab: no child `a`, pop a, fall back to b
    ab     a     b                    b: no child `a`, pop b, fall back to the root
    abc    abc   root                 a, ab: the end pops a, then b

No byte is read twice, so time is linear. The trie is a double array: the child of `node` for `byte`
is `base[node] + byte`, provided that `label` holds `byte` there. It is laid out depth first, so
that the nodes of one word share cache lines.
"""

from typing import NamedTuple

import numpy as np

from ..matching.lexicon import END_ID, QUIET_BOUNDARY
from .compiling import Array, compiled, inlined

# The root's base is 0, so its children are the nodes 0 to 255. The next 256 are copies of them,
# for bytes with the flag `WORD_START`. No other node has such a child, so these bytes end a token.
WORD_START, ROOT = 256, 512
FELL = 1 << 31

_LEAF_BASE = ROOT + 1  # shared by all leaves, and by no node that has children
_NO_LABEL = 0xC0  # in no UTF-8 text
NO_KEY = END_ID - 1
_SEARCH_WINDOW = 512  # how far back to look for free slots: further is denser, and slower
_LONE_WINDOW = 16  # the same after an only child: slots that it could not use hardly ever fit
_TOKEN, _PREVIOUS, _COUNT = range(3)


class Trie(NamedTuple):
    base: Array
    label: Array
    ids: Array  # of the key that ends at a node, or `NO_KEY`
    parent: Array
    depths: Array


class Table(NamedTuple):
    cells: Array  # a node's base and, in the upper half, its fallback's base with `FELL` set
    label: Array
    base_behind: Array  # leads from a node's base to the base of its fallback
    fallback: Array
    pops: Array  # an id or, below `END_ID`, the last link of a chain
    chains: Array  # nodes share the starts of their chains, so the size stays linear

    def for_flagged_bytes(self) -> "Table":
        """Wider labels, which can hold `WORD_START`."""
        label = self.label.astype(np.uint16)
        label[WORD_START:ROOT] = range(WORD_START, ROOT)
        return self._replace(label=label)


@inlined
def write_pops(pops: int, chains: Array, out: Array, at: int) -> int:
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
def _place(
    flat: Array,
    bounds: Array,
    ids: Array,
    base: Array,
    label: Array,
    parent: Array,
    depths: Array,
    pops: Array,
    stack: Array,
    next_key: Array,
    taken: Array,
    work: Array,
) -> bool:
    """Give each node a slot. False if that needs more room.

    A stack entry is a node and the first of a linked list of the keys below it. By byte, `work`
    holds: whether the node has that child, the keys below the child, and the id that ends there.
    Its last row lists the children.
    """
    free_from, stacked = _LEAF_BASE + 256, 1
    while stacked:
        stacked -= 1
        node, key = stack[stacked, 0], stack[stacked, 1]
        depth, children = depths[node], 0
        while key >= 0:
            following, byte = next_key[key], flat[bounds[key] + depth]
            if work[0, byte] == 0:
                work[0, byte], work[1, byte], work[2, byte] = 1, -1, NO_KEY
                work[3, children] = byte
                children += 1
            if bounds[key] + depth + 1 == bounds[key + 1]:
                work[2, byte] = ids[key]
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
            if start + 1536 > len(label):
                return False
            behind = _SEARCH_WINDOW if children > 1 else _LONE_WINDOW - work[3, 0]
            free_from = max(free_from, start - behind)
        base[node], taken[start] = start, 1

        for index in range(children):
            byte = work[3, index]
            child, work[0, byte] = start + byte, 0
            label[child], parent[child] = byte, node
            depths[child], pops[child] = depth + 1, work[2, byte]
            if work[1, byte] >= 0:
                stack[stacked, 0], stack[stacked, 1] = child, work[1, byte]
                stacked += 1
    return True


@compiled
def _link(
    nodes: Array,
    base: Array,
    label: Array,
    parent: Array,
    fallback: Array,
    pops: Array,
    chains: Array,
) -> int:
    """Find pops and fallbacks for the nodes where no key ends, shallow ones first."""
    links = 2
    for node in nodes:
        byte, popped, rest = label[node], pops[parent[node]], fallback[parent[node]]
        while label[base[rest] + byte] != byte:
            if popped >= 0:
                chains[links, _TOKEN], chains[links, _COUNT] = popped, 1
                popped, links = -links, links + 1
            stop = write_pops(pops[rest], chains, chains[:, _TOKEN], links)
            while links < stop:
                chains[links, _PREVIOUS] = -popped
                chains[links, _COUNT] = chains[-popped, _COUNT] + 1
                popped, links = -links, links + 1
            rest = fallback[rest]
        pops[node], fallback[node] = popped, base[rest] + byte
    return links


def build_trie(keys: dict[bytes, int]) -> Trie:
    flat = np.frombuffer(b"".join(keys), np.uint8)
    bounds = np.fromiter((0, *map(len, keys)), np.int64).cumsum()
    ids = np.fromiter(keys.values(), np.int32)
    room, placed = len(flat) // 2 + 4096, False
    while not placed:
        base = np.full(room, _LEAF_BASE, np.int32)
        label = np.full(room, _NO_LABEL, np.uint8)
        parent, pops = np.zeros((2, room), np.int32)
        depths = np.zeros(room, np.int16)
        stack = np.zeros((len(keys), 2), np.int32)
        stack[0] = ROOT, len(keys) - 1
        next_key = np.arange(-1, len(keys) - 1, dtype=np.int32)
        taken = np.zeros(room, np.uint8)
        taken[: _LEAF_BASE + 1] = 1
        work = np.zeros((4, 256), np.int32)
        placed = _place(
            flat, bounds, ids, base, label, parent, depths, pops, stack, next_key, taken, work
        )
        room *= 2

    size = int(base.max()) + 2 * 256
    return Trie(
        base[:size].astype(np.uint64), label[:size].copy(), pops[:size].copy(), parent, depths
    )


def build_table(keys: dict[bytes, int]) -> Table:
    """`keys` has every single byte."""
    base, label, pops, parent, depths = build_trie(keys)
    size, key_bytes = len(base), sum(map(len, keys))
    keyless = np.flatnonzero(pops == NO_KEY)
    keyless = keyless[depths[keyless].argsort(kind="stable")]
    fallback = np.full(size, ROOT, np.uint32)
    chains = np.zeros((2 * key_bytes, 3), np.int32)
    links = _link(keyless, base, label, parent, fallback, pops, chains)
    base_behind = np.zeros(size, np.uint32)
    base_behind[base] = base[fallback]
    cells = base | (base[fallback] | FELL) << 32
    cells[QUIET_BOUNDARY[0]] &= ~np.uint64(FELL << 32)  # so its pop is never collected
    for column in cells, pops:
        column[WORD_START:ROOT] = column[:WORD_START]
    return Table(cells, label, base_behind, fallback, pops, chains[:links].copy())
