"""Reads the tokenizers, such as wav2vec2's, that split text into characters in Python."""

from dataclasses import replace
from typing import Any

from ..definition.components import STRIP_SPACES, replace_text
from ..definition.definition import Definition
from ..definition.vocabulary import Vocabulary, tokens_by_id
from .decoders import merging_repeats
from .documents import Source
from .python_classes import added_tokens_of, with_added_tokens


def source_with_characters(tokenizer: Any) -> Source | None:
    vocabulary = Vocabulary(tuple(tokens_by_id(tokenizer.get_vocab())), "text")
    letters = [token for token in vocabulary.tokens if len(token) == 1 and token.isalpha()]
    listed = {token.content for token in added_tokens_of(tokenizer).values()}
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
    return Source(with_added_tokens(definition, tokenizer))
