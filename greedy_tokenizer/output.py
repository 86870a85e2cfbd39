"""Answers a request with our own matcher, field for field as the stock class would."""

from importlib import import_module
from itertools import chain
from typing import Any

import numpy as np

from .encoder import Encoder, Ragged
from .engine import Engine
from .lexicon import Positions
from .lists import id_rows, span_rows, split_rows
from .request import InputTypeError, Request
from .shaping import CannotShapeError, Rows, windows


def can_answer(engine: Engine, request: Request) -> bool:
    if engine.encoder is None:
        return False
    cut = request.truncation
    if cut and cut.max_length - len(engine.template.before + engine.template.after) < cut.stride:
        return False  # an error to `tokenizers`, even in a call that adds no special tokens
    if "offset_mapping" not in request.fields:
        return True
    # With `add_prefix_space`, trimming depends on a token's place in its window.
    trimming = [step["add_prefix_space"] for step in engine.template.trimming]
    return engine.encoder.writer.knows_offsets and trimming in ([], [False])


def answer(engine: Engine, request: Request) -> tuple[dict[str, Any], Positions]:
    """The fields, as a batch, and the rows' lengths. Tensors never pass through lists."""
    encoder = engine.encoder
    assert encoder is not None
    texts = [_encode_side(engine, encoder, request, side) for side in request.sides]
    slots = engine.template.slots(len(texts) == 2, request.add_special_tokens)
    parts, samples = windows(texts, slots, request.truncation, request.overflow)
    rows = Rows(parts, slots, request.padding)
    lengths = rows.lengths
    as_arrays = (
        request.tensors in ("np", "pt") and len(lengths) and lengths.min() == lengths.max() > 0
    )
    dtype = np.int64 if as_arrays else np.int32

    def shaped(flat: Any) -> Any:
        return flat.reshape(len(lengths), -1) if as_arrays else split_rows(flat, lengths)

    ids = rows.ids(texts, dtype)
    size = len(engine.definition.tokens)
    data: dict[str, Any] = {"input_ids": shaped(ids) if as_arrays else id_rows(ids, lengths, size)}
    if "token_type_ids" in request.fields:
        all_zero = (
            not as_arrays
            and len(texts) == 1
            and not request.padding
            and not any(s.type_id for s in slots)
        )
        data["token_type_ids"] = _constant(0, lengths) if all_zero else shaped(rows.type_ids(dtype))
    if "attention_mask" in request.fields:
        all_one = not as_arrays and not request.padding
        data["attention_mask"] = (
            _constant(1, lengths) if all_one else shaped(rows.attention_mask(dtype))
        )
    if "special_tokens_mask" in request.fields:
        data["special_tokens_mask"] = shaped(rows.special_tokens_mask(dtype))
    if "offset_mapping" in request.fields:
        edges = rows.span_edges(texts, 0), rows.span_edges(texts, 1)
        if as_arrays:
            data["offset_mapping"] = np.stack(edges, axis=1).reshape(len(lengths), -1, 2)
        else:
            data["offset_mapping"] = span_rows(*edges, lengths)
    if "length" in request.fields:
        data["length"] = lengths.tolist()
    if request.overflow:
        data["overflow_to_sample_mapping"] = samples.tolist()
    if as_arrays and request.tensors == "pt":
        torch = import_module("torch")  # by name, or transformers would require it of remote code
        data = {k: torch.from_numpy(v) if isinstance(v, np.ndarray) else v for k, v in data.items()}
    return data, lengths


def _constant(value: int, lengths: Any) -> list[list[int]]:
    row = [value]
    return [row * length for length in lengths.tolist()]


def _encode_side(engine: Engine, encoder: Encoder, request: Request, side: list[Any]) -> Ragged:
    texts, truncation = side, request.truncation
    if request.is_split_into_words:
        if not all(isinstance(words, list | tuple) for words in side):
            raise InputTypeError("with is_split_into_words=True, a text must be a list of words")
        texts = list(chain.from_iterable(side))
    elif set(map(type, side)) & {list, tuple}:
        raise CannotShapeError  # single texts mixed with pairs
    with_spans = "offset_mapping" in request.fields
    only_ends = len(request.sides) == 1 and texts is side and not (request.overflow or with_spans)
    if truncation and only_ends and truncation.strategy != "only_second":
        count, end = truncation.max_length, truncation.direction
        return encoder.encode_ends(texts, request.split_special_tokens, count, end)

    result = encoder.encode(texts, request.split_special_tokens, with_spans=with_spans)
    if result.spans is not None and engine.template.trimming:
        encoder.offsets.trim(
            result.ids, result.spans, lambda at: texts[result.starts.searchsorted(at, "right") - 1]
        )
    if texts is side:
        return result
    return result._replace(starts=result.starts[np.cumsum([0, *map(len, side)])])
