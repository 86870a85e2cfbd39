"""Reads the tokenizers that are written in Python, with one function for each family."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..definition.components import STRIP_SPACES, byte_level, replace_text, split
from ..definition.definition import Added, Definition
from ..definition.spelling import SENTENCEPIECE_SPACE, to_byte_level
from ..definition.vocabulary import Vocabulary, tokens_by_id
from ..support.internals import TIKTOKEN_RANKS, tiktoken_parts
from .decoders import merging_repeats
from .documents import Source, refusal
from .probing import plain_ids
from .sentencepiece_models import source_of_sentencepiece


def source_with_tiktoken(tokenizer: Any) -> Source | None:
    encoding = next(_held_by(tokenizer, TIKTOKEN_RANKS), None)
    if encoding is None:
        return None
    ranks, special, pattern = tiktoken_parts(encoding)
    shift = plain_ids(tokenizer, "a")[-1] - encoding.encode_ordinary("a")[-1]
    ids = {to_byte_level(data): rank + shift for data, rank in ranks.items()}
    added = {rank + shift: Added(name) for name, rank in special.items()}
    added |= {i: Added(tokenizer.convert_ids_to_tokens(i)) for i in range(shift)}
    vocabulary = Vocabulary(tuple(tokens_by_id(ids)), "byte-level")
    # In Oniguruma, `{1,3}+` repeats instead of being possessive, and `$` ends a line.
    pattern = re.sub(r"(\{\d+,\d+\})\+", r"\1", pattern).replace("+$", r"+\z")
    definition = replace(
        Definition.plain(vocabulary), added=added, pre_tokenizer=[split(pattern), byte_level()]
    )
    as_text = any(plain_ids(tokenizer, t.content) != [i] for i, t in list(added.items())[:3])
    settings = {"split_special_tokens": True} if as_text else {}
    return Source(_with_added_tokens(definition, tokenizer), settings)


def source_with_sentencepiece(tokenizer: Any) -> Source | None:
    processor = next(_held_by(tokenizer, "serialized_model_proto"), None)
    if processor is None:
        return None
    ids, unknown_id = tokenizer.get_vocab(), tokenizer.unk_token_id
    for number in range(len(processor)):
        piece = processor.id_to_piece(number)
        if piece in ids or processor.is_control(number) or processor.is_unknown(number):
            continue
        if tokenizer.convert_tokens_to_ids(piece) not in (unknown_id, None):
            raise refusal(f"its piece {piece!r} has the id of an added token")
    tokens = tokens_by_id(ids)
    # These classes pass each stretch between added tokens to SentencePiece on its own.
    source = source_of_sentencepiece(processor.serialized_model_proto(), tokens, "always")
    definition = _with_added_tokens(source.definition, tokenizer)
    # Some classes cut language codes out of the text first, as Marian does with `>>fr<<`.
    codes = {
        token_id: token
        for token_id, token in enumerate(tokens)
        if token[:1] in "<>[" and SENTENCEPIECE_SPACE not in token
        if token_id not in definition.added and processor.piece_to_id(token) == processor.unk_id()
        if plain_ids(tokenizer, token) == [token_id]
    }
    # M2M100 may list its languages nowhere, and give them the ids after its vocabulary.
    codes |= {i: token for token, i in getattr(tokenizer, "lang_token_to_id", {}).items()}
    added = {i: Added(code, special=False) for i, code in codes.items()} | definition.added
    return Source(replace(definition, added=added), source.settings)


def source_with_bytes(tokenizer: Any) -> Source | None:
    """Such as ByT5's."""
    if tokenizer.tokenize("é中") != list("é中".encode().decode("latin-1")):
        return None
    tokens = [
        to_byte_level(token.encode("latin-1")) if len(token) == 1 else token
        for token in tokens_by_id(tokenizer.get_vocab())
    ]
    definition = Definition.plain(Vocabulary(tuple(tokens), "byte-level"))
    return Source(_with_added_tokens(definition, tokenizer))


def source_with_characters(tokenizer: Any) -> Source | None:
    """Such as wav2vec2's."""
    vocabulary = Vocabulary(tuple(tokens_by_id(tokenizer.get_vocab())), "text")
    letters = [token for token in vocabulary.tokens if len(token) == 1 and token.isalpha()]
    listed = {token.content for token in _added_tokens_of(tokenizer).values()}
    if not letters or any(len(t) > 1 and t not in listed for t in vocabulary.tokens):
        return None
    letter, definition = letters[0], Definition.plain(vocabulary)
    spaced = tokenizer.tokenize(f"{letter} {letter}")
    if spaced[::2] != [letter, letter]:
        return None

    spellings = {} if spaced[1] == " " else {" ": spaced[1]}
    spellings |= {
        other: token
        for token in letters
        if (other := token.swapcase()) != token and tokenizer.tokenize(other) == [token]
    }
    normalizer = [replace_text(written, token) for written, token in spellings.items()]
    decoder = [
        replace_text(token, written)
        for written, token in spellings.items()
        if token in vocabulary.ids
        and (written == " " or tokenizer.decode([vocabulary.ids[token]]) == written)
    ]
    if len(tokenizer.decode([vocabulary.ids[letter]] * 2)) == 1:
        decoder = [merging_repeats(str(tokenizer.pad_token), spaced[1]), *decoder, *STRIP_SPACES]
    else:
        decoder += definition.decoder
    definition = replace(definition, normalizer=normalizer, decoder=decoder)
    return Source(_with_added_tokens(definition, tokenizer))


def _added_tokens_of(tokenizer: Any) -> dict[int, Added]:
    listed = None
    with suppress(AttributeError, NotImplementedError):  # wrappers of other libraries have none
        listed = tokenizer.added_tokens_decoder
    added = {i: Added.of(t) for i, t in listed.items()} if isinstance(listed, dict) else {}
    for name in map(str, getattr(tokenizer, "all_special_tokens", ())):
        token_id = tokenizer.convert_tokens_to_ids(name)
        if token_id is not None and (
            name == tokenizer.unk_token or token_id != tokenizer.unk_token_id
        ):
            added[token_id] = added.get(token_id, Added(name))._replace(special=True)
    return added


def _with_added_tokens(definition: Definition, tokenizer: Any) -> Definition:
    added = _added_tokens_of(tokenizer) | definition.added
    # Normalizing must be free to produce a word delimiter, so it cannot be an added token.
    made = {step.get("content") for step in definition.normalizer}
    return replace(definition, added={i: t for i, t in added.items() if t.content not in made})


def _held_by(holder: Any, attribute: str, depth: int = 4) -> Iterator[Any]:
    """The objects with this attribute that a tokenizer holds, however they are wrapped."""
    for part in getattr(holder, "__dict__", {}).values():
        if hasattr(part, attribute):
            yield part
        elif depth and not isinstance(part, type):
            yield from _held_by(part, attribute, depth - 1)
