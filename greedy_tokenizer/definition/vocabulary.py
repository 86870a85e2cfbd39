"""A checked list of tokens, indexed by id."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from numbers import Integral
from typing import Any, Literal, NamedTuple, get_args

from ..support.lazy import cached_property
from .spelling import (
    SENTENCEPIECE_SPACE,
    UTF8_BYTES,
    Spelling,
    detect_spelling,
    from_byte_level,
    is_byte_token,
)

MAX_TOKENS = 2**22
MAX_TOKEN_BYTES = 2**14
MAX_TOTAL_BYTES = 2**26

# The bytes that characters outside ASCII are made of.
_HIGH_BYTES = frozenset(UTF8_BYTES[0x80:])


class WordRule(NamedTuple):
    """How tokens depend on their place in a word.

    `prefix`: the affix marks tokens that continue a word (`##ing`).
    `suffix`: the affix marks tokens that end one (`ing</w>`).
    `whole`: every token is a whole word.
    """

    kind: Literal["none", "prefix", "suffix", "whole"] = "none"
    affix: str = ""
    max_chars: int = 2**30


@dataclass(frozen=True, eq=False)
class Vocabulary:
    tokens: tuple[str, ...]  # "" is a hole
    spelling: Spelling
    words: WordRule = field(default_factory=WordRule)

    def __post_init__(self) -> None:
        if self.spelling not in get_args(Spelling):
            raise ValueError(f"spelling must be 'text' or 'byte-level', not {self.spelling!r}")
        check_tokens(self.tokens)
        check_lengths(self.token_bytes)

    @cached_property
    def token_bytes(self) -> list[bytes]:
        if self.spelling == "byte-level":
            return list(map(from_byte_level, self.tokens))
        data = list(map(str.encode, self.tokens))
        for token_id in self.byte_token_ids if self.words.kind == "none" else ():
            data[token_id] = bytes.fromhex(self.tokens[token_id][3:5])
        return data

    @cached_property
    def byte_token_ids(self) -> frozenset[int]:
        """Of the tokens that are written like `<0x41>`."""
        return frozenset(i for i, t in enumerate(self.tokens) if "<" in t and is_byte_token(t))

    @cached_property
    def ids(self) -> dict[str, int]:
        """The highest id of each spelling."""
        ids = dict(zip(self.tokens, range(len(self.tokens)), strict=True))
        ids.pop("", None)
        return ids

    @cached_property
    def ids_by_bytes(self) -> dict[bytes, int]:
        return {data: token_id for token_id, data in enumerate(self.token_bytes) if data}

    @cached_property
    def with_real_spaces(self) -> "Vocabulary":
        """Kept here, so that edits to a tokenizer go on sharing one matcher."""
        return replace(self, tokens=tuple(t.replace(SENTENCEPIECE_SPACE, " ") for t in self.tokens))

    @cached_property
    def needs_byte_backend(self) -> bool:
        """Whether the backend has to work on bytes, and not on characters.

        Its byte fallback spells a character only if each of the character's bytes is a token.
        """
        if self.spelling == "byte-level":
            return True
        return 0 < len(_HIGH_BYTES.intersection(self.token_bytes)) < len(_HIGH_BYTES)


def check_id(token_id: Any) -> int:
    # `int` comes first, as the abstract test takes longer than looking a token up.
    if not isinstance(token_id, (int, Integral)) or isinstance(token_id, bool):
        raise TypeError(f"token ids must be integers, not {token_id!r}")
    if int(token_id) < 0:
        raise ValueError(f"token id {token_id} is negative")
    return int(token_id)


def check_size(size: int) -> None:
    if size > MAX_TOKENS:
        raise ValueError(f"the vocabulary has more ids than the limit of {MAX_TOKENS:,}")


def check_lengths(tokens: Collection[str] | Collection[bytes]) -> None:
    sizes = list(map(len, tokens))
    if max(sizes, default=0) > MAX_TOKEN_BYTES:
        raise ValueError(f"a token is longer than the limit of {MAX_TOKEN_BYTES:,} bytes")
    if sum(sizes) > MAX_TOTAL_BYTES:
        raise ValueError(f"the tokens add up to more than the limit of {MAX_TOTAL_BYTES:,} bytes")


def check_tokens(tokens: Collection[Any]) -> None:
    check_size(len(tokens))
    try:
        check_lengths(tokens)
        "".join(tokens).encode()
    except (TypeError, UnicodeEncodeError):
        for token_id, token in enumerate(tokens):
            if not isinstance(token, str):
                raise TypeError(f"token {token_id} must be a string, not {token!r:.60}") from None
            if any("\ud800" <= char <= "\udfff" for char in token):
                raise ValueError(f"token {token_id}, {token!r}, has a lone surrogate") from None
        raise
    if not any(tokens):
        raise ValueError("the vocabulary is empty")


def tokens_by_id(ids: Mapping[str, int]) -> list[str]:
    check_size(len(ids))
    for token, token_id in ids.items():
        if type(token_id) is not int or token_id < 0:
            try:
                check_id(token_id)
            except (TypeError, ValueError) as error:
                raise type(error)(f"vocabulary entry {token!r:.60}: {error}") from None
    size = max(ids.values(), default=-1) + 1
    check_size(size)
    tokens = [""] * size
    for token, token_id in ids.items():
        if tokens[token_id]:
            raise ValueError(f"{tokens[token_id]!r} and {token!r} both have id {token_id}")
        tokens[token_id] = token
    return tokens


def make_vocabulary(
    vocab: Iterable[str] | Mapping[str, int],
    spelling: Spelling | None = None,
    added: Collection[str] = (),
) -> Vocabulary:
    """Read what a user passed as `vocab=`."""
    if isinstance(vocab, Mapping):
        tokens = tuple(tokens_by_id(vocab))
    elif isinstance(vocab, Iterable) and not isinstance(vocab, str | bytes | set | frozenset):
        tokens = tuple(islice(vocab, MAX_TOKENS + 1))
    else:
        raise TypeError(
            "a vocabulary is a list of tokens or a dict from token to id, not "
            f"{type(vocab).__name__}; for a file, use from_vocab_file"
        )
    check_tokens(tokens)
    return Vocabulary(tokens, spelling or detect_spelling(tokens, added))
