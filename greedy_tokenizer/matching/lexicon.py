"""The tokens that matching can give, and the stream of bytes that they are matched in.

A matcher knows nothing but "longest key first". Everything else is written into its input with
*markers*, bytes that UTF-8 never uses, and comes back as ids above the largest vocabulary:

    texts     "hi you<s>"                            "ok"
    stream    BOUNDARY hi BOUNDARY you ADDED END     BOUNDARY ok END END

A *key* is a string of bytes that the matcher looks for: a token, a marker, or unknown text.
"""

import re
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..definition.definition import Definition
from ..definition.spelling import UTF8_BYTES
from ..definition.vocabulary import MAX_TOKENS, Vocabulary
from ..support.lazy import cached_property

Ids = NDArray[np.int32]
Positions = NDArray[np.int64]

END = b"\xff"  # closes a text; a stream has one more after its last text
QUIET_BOUNDARY = b"\xfe"  # a boundary for which the kernel gives no id
ADDED = b"\xfd"  # stands for an added token
BOUNDARY = b"\xfc"  # comes before each word
MARK = b"\xfb"  # comes before a word's last character, where tokens end in `</w>`

END_ID = -1
BOUNDARY_ID, ADDED_ID = MAX_TOKENS, MAX_TOKENS + 1
# The ids of unknown text, to which its size in bytes is added. Several `UNKNOWN_ID` in a row become
# one unknown token. `UNKNOWN_PIECE_ID`, for a word's last character, is always a token of its own.
UNKNOWN_ID, UNKNOWN_PIECE_ID, KEY_SIZE_MASK = MAX_TOKENS + 8, MAX_TOKENS + 16, 7
# A flag on the id of a word's first token, in vocabularies that tell `ing` from `##ing`.
STARTS_WORD = 2 * MAX_TOKENS

_NOT_IN_UTF8 = re.compile(rb"[\xc0\xc1\xf5-\xff]")
TAIL_BYTES = bytes(range(0x80, 0xC0))


def bounds_of(sizes: Iterable[int]) -> Positions:
    """The offsets of things of these sizes, laid end to end: `[2, 3]` gives `[0, 2, 5]`."""
    return np.fromiter(accumulate(sizes, initial=0), np.int64)


class Lexicon:
    def __init__(self, vocabulary: Vocabulary, unmatchable: frozenset[int]) -> None:
        self.unmatchable = unmatchable
        self.words = vocabulary.words
        self.in_bytes = vocabulary.needs_byte_backend
        # Later ids overwrite earlier ones, so the highest wins.
        self.winners = {
            data: token_id
            for token_id, data in enumerate(vocabulary.token_bytes)
            if data and token_id not in unmatchable
        }
        # What is costly to build from the tokens (matchers, the regex), shared across edits.
        self.derived: dict[Any, Any] = {}

    def matcher(self, kind: Callable[[dict[bytes, int]], Any]) -> Any:
        if kind not in self.derived:
            self.derived[kind] = kind(self.keys)
        return self.derived[kind]

    @cached_property
    def covers_all_text(self) -> bool:
        return self.words.kind == "none" and all(byte in self.winners for byte in UTF8_BYTES)

    @cached_property
    def keys(self) -> dict[bytes, int]:
        tokens = {
            data: token_id
            for data, token_id in self.winners.items()
            if data.isascii() or not _NOT_IN_UTF8.search(data)
        }
        unknown = self._unknown_keys()
        keys = unknown | {END: END_ID, ADDED: ADDED_ID}
        keys |= dict.fromkeys([BOUNDARY, QUIET_BOUNDARY], BOUNDARY_ID)
        if self.words.kind == "none":
            return keys | tokens
        if self.words.kind == "suffix":
            return keys | self._suffix_keys(tokens)
        unknown = {key: i + 1 for key, i in unknown.items() if not _NOT_IN_UTF8.search(key)}
        first = unknown | {b"": UNKNOWN_ID + 1} | tokens
        keys |= {BOUNDARY + data: token_id | STARTS_WORD for data, token_id in first.items()}
        if self.words.kind == "prefix":
            affix = self.words.affix.encode()
            keys |= {
                data.removeprefix(affix): token_id
                for data, token_id in tokens.items()
                if data.startswith(affix) and data != affix
            }
        return keys

    def _unknown_keys(self) -> dict[bytes, int]:
        keys = [bytes([byte]) for byte in range(256)]
        # If tokens are whole characters, keys for the first two bytes of unknown ones are safe, and
        # spare the kernel its slow step when a character turns out to be unknown.
        if not self.in_bytes and TAIL_BYTES[:1] not in self.winners:
            keys += [bytes([lead, tail]) for lead in range(0xC2, 0xF5) for tail in TAIL_BYTES]
        return {key: UNKNOWN_ID + len(key) for key in keys}

    def _suffix_keys(self, tokens: dict[bytes, int]) -> dict[bytes, int]:
        affix = self.words.affix.encode()
        inner = {data: token_id for data, token_id in tokens.items() if not data.endswith(affix)}
        # Without `a</w>`, a word's last `a` is unknown, even though the token `a` exists.
        keys = {
            MARK + data: UNKNOWN_PIECE_ID + 1 + len(data)
            for data in inner
            if self._last_unit(data) == 0
        }
        for data, token_id in tokens.items():
            if data.endswith(affix) and (stem := data.removesuffix(affix)):
                last = self._last_unit(stem)
                keys[stem[:last] + MARK + stem[last:]] = token_id
        return keys | inner | {MARK: BOUNDARY_ID}

    def _last_unit(self, data: bytes) -> int:
        """Where the last character starts or, in a vocabulary of bytes, the last byte."""
        return len(data if self.in_bytes else data.rstrip(TAIL_BYTES)) - 1

    def starts_token(self, data: bytes) -> bool:
        """Whether `data` starts with a character, or a marker, that is known by itself."""
        ids = (self.keys.get(data[:size], UNKNOWN_ID) for size in range(1, 5))
        return any(not UNKNOWN_ID <= token_id < STARTS_WORD for token_id in ids)

    def only_starts_tokens(self, byte: bytes) -> bool:
        """Whether matching always starts anew at this byte, and with a real token."""
        return self.starts_token(byte) and not any(self.adjacent[byte[0] :: 256])

    @cached_property
    def adjacent(self) -> bytes:
        """Entry `256 * a + b` is 1 if some key has byte `b` right after byte `a`."""
        flat = np.frombuffer(END.join(self.keys), np.uint8)
        table = np.zeros((256, 256), np.uint8)
        table[flat[:-1], flat[1:]] = 1
        table[END[0], :] = table[:, END[0]] = 0
        return table.tobytes()


_latest: WeakKeyDictionary[Vocabulary, Lexicon] = WeakKeyDictionary()


def lexicon_of(definition: Definition) -> Lexicon:
    lexicon = _latest.get(definition.vocabulary)
    if lexicon is None or lexicon.unmatchable != definition.unmatchable:
        lexicon = Lexicon(definition.vocabulary, definition.unmatchable)
        _latest[definition.vocabulary] = lexicon
    return lexicon
