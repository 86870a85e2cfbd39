"""Turns a matcher's unknown bytes and word boundaries into unknown tokens."""

import numpy as np
from numpy.typing import NDArray

from ..matching.lexicon import BOUNDARY_ID, UNKNOWN_LEAD_ID, UNKNOWN_PIECE_ID, Ids, Positions
from .offsets import Spans


class UnknownTextError(Exception):
    """The vocabulary lacks some of the text, and there is no unknown token."""


def resolve_unknowns(
    ids: Ids, starts: Positions, spans: Spans | None, unknown_id: int | None, whole_words: bool
) -> tuple[Ids, Positions, Spans | None]:
    """One unknown token for each run of unknown bytes or, with `whole_words`, for their word."""
    boundary, unknown = ids == BOUNDARY_ID, ids >= UNKNOWN_LEAD_ID
    dropped = boundary
    if ids.max(initial=0) >= UNKNOWN_PIECE_ID:
        if unknown_id is None:
            raise UnknownTextError
        if whole_words:
            unknown = _in_words_with(unknown, boundary)
        continues_run = np.zeros(len(ids) + 1, bool)
        continues_run[1:-1] = unknown[1:] & unknown[:-1]
        continues_run[starts] = False
        if spans is not None:
            spans[1, unknown & ~continues_run[:-1]] = spans[1, unknown & ~continues_run[1:]]
        ids = np.where(unknown | (ids == UNKNOWN_PIECE_ID), np.int32(unknown_id), ids)
        dropped = boundary | continues_run[:-1]
    kept = ~dropped
    starts = starts - np.searchsorted(np.flatnonzero(dropped), starts)
    return ids.compress(kept), starts, None if spans is None else spans[:, kept]


def _in_words_with(flags: NDArray[np.bool_], boundary: NDArray[np.bool_]) -> NDArray[np.bool_]:
    words = boundary.cumsum()
    flagged = np.zeros(len(words) + 1, bool)
    flagged[words.compress(flags)] = True
    return flagged.take(words) & ~boundary
