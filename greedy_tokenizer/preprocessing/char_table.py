"""Normalizers as a table by character, filled by asking those of `tokenizers`.

Under NFC and `Lowercase`, the row of `E` is `e`. A combining acute cannot have a row, because what
comes of it depends on the letter before. It is flagged as joining that letter, and the two are
asked about together, as a *cluster*.
"""

import mmap
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, islice
from operator import not_
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from ..definition.components import Step, stock_component, stock_tokenizer
from ..support.lazy import cached_property
from .char_classes import ASCII, codes_of, storing, table_by_code_point

IN_CONTEXT = {"BertNormalizer", "Precompiled", "NFC", "NFD", "NFKC", "NFKD"}

# A row has the bytes that a character becomes. Its last byte is their number, with flags.
ROW_BYTES, SIZE_MASK = 16, 15
SHIFTS_OFFSETS = 16  # at the start of a text: see `Pipeline.offsets_may_lag`
JOINS_LEFT, JOINS_RIGHT = 32, 64  # a cluster goes on across these sides of the character
NEEDS_CLUSTER = 128  # the row's bytes are not to be used
UNLEARNED_ROW = 0
_FLAGS_BY_SIZE = np.array([*range(SIZE_MASK + 1), NEEDS_CLUSTER], np.uint8)

# Unassigned, and a grapheme of its own: no normalizer changes it, or reaches across it.
APART = "\U000e0fff"
# What can share a grapheme with the character before, and with the one after.
_LEFT_JOINERS = regex.compile(
    r"[\p{M}\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}\p{GCB=V}\p{GCB=T}\p{Cn}]+"
)
_RIGHT_JOINERS = regex.compile(r"[\p{GCB=Prepend}\p{GCB=L}\p{ccc=9}\u200d\r]")
_REORDERED = regex.compile(r"\P{ccc=0}")  # the marks that decomposing sorts


def is_context_free(step: Step) -> bool:
    if step["type"] == "BertNormalizer":  # it decomposes only in order to strip accents
        return not (step["lowercase"] if step["strip_accents"] is None else step["strip_accents"])
    return step["type"] in ("Lowercase", "StripAccents", "Nmt")


def kept_apart(texts: Sequence[str]) -> str:
    return APART + APART.join(texts)


def _each_normalized(normalizer: Any, texts: Sequence[str]) -> list[bytes]:
    """In one call, which costs far less than a call for each."""
    apart = APART.encode()
    parts: list[bytes] = normalizer.normalize_str(kept_apart(texts)).encode().split(apart)[1:]
    if len(parts) == len(texts):
        return parts
    rest = iter(parts)
    return [apart.join(islice(rest, text.count(APART) + 1)) for text in texts]


class CharTable:
    def __init__(self, steps: list[Step]) -> None:
        """Only the first step may depend on a character's neighbours."""
        self._steps, self._normalizer = steps, stock_component("normalizer", steps)
        self._first_normalizer = stock_component("normalizer", steps[:1])
        self._kind = steps[0]["type"]
        self._has_clusters = self._kind in IN_CONTEXT and not is_context_free(steps[0])
        self.goes_by_graphemes = self._kind == "Precompiled"
        self.row_numbers = table_by_code_point(np.uint32)
        # Mapped, so that only the rows in use take memory.
        zeros = mmap.mmap(-1, (sys.maxunicode + 2) * ROW_BYTES, access=mmap.ACCESS_COPY)
        self.rows = np.frombuffer(zeros, np.uint8).reshape(-1, ROW_BYTES)
        self.rows[UNLEARNED_ROW, -1], self._row_count = NEEDS_CLUSTER, 1
        self.learn(ASCII)
        # By byte: the one byte that an ASCII character becomes, and 0x80 for all else.
        first = self.rows[self.row_numbers[:256]]
        self.ascii_bytes = np.where(first[:, -1] == 1, first[:, 0], np.uint8(0x80))

    def learn(self, chars: str) -> None:
        """`chars` is sorted, and has no character twice."""
        codes, results = codes_of(chars), self.normalized(chars)
        rows = np.array(results, f"S{ROW_BYTES}").view(np.uint8).reshape(-1, ROW_BYTES)
        rows[:, -1] = _FLAGS_BY_SIZE.take(np.fromiter(map(len, results), np.intp), mode="clip")
        for members, flags in self._cluster_flags(chars, results) if self._has_clusters else ():
            if listed := "".join(members):
                rows[codes.searchsorted(codes_of(listed)), -1] |= flags
        with storing:
            is_new = self.row_numbers[codes] == UNLEARNED_ROW  # another thread may have been first
            first, codes = self._row_count, codes[is_new]
            self._row_count += len(codes)
            self.rows[first : self._row_count] = rows[is_new]
            self.row_numbers[codes] = np.arange(first, self._row_count)  # last, for other threads

    def _cluster_flags(
        self, chars: str, results: list[bytes]
    ) -> Iterator[tuple[Iterable[str], int]]:
        """Some characters, each time with the flags that they get."""
        if len(self._steps) > 1:
            results = _each_normalized(self._first_normalizer, chars)
        # Marks can reach each other across a deleted character.
        deleted = compress(chars, map(not_, results)) if b"" in results else ""
        joins_left = JOINS_LEFT | NEEDS_CLUSTER
        if self._kind == "BertNormalizer":
            # It deletes nearly all marks, so their order matters only around the few that stay.
            yield deleted, JOINS_LEFT
            if _REORDERED.search(b"".join(results).decode()):
                yield (
                    compress(chars, map(_REORDERED.search, map(bytes.decode, results))),
                    joins_left,
                )
            return
        yield deleted, joins_left | SHIFTS_OFFSETS * self.goes_by_graphemes
        yield _LEFT_JOINERS.findall(chars), joins_left
        if not unicodedata.is_normalized("NFKD", chars):
            decomposed = map(partial(unicodedata.normalize, "NFKD"), chars)
            yield compress(chars, map(_LEFT_JOINERS.match, decomposed)), joins_left
        if self.goes_by_graphemes:
            yield _RIGHT_JOINERS.findall(chars), JOINS_RIGHT | NEEDS_CLUSTER

    def normalized(self, texts: Sequence[str]) -> list[bytes]:
        return _each_normalized(self._normalizer, texts)

    @cached_property
    def _char_by_char(self) -> Any:
        model = {"type": "BPE", "vocab": {"unknown": 0}, "merges": [], "unk_token": "unknown"}
        return stock_tokenizer(model, normalizer=self._steps)

    def sources(self, text: str) -> NDArray[np.int64]:
        """For each normalized character, the position of the one that it comes from."""
        return np.array([start for start, _ in self._char_by_char.encode(text).offsets], np.int64)
