"""A source's normalizer and prefix-space rule, as functions from text to text.

The stock components track offsets as they go, which makes them several times slower than a table.
"""

import re
import sys
import unicodedata
from dataclasses import dataclass
from enum import Enum
from itertools import repeat
from typing import Any, AnyStr, Literal

import numpy as np
import regex

from .components import Step, stock_component


class UnsupportedStepError(Exception):
    """Only the stock backend can run this pipeline."""


class Head(Enum):
    """What comes before a piece of text."""

    NOTHING = 0
    TOKEN = 1  # an added token, or another word
    MORE_TEXT = 2  # a long text was cut here


class Rewrite:
    # Whether a long text can be cut and rewritten in parts.
    is_local = True

    def __call__(self, pieces: list[str], head: Head) -> list[str]:
        """`head` is about the first piece. A token comes before each of the others."""
        return [piece and self.rewrite(piece) for piece in pieces]

    def rewrite(self, text: str) -> str:
        raise NotImplementedError


@dataclass
class Substitution(Rewrite):
    old: str
    new: str

    def __call__(self, pieces: list[str], head: Head) -> list[str]:
        old, new = self.old, self.new
        return [piece.replace(old, new) for piece in pieces]


@dataclass
class Prefix(Rewrite):
    prefix: str
    when: Literal["always", "missing", "present"]
    first_only: bool = False

    def __post_init__(self) -> None:
        self.utf8 = self.prefix.encode()

    def __call__(self, pieces: list[str], head: Head) -> list[str]:
        start = int(head is Head.MORE_TEXT or (self.first_only and head is Head.TOKEN))
        stop = 1 if self.first_only else len(pieces)
        prefixed = map(self.add_to, pieces[start:stop], repeat(self.prefix))
        return [*pieces[:start], *prefixed, *pieces[stop:]]

    def add_to(self, text: AnyStr, prefix: AnyStr) -> AnyStr:
        unwanted = "missing" if text[: len(prefix)] == prefix else "present"
        return prefix + text if text and self.when != unwanted else text


class CharTable(Rewrite):
    """Asks the stock normalizer about each character once."""

    _WIDTH = 3  # the most characters that a row holds; the few longer results are not tabled
    _NEW, _UNTABLED, _FILLER = 0, 1, 0xFFFFFFFF
    _SHORT = 64  # below this, the stock normalizer is faster than setting up arrays
    # Characters that never share a grapheme with the one before, or with the one after.
    _STANDS_ALONE = regex.compile(r"[\p{GCB=Other}\p{GCB=Control}\p{GCB=LF}\p{GCB=LV}\p{GCB=LVT}]")

    def __init__(self, step: Step) -> None:
        self._stock: Any = stock_component("normalizer", [step])
        self._composes = step["type"] in ("NFC", "NFKC", "Precompiled")
        # BertNormalizer decomposes only in order to strip accents.
        self._reorders = not self._composes and self._stock.normalize_str("é") != "é"
        self._ascii = [self._stock.normalize_str(chr(code)) or None for code in range(128)]
        # By code point, so the tables have a fixed size, of which only what is used takes memory.
        self._states = np.zeros(sys.maxunicode + 1, np.uint8)  # else 2 + the result's length
        self._rows = np.zeros((sys.maxunicode + 1, self._WIDTH), np.uint32)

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
            self._rows[code] = [*map(ord, result), *[self._FILLER] * (self._WIDTH - len(result))]
            self._states[code] = 2 + len(result)

    def rewrite(self, text: str) -> str:
        if text.isascii() and "\r" not in text:  # CRLF is ASCII's only grapheme of two
            return text.translate(self._ascii)
        if len(text) < self._SHORT:
            return self._stock.normalize_str(text)
        codes = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.intp)
        states = self._states.take(codes)
        if states.min() == self._NEW:
            for code in set(codes[states == self._NEW].tolist()):
                self._learn(code)
            states = self._states.take(codes)
        if states.min() == self._UNTABLED:
            return self._stock.normalize_str(text)
        rows = self._rows.take(codes, axis=0)
        result = rows[:, 0] if (states == 3).all() else rows[rows != self._FILLER]
        return result.tobytes().decode("utf-32-le")


class SpacePattern(Rewrite):
    """A `Replace` of runs of spaces, which means the same to Python's faster `re`."""

    SYNTAX = re.compile(r"(?:(?:\\A)?[ ▁](?:\+|\{[1-9]\d*,\d*\})?(?:\\z)?(?:\|(?!$)|$))+")

    def __init__(self, pattern: str, new: str) -> None:
        # Without the look-behind, a search for spaces at the end is quadratic in a run's length.
        pattern = pattern.replace(r" +\z", r"(?<! ) +\z").replace(r"\z", r"\Z")
        self._pattern, self._new = re.compile(pattern), new.replace("\\", r"\\")

    def rewrite(self, text: str) -> str:
        return self._pattern.sub(self._new, text)


class StockRewrite(Rewrite):
    def __init__(self, step: Step) -> None:
        self._stock: Any = stock_component("normalizer", [step])
        self.is_local = step["type"] == "Strip" or step.get("pattern") == {"Regex": r"\s+"}

    def rewrite(self, text: str) -> str:
        return self._stock.normalize_str(text)


_BY_CHARACTER = {"BertNormalizer", "Lowercase", "StripAccents", "Nmt", "Precompiled"}
_BY_CHARACTER |= {"NFC", "NFD", "NFKC", "NFKD"}


def normalizer_rewrite(step: Step) -> Rewrite:
    kind, pattern = step["type"], step.get("pattern", {})
    if kind == "ByteLevel":
        raise UnsupportedStepError
    if kind in _BY_CHARACTER:
        return CharTable(step)
    if kind == "Prepend":
        return Prefix(step["prepend"], "always")
    if pattern.get("String"):
        return Substitution(pattern["String"], step["content"])
    if (doubled := doubled_first_char(step)) is not None:
        return Prefix(doubled, "present")
    if SpacePattern.SYNTAX.fullmatch(pattern.get("Regex", "")):
        return SpacePattern(pattern["Regex"], step["content"])
    return StockRewrite(step)


def doubled_first_char(step: Step) -> str | None:
    """transformers 5 writes SentencePiece's prefix for text that starts with a space this way."""
    for char in " ▁":
        if step.get("pattern") == {"Regex": rf"\A{char}"} and step["content"] == char * 2:
            return char
    return None
