"""Turns what a matcher gives for a stream's markers, and for unknown bytes, into real ids.

    matched    BOUNDARY  hi  ADDED  BOUNDARY  unknown  unknown
    resolved             hi  <s>              <unk>

Both functions are loops for `Toolkit.loop`, which compiles them where there is a compiler.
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
    ids: Ids,
    starts: Positions,
    added: Ids,
    unknown_id: int,
    whole_words: bool,
    firsts: Ids,
    stops: Ids,
    words: Ids,
) -> int:
    """Rewrites `ids`, `starts` and any arrays from `locate_ids` in place, and gives the id count.

    A run of unknown bytes becomes one unknown token. With `whole_words`, their whole word does.
    The count is -1 if there is unknown text and that is an error.
    """
    kept = listed = first = 0
    is_located = len(firsts) > 0
    for text in range(1, len(starts)):
        own, word_start, in_unknown = ids[first : starts[text]], kept, False
        for at in range(len(own)):
            token, starts_word = own[at] & STARTS_WORD - 1, own[at] >= STARTS_WORD
            word_start = kept if starts_word else word_start
            if token > BOUNDARY_ID or in_unknown:
                # With `whole_words`, what follows unknown bytes in their word is unknown too.
                in_word = whole_words and not starts_word and token != ADDED_ID
                is_unknown = token > ADDED_ID or in_word
                if is_unknown and unknown_id == UNKNOWN_IS_ERROR:
                    return -1
                if is_unknown and unknown_id == UNKNOWN_IS_DROPPED:
                    continue
                is_run = in_unknown and not whole_words and ADDED_ID < token < UNKNOWN_PIECE_ID
                in_unknown = is_unknown and token < UNKNOWN_PIECE_ID
                if in_word or is_run:
                    kept = word_start + 1 if in_word else kept
                    ids[kept - 1] = unknown_id
                    if is_located:
                        stops[kept - 1] = stops[first + at]
                    continue
                if token == ADDED_ID:
                    token, listed = added[listed], listed + 3
                token = unknown_id if is_unknown else token
            ids[kept] = token
            if is_located:
                firsts[kept], stops[kept] = firsts[first + at], stops[first + at]
                words[kept] = words[first + at]
            kept += token != BOUNDARY_ID  # not a branch, as where words end is hard to predict
        first, starts[text] = starts[text], kept
    return kept
