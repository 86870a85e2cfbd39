"""Reads the tokenizers that wrap tiktoken."""

import re
from dataclasses import replace
from typing import Any

from ..definition.components import byte_level, split
from ..definition.definition import Added, Definition
from ..definition.spelling import to_byte_level
from ..definition.vocabulary import Vocabulary, tokens_by_id
from ..support.internals import TIKTOKEN_RANKS, tiktoken_parts
from .documents import Source
from .probing import plain_ids
from .python_classes import held_by, with_added_tokens


def source_with_tiktoken(tokenizer: Any) -> Source | None:
    encoding = next(held_by(tokenizer, TIKTOKEN_RANKS), None)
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
    return Source(with_added_tokens(definition, tokenizer), settings)
