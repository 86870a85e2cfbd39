"""Reads the tokenizers that call SentencePiece from Python."""

from dataclasses import replace
from typing import Any

from ..definition.definition import Added
from ..definition.prefix_space import SENTENCEPIECE_SPACE
from ..definition.vocabulary import tokens_by_id
from .documents import Source, refusal
from .probing import plain_ids
from .python_classes import held_by, with_added_tokens
from .sentencepiece_models import source_of_sentencepiece


def source_with_sentencepiece(tokenizer: Any) -> Source | None:
    processor = next(held_by(tokenizer, "serialized_model_proto"), None)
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
    definition = with_added_tokens(source.definition, tokenizer)
    # Some cut off codes of their own first, as Marian does with `>>fr<<`.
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
