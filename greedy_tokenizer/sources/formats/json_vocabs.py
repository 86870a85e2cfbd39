"""`tokenizer.json`, Mistral's `tekken.json`, and a plain JSON list or dict of tokens."""

import json

import transformers

from ...definition.components import stock_component
from ...definition.definition import Definition
from ...definition.vocabulary import make_vocabulary
from ...storage.saved_format import sections_of
from ..documents import Source, source_of_document
from ..inspection import inspect_tokenizer
from .vocab_file import VocabFile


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
