"""Turns what a matcher gives for a stream's markers, and for unknown bytes, into real ids.

    matched    BOUNDARY  hi  ADDED  BOUNDARY  unknown  unknown
    settled              hi  <s>              <unk>

Both functions are loops for `Matcher.loop`, which compiles them where there is a compiler.
"""

from ..matching.lexicon import (
    ADDED,
    ADDED_ID,
    BOUNDARY,
    BOUNDARY_ID,
    END,
    MARK,
    UNKNOWN_PIECE_ID,
    Ids,
    Positions,
)

# In the place of an unknown id.
UNKNOWN_IS_ERROR, UNKNOWN_IS_DROPPED = -1, -2

_END_CODE, _ADDED_CODE, _BOUNDARY_CODE, _MARK_CODE = END + ADDED + BOUNDARY + MARK


class UnknownTextError(Exception):
    """The vocabulary lacks some of the text, and there is no unknown token."""


def locate_ids(
    ids: Ids,
    sizes: Ids,
    in_bytes: bool,
    stream: bytes,
    origins: Ids,
    added: Ids,
    firsts: Ids,
    stops: Ids,
    words: Ids,
) -> None:
    """Find the characters that each matched id covers, and its word, counted from 1."""
    at = listed = word = 0
    for index in range(len(ids)):
        while stream[at] == _END_CODE:
            at, word = at + 1, 0
        byte, token = stream[at], ids[index]
        stop = at + (sizes[2 * token + (byte == _MARK_CODE)] if token < BOUNDARY_ID else 1)
        if token == UNKNOWN_PIECE_ID:  # a mark, and the character after it
            stop += 1
            while not in_bytes and stream[stop] & 0xC0 == 0x80:
                stop += 1
        firsts[index], stops[index] = origins[at], origins[stop - 1] + 1
        if byte == _ADDED_CODE:
            firsts[index], stops[index], listed = added[listed + 1], added[listed + 2], listed + 3
        word += (byte == _BOUNDARY_CODE) | (byte == _ADDED_CODE)
        words[index], at = word, stop


def settle_ids(
    ids: Ids,
    starts: Positions,
    added: Ids,
    unknown_id: int,
    whole_words: bool,
    firsts: Ids,
    stops: Ids,
    words: Ids,
) -> int:
    """In place, with what `locate_ids` found, if anything. Gives the number of ids, or -1.

    A run of unknown bytes becomes one unknown token or, with `whole_words`, their word does.
    """
    kept = listed = first = 0
    is_located = len(firsts) > 0
    for text in range(1, len(starts)):
        word_start, in_unknown = kept, False
        for at in range(first, starts[text]):
            token = ids[at]
            if token > BOUNDARY_ID or in_unknown:
                is_unknown = token > ADDED_ID or (
                    in_unknown and whole_words and token < BOUNDARY_ID
                )
                if is_unknown and unknown_id == UNKNOWN_IS_ERROR:
                    return -1
                if is_unknown and unknown_id == UNKNOWN_IS_DROPPED:
                    continue
                in_unknown &= token != UNKNOWN_PIECE_ID  # which is a token of its own
                if is_unknown and (kept > word_start if whole_words else in_unknown):
                    kept = word_start + 1 if whole_words else kept
                    ids[kept - 1], in_unknown = unknown_id, True
                    if is_located:
                        stops[kept - 1] = stops[at]
                    continue
                in_unknown = is_unknown and token != UNKNOWN_PIECE_ID
                if token == ADDED_ID:
                    token, listed = added[listed], listed + 3
                token = unknown_id if is_unknown else token
            ids[kept] = token
            if is_located:
                firsts[kept], stops[kept], words[kept] = firsts[at], stops[at], words[at]
            # Where words end is hard to predict, so this is arithmetic and not a branch.
            is_boundary = token == BOUNDARY_ID
            kept += not is_boundary
            word_start += (kept - word_start) * is_boundary
        first, starts[text] = starts[text], kept
    return kept
