"""Longest-match-first by binary search, in memory that grows only with the keys' size.

Among the sorted keys `a`, `ab`, `abc`, `b`, the text `abd` would stand after `abc`. Its longest
key is then `abc` or one of the keys that `abc` starts with: `ab`.
"""

from bisect import bisect_left, bisect_right


class SortedKeys:
    def __init__(self, keys: dict[bytes, int]) -> None:
        """`keys` has every single byte."""
        self._ids, self._keys = keys, sorted(keys)
        self._longest = max(map(len, keys))
        self._prefixes: list[tuple[bytes, ...]] = []  # the keys that each starts with, short first
        chain: list[bytes] = []
        for key in self._keys:
            while chain and not key.startswith(chain[-1]):
                chain.pop()
            chain.append(key)
            self._prefixes.append(tuple(chain))

    def match(self, stream: bytes) -> list[int]:
        ids, at = [], 0
        while at < len(stream):
            key = self._first_key(stream[at : at + self._longest])
            ids.append(self._ids[key])
            at += len(key)
        return ids

    def _first_key(self, text: bytes) -> bytes:
        chain = self._prefixes[bisect_right(self._keys, text) - 1]
        return chain[bisect_left(chain, True, key=lambda key: not text.startswith(key)) - 1]
