"""Reads the tokenizers that run on `tokenizers`, and those that transformers can convert to it."""

import json
from dataclasses import replace
from itertools import compress
from typing import Any

from tokenizers import Tokenizer
from transformers.convert_slow_tokenizer import SLOW_TO_FAST_CONVERTERS, convert_slow_tokenizer

from ..storage.saved_format import read_greedy
from ..storage.settings import MANIFEST
from .documents import Source, refusal, source_of_document


def source_with_backend(tokenizer: Any) -> Source | None:
    backend = getattr(tokenizer, "backend_tokenizer", None)
    if backend is None:
        return None
    if manifest := getattr(tokenizer, "init_kwargs", {}).get(MANIFEST):
        return Source(read_greedy(json.loads(backend.to_str()), manifest), is_greedy=True)
    return source_of_backend(backend)


def source_with_converter(tokenizer: Any) -> Source | None:
    is_converted = hasattr(tokenizer, "backend_tokenizer")
    if is_converted or type(tokenizer).__name__ not in SLOW_TO_FAST_CONVERTERS:
        return None
    try:
        backend = convert_slow_tokenizer(tokenizer)
    except FileNotFoundError:  # it reads the SentencePiece file again, which may be gone
        return None
    added = sorted(tokenizer.added_tokens_decoder.items())
    backend.add_tokens([token for _, token in added])
    for token_id, token in added:
        if backend.token_to_id(token.content) != token_id:
            raise refusal(f"its added token {token.content!r} has another token's id")
    return source_of_backend(backend)


def source_of_backend(backend: Tokenizer) -> Source:
    try:
        serialized = backend.to_str()
    except Exception as error:
        raise refusal(f"a part of its pipeline is Python code ({error})") from None
    source = source_of_document(json.loads(serialized))

    def encode(text: str) -> list[int]:
        if backend.truncation and source.encode:
            return source.encode(text)  # which builds the backend again
        encoding = backend.encode(text, add_special_tokens=False)
        return list(compress(encoding.ids, encoding.attention_mask))

    return source if source.is_greedy else replace(source, encode=encode)
