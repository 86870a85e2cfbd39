"""Runs a normalizer as a table, for the characters that do not depend on their neighbours."""

import sys
import unicodedata
from typing import Any

import numpy as np
import regex

from ..spec.components import Step, stock_component
from .pieces import MARKERS, Codes, Memo, codes_of, each_piece, interleaved, looked_up, text_of

BY_CHARACTER = {"BertNormalizer", "Lowercase", "StripAccents", "Nmt", "Precompiled"}
BY_CHARACTER |= {"NFC", "NFD", "NFKC", "NFKD"}
_RUN = "\ud800"  # neither text nor a marker


class CharTable:
    """Asks the stock normalizer about each character once."""

    _WIDTH = 3  # the most characters that a row holds; the few longer results are not tabled
    _UNTABLED, _DELETED, _ONE_CHAR = range(1, 4)  # states; each further character adds one
    _FILLER = 0xFFFFFFFF
    _SHORT = 64  # below this, the stock normalizer is faster than setting up arrays
    # Characters that never share a grapheme with the one before, or with the one after.
    _STANDS_ALONE = regex.compile(r"[\p{GCB=Other}\p{GCB=Control}\p{GCB=LF}\p{GCB=LV}\p{GCB=LVT}]")

    def __init__(self, step: Step) -> None:
        self._stock: Any = stock_component("normalizer", [step])
        self._known = Memo(self._stock.normalize_str)
        self._composes = step["type"] in ("NFC", "NFKC", "Precompiled")
        # BertNormalizer decomposes only in order to strip accents.
        self._reorders = not self._composes and self._stock.normalize_str("é") != "é"
        self._ascii = [self._stock.normalize_str(chr(code)) or None for code in range(128)]
        # By code point, so the tables have a fixed size, of which only what is used takes memory.
        self._states = np.zeros(sys.maxunicode + 1, np.uint8)
        self._rows = np.zeros((sys.maxunicode + 1, self._WIDTH), np.uint32)
        for marker in MARKERS:
            self._remember(ord(marker), marker)

    def _needs_context(self, char: str, result: str) -> bool:
        if (self._composes or self._reorders) and unicodedata.category(char) == "Cn":
            return True  # newer than Python's tables
        if self._composes:
            lead = unicodedata.normalize("NFKD", char)[0]
            return not (self._STANDS_ALONE.match(char) and self._STANDS_ALONE.match(lead))
        return self._reorders and any(map(unicodedata.combining, result))

    def _learn(self, code: int) -> None:
        result = self._stock.normalize_str(chr(code))
        if len(result) > self._WIDTH or self._needs_context(chr(code), result):
            self._states[code] = self._UNTABLED
        else:
            self._remember(code, result)

    def _remember(self, code: int, result: str) -> None:
        self._rows[code] = [*map(ord, result), *[self._FILLER] * (self._WIDTH - len(result))]
        self._states[code] = self._DELETED + len(result)

    def __call__(self, text: str) -> str:
        if text.isascii() and "\r" not in text:  # CRLF is ASCII's only grapheme of two
            return text.translate(self._ascii)
        if len(text) < self._SHORT:
            return each_piece(text, self._stock.normalize_str)
        codes = codes_of(text).astype(np.intp)
        states = looked_up(self._states, codes, self._learn)
        if (states == self._ONE_CHAR).all():
            return text_of(self._rows.ravel().take(codes * self._WIDTH))
        rows = self._rows.take(codes, axis=0)
        if states.min() == self._UNTABLED:
            return self._in_context(codes, states, rows)
        return self._text_of_rows(rows)

    def _text_of_rows(self, rows: Codes) -> str:
        return text_of(rows.compress(rows.ravel() != self._FILLER))

    def _in_context(self, codes: Codes, states: Codes, rows: Codes) -> str:
        """Ask the stock normalizer about each run of untabled characters, with its neighbours."""
        loose = states <= self._DELETED  # marks can reach each other across a deleted character
        joined = loose[1:] | loose[:-1]
        follows = np.append(False, joined)
        asked = loose | follows | np.append(joined, False)
        starts = asked & ~follows
        runs = text_of(interleaved(codes, ord(_RUN), starts, asked)).split(_RUN)[1:]
        rows[np.flatnonzero(asked)] = self._FILLER
        rows[np.flatnonzero(starts), 0] = ord(_RUN)
        parts = [""] * (2 * len(runs) + 1)
        parts[::2] = self._text_of_rows(rows).split(_RUN)
        parts[1::2] = map(self._known.__getitem__, runs)
        return "".join(parts)
