"""Turns what a matcher gives for a stream's markers, and for unknown bytes, into real ids.

    matched    BOUNDARY  hi  ADDED  BOUNDARY  unknown  unknown
    resolved             hi  <s>              <unk>

The functions are loops for `Toolkit.loop`, which compiles them where there is a compiler.
"""

from ..matching.lexicon import (
    ADDED,
    ADDED_ID,
    BOUNDARY,
    BOUNDARY_ID,
    END,
    KEY_SIZE_MASK,
    STARTS_WORD,
    UNKNOWN_PIECE_ID,
    Ids,
    Positions,
)

# Passed as `unknown_id` when unknown text gets no token.
UNKNOWN_IS_ERROR, UNKNOWN_IS_DROPPED = -1, -2

_END_CODE, _ADDED_CODE, _BOUNDARY_CODE = END + ADDED + BOUNDARY


class UnknownTextError(Exception):
    """The vocabulary lacks some of the text, and there is no unknown token."""


def locate_ids(
    ids: Ids,
    sizes: Ids,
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
        is_first, token = token >= STARTS_WORD, token % STARTS_WORD
        stop = at + (sizes[2 * token + is_first] if token < BOUNDARY_ID else token & KEY_SIZE_MASK)
        stop += stop == at  # a marker is one byte, though its id holds no size
        firsts[index], stops[index] = origins[at], origins[stop - 1] + 1
        if byte == _ADDED_CODE:
            firsts[index], stops[index], listed = added[listed + 1], added[listed + 2], listed + 3
        word += (byte == _BOUNDARY_CODE) | (byte == _ADDED_CODE)
        words[index], at = word, stop


def resolve_markers(
    ids: Ids, starts: Positions, added: Ids, unknown_id: int, firsts: Ids, stops: Ids, words: Ids
) -> int:
    """Rewrites `ids`, `starts` and any arrays from `locate_ids` in place, and gives the id count.

    A run of unknown bytes becomes one unknown token. If that is an error, the count is -1.
    """
    kept = listed = first = 0
    is_located = len(firsts) > 0
    for text in range(1, len(starts)):
        own, in_unknown = ids[first : starts[text]], False
        for at in range(len(own)):
            token = own[at] & STARTS_WORD - 1
            if token > BOUNDARY_ID or in_unknown:
                if token > ADDED_ID and unknown_id == UNKNOWN_IS_ERROR:
                    return -1
                if token > ADDED_ID and unknown_id == UNKNOWN_IS_DROPPED:
                    continue
                follows_unknown, in_unknown = in_unknown, ADDED_ID < token < UNKNOWN_PIECE_ID
                if follows_unknown and in_unknown:
                    if is_located:
                        stops[kept - 1] = stops[first + at]
                    continue
                if token == ADDED_ID:
                    token, listed = added[listed], listed + 3
                token = unknown_id if token > ADDED_ID else token
            ids[kept] = token
            if is_located:
                firsts[kept], stops[kept] = firsts[first + at], stops[first + at]
                words[kept] = words[first + at]
            kept += token != BOUNDARY_ID  # not a branch, as where words end is hard to predict
        first, starts[text] = starts[text], kept
    return kept


def resolve_whole_words(
    ids: Ids, starts: Positions, added: Ids, unknown_id: int, firsts: Ids, stops: Ids, words: Ids
) -> int:
    """Like `resolve_markers`, but unknown bytes make their whole word one unknown token.

    Which words are unknown is hard to predict, so masks of all zeros or all ones do the choosing.
    """
    kept = listed = first = word_start = in_unknown = 0
    is_located = len(firsts) > 0
    for text in range(1, len(starts)):
        own = ids[first : starts[text]]
        for at in range(len(own)):
            token, goes_on = own[at] & STARTS_WORD - 1, own[at] - STARTS_WORD >> 31
            if token == ADDED_ID:
                token, listed, goes_on = added[listed], listed + 3, 0
            word_start = kept + (word_start - kept & goes_on)
            in_unknown = in_unknown & goes_on | ADDED_ID - token >> 31
            place = kept + (word_start - kept & in_unknown)
            ids[place] = token + (unknown_id - token & in_unknown)
            if is_located:
                firsts[kept], words[kept] = firsts[first + at], words[first + at]
                stops[place] = stops[first + at]
            kept = place + 1
        first, starts[text] = starts[text], kept
    return kept
