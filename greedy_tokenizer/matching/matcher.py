"""Longest-match-first by binary search, which needs no compiler and is quick to set up.

Among the sorted keys `a`, `ab`, `abc`, `b`, the text `abd` would stand after `abc`. Its longest
key is then `abc` or one of the keys that `abc` starts with: `ab`.
"""

from bisect import bisect_left, bisect_right

import numpy as np

from .lexicon import END_ID, Ids, Positions


class Matcher:
    """The faster matchers derive from this one."""

    def __init__(self, keys: dict[bytes, int]) -> None:
        """`keys` has every single byte, so that something always matches."""
        self._ids, self._keys = keys, sorted(keys)
        self._longest = max(map(len, keys))
        self._prefixes: list[tuple[bytes, ...]] = []  # the keys that each starts with, short first
        chain: tuple[bytes, ...] = ()
        for key in self._keys:
            while chain and not key.startswith(chain[-1]):
                chain = chain[:-1]
            self._prefixes.append(chain := (*chain, key))

    def match(self, stream: bytes, texts: int) -> tuple[Ids, Positions]:
        """The ids without `END_ID`, and the `texts + 1` places where texts start and stop."""
        ids = self._all_ids(bytes(stream))
        ends = np.flatnonzero(ids == END_ID)[:texts]
        return ids[ids != END_ID], np.append(0, ends - np.arange(texts))

    def match_one(self, stream: bytes) -> list[int]:
        """The ids of a stream of one text."""
        return self.match(stream, 1)[0].tolist()

    def _all_ids(self, stream: bytes) -> Ids:
        ids, at = [], 0
        while at < len(stream):
            key = self._first_key(stream[at : at + self._longest])
            ids.append(self._ids[key])
            at += len(key)
        return np.array(ids, np.int32)

    def _first_key(self, text: bytes) -> bytes:
        chain = self._prefixes[bisect_right(self._keys, text) - 1]
        return chain[bisect_left(chain, True, key=lambda key: not text.startswith(key)) - 1]
