"""Longest-match-first on `general-sam`."""

import re
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.threads import fork_safe_lock
from .lexicon import END_ID, Finder, Ids, Positions
from .lists import split_rows
from .trie_regex import longest_of

_matching = fork_safe_lock()  # general-sam releases the GIL, but fails if two threads enter it


class SamMatcher:
    def __init__(self, keys: dict[bytes, int]) -> None:
        try:
            import general_sam as sam
        except ImportError as error:
            raise ImportError(
                "GreedyTokenizer needs general-sam: pip install general-sam, or use "
                "GreedyTokenizerFast"
            ) from error
        trie, nodes = sam.build_trie_from_bytes(list(keys))
        self._matcher = sam.GreedyTokenizer.from_sam_and_trie(sam.GeneralSam.from_trie(trie), trie)
        self._id_of_node = np.zeros(trie.num_of_nodes(), np.int32)
        self._id_of_node[nodes] = list(keys.values())

    def match(self, stream: bytes, texts: int) -> tuple[Ids, Positions]:
        with _matching:
            found = self._matcher.tokenize_bytes(stream)
        ids = self._id_of_node[np.fromiter(map(itemgetter(0), found), np.int64, len(found))]
        ends = np.flatnonzero(ids == END_ID)[:texts]
        return ids[ids != END_ID], np.append(0, ends - np.arange(texts))

    def match_one(self, stream: bytes) -> list[int]:
        ids: list[int] = self.match(stream, 1)[0].tolist()
        return ids

    def finder(self, needles: list[bytes]) -> Finder:
        pattern = longest_of(needle.decode("latin-1") for needle in needles)
        search = re.compile(pattern.encode("latin-1")).search
        return lambda stream, start: found.start() if (found := search(stream, start)) else -1

    def rows_of(
        self, objects: NDArray[np.object_], keys: Ids, lengths: Positions
    ) -> list[list[Any]]:
        return split_rows(objects.take(keys), lengths)
