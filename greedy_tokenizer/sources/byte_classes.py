"""Reads the tokenizers, such as ByT5's, that split text into bytes in Python."""

from typing import Any

from ..definition.definition import Definition
from ..definition.spelling import to_byte_level
from ..definition.vocabulary import Vocabulary, tokens_by_id
from .documents import Source
from .python_classes import with_added_tokens


def source_with_bytes(tokenizer: Any) -> Source | None:
    if tokenizer.tokenize("é中") != list("é中".encode().decode("latin-1")):
        return None
    tokens = [
        to_byte_level(token.encode("latin-1")) if len(token) == 1 else token
        for token in tokens_by_id(tokenizer.get_vocab())
    ]
    definition = Definition.plain(Vocabulary(tuple(tokens), "byte-level"))
    return Source(with_added_tokens(definition, tokenizer))
