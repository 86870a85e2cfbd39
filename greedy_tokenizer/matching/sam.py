"""Longest-match-first on `general-sam`."""

from operator import itemgetter

import numpy as np
from general_sam import GeneralSam, GreedyTokenizer, build_trie_from_bytes

from ..support.threads import fork_safe_lock
from .lexicon import Ids
from .matcher import Matcher

# general-sam keeps every substring of every key, at about 40 bytes for each unit of this cost.
_MAX_SAM_COST = 2**26
_matching = fork_safe_lock()  # general-sam releases the GIL, but fails if two threads enter it


def sam_or_search(keys: dict[bytes, int]) -> Matcher:
    """Very long keys would take general-sam gigabytes, so they get the binary search."""
    is_small = sum(len(key) * (len(key) + 10) for key in keys) <= _MAX_SAM_COST
    return SamMatcher(keys) if is_small else Matcher(keys)


class SamMatcher(Matcher):
    def __init__(self, keys: dict[bytes, int]) -> None:
        trie, nodes = build_trie_from_bytes(list(keys))
        self._sam = GreedyTokenizer.from_sam_and_trie(GeneralSam.from_trie(trie), trie)
        self._id_of_node = np.zeros(trie.num_of_nodes(), np.int32)
        self._id_of_node[nodes] = list(keys.values())

    def _all_ids(self, stream: bytes) -> Ids:
        with _matching:
            found = self._sam.tokenize_bytes(stream)
        return self._id_of_node[np.fromiter(map(itemgetter(0), found), np.int64, len(found))]
