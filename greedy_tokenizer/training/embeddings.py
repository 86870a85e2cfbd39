"""Gives a model rows for the tokens that `train(base=...)` has added."""

from typing import Any

from ..matching.lexicon import END, Lexicon
from ..matching.matcher import Matcher


def extend_embeddings(model: Any, base: Any, extended: Any) -> None:
    """Resizes `model`, which was trained with `base`, for the ids of `extended`.

    Each new row starts as the mean of the rows of the old tokens that spell the new one. The old
    rows stay. `base` may also be the model's own tokenizer, of which `extended` extends a mock.
    """
    import torch

    spellings = _spellings(base, extended)
    rows = len(model.get_input_embeddings().weight)
    if rows < len(base):
        raise ValueError(f"the model has {rows:,} embeddings, but base has {len(base):,} ids")
    if rows < len(extended):  # models pad their embeddings, so there may be enough already
        model.resize_token_embeddings(len(extended), mean_resizing=False)
    head = model.get_output_embeddings()
    # The output layer has a row of weights for each id, and sometimes a bias. Tied ones count once.
    tables = model.get_input_embeddings().weight, *(head.parameters() if head is not None else ())
    with torch.no_grad():
        for table in {id(table): table for table in tables}.values():
            average = table[: len(base)].float().mean(0)
            for token_id, old_ids in enumerate(spellings, len(base)):
                table[token_id] = table[old_ids].float().mean(0) if old_ids else average


def _spellings(base: Any, extended: Any) -> list[list[int]]:
    """For each new id, the old ids that spell its token. A byte that the base lacks has none."""
    definition, size = extended.engine.definition, len(base)
    if not hasattr(base, "engine"):
        base = type(extended).mock_tokenizer(base, retire_tokens=False)
    if _spaced(definition.token_bytes[:size]) != _spaced(base.engine.definition.token_bytes):
        raise ValueError(
            "extended does not start with the ids of base, so it is no extension of it"
        )
    new_ids = range(size, len(extended))
    matcher = Matcher(Lexicon(definition.vocabulary, definition.unmatchable.union(new_ids)).keys)
    rows = (matcher.match_one(definition.token_bytes[i] + END + END) for i in new_ids)
    return [[token_id for token_id in row if token_id < size] for row in rows]


def _spaced(tokens: list[bytes]) -> list[bytes]:
    """Two mocks of one SentencePiece tokenizer may differ in how they write a space."""
    return [token.replace("▁".encode(), b" ") for token in tokens]
