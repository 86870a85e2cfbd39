"""Marks the words of a stream in the way that the keys of its lexicon expect."""

import re

import numpy as np

from ..matching.lexicon import ADDED, BOUNDARY, END, MARK
from ..spec.vocabulary import Vocabulary
from .pieces import interleaved


class WordMarks:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._kind, self._max_chars = vocabulary.words.kind, vocabulary.words.max_chars
        self._in_bytes = vocabulary.needs_byte_backend

    def __call__(self, data: bytes) -> bytes:
        """`data` has a boundary before each word."""
        if self._kind in ("prefix", "whole"):
            data = data.replace(BOUNDARY, BOUNDARY + MARK)
        data = data.replace(ADDED, BOUNDARY + ADDED).replace(END, BOUNDARY + END) + BOUNDARY
        if self._kind == "prefix" and len(data) > self._max_chars:
            long_word = b"%b([^%b]{%d,})" % (MARK, BOUNDARY, self._max_chars + 1)
            return re.sub(long_word, self._unless_too_long, data)
        return self._mark_last_chars(data) if self._kind == "suffix" else data

    def _unless_too_long(self, word: re.Match[bytes]) -> bytes:
        """A mark alone is unknown, as WordPiece has such a word."""
        length = len(word[1] if self._in_bytes else word[1].decode())
        return MARK if length > self._max_chars else word[0]

    def _mark_last_chars(self, data: bytes) -> bytes:
        array = np.frombuffer(data, np.uint8)
        last = np.flatnonzero((array[1:] == BOUNDARY[0]) & (array[:-1] < MARK[0]))
        for _ in range(0 if self._in_bytes else 3):
            last -= array[last] & 0xC0 == 0x80
        wanted = np.zeros(len(array), bool)
        wanted[last] = True
        return bytes(interleaved(array, MARK[0], wanted))
