"""Finds places where a long text can be cut, and its parts encoded apart, with the same ids."""

import re
from collections.abc import Iterator
from itertools import islice

from ..matching.lexicon import BOUNDARY, TAIL_BYTES, UNKNOWN_LEAD_ID, Lexicon
from .stream import Notes, StreamWriter
from .text_steps import Head

_END_OF_LETTERS = re.compile(r"(?<=[^\W\d_])[\s!-/:-@\u3000-\u3002\uff0c]")
_SEARCH = 1024  # characters; a text with no seam this near is looked at again further on
_MAX_TRIALS = 8
_CONTEXT = 32


class Seams:
    def __init__(self, writer: StreamWriter, lexicon: Lexicon) -> None:
        self._writer, self._lexicon = writer, lexicon

    def first_after(self, text: str | memoryview, start: int) -> int | None:
        """Positions count characters in a string, and bytes in a view of UTF-8."""
        if not self._writer.is_local:
            return None
        if isinstance(text, memoryview):
            return self._first_in_utf8(text, start)
        stop = min(start + _SEARCH, len(text))
        candidates = islice(self._candidates(text, max(start, 1), stop), _MAX_TRIALS)
        return next((at for at in candidates if self._holds(text, at)), None)

    def end_of_slice(self, text: str | memoryview, start: int, size: int) -> int:
        """A seam about `size` after `start`, or the end of the text."""
        targets = range(start + size, len(text) - size // 2, size)
        return next(filter(None, (self.first_after(text, at) for at in targets)), len(text))

    def slices(self, text: str | memoryview, size: int) -> Iterator[tuple[int, int]]:
        start = 0
        while (end := self.end_of_slice(text, start, size)) < len(text):
            yield start, end
            start = end
        yield start, end

    def _first_in_utf8(self, data: memoryview, start: int) -> int | None:
        margin = 4 * (self._writer.reach + _CONTEXT)
        first, stop = max(start - margin, 0), start + 4 * _SEARCH + margin
        while start < len(data) and data[start] in TAIL_BYTES:
            start += 1
        left, right = (
            str(part, "utf-8", "ignore") for part in (data[first:start], data[start:stop])
        )
        seam = self.first_after(left + right, len(left))
        return None if seam is None else start + len(right[: seam - len(left)].encode())

    def _candidates(self, text: str, start: int, stop: int) -> Iterator[int]:
        if not self._writer.is_simple:
            return (match.start() for match in _END_OF_LETTERS.finditer(text, start, stop))
        return (
            at
            for at in range(start, stop)
            if self._parts(text[at - 1].encode(), text[at].encode())
            and not self._may_be_stripped(text, at)
        )

    @staticmethod
    def _may_be_stripped(text: str, at: int) -> bool:
        """Whether white space runs from here to where an added token would be out of sight."""
        if not text[at - 1].isspace():
            return False
        return text[max(at - _CONTEXT, 0) : at].isspace() or text[at : at + _CONTEXT].isspace()

    def _parts(self, left: bytes, right: bytes) -> bool:
        """Whether no token, and no run of unknown text, can reach from one into the other."""
        lexicon = self._lexicon
        if lexicon.adjacent[256 * left[-1] + right[0]]:
            return False
        starts_token = any(
            right[:size] in lexicon.keys for size in range(2, min(len(right), 4) + 1)
        )
        return starts_token or lexicon.keys[right[:1]] != UNKNOWN_LEAD_ID

    def _holds(self, text: str, at: int) -> bool:
        """Try the cut on the text around it."""
        reach = self._writer.reach + _CONTEXT
        left, right = text[max(at - reach, 0) : at], text[at : at + reach]
        if self._writer.has_added_tokens(left + right):
            return False
        before, after, whole = (
            self._writer.write([part], Head.MORE_TEXT, False, Notes([]))[0]
            for part in (left, right, left + right)
        )
        rejoined = before.removesuffix(BOUNDARY) + after  # both parts mark the seam's boundary
        has_text = before.strip(BOUNDARY) and after.strip(BOUNDARY)
        return bool(has_text) and rejoined == whole and self._parts(before, after)
