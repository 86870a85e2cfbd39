"""Normalizers as a table by character, filled by asking the stock ones.

Under NFC and `Lowercase`, the row of `E` is `e`. A combining acute cannot have a row, because what
comes of it depends on the letter before. It is flagged as joining that letter, and the two are
asked about together, as a *cluster*.
"""

import mmap
import sys
import unicodedata
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from ..definition.components import Step, split, stock_component, stock_tokenizer
from ..support.lazy import cached_property
from .char_classes import PAGE, codes_of, unlearned_pages

IN_CONTEXT = {"BertNormalizer", "Precompiled", "NFC", "NFD", "NFKC", "NFKD"}

# A row has the bytes that a character becomes. Its last byte is their number plus one, with flags.
ROW_BYTES = 16
JOINS_LEFT, JOINS_RIGHT, NO_ROOM = 32, 64, 128

_APART = "\U0010ffff"  # no normalizer changes it, or lets it change a neighbour
# What can share a grapheme with the character before, and with the one after.
_LEFT_JOINERS = regex.compile(
    r"[\p{M}\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}\p{GCB=V}\p{GCB=T}\p{Cn}]"
)
_RIGHT_JOINERS = regex.compile(r"[\p{GCB=Prepend}\p{GCB=L}\p{ccc=9}\u200d\r]")


def is_context_free(step: Step) -> bool:
    if step["type"] == "BertNormalizer":  # it decomposes only in order to strip accents
        return not (step["lowercase"] if step["strip_accents"] is None else step["strip_accents"])
    return step["type"] in ("Lowercase", "StripAccents", "Nmt")


def _places_of(joiners: regex.Pattern[str], text: str) -> NDArray[np.bool_]:
    return codes_of(joiners.sub("\U0001ffff", text)) == 0x1FFFF


class CharTable:
    def __init__(self, steps: list[Step]) -> None:
        """Only the first step may depend on a character's neighbours."""
        self._steps, self._stock = steps, stock_component("normalizer", steps)
        kind = steps[0]["type"]
        self._goes_by_graphemes = kind == "Precompiled"
        self._has_clusters = kind in IN_CONTEXT and not is_context_free(steps[0])
        # By code point. Mapped, so that only the pages that are used take memory and time.
        zeros = mmap.mmap(-1, (sys.maxunicode + 1) * ROW_BYTES, access=mmap.ACCESS_COPY)
        self.rows = np.frombuffer(zeros, np.uint8)
        self.learn(b"")
        # By byte: the one byte that an ASCII character becomes, and 0x80 for all else.
        first = self.rows.reshape(-1, ROW_BYTES)[:256]
        is_one_byte = (first[:, -1] == 2) & (np.arange(256) < 0x80)
        self.ascii_bytes = np.where(is_one_byte, first[:, 0], np.uint8(0x80))

    def learn(self, utf8: Any) -> None:
        rows = self.rows.reshape(-1, ROW_BYTES)
        for first, page in unlearned_pages(rows[:, -1], utf8):
            spaced = _APART.join(page.replace(_APART, "a"))
            results = self._stock.normalize_str(spaced).encode().split(_APART.encode())
            sizes = np.fromiter(map(len, results), np.int64, PAGE)
            flags = np.where(sizes < ROW_BYTES - 1, sizes + 1, NO_ROOM)
            flags[codes_of(page) == ord(_APART)] = NO_ROOM
            if self._has_clusters:
                flags |= self._joining(page, spaced, sizes == 0)
            written = np.array(results, f"S{ROW_BYTES - 1}").view(np.uint8)
            rows[first : first + PAGE, :-1] = written.reshape(PAGE, -1)
            rows[first : first + PAGE, -1] = flags  # last, as other threads may be reading

    def _joining(self, page: str, spaced: str, deleted: NDArray[np.bool_]) -> NDArray[np.int64]:
        leads = "".join([part[0] for part in unicodedata.normalize("NFKD", spaced).split(_APART)])
        # Marks can reach each other across a deleted character.
        left = deleted | _places_of(_LEFT_JOINERS, page) | _places_of(_LEFT_JOINERS, leads)
        right = self._goes_by_graphemes & _places_of(_RIGHT_JOINERS, page)
        return left * JOINS_LEFT | right * JOINS_RIGHT

    def normalized(self, cluster: str) -> str:
        return str(self._stock.normalize_str(cluster))

    @cached_property
    def _char_by_char(self) -> Any:
        model = {"type": "WordLevel", "vocab": {"": 0}, "unk_token": ""}
        return stock_tokenizer(model, normalizer=self._steps, pre_tokenizer=[split(r"[\s\S]")])

    def sources(self, cluster: str) -> tuple[list[int], int]:
        """The character that each normalized one comes from, and how far later ones lag behind.

        `Precompiled` loses count of what it deletes at the start of a text, for all the rest.
        """
        *sources, following = (at for at, _ in self._char_by_char.encode(cluster + _APART).offsets)
        return sources, len(cluster) - following
