"""`tokenizer.json`, Mistral's `tekken.json`, web-rwkv's JSON, and a list or dict of tokens."""

import json

import transformers

from ...definition.components import sections_of, stock_component
from ...definition.definition import Definition
from ...definition.spelling import detect_spelling, from_byte_level
from ...definition.vocabulary import make_vocabulary
from ..documents import Source, source_of_document
from ..inspection import inspect_tokenizer
from .vocab_file import VocabFile, source_of_rwkv


def read_tokenizer_json(file: VocabFile) -> Source | None:
    if not _has_section(file, "model"):
        return None
    # Let `tokenizers` rewrite the steps, which older versions spelled differently.
    rewritten = {
        section: json.loads(stock_component(section, steps).__getstate__())
        for section, steps in sections_of(file.json).items()
        if steps
    }
    return source_of_document(file.json | rewritten)


def read_tekken(file: VocabFile) -> Source | None:
    if not _has_section(file, "config"):
        return None
    # Older files leave the names of their special tokens to mistral-common.
    kind = getattr(transformers, "MistralCommonBackend", None)
    return inspect_tokenizer((kind or transformers.MistralCommonTokenizer)(file.path))


def read_plain_json(file: VocabFile) -> Source | None:
    if file.json is None:
        return None
    vocabulary = make_vocabulary(file.json, file.spelling, file.special)
    return Source(Definition.plain(vocabulary), is_greedy=True)


def _has_section(file: VocabFile, name: str) -> bool:
    return isinstance(file.json, dict) and isinstance(file.json.get(name), dict)


def read_web_rwkv(file: VocabFile) -> Source | None:
    """From id to text or bytes, as web-rwkv and Ai00 have it: `{"98": "a", "129": [128]}`."""
    first = next(iter(file.json.items()), None) if isinstance(file.json, dict) else None
    if not (first and first[0].isdecimal() and isinstance(first[1], str | list)):
        return None
    # GPT-2's table from id to token looks the same, but spells bytes as letters.
    spelling = file.spelling or detect_spelling(t for t in file.json.values() if type(t) is str)
    encode = from_byte_level if spelling == "byte-level" else str.encode
    entries = {}
    for key, token in file.json.items():
        try:
            if not key.isdecimal() or int(key) in entries:
                raise ValueError("its key is not an id of its own")
            entries[int(key)] = encode(token) if isinstance(token, str) else bytes(iter(token))
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"entry {key!r:.60} must be an id with a string or a list of bytes: {error}"
            ) from None
    return source_of_rwkv(file, entries)
