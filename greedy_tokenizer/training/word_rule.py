"""What may be a token: a part of one word, in whole characters, or the start of a character."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import regex

from ..kernel.compiling import Array
from ..matching.lexicon import END, TAIL_BYTES

LONGEST_TOKEN = 128  # bytes, as in RWKV World

# Any part of a match is a match too, so `may_touch` only has to try pairs of characters.
_WORD = regex.compile(
    r"""
      [^\p{L}\p{M}\p{N}\r\n]? [\p{L}\p{M}]+   # letters, after at most one space or sign
    | [ ]? \p{N}{1,3}                         # digits
    | [ ]? [^\p{L}\p{M}\p{N}\s]+ [\r\n]*      # signs, with the line ends after them
    | \s+
    """,
    regex.VERBOSE,
)
_START_OF_CHARACTER = regex.compile(rb"[\xe0-\xf4][\x80-\xbf]{1,2}")
_ONE_OF_EACH_KIND = "é٣—\u3000"  # outside ASCII: a letter, a digit, a sign and a space


def may_be_token(data: bytes) -> bool:
    try:
        return len(data) <= LONGEST_TOKEN and _WORD.fullmatch(data.decode()) is not None
    except UnicodeDecodeError:
        return _START_OF_CHARACTER.fullmatch(data) is not None


def may_extend(data: bytes) -> bool:
    """Also the end of a character, with the word after it: a BPE's tokens can stop inside one."""
    word = data.lstrip(TAIL_BYTES)
    return may_be_token(data) or not word or (is_text(word) and may_be_token(word))


def is_text(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def may_touch(given: Iterable[bytes]) -> Array:
    """Entry `[a, b]` is true if a learned or a `given` token can have byte `b` right after `a`."""
    characters = [*map(chr, range(128)), _ONE_OF_EACH_KIND]
    table = np.array(
        [
            [any(_WORD.fullmatch(a + b) for a, b in product(left, right)) for right in characters]
            for left in characters
        ]
    )
    table = np.pad(table, (0, 256 - len(table)), "edge")
    joined = np.frombuffer(END.join(given), np.uint8)
    table[joined[:-1], joined[1:]] = True
    table[END[0], :] = table[:, END[0]] = False
    return table
