"""Normalizers as a table by character, filled by asking those of `tokenizers`.

Under NFC and `Lowercase`, the row of `E` is `e`. A combining acute cannot have a row, because what
comes of it depends on the letter before. It is flagged as joining that letter, and the two are
asked about together, as a *cluster*.
"""

import mmap
import sys
import unicodedata
from collections.abc import Sequence
from itertools import islice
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

# Unassigned, and a grapheme of its own: no normalizer changes it, or reaches across it.
APART = "\U000e0fff"
# What can share a grapheme with the character before, and with the one after.
_LEFT_JOINERS = regex.compile(
    r"[\p{M}\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}\p{GCB=V}\p{GCB=T}\p{Cn}]"
)
_RIGHT_JOINERS = regex.compile(r"[\p{GCB=Prepend}\p{GCB=L}\p{ccc=9}\u200d\r]")
_REORDERED = regex.compile(r"\P{ccc=0}")  # the marks that decomposing sorts


def is_context_free(step: Step) -> bool:
    if step["type"] == "BertNormalizer":  # it decomposes only in order to strip accents
        return not (step["lowercase"] if step["strip_accents"] is None else step["strip_accents"])
    return step["type"] in ("Lowercase", "StripAccents", "Nmt")


def kept_apart(texts: Sequence[str]) -> str:
    return APART + APART.join(texts)


def _each_normalized(normalizer: Any, texts: Sequence[str]) -> list[str]:
    """In one call, which costs far less than a call for each."""
    parts: list[str] = normalizer.normalize_str(kept_apart(texts)).split(APART)[1:]
    if len(parts) == len(texts):
        return parts
    rest = iter(parts)
    return [APART.join(islice(rest, text.count(APART) + 1)) for text in texts]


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
        """`chars` has no character twice."""
        results = self.normalized(chars)
        utf8 = list(map(str.encode, results))
        rows = np.array(utf8, f"S{ROW_BYTES}").view(np.uint8).reshape(-1, ROW_BYTES)
        flags = [size if size <= SIZE_MASK else NEEDS_CLUSTER for size in map(len, utf8)]
        if self._has_clusters:
            found = self._cluster_flags(chars, results)
            flags = [flag | found.get(char, 0) for char, flag in zip(chars, flags, strict=True)]
        rows[:, -1], codes = flags, codes_of(chars)
        with storing:
            is_new = self.row_numbers[codes] == UNLEARNED_ROW  # another thread may have been first
            first, codes = self._row_count, codes[is_new]
            self._row_count += len(codes)
            self.rows[first : self._row_count] = rows[is_new]
            self.row_numbers[codes] = np.arange(first, self._row_count)  # last, for other threads

    def _cluster_flags(self, chars: str, results: list[str]) -> dict[str, int]:
        if len(self._steps) > 1:
            results = _each_normalized(self._first_normalizer, chars)
        # Marks can reach each other across a deleted character.
        deleted = [char for char, result in zip(chars, results, strict=True) if not result]
        left = [*deleted, *_LEFT_JOINERS.findall(chars)]
        left += [
            char
            for char in filter(unicodedata.decomposition, chars)
            if _LEFT_JOINERS.match(unicodedata.normalize("NFKD", char))
        ]
        if self._kind == "BertNormalizer":
            # It deletes nearly all marks, so their order matters only around the few that stay.
            flags = dict.fromkeys(left, JOINS_LEFT)
            if _REORDERED.search("".join(results)):
                for char, result in zip(chars, results, strict=True):
                    if _REORDERED.search(result):
                        flags[char] = JOINS_LEFT | NEEDS_CLUSTER
            return flags
        flags = dict.fromkeys(left, JOINS_LEFT | NEEDS_CLUSTER)
        if self.goes_by_graphemes:
            flags |= dict.fromkeys(deleted, JOINS_LEFT | NEEDS_CLUSTER | SHIFTS_OFFSETS)
            for char in _RIGHT_JOINERS.findall(chars):
                flags[char] = flags.get(char, 0) | JOINS_RIGHT | NEEDS_CLUSTER
        return flags

    def normalized(self, texts: Sequence[str]) -> list[str]:
        return _each_normalized(self._normalizer, texts)

    @cached_property
    def _char_by_char(self) -> Any:
        model = {"type": "BPE", "vocab": {"unknown": 0}, "merges": [], "unk_token": "unknown"}
        return stock_tokenizer(model, normalizer=self._steps)

    def sources(self, text: str) -> NDArray[np.int64]:
        """For each normalized character, the position of the one that it comes from."""
        return np.array([start for start, _ in self._char_by_char.encode(text).offsets], np.int64)
