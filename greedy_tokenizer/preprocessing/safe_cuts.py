"""Finds *safe cuts*: places where a long text can be cut, and its parts encoded apart.

With the tokens `a`, `ab` and `c`, the text `abc` can be cut after `ab`, as no token has a `c` after
a `b`. The steps before matching must not reach across the cut either. So the text around the cut is
prepared both whole and in two parts, and the streams must be equal. That proves the cut safe as
long as no step can look further than the text that was tried.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

from ..definition.components import stock_component
from ..matching.lexicon import BOUNDARY, TAIL_BYTES, Lexicon
from ..matching.toolkit import Finder
from ..support.lazy import cached_property
from .pipeline import Pipeline

# A part after a cut is prepared behind this letter, so that no step takes it for a text's start.
LEAD_IN = "a"

_END_OF_LETTERS = re.compile(r"(?<=[^\W\d_])[\s!-/:-@\u3000-\u3002\uff0c]")
_SEARCH = 1024  # characters; a text with no safe cut this near is looked at again further on
_MAX_TRIALS = 8
_CONTEXT = 32


class SafeCuts:
    def __init__(
        self,
        pipeline: Pipeline,
        lexicon: Lexicon,
        prepare: Callable[[str], bytes],
        finder: Callable[[list[str]], Finder],
    ) -> None:
        """`prepare` gives the stream of a text, without the `END` bytes."""
        self._pipeline, self._lexicon = pipeline, lexicon
        self._prepare, self._finder = prepare, finder

    @cached_property
    def _lead_in(self) -> bytes:
        return self._prepare(LEAD_IN)

    @cached_property
    def _reach(self) -> int:
        return max(map(len, self._pipeline.literals), default=0)

    @cached_property
    def _find_literal(self) -> Finder:
        return self._finder(self._pipeline.literals)

    @cached_property
    def _normalizers(self) -> list[Callable[[str], str]]:
        steps = self._pipeline.definition.normalizer
        return [stock_component("normalizer", [step]).normalize_str for step in steps]

    def first_after(self, text: str | memoryview, start: int) -> int | None:
        """Positions count characters in a string, and bytes in a view of UTF-8."""
        if not self._pipeline.is_known:
            return None
        if isinstance(text, memoryview):
            return self._first_in_utf8(text, start)
        stop = min(start + _SEARCH, len(text))
        candidates = islice(self._candidates(text, max(start, 1), stop), _MAX_TRIALS)
        return next((at for at in candidates if self._holds(text, at)), None)

    def end_of_slice(self, text: str | memoryview, start: int, size: int) -> int:
        """A safe cut about `size` after `start`, or the end of the text."""
        targets = range(start + size, len(text) - size // 2, size)
        return next(filter(None, (self.first_after(text, at) for at in targets)), len(text))

    def slices(self, text: str | memoryview, size: int) -> Iterator[tuple[int, int]]:
        start = 0
        while (end := self.end_of_slice(text, start, size)) < len(text):
            yield start, end
            start = end
        yield start, end

    def _first_in_utf8(self, data: memoryview, start: int) -> int | None:
        margin = 4 * (self._reach + _CONTEXT)
        first, stop = max(start - margin, 0), start + 4 * _SEARCH + margin
        while start < len(data) and data[start] in TAIL_BYTES:
            start += 1
        left, right = (
            str(part, "utf-8", "ignore") for part in (data[first:start], data[start:stop])
        )
        cut = self.first_after(left + right, len(left))
        return None if cut is None else start + len(right[: cut - len(left)].encode())

    def _candidates(self, text: str, start: int, stop: int) -> Iterator[int]:
        if self._pipeline.triggers is None:
            places = (match.start() for match in _END_OF_LETTERS.finditer(text, start, stop))
            return (at for at in places if text[at - 1].isalpha())
        keeps_apart = cache(lambda pair: self._keeps_apart(pair[0].encode(), pair[1].encode()))
        return (at for at in range(start, stop) if keeps_apart(text[at - 1 : at + 1]))

    def _keeps_apart(self, left: bytes, right: bytes) -> bool:
        """Whether no token, and no run of unknown text, can reach from one into the other."""
        lexicon = self._lexicon
        return not lexicon.adjacent[256 * left[-1] + right[0]] and lexicon.starts_token(right)

    def _holds(self, text: str, at: int) -> bool:
        size = self._reach + _CONTEXT
        left, right = text[max(at - size, 0) : at], text[at : at + size]
        if not self._sees_enough(left, right):
            return False
        before, behind_lead_in = self._prepare(left), self._prepare(LEAD_IN + right)
        after = behind_lead_in[len(self._lead_in) :]
        if not (before and after and behind_lead_in.startswith(self._lead_in)):
            return False
        if before + after != self._prepare(left + right):
            return False
        # One unknown character, or one too many, can make a whole word unknown. So such words are
        # never cut, though a normalizer may have deleted the space that seemed to end one.
        if self._lexicon.words.kind != "none" and not after.startswith(BOUNDARY):
            return False
        return self._keeps_apart(before, after)

    def _sees_enough(self, left: str, right: str) -> bool:
        """Whether text beyond `left` and `right` cannot matter, before or after any normalizer.

        It could in three ways. A literal may be near: in `----`, each `--` depends on all before
        it. A normalizer may delete most of what was tried. Or one side may be all white space,
        which added tokens and patterns look across.
        """
        lead_in = LEAD_IN
        for normalize in [str, *self._normalizers]:
            left, right, lead_in = map(normalize, (left, right, lead_in))
            if not lead_in or min(len(left), len(right)) <= self._reach:
                return False
            if left.isspace() or right.isspace():
                return False
            if self._find_literal(f"{left}{right}{lead_in}{right}".encode()):
                return False
        return True
