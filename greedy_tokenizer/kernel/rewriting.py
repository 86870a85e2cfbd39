"""The steps that copy the text: a replacement, a prefix, and the writing of the stream."""

import numpy as np

from ..definition.vocabulary import Vocabulary
from ..matching.lexicon import ADDED, BOUNDARY, MARK
from ..preprocessing.pipeline import Stream
from ..preprocessing.steps import Prefix
from .compiling import Array, compiled, int64, uint64
from .intrinsics import CHUNK, choose, copy_chunk, likely
from .prepared_text import (
    DROPPED,
    END_BYTE,
    MATCHED,
    SLACK,
    TAG_BITS,
    TAG_MASK,
    TEXT,
    TEXT_END,
    Prepared,
    carry_over,
    char_before,
    copy_text,
    is_tail,
    piece_of,
    put_byte,
    stop_of,
)

_ADDED_BYTE, _MARK_BYTE = ADDED[0], MARK[0]
_MARKS_LAST_BYTE, _MARKS_LAST_CHAR = 1, 2
_ANY_LENGTH = 2**62


@compiled
def _insert(
    new: bytes,
    if_missing: bool,
    if_present: bool,
    first_only: bool,
    data: Array,
    origins: Array,
    pieces: Array,
    out: Array,
    out_origins: Array,
    out_pieces: Array,
) -> int:
    """Put `new` in the place of matches, joining the text around them, or else before texts."""
    count, start, written = 0, uint64(0), uint64(0)
    replaces, follows_text = not (if_missing or if_present), False
    for piece in pieces:
        stop, tag = stop_of(piece), piece & TAG_MASK
        if tag == MATCHED:
            for byte in new:
                written = put_byte(byte, origins, stop - uint64(1), out, out_origins, written)
            tag = TEXT
        elif tag != TEXT:
            written = carry_over(tag, origins, start, stop, out, out_origins, written)
        elif start < stop:
            is_present = stop - start >= len(new)
            for at in range(len(new) * (if_present != if_missing)):
                is_present = is_present and data[start + uint64(at)] == new[at]
            if (if_present if is_present else if_missing) and not (first_only and origins[start]):
                for byte in new:
                    written = put_byte(byte, origins, start, out, out_origins, written)
            written = copy_text(data, origins, start, stop, out, out_origins, written)
        count -= replaces and follows_text and tag == TEXT
        out_pieces[count] = piece_of(written, tag)
        count, start, follows_text = count + 1, stop, tag == TEXT
    return count


class Inserter:
    """Adds a prefix or, if neither of its conditions is set, puts its text in place of matches."""

    def __init__(self, rule: Prefix) -> None:
        self._rule = rule

    def __call__(self, text: Prepared, split_special_tokens: bool) -> Prepared:
        growth = max(len(self._rule.text), 1) * len(text.pieces)
        out, origins = text.with_room(len(text.data) + growth)
        pieces = np.empty(len(text.pieces), np.int64)
        count = _insert(*self._rule, *text, out, origins, pieces)
        size = pieces.item(count - 1) >> TAG_BITS
        return Prepared(out[: size + SLACK], origins, pieces[:count])


@compiled
def _write_stream(
    lead: Array,
    lead_size: int,
    marks_last: int,
    max_chars: int,
    in_bytes: bool,
    data: Array,
    origins: Array,
    pieces: Array,
    out: Array,
    out_origins: Array,
    added: Array,
) -> tuple[int, int]:
    """Gives how many bytes it wrote to `out`, and how many numbers to `added`."""
    start, written, listed = uint64(0), uint64(0), 0
    # Words and dropped spaces alternate unpredictably. To spare a branch, both are copied, and
    # `written` then moves on only for a word.
    short = uint64(0 if marks_last else min(CHUNK, max_chars))
    for piece in pieces:
        stop, tag = stop_of(piece), piece & TAG_MASK
        if likely((stop - start - uint64(1) < short) & ((tag == TEXT) | (tag == DROPPED))):
            first = written + uint64(lead_size)
            copy_chunk(out, written, lead, 0)
            copy_chunk(out, first, data, start)
            if len(origins):
                out_origins[written] = out_origins[written + uint64(1)] = origins[start]
                copy_chunk(out_origins, first, origins, start)
            written = choose(tag == TEXT, first + stop - start, written)
        elif tag == TEXT and start < stop:
            for byte in lead[:lead_size]:
                written = put_byte(byte, origins, start, out, out_origins, written)
            chars = int64(stop - start)
            if chars > max_chars and not in_bytes:
                for at in range(start, stop):
                    chars -= is_tail(data[at])
            last = stop - uint64(1)
            if chars > max_chars:  # WordPiece makes such a word unknown, and a lone `MARK` is
                written = put_byte(_MARK_BYTE, origins, last, out, out_origins, written)
            else:
                if marks_last:
                    last = last if marks_last == _MARKS_LAST_BYTE else char_before(data, stop)
                    written = copy_text(data, origins, start, last, out, out_origins, written)
                    written = put_byte(_MARK_BYTE, origins, last, out, out_origins, written)
                    start = last
                written = copy_text(data, origins, start, stop, out, out_origins, written)
        elif tag != DROPPED and tag != TEXT:
            marker = END_BYTE if tag == TEXT_END else _ADDED_BYTE
            written = put_byte(marker, origins, start, out, out_origins, written)
            if tag != TEXT_END:
                added[listed], added[listed + 1], added[listed + 2] = tag, 0, 0
                if len(origins):
                    added[listed + 1] = origins[start]
                    added[listed + 2] = origins[stop - uint64(1)] + 1
                listed += 3
        start = stop
    out[written] = END_BYTE
    return int64(written) + 1, listed


class StreamWriter:
    """Marks the words in the way that the keys of the lexicon expect."""

    def __init__(self, vocabulary: Vocabulary, lead: bytes) -> None:
        """`lead` is one or two bytes to go before each word, or none."""
        kind, in_bytes = vocabulary.words.kind, vocabulary.needs_byte_backend
        marks_last = (_MARKS_LAST_BYTE if in_bytes else _MARKS_LAST_CHAR) * (kind == "suffix")
        max_chars = vocabulary.words.max_chars if kind == "prefix" else _ANY_LENGTH
        chunk = np.frombuffer(lead.ljust(CHUNK), np.uint8)
        self._has_boundaries = BOUNDARY in lead
        self._rules = chunk, len(lead), marks_last, max_chars, in_bytes

    def __call__(self, text: Prepared) -> Stream:
        """The stream is a view of an array that has `SLACK` more bytes."""
        out, origins = text.with_room(len(text.data) + 3 * len(text.pieces))
        added = np.empty(3 * len(text.pieces), np.int32)
        size, listed = _write_stream(*self._rules, *text, out, origins, added)
        return Stream(out.data[:size], added[:listed], origins, self._has_boundaries)
