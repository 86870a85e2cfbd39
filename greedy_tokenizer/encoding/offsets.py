"""Which characters of its text each token covers."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..matching.lexicon import ADDED_ID, TAIL_BYTES, Ids
from ..spec.definition import Definition
from ..spec.spelling import SPACE_LETTER
from ..stock.model import BackendModel
from ..text.added_tokens import WHITE_SPACE
from ..text.stream import Part

Spans = NDArray[np.int64]  # starts in row 0, stops in row 1

_TRIMMED = WHITE_SPACE + SPACE_LETTER


def _margins(token: str) -> tuple[int, int]:
    return len(token) - len(token.lstrip(_TRIMMED)), len(token) - len(token.rstrip(_TRIMMED))


class Offsets:
    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        # After the tokens come the matcher's own ids, from ADDED_ID to UNKNOWN_TAIL_ID.
        pieces = [*definition.vocabulary.token_bytes, b"a", b"", b"", b"a", b"\x80"]
        self._chars = np.array([len(p.translate(None, TAIL_BYTES)) for p in pieces], np.int64)
        self._starts_inside = np.array([b"\x80" <= p[:1] < b"\xc0" for p in pieces], np.int64)

    def spans(self, ids: Ids, parts: Sequence[Part]) -> Spans:
        """For ids as the matcher gave them, from a stream made of `parts`."""
        if not len(ids):
            return np.zeros((2, 0), np.int64)
        rows = np.where(ids >= ADDED_ID, ids - ADDED_ID - 5, ids)
        chars = self._chars[rows]
        stops = chars.cumsum()
        is_added, part_starts, part_stops, lengths = np.array(parts, np.int64).T
        ends = lengths.cumsum()
        counts = stops.searchsorted(ends, "right")
        counts[1:] = counts[1:] - counts[:-1]
        # Parts line up at their ends. A prefix makes one longer, and counts as its first character.
        spans = np.array([stops - chars - self._starts_inside[rows], stops])
        spans += (part_stops - ends).repeat(counts)
        floor = part_starts.repeat(counts)
        np.maximum(spans[0], floor, out=spans[0])
        np.maximum(spans[1], floor + 1, out=spans[1])
        spans[0, ids == ADDED_ID] = part_starts[is_added > 0]
        return spans

    @cached_property
    def _token_margins(self) -> Spans:
        names = BackendModel(self._definition).names  # what the stock post-processor looks at
        names += self._definition.tokens[len(names) :]
        return np.array([_margins(name) for name in names], np.int64).T

    def trim(self, ids: Ids, spans: Spans, text_at: Callable[[int], str]) -> None:
        """Take spaces off both ends, as RoBERTa does. `text_at` gives the text of a token's row."""
        leading, trailing = self._token_margins[:, ids]
        stripping = [
            i for i, token in self._definition.added.items() if token.lstrip or token.rstrip
        ]
        for at in np.flatnonzero(np.isin(ids, stripping)).tolist():
            leading[at], trailing[at] = _margins(text_at(at)[spans[0, at] : spans[1, at]])
        np.minimum(spans[0] + leading, spans[1], out=spans[0])
        shortened = np.maximum(spans[1] - trailing, spans[0])
        spans[1] = np.where(spans[1] >= trailing, shortened, spans[1])
