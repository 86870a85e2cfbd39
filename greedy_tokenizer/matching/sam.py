"""Longest-match-first on `general-sam`."""

from collections.abc import Callable
from operator import itemgetter

import numpy as np

from ..support.threads import fork_safe_lock
from .lexicon import END_ID, Ids, Matcher, Positions
from .sorted_keys import SortedKeys

# general-sam keeps every substring of every key, at about 40 bytes for each unit of this cost.
_MAX_SAM_COST = 2**26
_matching = fork_safe_lock()  # general-sam releases the GIL, but fails if two threads enter it


class SamMatcher(Matcher):
    def __init__(self, keys: dict[bytes, int]) -> None:
        is_small = sum(len(key) * (len(key) + 10) for key in keys) <= _MAX_SAM_COST
        self._ids_in = _sam_matching(keys) if is_small else SortedKeys(keys).match

    def match(self, stream: bytes, texts: int) -> tuple[Ids, Positions]:
        ids = np.asarray(self._ids_in(bytes(stream)), np.int32)
        ends = np.flatnonzero(ids == END_ID)[:texts]
        return ids[ids != END_ID], np.append(0, ends - np.arange(texts))


def _sam_matching(keys: dict[bytes, int]) -> Callable[[bytes], Ids]:
    try:
        import general_sam as sam
    except ImportError as error:
        raise ImportError(
            "GreedyTokenizer needs general-sam: pip install general-sam, or use GreedyTokenizerFast"
        ) from error
    trie, nodes = sam.build_trie_from_bytes(list(keys))
    matcher = sam.GreedyTokenizer.from_sam_and_trie(sam.GeneralSam.from_trie(trie), trie)
    id_of_node = np.zeros(trie.num_of_nodes(), np.int32)
    id_of_node[nodes] = list(keys.values())

    def ids_in(stream: bytes) -> Ids:
        with _matching:
            found = matcher.tokenize_bytes(stream)
        return id_of_node[np.fromiter(map(itemgetter(0), found), np.int64, len(found))]

    return ids_in
