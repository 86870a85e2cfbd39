"""Answers a request with our own matcher, field for field as the stock class would."""

from importlib import import_module
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..encoding.encoder import Encoder
from ..encoding.engine import Engine
from ..encoding.jobs import Ragged
from ..matching.lists import constant_rows, id_rows, span_rows, split_rows
from ..text.stream import OffsetsLostError
from .request import InputTypeError, Request, strings_in
from .shaping import CannotShapeError, Rows, windows
from .short_calls import is_short, short_answer


class Answer(NamedTuple):
    data: dict[str, Any]
    rows: int
    longest: int
    offsets: Any = None  # by row, if they were wanted on the side


def answer(engine: Engine, request: Request, wants_offsets: bool) -> Answer | None:
    """None if it is for the stock class to answer."""
    if not request.sides[0]:
        names = ["input_ids", *request.fields, *["overflow_to_sample_mapping"] * request.overflow]
        return Answer({name: [] for name in names}, 0, 0)
    encoder, template, cut = engine.encoder, engine.template, request.truncation
    # Too large a stride is an error to `tokenizers`, even in a call that adds no special tokens.
    if encoder is None or (
        cut and cut.max_length - len(template.before + template.after) <= cut.stride
    ):
        return None
    needs_offsets = "offset_mapping" in request.fields
    if needs_offsets and not encoder.knows_offsets:
        return None
    with_spans = needs_offsets or (wants_offsets and encoder.knows_offsets)
    if with_spans and _spells_guarded_name(engine, request):
        return None
    offsets = None
    try:
        if not wants_offsets and is_short(request):
            data, lengths = short_answer(encoder, template, request)
        else:
            data, lengths, offsets = _batch_answer(engine, encoder, request, with_spans)
    except (CannotShapeError, OffsetsLostError):
        return None
    if request.tensors == "pt":
        torch = import_module("torch")  # by name, or transformers would require it of remote code
        data |= {k: torch.from_numpy(v) for k, v in data.items() if isinstance(v, np.ndarray)}
    return Answer(data, len(lengths), max(lengths), offsets if wants_offsets else None)


def _spells_guarded_name(engine: Engine, request: Request) -> bool:
    """The backend gives such unknown text a shorter span, and `encodings` must agree with us."""
    names = engine.plan.guarded_names
    return bool(names) and any(
        name in text for _, text in strings_in(request.sides) for name in names
    )


def _batch_answer(
    engine: Engine, encoder: Encoder, request: Request, with_spans: bool
) -> tuple[dict[str, Any], list[int], Any]:
    """The fields, the length of each row, and the offsets if they are wanted."""
    texts = [_encode_side(encoder, request, side, with_spans) for side in request.sides]
    slots = engine.template.slots(len(texts) == 2, request.add_special_tokens)
    parts, samples = windows(texts, slots, request.truncation, request.overflow)
    rows = Rows(parts, slots, request.padding)
    lengths, longest = rows.lengths, int(rows.lengths.max())
    # Tensors never pass through lists, unless the rows are ragged or empty.
    as_arrays = request.tensors in ("np", "pt") and lengths.min() == longest > 0
    dtype = np.int64 if as_arrays else np.int32
    is_plain = not as_arrays and not request.padding

    def shaped(flat: Any) -> Any:
        return flat.reshape(len(lengths), -1) if as_arrays else split_rows(flat, lengths)

    ids, size = rows.ids(texts, dtype), len(engine.definition.tokens)
    data: dict[str, Any] = {
        "input_ids": shaped(ids) if as_arrays else id_rows(encoder.matcher, ids, lengths, size)
    }
    if "token_type_ids" in request.fields:
        all_zero = is_plain and not any(slot.type_id or slot.overflow_type_id for slot in slots)
        data["token_type_ids"] = (
            constant_rows(0, lengths) if all_zero else shaped(rows.type_ids(dtype))
        )
    if "attention_mask" in request.fields:
        data["attention_mask"] = (
            constant_rows(1, lengths) if is_plain else shaped(rows.attention_mask(dtype))
        )
    if "special_tokens_mask" in request.fields:
        data["special_tokens_mask"] = shaped(rows.special_tokens_mask(dtype))
    offsets: Any = None
    if with_spans:
        edges = rows.span_edges(texts, 0), rows.span_edges(texts, 1)
        offsets = (
            np.stack(edges, axis=1).reshape(-1, longest, 2)
            if as_arrays
            else span_rows(encoder.matcher, *edges, lengths)
        )
    if "offset_mapping" in request.fields:
        data["offset_mapping"] = offsets
    if not request.is_batch and request.tensors is None and not request.overflow:
        data = {name: only_row for name, (only_row,) in data.items()}
    if "length" in request.fields:
        data["length"] = lengths.tolist()
    if request.overflow:
        data["overflow_to_sample_mapping"] = samples.tolist()
    return data, lengths.tolist(), offsets


def _encode_side(encoder: Encoder, request: Request, side: list[Any], with_spans: bool) -> Ragged:
    texts, truncation = side, request.truncation
    if request.is_split_into_words:
        if not all(isinstance(words, list | tuple) for words in side):
            raise InputTypeError("with is_split_into_words=True, a text must be a list of words")
        texts = list(chain.from_iterable(side))
    elif set(map(type, side)) & {list, tuple}:
        raise CannotShapeError  # single texts mixed with pairs
    only_ends = len(request.sides) == 1 and texts is side and not (request.overflow or with_spans)
    if truncation and only_ends and truncation.strategy != "only_second":
        count, end = truncation.max_length, truncation.direction
        return encoder.encode_ends(texts, request.split_special_tokens, count, end)

    result = encoder.encode(texts, request.split_special_tokens, with_spans=with_spans)
    if texts is side:
        return result
    return result._replace(starts=result.starts[np.cumsum([0, *map(len, side)])])
