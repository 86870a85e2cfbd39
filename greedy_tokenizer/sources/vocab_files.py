"""Reads the vocabulary files that people already have, by content rather than by name."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..definition.adding import with_tokens_at
from ..definition.definition import Added
from ..definition.vocabulary import tokens_by_id
from ..storage.files import StrPath, blaming
from ..storage.settings import special_tokens_in
from .documents import Source
from .formats.gguf_vocab import read_gguf
from .formats.json_vocabs import read_plain_json, read_tekken, read_tokenizer_json, read_web_rwkv
from .formats.line_vocabs import read_rwkv5, read_tiktoken, read_world
from .formats.vocab_file import VocabFile
from .sentencepiece_models import read_sentencepiece

# The first that knows a file reads it. The binary formats come first, as the others need UTF-8.
READERS = (
    read_gguf,
    read_sentencepiece,
    read_tokenizer_json,
    read_tekken,
    read_web_rwkv,
    read_plain_json,
    read_world,
    read_rwkv5,
    read_tiktoken,
)


def source_of_file(path: StrPath, kwargs: dict[str, Any]) -> Source:
    """Takes `spelling` and `special_tokens` out of the constructor's `kwargs`."""
    ids = kwargs.pop("special_tokens", None) or {}
    if not isinstance(ids, Mapping):
        raise TypeError(f"special_tokens must be a dict from token to id, not {ids!r:.60}")
    listed = {i: Added(token) for i, token in enumerate(tokens_by_id(ids)) if token}
    names = [str(kwargs["eos_token"])] if kwargs.get("eos_token") else []
    special = {*ids, *map(str, special_tokens_in(kwargs))}
    file = VocabFile(Path(path), listed, names, kwargs.pop("spelling", None), special)
    source = read_vocab_file(file)
    return replace(source, settings=source.settings | {"origin": {"kind": "vocabulary"}})


def read_vocab_file(file: VocabFile) -> Source:
    with blaming(file.path):
        for read in READERS:
            if source := read(file):
                return replace(source, definition=with_tokens_at(source.definition, file.listed))
        number, line = file.lines[0]
        raise ValueError(
            f"{file.path}, line {number}: {line!r:.80} is in no format that can be opened. A plain "
            "list of tokens, such as BERT's WordPiece vocab.txt, does not say how to prepare text "
            "for it: name the model's folder or Hub repo, or its tokenizer.json."
        )
